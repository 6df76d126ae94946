"""The background model: how likely a string is as honest writing, just as it stands."""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log10
from typing import NamedTuple

import numpy as np
import regex

from inure.languages.identifying import zipf_anywhere
from inure.reading.lexicon import Lexicon, base_letter
from inure.reading.weights import Features

PIECE = regex.compile(
    r"(\p{L}[\p{L}\p{M}]*(?:['’]\p{L}+)?)|(\d+)|(\s+)|(\p{Extended_Pictographic})(?:[\p{Extended_Pictographic}\p{Emoji_Modifier}\u200d\ufe0f]*)|(.)\5*",
    regex.DOTALL,
)
_SIGNS = regex.compile(
    r"(?<punctuation>[.,!?;:\"()…“”‘’«»„¿¡。，！？])|(?<joiner>[-–—/'&_])|(?<sign>[\p{ASCII}\p{Sc}°§±])"
    r"|(?<emoji>[\p{Extended_Pictographic}\p{Regional_Indicator}\p{Emoji_Modifier}\u200d\ufe0f])"
    r"|(?<rare_sign>.)"
)
_SHAPES = regex.compile(
    r"""\W*?(?:
      (?<placeholder> (?:[%\\][-\d$*.]*[sdnrtfux]\W*?)+ )
    | (?<initials> (?:\p{L}\.){1,2}\p{L} | (?:\p{Lu}\.){3}\p{Lu} | \p{Lu}[.&]\p{Lu}\p{Ll}* )
    | (?<quantity> [\p{Sc}\#]?\d[\d.,:/+x-]*\p{L}{0,4} )
    | (?<code> (?=.*\d)[A-Z\d][A-Z\d:/.-]+ | [a-zA-Z]{1,3}\d+ )
    | (?<hexadecimal> (?=.*\d)(?:0x)?[\da-f][\da-f:-]{3,} )
    | (?<call> [\w.]{2,}(?:\[\w+\]|\(\w*[,)])(?!\p{L}).* )
    | (?<identifier> (?=.*(?:[\d_]|[a-z][A-Z]))[\w+/=.:-]{6,} )
    )\W*""",
    regex.VERBOSE,
)
_LONE = regex.compile(r"(?<=\b\p{L}\W)")
# Scripts without capitals put their articles and endings on borrowed words, as in PDF파일.
_AFFIX = r"[\p{Hangul}\p{Arabic}\p{Hebrew}\p{Devanagari}\u0640]+"
_WITH_AN_AFFIX = regex.compile(rf"{_AFFIX}(?<word>[A-Za-z]+)|(?<word>[A-Za-z]+){_AFFIX}")
JOINED = regex.compile(r"[\d_]")
RISE = regex.compile(r"\p{Ll}\p{Lu}")
_COMMON_ENOUGH, _USUAL_WORD = 2.5, 10
_MOST_LETTERS, _LONGEST_ENDING, _SHORTEST_STEM, _LONGEST_WORD = 62, 3, 4, 40


class Place(NamedTuple):
    """What the background model says of the place before a character."""

    honest: Sequence[tuple[int, float]]
    """The end and the cost of each honest arc that starts here."""
    rest: float
    """The cost of the rest of the string as it is written, or infinity inside a run of letters."""
    ahead: float
    """The same of the next few characters alone."""


