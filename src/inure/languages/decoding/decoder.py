"""Finds the doubtful stretches of a text, and weighs their rivals by what stands around them."""

from collections.abc import Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import regex

from inure.languages.decoding.chunks import LONGEST_TO_CACHE, Chunk, Chunker
from inure.languages.decoding.lattice import probabilities
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.decoding.rivals import Finder, Manner, Rival
from inure.languages.identifying import UNLISTED, zipf_in

SURE = 0.500001
"""Readings that overlap exclude each other, so at most one of them is likelier than this."""
_LEAST_GAIN_TO_RESTORE, _LEAST_GAIN_TO_OFFER = -0.4, -3.0
_IS_LOOSE, _IS_A_WORD, _IS_TELLING = map(attrgetter, ("is_loose", "is_a_word", "is_telling"))
_SENTENCE_START = regex.compile(r"(?:^|[.!?:\n])[\s\"'“‘„«¿¡(\[]*$")
_TITLE = regex.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|[A-Z])\.\s*$")
_OTHER_SCRIPT = regex.compile(r"[\p{Cyrillic}\p{Greek}]{2,}")
_CONTEXT, _IN_A_DISGUISED_TEXT, _IN_A_TASK, _AMONG_FOREIGN_WORDS = 0.7, 1.2, 1.8, 3.0
_PLAINLY_DISGUISED, _BESIDE_CODE, _A_NAME, _A_CAPITAL = 1.5, 2.0, 3.0, 0.8


class Reading(NamedTuple):
    start: int
    end: int
    text: str
    probability: float


class _Stretch(NamedTuple):
    first: int
    last: int
    """Chunks, both within it."""
    offset: int
    rivals: tuple[Rival, ...]


