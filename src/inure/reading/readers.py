"""The candidates of a text in any script: each language's reader, made when it is first needed."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from threading import Lock
from typing import TYPE_CHECKING

import regex

from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.script import HAN, has_chinese
from inure.languages.identifying import UNLISTED, language_code
from inure.languages.known import BY_CODE
from inure.reading.candidates import Candidate
from inure.reading.learnt import Learnt
from inure.reading.reader import Effort, Reader

if TYPE_CHECKING:
    from inure.reading.chinese import ChineseReader

_FOR_RESTORING = Effort()
_WITHOUT_SPACES = ("zh", "ja")
_CHINESE_PROSE = regex.compile(r"\p{Han}{2}")
_SPELT = regex.compile(r"[\p{L}--[\p{Han}\p{Hiragana}\p{Katakana}]]|[\d\p{S}]{2}", regex.V1)


class Readers:
    def __init__(
        self,
        codes: Sequence[str],
        learnt: Learnt,
        watched: Mapping[str, float] | None = None,
        graph: Callable[[], Graph] = load_graph,
        effort: Effort = _FOR_RESTORING,
    ) -> None:
        """A text is read in all of `codes` whatever else it holds. With none, in its own language.

        `watched` has the words that people hide, from 0 to 3. The default is each language's list.
        """
        self._codes, self._learnt, self._watched, self._graph = codes, learnt, watched, graph
        self._spelt = tuple(code for code in codes if code not in _WITHOUT_SPACES)
        self._readers: dict[tuple[str, ...], Reader] = {}
        self._effort = effort
        self._lock = Lock()

    def candidates(self, text: str) -> list[Candidate]:
        """Those of Chinese come first, and may overlap the others."""
        if text.isascii():
            return self.spelt(text)
        found = reader.candidates(text) if (reader := self.chinese(text)) else []
        return found + self.spelt(text) if _SPELT.search(text) else found

    def spelt(self, text: str) -> list[Candidate]:
        code = "en" if self._codes else language_code(text)
        found = self._reader(self._spelt or ("en" if code == UNLISTED else code,)).candidates(text)
        if _CHINESE_PROSE.search(text) and self.chinese(text):
            # There a character is a word itself, and no letter or filler of a spelt one.
            found = [word for word in found if not HAN.search(text, word.start, word.end)]
        if code == UNLISTED:  # Any string of letters may be a word of that language.
            return [
                word for word in found if not text[word.start : word.end].replace(" ", "").isalpha()
            ]
        return found

    def share_plain(self, text: str) -> float:
        return self._reader(self._spelt or ("en",)).share_plain(text)

    def chinese(self, text: str) -> "ChineseReader | None":
        """None unless the text holds Chinese, and that is one of the languages."""
        is_expected = not self._codes or "zh" in self._codes
        return self._chinese if is_expected and has_chinese(text) else None

    def _reader(self, codes: tuple[str, ...]) -> Reader:
        if codes not in self._readers:
            with self._lock:
                if codes not in self._readers:
                    self._readers[codes] = self._new_reader(codes)
        return self._readers[codes]

    def _new_reader(self, codes: tuple[str, ...]) -> Reader:
        if self._watched is not None:
            return Reader(codes, self._learnt, self._watched, self._effort)
        if self._learnt == Learnt():
            return _untaught_reader(codes, self._effort)
        return Reader(codes, self._learnt, hidden_words(codes), self._effort)

    @cached_property
    def _chinese(self) -> "ChineseReader":
        from inure.reading.chinese import ChineseReader  # Its import would slow other starts down.

        learnt, watched = self._learnt, self._watched
        own = watched and {word: level for word, level in watched.items() if has_chinese(word)}
        return ChineseReader(self._graph(), learnt.chinese_words, learnt.swaps, own)


@lru_cache(maxsize=8)
def _untaught_reader(codes: tuple[str, ...], effort: Effort) -> Reader:
    """Each call of `inure.restore` would build it again."""
    return Reader(codes, Learnt(), hidden_words(codes), effort)


def hidden_words(codes: Sequence[str]) -> dict[str, float]:
    lists = (BY_CODE[code].hidden_words() for code in codes if code in BY_CODE)
    return {word: level for listed in lists for word, level in listed.items()}