class Background:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        # Letters are numbered from 2, after the edge of a word and any rare letter.
        letters = lexicon.letters[:_MOST_LETTERS]
        self._numbers = {letter: at for at, letter in enumerate(letters, 2)}
        self._size = len(letters) + 2
        self._trigrams = self._trigram_costs()
        self.scripts = set(map(script_of, letters[:20]))
        sample = [word for word in lexicon.words[::15] if len(word) > 2 * _SHORTEST_STEM + 1]
        compounds = sum(
            min(self._halves(word, _SHORTEST_STEM + 1), default=99) < 10.5 for word in sample
        )
        self.compounding = log10((compounds + 1) / (len(sample) + 10))
        self._of_letters = lru_cache(maxsize=20_000)(self._ways_to_write)

    def arcs(self, text: str) -> Iterator[tuple[int, int, Features]]:
        """The honest ways to have written each piece of the text, and each of its tokens."""
        for piece in PIECE.finditer(text):
            start, end = piece.span()
            before, after = text[start - 1 : start], text[end : end + 1]
            if piece[1]:
                joint: dict[str, float] = {"digit_by_letter": 1} if before.isdigit() else {}
                if end - start == 1 and _LONE.match(text, start):
                    joint = {"lone_letter_again": 1}
                if JOINED.search(before + after):
                    level = self._lexicon.watched.get(piece[1].casefold(), 0)
                    joint["watched_in_a_token"] = min(level, 1)
                for features in self._of_letters(piece[1], not (before + after).strip(" .,!?")):
                    yield start, end, {**features, **joint} if joint else features
            elif piece[2]:
                yield (
                    start,
                    end,
                    {"number": 1, "digit": end - start, "digit_by_letter": before.isalpha()},
                )
            elif piece[3]:
                yield start, end, {}
            else:
                kind = _SIGNS.match(piece[0]).lastgroup
                is_inside = before.isalnum() and after.isalnum()
                yield (
                    start,
                    end,
                    {
                        kind + "_inside" * is_inside: 1,
                        "sign_leading": after.isalnum() and not is_inside,
                        "sign_again": min(end - start - 1, 3),
                    },
                )
        start = 0
        for token in text.split(" "):
            is_mixed = not token.isalpha() or RISE.search(token)
            if is_mixed and len(token) <= _LONGEST_WORD and (shape := _SHAPES.fullmatch(token)):
                name = shape.lastgroup
                yield start, start + len(token), {name: 1, f"{name}_length": len(token)}
            if is_mixed and token.isalnum() and (zipf := self._lexicon.zipf(token.casefold())):
                yield start, start + len(token), {"listed_code": 1, "listed_rarity": 9 - zipf}
            start += len(token) + 1

    def fragment(self, letters: str) -> list[Features]:
        """For what is left of a run of letters beside a word."""
        return [
            {"fragment": 1, "spelling": self._spelling(f"  {letters.casefold()} ")},
            {"fragment": 2, "any_letter": len(letters)},
        ]

    def listed(self, letters: str) -> dict[str, float]:
        """Nothing for a string that no word list has."""
        word = letters.casefold().replace("’", "'")
        if not (zipf := self._lexicon.zipf(word)):
            return {}
        return {
            "listed": 1,
            "listed_rarity": 9 - zipf,
            # The lists come from the web, so their rarest strings are often typos.
            "listed_name": letters.istitle(),
            "barely_listed": max(_COMMON_ENOUGH - zipf, 0),
            "in_dictionary": len(word) > 3 and self._lexicon.is_in_dictionary(word),
        }

    def _ways_to_write(self, letters: str, is_whole: bool) -> list[Features]:
        lexicon, word = self._lexicon, letters.casefold().replace("’", "'")
        case = {"case_rise": len(RISE.findall(letters))} if not letters[1:].islower() else {}
        zipf = lexicon.zipf(word)
        ways = [self.listed(letters)] if zipf else []
        if is_whole and (elsewhere := zipf_anywhere(word)) > zipf + 1:
            ways.append({"foreign": 1, "foreign_rarity": 9 - elsewhere})
        if joined := _WITH_AN_AFFIX.fullmatch(letters):
            ways += (
                {**way, "affix": 1, "other_script_letter": len(letters) - len(joined["word"])}
                for way in self._of_letters(joined["word"], True)
            )
        scripts = (
            [] if word.isascii() else [script_of(letter) for letter in word if letter.isalpha()]
        )
        if len(set(scripts)) == 1 and scripts[0] not in self.scripts:
            ways.append({"other_script": 1, "other_script_letter": len(word)})
        elif not zipf:
            foreign = (
                [letter for letter in word if letter not in lexicon.letters] if scripts else []
            )
            accented = sum(base_letter(letter) in lexicon.letters for letter in foreign)
            odd = {
                "overlong": max(len(word) - _USUAL_WORD, 0),
                "foreign_letter": len(foreign) - accented,
            }
            ways.append(
                {
                    "unlisted": 1,
                    **odd,
                    "unlisted_letter": len(word),
                    "spelling": self._spelling(f"  {word} "),
                    "accented_letter": accented,
                    "script_change": sum(script != other for script, other in pairwise(scripts)),
                }
            )
            # Codes and words of unlisted languages are spelt like no word of this one.
            if len(set(scripts)) < 2:
                ways.append({"any_letters": 1, "any_letter": len(word), **odd})
            ways += self._derived(word) if len(word) <= _LONGEST_WORD else ()
        return [way | case for way in ways]

    def _derived(self, word: str) -> Iterator[dict[str, float]]:
        """No list has all the inflections and compounds of its words."""
        zipfs = self._lexicon.zipfs
        for cut in range(len(word) - 1, max(len(word) - _LONGEST_ENDING, _SHORTEST_STEM) - 1, -1):
            if word[:cut] in zipfs:
                ending = self._spelling(f"{word[cut - 2 :]} ")
                yield {
                    "inflected": 1,
                    "inflected_rarity": 9 - zipfs[word[:cut]],
                    "ending_spelling": ending,
                }
                break
        if rarity := min(self._halves(word, _SHORTEST_STEM), default=0):
            yield {"compound": 1, "compound_rarity": rarity, "compounding": self.compounding}

    def _halves(self, word: str, shortest: int) -> Iterator[float]:
        """The rarity of each pair of words that it consists of, perhaps with a letter between."""
        zipfs = self._lexicon.zipfs
        for cut in range(shortest - 1, len(word) - shortest + 1):
            first = zipfs.get(word[:cut]) or (word[cut - 1] in "sn" and zipfs.get(word[: cut - 1]))
            # The commonest words, such as "the" and "your", form no compounds.
            if first and (second := zipfs.get(word[cut:])) and max(first, second) < 5.8:
                yield 18 - first - second

    def _spelling(self, padded: str) -> float:
        """The cost of all but its first two characters, by the trigrams of the lexicon's words."""
        size, cost, context = self._size, 0.0, 0
        for at, character in enumerate(padded):
            number = self._numbers.get(character) or self._numbers.get(
                base_letter(character), character != " "
            )
            context = context % (size * size) * size + number
            cost += self._trigrams[context] if at > 1 else 0
        return cost

    def _trigram_costs(self) -> list[float]:
        size, numbers = self._size, np.ones(1 << 16, np.int32)
        numbers[0] = 0
        numbers[list(map(ord, self._numbers))] = list(self._numbers.values())
        spelt = np.pad(numbers[self._lexicon.spelt[:, ::2]], ((2, 0), (0, 0)))
        grams = (spelt[:-2] * size + spelt[1:-1]) * size + spelt[2:]
        is_inside = (spelt[1:-1] != 0) | (spelt[2:] != 0)
        counts = np.bincount(grams[is_inside], minlength=size**3).reshape(size, size, size)
        # Each order is smoothed towards the one below it.
        probabilities = np.full(size, 1 / size)
        for own in (counts.sum(axis=(0, 1)), counts.sum(axis=0), counts):
            probabilities = (own + 8 * probabilities) / (own.sum(axis=-1, keepdims=True) + 8)
        return (-np.log10(probabilities)).ravel().tolist()


@lru_cache(maxsize=5000)
def script_of(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
