"""A quick look at what stands between spaces, to find the few stretches that need a slow one."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from inure.languages.decoding import shields
from inure.languages.decoding.cells import IN_WORDS, LETTERS, Alphabet
from inure.languages.decoding.honest import QUANTITY
from inure.languages.decoding.lexicon import Lexicon

LONGEST_TO_CACHE = 200
_EDGES = ".,;:!?\"'()[]“”‘’„«»¿¡…"
_JOINTS = regex.compile(r"[-'/]|[.,!?]+")
_CLITICS = frozenset("s t d m ll re ve n l j c qu dell all nell sull dall un".split())
_TAG = regex.compile(r"[@#][A-Za-z0-9_]+")
_PUNCTUATION = regex.compile(
    r"[.,\"“”…<>:;/[\p{Emoji_Presentation}--[⭕❌❗💲\p{Regional_Indicator}]]]+", regex.V1
)
_INITIALS = regex.compile(r"((?:[A-Z]\.){1,3}[A-Z]?)\.?(?:['’]?s|-\w+)?")
_IS_CODE = regex.compile(r"\w[(\[]\w|\w\(\)|\w\w_\w\w|^[=+*/]?=$|[{};]$|^--\w")
_MOST_WORDS_BEFORE_A_PIECE, _TELLING = 3, 4.9


class Chunk(NamedTuple):
    word: str
    """Its plainest spelling."""
    is_open_before: bool
    is_open_after: bool
    """Whether no punctuation parts it from the next."""
    is_a_word: bool = False
    is_telling: bool = False
    """Whether it is a word that hardly another language has."""
    is_loose: bool = False
    """Whether it may be a piece of a word."""
    is_doubtful: bool = False
    """Whether it may have another reading by itself."""
    is_far_fetched: bool = False
    """Whether it may have one that is only worth offering."""
    is_single: bool = False
    is_code: bool = False


class Chunker:
    def __init__(self, lexicon: Lexicon, alphabet: Alphabet) -> None:
        self._lexicon, self._alphabet = lexicon, alphabet
        self._cached = lru_cache(maxsize=100_000)(self._look_at)

    def chunks(self, written: Sequence[str]) -> list[Chunk]:
        if max(map(len, written), default=0) < LONGEST_TO_CACHE:
            return list(map(self._cached, written))
        return list(map(self._look_at, written))

    def stretches(self, chunks: Sequence[Chunk], is_thorough: bool) -> list[list[int]]:
        """The first and last of each row of chunks that may hide words, in order and apart."""
        loose = [at for at, chunk in enumerate(chunks) if chunk.is_loose or chunk.is_single]
        found = [(at, at) for at in loose if chunks[at].is_doubtful]
        if is_thorough:
            found += [(at, at) for at, chunk in enumerate(chunks) if chunk.is_far_fetched]
        near = {
            first
            for at in loose
            if chunks[at].is_loose
            for first in range(max(at - _MOST_WORDS_BEFORE_A_PIECE, 0), at + 1)
        }
        for first in range(len(chunks)) if is_thorough else near:
            if (last := self._last_of_a_word(chunks, first)) > first:
                found.append((first, last))
        for first, last in zip(loose, loose[2:], strict=False):
            if last == first + 2 and all(chunk.is_single for chunk in chunks[first : last + 1]):
                # The first letter may follow an apostrophe, as in j'e m m e r d e.
                found.append((first - (first > 0 and "'" in chunks[first - 1].word[-2:]), last))
        merged: list[list[int]] = []
        for first, last in sorted(found):
            if merged and first <= merged[-1][1]:
                merged[-1][1] = max(merged[-1][1], last)
            else:
                merged.append([first, last])
        return merged

    def _last_of_a_word(self, chunks: Sequence[Chunk], first: int) -> int:
        lexicon, last = self._lexicon, first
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

    def _look_at(self, chunk: str) -> Chunk:
        lexicon, core = self._lexicon, chunk.strip(_EDGES)
        word = core.casefold().replace("’", "'")
        sides = (chunk[0] not in _EDGES, chunk[-1] not in _EDGES)
        is_regular = core[1:].islower() or core.isupper() or len(core) == 1
        if word and lexicon.letters.issuperset(word):
            if word.count(word[0]) == len(word) > 1:
                return Chunk(
                    word if len(word) == 2 else word[0], *sides, is_loose=True, is_single=True
                )
            if is_regular and lexicon.stands_alone(word):
                is_telling = len(word) > 2 and (
                    word in lexicon.language.stop_words
                    or (len(word) > 3 and lexicon.zipf(word) > _TELLING)
                )
                # The bracket of (unt is a c.
                return Chunk(
                    word,
                    *sides,
                    is_a_word=len(word) > 1,
                    is_telling=is_telling,
                    is_far_fetched=chunk[0] in "(!",
                    is_single=len(word) == 1,
                )
            is_doubtful = not (is_regular and lexicon.knows(word)) or chunk[0] in "(!"
            return Chunk(
                word, *sides, is_loose=True, is_doubtful=is_doubtful, is_single=len(word) == 1
            )
        if is_regular and self._is_of_known_words(word):
            return Chunk(word, *sides, is_a_word=True)
        if _TAG.fullmatch(core) and not self._may_open_with_its_sign(word):
            return Chunk("", False, False, is_far_fetched=core != "@user")
        if (initials := _INITIALS.fullmatch(core)) and initials[1].replace(
            ".", ""
        ).lower() not in lexicon.hidden:
            return Chunk("", False, False, is_far_fetched=True)
        if self._is_of_words_and_punctuation(core) or (len(word) > 2 and QUANTITY.fullmatch(word)):
            return Chunk("", False, False, is_a_word=True, is_far_fetched=True)
        if shields.is_closed(chunk):
            return Chunk("", False, False)
        return self._look_at_cells(chunk, core, sides if core else (True, True))

    def _look_at_cells(self, chunk: str, core: str, sides: tuple[bool, bool]) -> Chunk:
        cells = self._alphabet.cells(core or chunk)
        has_letters = any(cell.sort in LETTERS for cell in cells)
        plain = "".join(cell.plain for cell in cells if cell.sort in IN_WORDS or cell.key in "@$!")
        return Chunk(
            plain,
            *sides,
            is_loose=has_letters or (bool(plain) and len(cells) < 3),
            is_doubtful=has_letters,
            is_single=len(cells) == 1 and (bool(plain) or cells[0].as_any < 1),
            is_code=bool(_IS_CODE.search(chunk)),
        )

    def _is_of_known_words(self, word: str) -> bool:
        lexicon, parts = self._lexicon, _JOINTS.split(word)
        if len(parts) < 2 or not lexicon.letters.issuperset("".join(parts)):
            return False
        if "'" in word and len(parts) == 2:
            is_cut = "".join(parts) in lexicon.hidden and parts[1] not in _CLITICS
            are_known = all(one in _CLITICS or lexicon.knows(one) for one in parts)
            return lexicon.knows(word) or (are_known and not is_cut)
        is_cut = "".join(parts) in lexicon.hidden
        return not is_cut and all(len(one) > 1 and lexicon.stands_alone(one) for one in parts)

    def _is_of_words_and_punctuation(self, core: str) -> bool:
        parts = list(filter(None, _PUNCTUATION.split(core)))
        if (
            parts == [core]
            or not parts
            or ("".join(parts).casefold() in self._lexicon.priors and parts[1:])
        ):
            return False
        return all(len(one) < 30 and self._cached(one).is_a_word for one in parts)

    def _may_open_with_its_sign(self, tag: str) -> bool:
        """As @ss does."""
        lexicon, plain = self._lexicon, "".join(cell.plain for cell in self._alphabet.cells(tag))
        return plain in lexicon.hidden or (tag[0] == "@" and plain in lexicon.priors)
