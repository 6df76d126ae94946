"""How likely it is that someone wrote a string as it stands and meant it. On the Zipf scale."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import islice

import numpy as np
import regex

from inure.languages.decoding.cells import Cell, Sort
from inure.languages.decoding.lexicon import BILLION, Lexicon
from inure.languages.frequencies import attested, read_frequencies
from inure.languages.identifying import zipf_elsewhere

_UNLISTED, _MOST_IF_UNLISTED, _BORROWED = 5.0, 0.5, 1.0
_BLATANT, _IN_A_WORD = 7.0, 1.3
QUANTITY = regex.compile(
    r"\d+(?:st|nd|rd|th|s|[ap]m|[kmgt]b?|[kmc][gml]|hrs?|mins?|secs?|ft|in|lbs?|oz|bn|yo|er|[eè]me"
    r"|[a-z]|[ex]\d+)"
)
_NUMBERED = regex.compile(r"(\p{L}{3,})\d+|\d+(\p{L}{3,})")
_SCIENCE = regex.compile(r"\d*[µ\p{Greek}]\p{ASCII}{0,3}|[A-Z\d]{1,5}\p{Greek}[A-Z\d]?")
_CYRILLIC, _GREEK = regex.compile(r"\p{Cyrillic}+"), regex.compile(r"\p{Greek}+")
_ENDS_A_WORD, _BEGINS_A_WORD = ".,;:?!\"')]}…’”»%", "\"'([{‘“„«¿¡-."
_COSTS_INSIDE = {"-": 1.0} | dict.fromkeys("'’`´", 0.3) | dict.fromkeys("/.,_:&—–…", 1.6)


class Honesty:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._language = lexicon, lexicon.language

    def of_run(self, cells: Sequence[Cell]) -> float:
        """Of a run of letters and digits."""
        sorts, word = {cell.sort for cell in cells}, "".join(cell.key for cell in cells).casefold()
        if sorts == {Sort.LETTER}:
            written = "".join(cell.text for cell in cells)
            return self.of_word(word, written[0].isupper() and not written[1:].istitle())
        if sorts == {Sort.DIGIT}:
            return 6.3 - 0.7 * len(cells)
        if sorts <= {Sort.LETTER, Sort.DIGIT}:
            return self._of_code(word)
        plain = "".join(cell.plain or "x" for cell in cells)
        if sorts <= {Sort.LETTER, Sort.ACCENTED}:
            accents = sum(cell.sort is Sort.ACCENTED for cell in cells)
            listed = self._lexicon.zipf(word) or zipf_elsewhere(word, "") - 2 * _BORROWED
            unlisted = self._by_letters(plain) - 0.7 * (accents - 1)
            return BILLION if len(cells) == 1 else listed if listed > 0 else unlisted
        written = "".join(cell.text for cell in cells)
        if Sort.LETTER not in sorts and (own := self._in_its_own_script(written)) is not None:
            return own
        if _SCIENCE.fullmatch(written):
            return 1.0 if len(written) > 2 and written.islower() and written[0] not in "µμ" else 4.0
        if len(cells) == 1:  # In an honest text it is mathematics.
            return self.of_word(plain) - 2.3 if Sort.STYLED in sorts else 4.5
        return (
            self.of_word(plain) - _BLATANT if all(c.options for c in cells) else -0.8 * len(cells)
        )

    def of_word(self, word: str, is_capitalised: bool = False) -> float:
        lexicon = self._lexicon
        listed = lexicon.zipf(word)
        if self._language.code != "en":
            listed = max(listed, attested().get(word, 0) - _BORROWED)
        if len(word) == 1:
            return listed - 0.7 * (word not in self._language.one_letter_words)
        if lexicon.knows(word):
            return max(listed, 2.0)
        if listed > 0:
            return listed
        coined = self._as_coined(word, is_capitalised) if len(word) < 40 else -BILLION * len(word)
        return max(self._by_letters(word), min(coined, _MOST_IF_UNLISTED))

    def _as_coined(self, word: str, is_capitalised: bool) -> float:
        """As a known word with a beginning or an ending, or as a compound."""
        lexicon, language = self._lexicon, self._language
        stems = [word[: -len(end)] for end in language.endings if word.endswith(end)]
        stems += [word[len(start) :] for start in language.beginnings if word.startswith(start)]
        scores = [
            zipf - 3.0
            for stem in stems
            if len(stem) > 3
            for ending in ("", *language.endings[:3])
            if (zipf := lexicon.priors.get(stem + ending, 0) and lexicon.zipf(stem + ending))
        ]
        joining = language.compounding - 2 * (is_capitalised and language.capitalises_nouns)
        for cut in range(3, len(word) - 2):
            last = word[cut:]
            if last in lexicon.priors and last not in language.stop_words:
                for first in (word[:cut], word[:cut].removesuffix("s")):
                    if first in lexicon.priors and first not in language.stop_words:
                        scores.append(lexicon.zipf(first) + lexicon.zipf(last) - BILLION - joining)
        return max(scores, default=-BILLION * len(word))

    def _of_code(self, word: str) -> float:
        if QUANTITY.fullmatch(word) or len(word) < 3:
            return 4.5
        score = max(
            self._lexicon.zipf(word) or -BILLION * len(word),
            5.9
            - 1.25 * len(word)
            - 0.8 * (len(word) > 3)
            - _IN_A_WORD * (word[0] + word[-1]).isalpha(),
        )
        if (numbered := _NUMBERED.fullmatch(word)) and self._lexicon.knows(
            stem := numbered[1] or numbered[2]
        ):
            return max(score, self._lexicon.zipf(stem) - 3.8)
        return score

    def _in_its_own_script(self, written: str) -> float | None:
        word = written.casefold()
        if _CYRILLIC.fullmatch(word):
            if len(word) == 1:
                return 3.5
            is_a_word = zipf_elsewhere(word, "") > 0
            if not is_a_word and len(word) < 9 and word in _russian():
                return 2.2
        elif _GREEK.fullmatch(word):
            is_a_word = zipf_elsewhere(word, "") > 0 or len(word) == 1
        elif word.isascii():
            is_a_word = attested().get(word, 0) > 2.5 or not word.isalpha()
        else:
            return None
        return BILLION if is_a_word else 1.0 - 0.7 * len(word)

    def _by_letters(self, word: str) -> float:
        codes, table = self._letter_model
        score, context = _UNLISTED, 0
        for letter in word + " ":
            context = (context & 0xFFF) << 6 | codes.get(letter, 63)
            score += table[context]
        return min(score, _MOST_IF_UNLISTED)

    @cached_property
    def _letter_model(self) -> tuple[dict[str, int], memoryview]:
        return _letter_model(self._language.code, self._language.letters)


def cost_of_symbol(cell: Cell, is_after_a_word: bool, is_before_a_word: bool) -> float:
    """Of its being there for its own sake."""
    key = cell.key
    if cell.sort is Sort.SPACE:
        return 0
    if key.isalnum():
        return 0.5
    if is_after_a_word and is_before_a_word:
        return 1.5 if cell.sort is Sort.EMOJI else _COSTS_INSIDE.get(key, 3.0)
    if cell.sort is Sort.EMOJI or key in (_BEGINS_A_WORD if is_before_a_word else _ENDS_A_WORD):
        return 0.3
    if is_before_a_word and key in "@#":
        return 1.2
    return 1.5 if key in "*_~|-+/<>&£€™®°" else 2.8


@cache
def _russian() -> dict[str, float]:
    return read_frequencies("ru", "large", 2.5)


@cache
def _letter_model(code: str, letters: str) -> tuple[dict[str, int], memoryview]:
    """log10 of each letter's chance after the two before it. A letter's code has six bits."""
    codes = {letter: at for at, letter in enumerate(" " + letters)}
    lookup = np.full(0x500, 63, np.int32)
    lookup[list(map(ord, codes))] = list(codes.values())
    text = "  ".join(["", *islice(attested(code), 80_000), ""])
    row = lookup[np.minimum(np.frombuffer(text.encode("utf-32-le"), np.uint32), 0x4FF)]
    counts = np.bincount(row[:-2] << 12 | row[1:-1] << 6 | row[2:], minlength=64**3) + 0.05
    table = counts.reshape(-1, 64)
    return codes, np.log10(table / table.sum(axis=1, keepdims=True)).ravel().data