class Decoder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._finder = lexicon, Finder(lexicon)
        self._chunker = Chunker(lexicon, self._finder.alphabet)
        self._of_short = lru_cache(maxsize=50_000)(self._finder.rivals)
        self._of_long = lru_cache(maxsize=8)(self._finder.rivals)

    def readings(
        self, text: str, is_thorough: bool, *, foreign: str | None = None, is_told: bool = True
    ) -> list[Reading]:
        """`is_thorough` adds the far-fetched ones.

        `foreign` is the code of the language that the text seems to be in, if that is another.
        Unless `is_told` that the text is in this one, only its parts in this one are then read.
        """
        chunks = self._chunker.chunks(written := text.split())
        return self._readings(text, written, chunks, is_thorough, foreign, is_told)

    def readings_if_its_own(self, text: str, is_thorough: bool) -> list[Reading] | None:
        """None unless nearly all its words are this language's, which spares identifying it."""
        chunks = self._chunker.chunks(written := text.split())
        if not (loose := sum(map(_IS_LOOSE, chunks))) and not is_thorough:
            return []
        is_mostly_known = sum(map(_IS_A_WORD, chunks)) >= 2 * loose
        is_its_own = not loose or (is_mostly_known and sum(map(_IS_TELLING, chunks)) > 1)
        return self._readings(text, written, chunks, is_thorough) if is_its_own else None

    def knows_all(self, text: str) -> bool:
        chunks = self._chunker.chunks(text.split())
        return all(self.lexicon.zipf(one.word) > 2 for one in chunks if one.is_doubtful)

    def _readings(
        self,
        text: str,
        written: Sequence[str],
        chunks: Sequence[Chunk],
        is_thorough: bool,
        foreign: str | None = None,
        is_told: bool = True,
    ) -> list[Reading]:
        spans = self._chunker.stretches(chunks, is_thorough)
        least = _LEAST_GAIN_TO_RESTORE - _IN_A_TASK * bool(self.lexicon.learnt.words)
        least = _LEAST_GAIN_TO_OFFER if is_thorough else least
        if not spans or not (stretches := self._stretches(text, written, spans, least)):
            return []
        if foreign == UNLISTED and _explains_most(stretches, chunks):
            foreign = None
        lenience = _IN_A_DISGUISED_TEXT * (not foreign and _is_disguised(stretches, chunks))
        if lenience and not is_thorough:
            stretches = self._stretches(text, written, spans, least - lenience)
        is_headline = _is_a_headline(written)
        readings = []
        for stretch in stretches:
            is_abroad = foreign is not None and not self._is_at_home(stretch, chunks, foreign)
            if is_abroad and not is_told:
                continue
            near = chunks[max(stretch.first - 2, 0) : stretch.last + 3]
            doubt = (
                _BESIDE_CODE * any(one.is_code for one in near) + _AMONG_FOREIGN_WORDS * is_abroad
            )
            gains = [
                self._gain(rival, text, stretch.offset, foreign, is_headline)
                + lenience
                + context
                - doubt * (rival.manner is Manner.PLAIN)
                for rival, context in zip(
                    stretch.rivals, self._contexts(stretch, chunks), strict=True
                )
            ]
            top = max(
                (
                    gain
                    for one, gain in zip(stretch.rivals, gains, strict=True)
                    if one.manner is Manner.SHIELDED
                ),
                default=0,
            )
            arcs = [
                (one.start, one.end, gain - _held_back(one, top))
                for one, gain in zip(stretch.rivals, gains, strict=True)
            ]
            readings += [
                Reading(stretch.offset + one.start, stretch.offset + one.end, one.text, probability)
                for one, probability in zip(stretch.rivals, probabilities(arcs), strict=True)
            ]
        return readings

    def _stretches(
        self, text: str, written: Sequence[str], spans: list[list[int]], least: float
    ) -> list[_Stretch]:
        stretches, starts, at = [], [], 0
        # Sparing the search what `_gain` would take away again.
        trusts_names = not (
            self.lexicon.learnt.doubts_names
            or self.lexicon.language.capitalises_nouns
            or _is_a_headline(written)
        )
        for one in written[: spans[-1][1] + 1]:
            starts.append(at := text.find(one, at))
            at += len(one)
        for first, last in spans:
            stretch = text[starts[first] : starts[last] + len(written[last])]
            find = self._of_short if len(stretch) < LONGEST_TO_CACHE else self._of_long
            is_a_name = (
                trusts_names and first == last > 0 and _is_a_name(written[first - 1], stretch)
            )
            if rivals := find(stretch, least + _A_NAME * is_a_name):
                stretches.append(_Stretch(first, last, starts[first], rivals))
        return stretches

    def _contexts(self, stretch: _Stretch, chunks: Sequence[Chunk]) -> list[float]:
        """The neighbours choose among rivals, and do little to argue a name into a word."""
        if len(stretch.rivals) == 1 or stretch.first != stretch.last:
            return [0.0] * len(stretch.rivals)
        before = chunks[stretch.first - 1].word if stretch.first else ""
        after = chunks[stretch.last + 1].word if stretch.last + 1 < len(chunks) else ""
        attraction, pulls = self.lexicon.attraction, []
        for rival in stretch.rivals:
            words = rival.text.casefold().split()
            pulls.append(_CONTEXT * (attraction(before, words[0]) + attraction(words[-1], after)))
        leader = max(zip(stretch.rivals, pulls, strict=True), key=lambda one: one[0].gain + one[1])
        return [pull - leader[1] for pull in pulls]

    def _gain(
        self, rival: Rival, text: str, offset: int, foreign: str | None, is_headline: bool
    ) -> float:
        lexicon, start = self.lexicon, offset + rival.start
        written = text[start : offset + rival.end]
        if rival.manner is not Manner.PLAIN:
            is_a_code = written.isupper() and written.isalnum() and not written.isalpha()
            is_a_code &= rival.text.casefold() not in lexicon.hidden or len(written) != len(
                rival.text
            )
            return (
                rival.gain
                - 2.8 * (is_a_code and not is_headline)
                - 3 * self._is_abroad(written, text, start)
            )
        word, is_of_the_task = written.casefold(), rival.text.casefold() in lexicon.learnt.words
        gain = rival.gain + _IN_A_TASK * is_of_the_task
        gain -= zipf_in(foreign, word) if foreign else 0
        if written[0].islower():
            return gain
        is_listed = lexicon.zipf(word) > 0
        if is_of_the_task and lexicon.learnt.doubts_names and not is_listed:
            return gain
        gain -= _A_CAPITAL * bool(
            lexicon.language.dictionary() and " " not in rival.text and written.isascii()
        )
        lead = text[max(0, start - 12) : start]
        opens = is_headline or (_SENTENCE_START.search(lead) and not _TITLE.search(lead))
        if written.isupper():
            return gain - (1.0 if is_headline else 3.0 + 2.0 * (len(word) < 5))
        is_hidden = any(one in lexicon.hidden for one in rival.text.casefold().split())
        if opens or lexicon.language.capitalises_nouns:
            return gain - (
                0.3
                if is_hidden
                else 1.5 + 0.5 * is_listed
                if lexicon.language.dictionary()
                else 1.2
            )
        return gain - _A_NAME - (not is_hidden) - 1.0 * is_listed

    def _is_abroad(self, written: str, text: str, start: int) -> bool:
        """Whether it is wholly in another script, beside a word of that script."""
        if not _OTHER_SCRIPT.fullmatch(written * 2) or self.lexicon.language.script != "Latin":
            return False
        around = text[max(0, start - 30) : start + len(written) + 30]
        words = _OTHER_SCRIPT.findall(around.casefold())
        return any(zipf_in(code, word) for word in words for code in ("ru", "uk", "el"))

    def _is_at_home(self, stretch: _Stretch, chunks: Sequence[Chunk], foreign: str) -> bool:
        """Whether two of the nearest words are of this language and not of the other."""
        near = [
            *chunks[max(stretch.first - 2, 0) : stretch.first],
            *chunks[stretch.last + 1 : stretch.last + 3],
        ]
        zipf = self.lexicon.zipf
        return (
            sum(
                not one.is_loose and zipf(one.word) > max(zipf_in(foreign, one.word) + 0.7, 4)
                for one in near
            )
            >= 2
        )


