"""Which parts of a text are worth a search. Most tokens are plain words, and cost one look-up."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import compress, count

import regex

from inure.languages.identifying import zipf_anywhere
from inure.reading.arcs import Lattices
from inure.reading.background import RISE, script_of
from inure.reading.lexicon import OFTEN

LONGEST_TOKEN = 72
"""A longer one is read in parts."""
_MOST_TOKENS = 48
_PLAIN_ZIPF_BY_LENGTH, _PLAIN_ZIPF = {1: 6.5, 2: 5.5, 3: 4.3}, 3.3
"""A rarer short word may well be a piece of a longer one."""
_COMMON_ZIPF = 2.7
_OPENING, _CLOSING = "\"'“‘«„¿¡", ".,;:!?)\"'”’»…"
_NO_WORD = regex.compile(r"(?:https?://|www\.).*|\W*\d[\d.,:/%-]{3,}\W*|\W*\d\d\W*")
_AROUND = r"[[\p{P}\p{Extended_Pictographic}\p{Emoji_Component}]--['*%0-9]]+"
_SEPARATOR = regex.compile(rf"^{_AROUND}|{_AROUND}$|[-/,:;…—]+|\.{{2,}}", regex.V1)
_SHORT, _MOST_PIECES = 4, 12
_LETTERS = regex.compile(r"[\p{L}\p{M}'’-]+")
_OTHER, _LETTERS_ONLY, _FOREIGN = range(3)
_LEAST_FOREIGN, _REACH = 2, 4


class Stretches:
    def __init__(self, lattices: Lattices, known: frozenset[str]) -> None:
        """`known` strings are confirmed disguises, however common they are."""
        self._lexicon, self._known = lattices.lexicon, known
        self._scripts = lattices.background.scripts
        self._is_doubtful = lru_cache(maxsize=100_000)(self._doubts)
        self._kind = lru_cache(maxsize=100_000)(self._kind_of)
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
            self._kind(token) if is_strange else _OTHER
            for token, is_strange in zip(tokens, strange, strict=True)
        ]
        worth = strange.copy()
        for at in compress(count(), kinds):
            near = kinds[max(at - _REACH, 0) : at + _REACH + 1]
            foreign = near.count(_FOREIGN)
            worth[at] = foreign <= _LEAST_FOREIGN or 3 * foreign < len(near)
        return strange, worth

    def _kind_of(self, token: str) -> int:
        word = token.strip(_OPENING + _CLOSING).casefold()
        if (
            not _LETTERS.fullmatch(word)
            or self._lexicon.watched.get(self._skeleton(word), 0) > OFTEN
        ):
            return _OTHER
        if word.isascii():
            return _FOREIGN if len(word) > 2 and zipf_anywhere(word) else _LETTERS_ONLY
        if len(scripts := {script_of(one) for one in word if one.isalpha()}) > 1:
            return _OTHER
        is_alien = (
            not (scripts & self._scripts)
            and len(word) > 1
            and 2 * len(self._skeleton(word)) < len(word)
        )
        return _FOREIGN if is_alien or zipf_anywhere(word) else _LETTERS_ONLY

    def of(self, tokens: list[str], doubtful: list[bool]) -> Iterator[tuple[int, int]]:
        """Ranges of tokens: each doubtful one, with the neighbours that may share its word."""
        done = 0
        for at in compress(count(), doubtful):
            if at < done:
                continue
            last = at
            while last - at < _MOST_TOKENS and (reach := self._reach(tokens, doubtful, last)):
                last += reach
            first, last = at, last + 1
            # Many languages have words of one letter, which are also letters spaced out.
            while first > done and len(tokens[first - 1]) == len(tokens[first]) == 1:
                first -= 1
            while (
                last < len(tokens)
                and len(tokens[last - 1]) == len(tokens[last].rstrip(_CLOSING)) == 1
                and last - first < 2 * _MOST_TOKENS
            ):
                last += 1
            # A plain neighbour joins if it makes a word with some of these tokens.
            ends = range(first + 1, min(last + 1, first + _MOST_PIECES, len(tokens)) + 1)
            if first > done and any(self._is_a_word(tokens[first - 1 : end]) for end in ends):
                first -= 1
            starts = range(max(first, last - _MOST_PIECES), last)
            if last < len(tokens) and not doubtful[last]:
                last += any(self._is_a_word(tokens[start : last + 1]) for start in starts)
            yield first, last
            done = last

    def _reach(self, tokens: list[str], doubtful: list[bool], at: int) -> int:
        """How far on the next doubtful token is, if the two may be pieces of one word."""
        for reach in (1, 2, 3, 4):
            if at + reach == len(tokens):
                break
            if doubtful[at + reach]:
                lengths = (len(self._skeleton(tokens[one])) for one in (at, at + reach))
                are_short = (min if reach == 1 else max)(lengths) <= _SHORT
                return reach * (are_short or self._is_a_word(tokens[at : at + reach + 1]))
            if len(tokens[at + reach]) > 2:
                break
        return 0

    def _is_a_word(self, pieces: list[str]) -> bool:
        if "'" in pieces[-1][:2]:  # Tokenisers part "do n't" and "it 's".
            return False
        skeletons = list(map(self._skeleton, pieces))
        return all(skeletons) and "".join(skeletons) in self._lexicon.zipfs

    def _doubts(self, token: str) -> bool:
        core = token.lstrip(_OPENING).rstrip(_CLOSING)
        if core.casefold() in self._known:
            return True
        if core.casefold() in self._lexicon.own:
            return len(core) < _SHORT and not self._is_plain(core)
        if core.isalpha():
            return not self._is_plain(core)
        if _NO_WORD.fullmatch(token):
            return False
        # Signs that part plain words are punctuation, unless it all spells a word.
        words = _SEPARATOR.split(core)
        if not all(self._is_plain(word) for word in words if word):
            return True
        skeleton = self._skeleton(token)
        return skeleton in self._lexicon.zipfs and skeleton not in map(str.casefold, words)

    def _is_plain(self, written: str) -> bool:
        if not written[1:].islower() and RISE.search(written):
            return False
        word = written.casefold().replace("’", "'")
        if not word[0].isalpha():
            return False
        zipf = self._lexicon.zipf(word)
        if zipf >= _COMMON_ZIPF and len(word) > _SHORT and self._lexicon.is_in_dictionary(word):
            return True
        return zipf >= _PLAIN_ZIPF_BY_LENGTH.get(len(word), _PLAIN_ZIPF)
