"""Finds the doubtful stretches of a text, and weighs their rivals by what stands around them."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

import regex

from inure.languages.decoding import shields
from inure.languages.decoding.cells import IN_WORDS, LETTERS
from inure.languages.decoding.lattice import probabilities
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.decoding.rivals import Finder, Manner, Rival
from inure.languages.identifying import UNLISTED, zipf_in

SURE = 0.5
"""Readings that overlap exclude each other, so at most one of them is likelier than this."""
_LEAST_GAIN_TO_RESTORE, _LEAST_GAIN_TO_OFFER = -1.5, -3.0
_EDGES = ".,;:!?\"'()[]“”‘’„«»¿¡…"
_JOINTS = regex.compile(r"[-'’/]|[.,!?]+")
_CLITICS = frozenset("s t d m ll re ve n l j c qu dell all nell sull dall un".split())
_SENTENCE_START = regex.compile(r"(?:^|[.!?:\n])[\s\"'“‘„«¿¡(\[]*$")
_TITLE = regex.compile(r"\b(?:Mr|Mrs|Ms|Dr|Prof|St|[A-Z])\.\s*$")
_OTHER_SCRIPT = {
    "Latin": regex.compile(r"[\p{Cyrillic}\p{Greek}]{2,}"),
    "Cyrillic": regex.compile(r"(?!)"),
}
_CONTEXT, _IN_A_DISGUISED_TEXT, _IN_A_TASK, _AMONG_FOREIGN_WORDS = 0.7, 1.2, 1.0, 3.0
_PLAINLY_DISGUISED, _BESIDE_CODE = 1.5, 2.0


class Reading(NamedTuple):
    start: int
    end: int
    text: str
    probability: float


class _Chunk(NamedTuple):
    """What stands between two spaces."""

    word: str
    """Its plainest spelling."""
    is_loose: bool = False
    """Whether it may be a piece of a word."""
    is_doubtful: bool = False
    """Whether it may have another reading by itself."""
    is_single: bool = False
    is_open_before: bool = True
    is_open_after: bool = True
    is_code: bool = False


_CLOSED = _Chunk("", is_open_before=False, is_open_after=False)
_IS_CODE = regex.compile(r"\w[(\[]\w|\w\(\)|\w\w_\w\w|^[=+*/]?=$|[{};]$|^--\w")


_IS_LOOSE, _LONGEST_TO_GLANCE_AT = attrgetter("is_loose"), 2000


class _Stretch(NamedTuple):
    first: int
    last: int
    """Chunks, both within it."""
    offset: int
    rivals: tuple[Rival, ...]


class Decoder:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, self._finder = lexicon, Finder(lexicon)
        self._chunk = lru_cache(maxsize=100_000)(self._look_at)
        self._cached_rivals = lru_cache(maxsize=50_000)(self._finder.rivals)

    def readings(
        self,
        text: str,
        *,
        foreign: str | None = None,
        is_told: bool = True,
        is_thorough: bool = False,
    ) -> list[Reading]:
        """`foreign` is the code of the language that the text seems to be in, if that is another.

        Unless `is_told` that the text is in this one, only its parts in this one are then read.
        `is_thorough` adds the far-fetched readings.
        """
        written = text.split()
        chunks = [self._chunk(one) if len(one) < 100 else self._look_at(one) for one in written]
        least = _LEAST_GAIN_TO_OFFER if is_thorough else _LEAST_GAIN_TO_RESTORE
        stretches = list(self._stretches(text, written, chunks, least))
        if not stretches:
            return []
        if foreign == UNLISTED and _explains_most(stretches, chunks):
            foreign = None
        blatant = sum(
            any(one.manner is Manner.BLATANT and one.gain > _PLAINLY_DISGUISED for one in rivals)
            for *_, rivals in stretches
        )
        lenience = _IN_A_DISGUISED_TEXT * (20 * blatant > len(chunks) and not foreign)
        is_headline = sum(one[0].isupper() for one in written) > max(0.8 * len(written), 3)
        readings = []
        for stretch in stretches:
            abroad = foreign if foreign and not self._is_at_home(stretch, chunks, foreign) else None
            if abroad and not is_told:
                continue
            near = chunks[max(stretch.first - 2, 0) : stretch.last + 3]
            in_code = _BESIDE_CODE * any(one.is_code for one in near)
            gains = [
                self._gain(rival, text, stretch.offset, abroad, is_headline)
                + lenience
                + context
                - in_code * (rival.manner is Manner.PLAIN)
                for rival, context in zip(
                    stretch.rivals, self._contexts(stretch, chunks), strict=True
                )
            ]
            arcs = [
                (one.start, one.end, min(gain - 1, -0.5) if one.manner is Manner.SHIELDED else gain)
                for one, gain in zip(stretch.rivals, gains, strict=True)
            ]
            readings += [
                Reading(stretch.offset + one.start, stretch.offset + one.end, one.text, probability)
                for one, probability in zip(stretch.rivals, probabilities(arcs), strict=True)
            ]
        return readings

    def is_settled(self, text: str) -> bool:
        """Whether it holds only this language's words, which spares asking for its language."""
        if len(text) > _LONGEST_TO_GLANCE_AT:
            return False
        chunks = list(map(self._chunk, text.split()))
        return not any(map(_IS_LOOSE, chunks)) or not self._reaches(chunks, is_thorough=False)

    def _look_at(self, chunk: str) -> _Chunk:
        lexicon, core = self.lexicon, chunk.strip(_EDGES)
        word = core.casefold().replace("’", "'")
        is_regular = core[1:].islower() or core.isupper() or len(core) == 1
        sides = (chunk[0] not in _EDGES, chunk[-1] not in _EDGES)
        if len(word) > 1 and word.count(word[0]) == len(word) and word[0] in lexicon.letters:
            return _Chunk(word[0], True, False, True, *sides)
        if (
            is_regular
            and word.isalpha()
            and lexicon.letters.issuperset(word)
            and lexicon.knows(word)
        ):
            is_loose = not lexicon.stands_alone(word)
            return _Chunk(word, is_loose, is_loose and chunk[0] in "(!", len(word) == 1, *sides)
        if is_regular and word.isalpha() and lexicon.letters.issuperset(word):
            return _Chunk(word, True, True, len(word) == 1, *sides)
        if is_regular and not word.isalpha() and self._is_of_known_words(word):
            return _Chunk(word, False, False, False, *sides)
        if len(chunk) > 4 and shields.is_closed(chunk):
            return _CLOSED
        cells = self._finder.alphabet.cells(chunk if core in ("", "i") else core)
        has_letters = any(cell.sort in LETTERS for cell in cells)
        plain = "".join(cell.plain for cell in cells if cell.sort in IN_WORDS or cell.key in "@$!")
        is_single = len(cells) == 1 and (bool(plain) or cells[0].as_any < 1)
        is_loose = has_letters or (bool(plain) and len(cells) < 3)
        return _Chunk(
            plain,
            is_loose,
            has_letters,
            is_single,
            *(sides if core else (True, True)),
            bool(_IS_CODE.search(chunk)),
        )

    def _is_of_known_words(self, word: str) -> bool:
        lexicon, parts = self.lexicon, _JOINTS.split(word.removeprefix("@"))
        if "".join(parts) in lexicon.hidden and "'" not in word:
            return False
        if "'" in word and len(parts) == 2:
            return lexicon.knows(word) or all(
                one in _CLITICS or lexicon.knows(one) for one in parts
            )
        return (
            all(
                part.isalpha() and lexicon.letters.issuperset(part) and lexicon.stands_alone(part)
                for part in parts
            )
            and len(word) > 3
            and word[0] != "@"
        ) or word in ("@user", "'s")

    def _stretches(
        self, text: str, written: Sequence[str], chunks: Sequence[_Chunk], least: float
    ) -> Iterator[_Stretch]:
        reach = self._reaches(chunks, least == _LEAST_GAIN_TO_OFFER)
        if not reach:
            return
        starts, at = [], 0
        for one in written:
            starts.append(at := text.find(one, at))
            at += len(one)
        spans: list[list[int]] = []
        for first, last in reach:
            if spans and first <= spans[-1][1]:
                spans[-1][1] = max(spans[-1][1], last)
            else:
                spans.append([first, last])
        for first, last in spans:
            stretch = text[starts[first] : starts[last] + len(written[last])]
            find = self._cached_rivals if len(stretch) < 200 else self._finder.rivals
            if rivals := find(stretch, least):
                yield _Stretch(first, last, starts[first], rivals)

    def _reaches(self, chunks: Sequence[_Chunk], is_thorough: bool) -> list[tuple[int, int]]:
        """The first and last of each row of chunks that may hide a word, in order."""
        loose = [at for at, chunk in enumerate(chunks) if chunk.is_loose or chunk.is_single]
        found = [(at, at) for at in loose if chunks[at].is_doubtful]
        near = {at - back for at in loose if chunks[at].is_loose for back in range(min(at, 3) + 1)}
        for first in range(len(chunks)) if is_thorough else near:
            if (last := self._last_of_a_word(chunks, first)) > first:
                found.append((first, last))
        found += [
            # The first letter may follow an apostrophe, as in j'e m m e r d e.
            (first - (first > 0 and not chunks[first - 1].word[-2:].isalpha()), last)
            for first, last in zip(loose, loose[2:], strict=False)
            if last == first + 2 and all(chunk.is_single for chunk in chunks[first : last + 1])
        ]
        return sorted(found)

    def _last_of_a_word(self, chunks: Sequence[_Chunk], first: int) -> int:
        lexicon, last = self.lexicon, first
        begun, is_loose = chunks[first].word, chunks[first].is_loose
        for at in range(first + 1, len(chunks) if begun else 0):
            chunk = chunks[at]
            begun, is_loose = begun + chunk.word, is_loose or chunk.is_loose
            is_open = chunks[at - 1].is_open_after and chunk.is_open_before
            if begun not in lexicon.tree.best or not is_open or not chunk.word:
                break
            if len(begun) > 2 and begun in (lexicon.priors if is_loose else lexicon.hidden):
                last = at
        return last

    def _contexts(self, stretch: _Stretch, chunks: Sequence[_Chunk]) -> list[float]:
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
        self, rival: Rival, text: str, offset: int, abroad: str | None, is_headline: bool
    ) -> float:
        lexicon, start = self.lexicon, offset + rival.start
        written = text[start : offset + rival.end]
        if rival.manner is not Manner.PLAIN:
            is_a_code = written.isupper() and written.isalnum() and not written.isalpha()
            return (
                rival.gain
                - (is_a_code and not is_headline)
                - 3 * self._is_abroad(written, text, start)
            )
        word, is_of_the_task = written.casefold(), rival.text.casefold() in lexicon.learnt.words
        gain = rival.gain + _IN_A_TASK * is_of_the_task
        if abroad:
            gain -= _AMONG_FOREIGN_WORDS + zipf_in(abroad, word)
        if written.islower():
            return gain
        is_listed = lexicon.zipf(word) > 0
        if is_of_the_task and lexicon.learnt.doubts_names and not is_listed:
            return gain
        lead = text[max(0, start - 12) : start]
        opens = is_headline or (_SENTENCE_START.search(lead) and not _TITLE.search(lead))
        if written.isupper():
            return gain - (1.0 if is_headline else 3.0 + 2.0 * (len(word) < 5))
        is_hidden = any(one in lexicon.hidden for one in rival.text.casefold().split())
        if opens or lexicon.language.capitalises_nouns:
            return gain - (0.3 if is_hidden else 1.5 + 0.5 * is_listed)
        return gain - (3.0 if is_hidden else 4.0) - 1.0 * is_listed

    def _is_abroad(self, written: str, text: str, start: int) -> bool:
        """Whether it is wholly in another script, beside a word of that script."""
        if written.isascii() or not self.lexicon.letters.isdisjoint(written.lower()):
            return False
        around = text[max(0, start - 30) : start + len(written) + 30]
        words = _OTHER_SCRIPT[self.lexicon.language.script].findall(around.casefold())
        return any(zipf_in(code, word) for word in words for code in ("ru", "uk", "el"))

    def _is_at_home(self, stretch: _Stretch, chunks: Sequence[_Chunk], foreign: str) -> bool:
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


def _explains_most(stretches: Sequence[_Stretch], chunks: Sequence[_Chunk]) -> bool:
    """Few of a foreign text's unknown words are a typo or two from a known one."""
    explained = sum(any(rival.gain > 0.5 for rival in stretch.rivals) for stretch in stretches)
    return explained > 0.6 * sum(chunk.is_doubtful for chunk in chunks)