def _held_back(rival: Rival, best_shielded: float) -> float:
    """Shielded rivals keep their order, and the best of them stays behind what is written."""
    return max(best_shielded + 0.3, 1) if rival.manner is Manner.SHIELDED else 0


def _is_a_headline(written: Sequence[str]) -> bool:
    return sum(one[0].isupper() for one in written) > max(0.8 * len(written), 3)


def _is_a_name(before: str, written: str) -> bool:
    word = written.rstrip(".,!?")
    return before.isalpha() and word.isascii() and word.isalpha() and word.istitle()


def _explains_most(stretches: Sequence[_Stretch], chunks: Sequence[Chunk]) -> bool:
    """Few of a foreign text's unknown words are a typo or two from a known one."""
    explained = sum(any(rival.gain > 0.5 for rival in stretch.rivals) for stretch in stretches)
    return explained > 0.6 * sum(chunk.is_doubtful for chunk in chunks)


def _is_disguised(stretches: Sequence[_Stretch], chunks: Sequence[Chunk]) -> bool:
    """Whoever plainly disguises one word in twenty, or misspells many, means the rest too."""
    blatant = sum(
        any(
            one.manner is Manner.BLATANT and one.gain > _PLAINLY_DISGUISED for one in stretch.rivals
        )
        for stretch in stretches
    )
    misspelt = sum(any(one.gain > 0.5 for one in stretch.rivals) for stretch in stretches)
    return 20 * blatant > len(chunks) or 8 * misspelt > max(len(chunks), 8)
