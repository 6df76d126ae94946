"""The channel model: the steps by which a word's letters may have become a string's characters."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import regex

from inure.languages.likeness import letters_for
from inure.reading.lexicon import GRAIN, Columns, Lexicon, base_letter
from inure.reading.weights import WEIGHTS, Features, score_of

_REWRITES = Path(__file__).parent / "data" / "rewrites.txt"
_VOWELS = "aeiouyаеёиоуыэюяαεηιουω"
_GAPS, _MASKS = " .-_/,'·", "*#%_?^~•×★♥✱■"
_EMOJI = regex.compile(r"[\p{Extended_Pictographic}\p{Emoji_Component}]")
_BESIDE_WORDS = regex.compile(r"[\s.,;:?\"'“”‘’…/\p{Pd}]")
_MOST_LOOK_ALIKES, _LOOSE = 3, 0.6

LEAST_SLIP = -max(WEIGHTS[name] for name in ("doubled", "undoubled", "swapped", "dropped_vowel"))
LEAST_WRONG_LETTER = -max(WEIGHTS[name] for name in ("sound", "added", "changed", "changed_vowel"))
"""The costs of a typo that keeps to the word's letters, and of one that brings in another."""


class Step(NamedTuple):
    slips: int
    """1 for a small change of spelling, 2 for a typo, and else 0. The search limits them."""
    cost: float
    length: int
    """The characters that it reads."""
    letters: tuple[Columns, ...]
    """The letters that it stands for, which are none where a character was added."""
    features: Features


