"""Which parts of a text are worth a search. Most tokens are plain words, and cost one look-up."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count

import regex

from inure.languages.identifying import zipf_anywhere
from inure.reading.arcs import Lattices
from inure.reading.background import RISE, script_of
from inure.reading.lexicon import LONGEST_WORD, OFTEN
from inure.text.addresses import HANDLE

LONGEST_TOKEN = 72
"""A longer one is read in parts."""
WITHOUT_SPACES = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}ー、-】，！？：；]{2,}")
"""No spelt word goes on across these. One such character may stand for a letter or for nothing."""
_MOST_TOKENS = 48
_PLAIN_ZIPF_BY_LENGTH, _PLAIN_ZIPF = {1: 6.5, 2: 5.5, 3: 4.3}, 3.3
"""A rarer short word may well be a piece of a longer one."""
_COMMON_ZIPF = 2.0
_OPENING, _CLOSING = "\"'“‘«„¿¡\u200f\u202a\u202b", ".,;:!?)\"'”’»…،؟\u200f\u202c"
_NO_WORD = regex.compile(r"(?:https?://|www\.).*|\W*\d[\d.,:/%-]{3,}\W*|\W*\d\d(?:th)?\W*")
_EMOJI = r"\p{Extended_Pictographic}[\p{Extended_Pictographic}\p{Emoji_Component}--[0-9#*]]*"
_AROUND = r"[[\p{P}\p{Extended_Pictographic}\p{Emoji_Component}]--['*%0-9]]+"
_SEPARATOR = regex.compile(rf"^{_AROUND}|{_AROUND}$|[-/,:;…—]+|\.{{2,}}|{_EMOJI}", regex.V1)
_BREAK = regex.compile(r"\.{2,}|…")
_SHORT, _LONGEST_IN_PIECES = 4, 14
_LETTERS = regex.compile(r"[\p{L}\p{M}'’-]+")
_OTHER, _PLAIN, _LETTERS_ONLY, _FOREIGN = range(4)
_LEAST_FOREIGN, _REACH = 2, 4


class Stretches:
    def __init__(self, lattices: Lattices, known: frozenset[str], reads_handles: bool) -> None:
        """`known` strings are confirmed disguises, however common they are."""
        self._lexicon, self._known, self._reads_handles = lattices.lexicon, known, reads_handles
        self._scripts = lattices.background.scripts
        self._is_doubtful = lru_cache(maxsize=100_000)(self._doubts)
        self._kind = lru_cache(maxsize=100_000)(self._kind_of)
        self._piece = lru_cache(maxsize=100_000)(self._piece_of)
        self._skeleton = lru_cache(maxsize=100_000)(
            lambda token: lattices.channel.skeleton(token.rstrip(_CLOSING))
        )

    def doubtful(self, tokens: list[str]) -> tuple[list[bool], list[bool]]:
        """For each token, whether it is no plain word, and whether it is worth a search.

        Amid the words of another language, a string of letters is most likely one more.
        """
        strange = list(map(self._is_doubtful, tokens))
        if strange.count(True) <= _LEAST_FOREIGN:
            return strange, strange
        kinds = [
            self._kind(token) if is_strange else _PLAIN * (len(token) > 3)
            for token, is_strange in zip(tokens, strange, strict=True)
        ]
        worth = strange.copy()
        for at in (at for at in compress(count(), strange) if kinds[at] != _OTHER):
            near = kinds[max(at - _REACH, 0) : at + _REACH + 1]
            foreign = near.count(_FOREIGN)
            worth[at] = foreign <= max(_LEAST_FOREIGN, near.count(_PLAIN))
        return strange, worth

    def _kind_of(self, token: str) -> int:
        word = token.strip(_OPENING + _CLOSING).casefold()
        if (
            not _LETTERS.fullmatch(word)
            or self._lexicon.watched.get(self._skeleton(word), 0) > OFTEN
        ):
            return _OTHER
        is_foreign = len(word) > 2 and zipf_anywhere(word) > self._lexicon.zipf(word) + 0.5
        if word.isascii():
            return _FOREIGN if is_foreign else _LETTERS_ONLY
        if len(scripts := {script_of(letter) for letter in word if letter.isalpha()}) > 1:
            return _OTHER
        is_alien = (
            not (scripts & self._scripts)
            and len(word) > 1
            and 2 * len(self._skeleton(word)) < len(word)
        )
        return _FOREIGN if is_alien or is_foreign else _LETTERS_ONLY

    def of(self, tokens: list[str], doubtful: list[bool]) -> Iterator[tuple[int, int]]:
        """Ranges of tokens: each doubtful one, with the neighbours that may share its word."""
        first = last = 0
        for at in compress(count(), doubtful):
            start, end = self._around(tokens, at)
            is_near = at - last < _REACH and all(
                len(token) < 3 and not WITHOUT_SPACES.match(token) for token in tokens[last:at]
            )
            # Two short pieces may be one word whatever else disguises it.
            is_linked = start < last or (
                last and is_near and self._is_short(tokens[last - 1], tokens[at], at - last)
            )
            if not is_linked or last - first > _MOST_TOKENS:
                yield from [(first, last)] * (first < last)
                first = max(start, last)
            last = max(last, end)
        yield from [(first, last)] * (first < last)

    def _around(self, tokens: list[str], at: int) -> tuple[int, int]:
        """The widest range around a token that spells a word, or that is single letters."""
        first, last, zipfs = at, at + 1, self._lexicon.zipfs
        while (
            first > at - LONGEST_WORD
            and first
            and len(tokens[first - 1]) == len(tokens[first]) == 1
        ):
            first -= 1
        while (
            last < min(len(tokens), at + LONGEST_WORD)
            and len(tokens[last - 1]) == len(tokens[last].rstrip(_CLOSING)) == 1
        ):
            last += 1
        start, before = at, self._skeleton(tokens[at])
        while before and len(before) <= _LONGEST_IN_PIECES:
            end, joined = at + 1, before
            while len(joined) <= _LONGEST_IN_PIECES:
                if end - start > 1 and joined in zipfs:
                    first, last = min(first, start), max(last, end)
                if end == len(tokens) or not (piece := self._piece(tokens[end])):
                    break
                end, joined = end + 1, joined + piece
            piece = self._piece(tokens[start - 1]) if start else ""
            start, before = start - 1, piece and piece + before
        return first, last

    def _piece_of(self, token: str) -> str:
        is_apart = "'" in token[:2] or WITHOUT_SPACES.match(token)  # Tokenisers part "do n't".
        return "" if is_apart else self._skeleton(token)

    def _is_short(self, before: str, after: str, between: int) -> bool:
        ends = _BREAK.split(before)[-1], _BREAK.split(after)[0]
        return (max if between else min)(len(self._skeleton(end)) for end in ends) <= _SHORT

    def _doubts(self, token: str) -> bool:
        core = token.lstrip(_OPENING).rstrip(_CLOSING).replace("’", "'")
        if (folded := core.casefold()) in self._known:
            return True
        if core.isascii() and core.isalpha() and folded not in self._lexicon.own:
            return not self._is_plain(core)
        if WITHOUT_SPACES.match(token) or (not self._reads_handles and HANDLE.fullmatch(core, 1)):
            return False
        if folded in self._lexicon.own:
            return len(core) < _SHORT and not self._is_plain(core)
        if core.isalpha():
            return not self._is_plain(core)
        if _NO_WORD.fullmatch(token):
            return False
        # Signs that part plain words are punctuation, unless it all spells a word.
        words = _SEPARATOR.split(core)
        if not all(self._is_plain(word) for word in words if word):
            return True
        skeleton = self._skeleton(core)
        return skeleton in self._lexicon.zipfs and skeleton not in map(str.casefold, words)

    def _is_plain(self, written: str) -> bool:
        if not written[1:].islower() and RISE.search(written):
            return False
        word = written.casefold().removesuffix("'s") or "'"
        if not word[0].isalpha():
            return False
        zipf = self._lexicon.zipf(word)
        if zipf >= _COMMON_ZIPF and len(word) > _SHORT and self._lexicon.is_in_dictionary(word):
            return True
        return zipf >= _PLAIN_ZIPF_BY_LENGTH.get(len(word), _PLAIN_ZIPF)
