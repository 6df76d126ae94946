"""The restorer of formats 1 and 2, kept so that folders that hold one give the same answers."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import regex

from inure.errors import InputError
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.chinese.script import has_chinese
from inure.languages.chinese.sounds import split_syllables
from inure.languages.english.rules.restorer import EnglishRestorer
from inure.reading.restorer import Candidate, Doubt, Restorer
from inure.text.spans import Edit, Edits, Texts

_STRETCH_WITHOUT_CHINESE = regex.compile(r"\P{Han}+")
_SEVERAL_WORDS = regex.compile(r"\p{L}\S{0,8}\s\S{0,8}\p{L}")


class EarlierRestorer(Restorer):
    def __init__(
        self, english: EnglishRestorer, chinese: Callable[[], ChineseRestorer] | None = None
    ) -> None:
        super().__init__(chinese=chinese)
        self.english = english

    def readings(self, text: str) -> list[Doubt]:
        """The rules give no probabilities."""
        (edits,) = self.edits([(text,)])
        return [Doubt(one.start, one.end, (Candidate(one.replacement, 1.0),)) for one in edits]

    def taught(self, *_lessons: object, **_named: object) -> Restorer:
        raise InputError(
            "This model's restorer is an earlier release's, which takes no language and no pairs. "
            "Leave out --model, or harden the model again."
        )

    def _content(self) -> dict[str, Any]:
        return self.english.content()

    def edits(self, inputs: Sequence[Texts]) -> list[Edits]:
        found = self._of_chinese([text for texts in inputs for text in texts])
        return [
            tuple(
                edit._replace(segment=segment)
                for segment, text in enumerate(texts)
                for edit in (found[text] if text in found else self.english.edits(text))
            )
            for texts in inputs
        ]

    def _of_chinese(self, texts: Sequence[str]) -> dict[str, list[Edit]]:
        if not self.chinese or not (distinct := list(dict.fromkeys(filter(has_chinese, texts)))):
            return {}
        return {
            text: sorted([*edits, *self._of_english_within(text, edits)])
            for text, edits in zip(distinct, self.chinese().edits(distinct), strict=True)
        }

    def _of_english_within(self, text: str, taken: Sequence[Edit]) -> Iterator[Edit]:
        """A lone Latin word among Chinese is mostly a name, a code or pinyin."""
        for stretch in _STRETCH_WITHOUT_CHINESE.finditer(text):
            first, last = stretch.span()
            is_taken = any(edit.start < last and first < edit.end for edit in taken)
            if _SEVERAL_WORDS.search(stretch[0]) and not is_taken:
                for edit in self.english.edits(stretch[0]):
                    if not self._is_pinyin(stretch[0][edit.start : edit.end]):
                        yield edit._replace(start=first + edit.start, end=first + edit.end)

    def _is_pinyin(self, letters: str) -> bool:
        assert self.chinese
        return bool(split_syllables(letters.lower(), self.chinese().graph.syllables, 4))