class Channel:
    def __init__(self, lexicon: Lexicon, learnt: Mapping[str, Mapping[str, float]]) -> None:
        """`learnt` has costs by what is written, then what is meant."""
        self.lexicon = lexicon
        self._vowels = "".join(
            letter for letter in lexicon.letters if base_letter(letter) in _VOWELS
        )
        # Such a language's list holds borrowed words too, so Latin letters are among its own.
        self._is_not_latin = any(letter >= "α" for letter in lexicon.letters[:30])
        self._alike: dict[str, dict[float, str]] = defaultdict(lambda: defaultdict(str))
        for letter in lexicon.letters:
            for plain, cost in ({letter: 0.0} | dict(letters_for(letter))).items():
                is_accented = base_letter(letter) == plain
                self._alike[plain][0 if is_accented else cost] += letter
        self._rewrites: dict[str, list[tuple[str, Features]]] = defaultdict(list)
        for written, meant, feature in _listed_rewrites(tuple(lexicon.codes)):
            self._rewrites[written].append((meant, {feature: 1}))
        for written, meanings in learnt.items():
            for meant, cost in meanings.items():
                self._rewrites[written].append((meant, {"learnt": 1, "unlikeness": cost / 2}))
        self._beginnings = {
            written[:length] for written in self._rewrites for length in range(1, len(written) + 1)
        }
        self._of_character = lru_cache(maxsize=10_000)(self._steps_of_character)
        self.likeliest = lru_cache(maxsize=10_000)(self._likeliest)
        self.may_be_outermost = lru_cache(maxsize=10_000)(self._may_be_outermost)
        self._at = lru_cache(maxsize=30_000)(self._steps_at)

    def steps(self, text: str) -> list[list[Step]]:
        """Those that start at each character of the text, the fewest slips first."""
        folded = (
            text.lower()
            if text.isascii()
            else "".join([character.lower()[0] for character in text])
        )
        padded, found = f"\n\n\n{folded}\n\n", []
        for at in range(3, len(text) + 3):
            end = at + 2
            while end < len(padded) and padded[at : end + 1] in self._beginnings:
                end += 1
            is_first = not padded[at - 1].isalnum()
            found.append(self._at(text[at - 3], padded[at:end], _skip(padded, at), is_first))
        return found

    def _steps_at(self, character: str, ahead: str, skip: str, is_first: bool) -> list[Step]:
        steps = [*self._of_character(character, skip, is_first)]
        for length in range(1, len(ahead) + 1):
            for meant, features in self._rewrites.get(ahead[:length], ()):
                is_in_one_alphabet = ahead[0].isascii() == (meant < "α")
                is_a_slip = (
                    ahead[:length].isalpha() and is_in_one_alphabet and "learnt" not in features
                )
                steps.append(self._step(is_a_slip, length, tuple(meant), features))
        if ahead[0] != ahead[1] and all(swapped := tuple(map(self.likeliest, ahead[1::-1]))):
            steps.append(self._step(2, 2, swapped, {"swapped": 1, "first_letter": is_first}))
        return sorted(steps, key=lambda step: step.slips)

    def _steps_of_character(self, character: str, skip: str, is_first: bool) -> list[Step]:
        folded, letter = character.casefold(), self.likeliest(character)
        first = {"first_letter": is_first}
        steps = [
            self._step(2, 1, (), {skip: 1} | first)
            if skip == "added"
            else self._step(0, 1, (), {skip: 1})
        ]
        if all(map(self._is_own, folded)):
            steps.append(self._step(0, 1, tuple(folded), {}))
            if accented := self._alike[base_letter(folded[0])][0].replace(folded, ""):
                steps.append(self._step(0, 1, (accented,), {"accent": 1}))
        elif character in _MASKS:
            steps.append(
                self._step(0, 1, ("",), {"mask_again" if skip == "filler_again" else "mask": 1})
            )
        elif character != " ":
            steps.append(
                self._step(
                    0,
                    1,
                    ("",),
                    {
                        "wrong_sign"
                        if character.isascii() or _EMOJI.match(character)
                        else "unknown_letter": 1
                    },
                )
            )
        for letters, cost in self._look_alikes(character):
            steps.append(self._step(0, 1, letters, {"look_alike": 1, "unlikeness": cost}))
        if letter:
            alike = {"look_alike": letter != folded}
            steps += [
                self._step(1, 1, (letter, letter), {"undoubled": 1} | alike),
                self._step(1, 1, (letter, self._vowels), {"dropped_vowel": 1} | alike),
                self._step(
                    2, 1, (letter, self._vowels, self._vowels), {"dropped_vowel": 2} | alike
                ),
                self._step(2, 1, (letter, ""), {"dropped": 1} | alike),
            ]
        if letter == folded:
            steps.append(self._step(2, 1, ("",), {"changed": 1} | first))
            steps += [self._step(2, 1, ("", letter), {"dropped": 1} | first)] * is_first
            steps += [self._step(2, 1, (self._vowels,), {"changed_vowel": 1})] * (
                letter in self._vowels
            )
        return steps

    def _look_alikes(self, character: str) -> list[tuple[tuple[str, ...], float]]:
        """Both it and a letter of any alphabet may look like the same plain letter."""
        plains = dict(letters_for(character))
        if character.isascii() and (self._is_not_latin or not self._is_own(character.lower())):
            plains[character.lower()] = 0
        found: list[tuple[tuple[str, ...], float]] = [
            ((letters,), cost + more)
            for plain, cost in plains.items()
            for more, letters in self._alike.get(plain, {}).items()
            if letters and letters != character.lower()
        ]
        found += [(tuple(plain), cost) for plain, cost in plains.items() if len(plain) > 1]
        return sorted(found, key=lambda pair: pair[1])[:_MOST_LOOK_ALIKES]

    def _may_be_outermost(self, character: str) -> bool:
        """Punctuation and emoji beside a word are no part of it, unless they look like a letter."""
        is_ordinary = _BESIDE_WORDS.match(character) or _EMOJI.match(character)
        return (
            character.isalnum()
            or character in "*#/"
            or bool(letters_for(character))
            or not is_ordinary
        )

    def skeleton(self, text: str) -> str:
        """The likeliest letter for each character that has one."""
        return "".join([letter[:1] for letter in map(self.likeliest, text)])

    def _likeliest(self, character: str) -> str:
        if self._is_own(character.lower()):
            return character.lower()
        found = self._look_alikes(character)
        return found[0][0][0] if found and found[0][1] <= _LOOSE else ""

    def _is_own(self, letter: str) -> bool:
        # Korean has thousands of syllables, and most of them are rare.
        return letter in self.lexicon.letters or (
            "가" <= letter <= "힣" and "ko" in self.lexicon.codes
        )

    def _step(self, slips: int, length: int, letters: tuple[str, ...], features: Features) -> Step:
        """Each of `letters` lists those that may stand at one place, or is empty for any."""
        lexicon = self.lexicon
        columns = tuple(
            lexicon.columns(choices) if choices else lexicon.any_letter for choices in letters
        )
        cost = round(-score_of(features) * GRAIN) / GRAIN
        return Step(int(slips), cost, length, columns, features)


def _skip(text: str, at: int) -> str:
    """The feature of a character that stands for nothing. A habit costs less each further time."""
    character, before, after = text[at], text[at - 1], text[at + 1]
    if character == before and character.isalnum():
        if character in (after, text[at - 2]):
            return "held_again" if character == text[at - 2] else "held"
        return "doubled_again" if text[at - 2] == text[at - 3] != "\n" else "doubled"
    if character == before:
        return "filler_again"
    if character.isalpha() and (character.isascii() or (before.isalpha() and not before.isascii())):
        return "added"
    if not (
        character.isalnum()
        or text[at - 2].isalnum()
        or text[at + 2].isalnum()
        or text[at - 2] == "\n"
    ):
        return "spaced_out"
    return "gap" if character in _GAPS or character.isspace() else "filler"


def _listed_rewrites(codes: tuple[str, ...]) -> Iterator[tuple[str, str, str]]:
    for line in _REWRITES.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            feature, languages, *pairs = line.split()
            if languages == "*" or not set(codes).isdisjoint(languages.split(",")):
                for written, _, meant in (pair.rpartition(">") for pair in pairs):
                    yield written, meant, feature
