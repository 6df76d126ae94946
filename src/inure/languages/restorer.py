"""The restorer: from a disguised text to the edits that bring back what was meant."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import regex
from pydantic import BaseModel, ConfigDict, ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.languages import sight
from inure.languages.alphabetic import Alphabetic
from inure.languages.chinese.graph import load_graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.chinese.script import has_chinese
from inure.languages.chinese.sounds import split_syllables
from inure.languages.decoding.decoder import SURE, Decoder, Reading
from inure.languages.decoding.learning import learn_from_pairs
from inure.languages.decoding.learnt import Learnt, count_words
from inure.languages.decoding.lexicon import Lexicon
from inure.languages.decoding.writing import kind_of
from inure.languages.identifying import guess
from inure.languages.known import BY_CODE, identify_all, language_named
from inure.languages.rounds import composed, spans_before
from inure.seeds import fingerprint
from inure.spans import Edit, Edits, Texts, edit_text, edit_texts

FILE = "restorer.json"
FORMAT = 3
_MOST_ROUNDS = 5
_LEAST_PROBABILITY_OFFERED = 0.001
_HAN = regex.compile(r"[\p{Han}\u3001-\u3011，！？：；]")
_SEVERAL_WORDS = regex.compile(r"\p{L}\S{0,8}\s\S{0,8}\p{L}")


class Candidate(NamedTuple):
    text: str
    probability: float


class Doubt(NamedTuple):
    """A span of a text, and what it may stand for, the likeliest first.

    What is missing from a sum of 1 belongs to the span as written and to spans that overlap it.
    """

    start: int
    end: int
    candidates: tuple[Candidate, ...]


class _Stored(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format: int
    languages: list[str]
    learnt: Learnt


class Restorer:
    """Safe to share between threads."""

    def __init__(
        self,
        languages: Iterable[str] = (),
        learnt: Learnt | None = None,
        chinese: Callable[[], ChineseRestorer] | None = None,
    ) -> None:
        """A text is read in one of `languages` whatever else it holds. With none, in its own.

        `chinese` is called only for Chinese text, since it may load a language model. Without it,
        Chinese is restored by the dictionary alone.
        """
        self.languages = tuple(dict.fromkeys(language_named(one).name for one in languages))
        self._codes = [code for one in self.languages if (code := language_named(one).code) != "zh"]
        self.learnt = learnt or Learnt()
        self.chinese = chinese
        self._decoders: dict[str, Decoder] = {}

    @staticmethod
    def learn(
        texts: Iterable[str] = (),
        *,
        language: str | None = None,
        pairs: Iterable[tuple[str, str]] = (),
        doubts_names: bool = False,
        chinese: Callable[[], ChineseRestorer] | None = None,
    ) -> "Restorer":
        """One that knows a task's words and languages. `pairs` are clean, then disguised."""
        texts = list(texts)
        found = identify_all((text,) for text in texts) if texts and not language else []
        words, neighbours = count_words(texts)
        rewrites, respellings = learn_from_pairs(pairs)
        learnt = Learnt(
            words=words,
            pairs=neighbours,
            rewrites=rewrites,
            respellings=respellings,
            doubts_names=doubts_names,
        )
        return Restorer([language] if language else [one.name for one in found], learnt, chinese)

    @staticmethod
    def load(folder: Path, chinese: Callable[[], ChineseRestorer] | None = None) -> "Restorer":
        content = read_json(folder / FILE, FORMAT)
        if content["format"] < FORMAT:
            from inure.languages.earlier_restorer import EarlierRestorer
            from inure.languages.english.rules.restorer import EnglishRestorer

            return EarlierRestorer(EnglishRestorer.load(folder), chinese)
        try:
            stored = _Stored.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            where = " / ".join(map(str, fault["loc"]))
            raise InputError(f"{folder / FILE} is damaged: {where}: {fault['msg']}.") from None
        return Restorer(stored.languages, stored.learnt, chinese)

    def save(self, folder: Path) -> None:
        write_json(folder / FILE, self._content())

    def fingerprint(self) -> str:
        return fingerprint(self._content(), self.chinese and self.chinese().graph.fingerprint)

    def restore(self, inputs: Sequence[Texts]) -> list[Texts]:
        pairs = zip(inputs, self.edits(inputs), strict=True)
        return [edit_texts(texts, edits) if edits else tuple(texts) for texts, edits in pairs]

    def edits(self, inputs: Sequence[Texts]) -> list[Edits]:
        found = self._edits_of(list(dict.fromkeys(text for texts in inputs for text in texts)))
        return [
            tuple(
                edit._replace(segment=segment)
                for segment, text in enumerate(texts)
                for edit in found[text]
            )
            for texts in inputs
        ]

    def readings(self, text: str) -> list[Doubt]:
        """Every doubtful span in order, also where `restore` is too unsure to change it.

        Spans may overlap, as when a word may or may not begin with the sign before it.
        """
        first = _as_seen(text)
        seen = edit_text(text, first)
        found = self._spelt_readings(seen, is_thorough=True)
        found = [one for one in found if one.probability >= _LEAST_PROBABILITY_OFFERED]
        if first:
            found = _on_the_original(found, first, seen)
        found.sort(key=lambda one: (one.start, one.end, -one.probability))
        return [
            Doubt(start, end, tuple(Candidate(one.text, one.probability) for one in group))
            for (start, end), group in groupby(found, key=lambda one: one[:2])
        ]

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_decoders": {}}

    def _content(self) -> dict[str, Any]:
        return _Stored(
            format=FORMAT, languages=list(self.languages), learnt=self.learnt
        ).model_dump()

    def _edits_of(self, texts: list[str]) -> dict[str, list[Edit]]:
        found = {text: _as_seen(text) for text in texts}
        seen = {text: edit_text(text, edits) if edits else text for text, edits in found.items()}
        if in_chinese := [text for text in texts if self.chinese and has_chinese(seen[text])]:
            assert self.chinese
            restored = self.chinese().edits([seen[text] for text in in_chinese])
            for text, edits in zip(in_chinese, restored, strict=True):
                found[text] = composed(seen[text], found[text], edits)
                seen[text] = edit_text(seen[text], edits)
        return {text: self._with_spelt_edits(seen[text], found[text]) for text in texts}

    def _with_spelt_edits(self, text: str, made: list[Edit]) -> list[Edit]:
        """A restored word may settle its neighbours or the language, so it looks again."""
        for _ in range(_MOST_ROUNDS):
            edits = _as_seen(text) or [
                Edit(start, end, meant, kind_of(text[start:end], meant), 0, probability)
                for start, end, meant, probability in sorted(self._spelt_readings(text))
                if probability > SURE + 1e-6
            ]
            if not edits:
                break
            made, text = composed(text, made, edits), edit_text(text, edits)
        return made

    def _spelt_readings(self, text: str, is_thorough: bool = False) -> list[Reading]:
        if text.isascii() or not has_chinese(text):
            return self._decoded(text, is_thorough)
        spaced = _HAN.sub(" ", text)
        return [
            one
            for one in self._decoded(spaced, is_thorough)
            if not _HAN.search(text, one.start, one.end)
            and (is_thorough or not self._reads_chinese() or _is_among_words(text, one))
        ]

    def _decoded(self, text: str, is_thorough: bool) -> list[Reading]:
        told = self._codes
        if len(told) < 2 and (not is_thorough and self._decoder(*told or ["en"]).is_settled(text)):
            return []
        found = guess(text)
        if found.code in told or (not told and found.code in BY_CODE):
            readings = self._decoder(found.code).readings(text, is_thorough=is_thorough)
        elif told:
            decoder = self._decoder(max(told, key=found.scores.__getitem__))
            readings = decoder.readings(text, foreign=found.code, is_thorough=is_thorough)
        else:
            readings = []
        if found.may_hold_english and "en" not in told:
            english = self._decoder("en").readings(
                text, foreign=found.code, is_told=False, is_thorough=is_thorough
            )
            taken = {at for one in english for at in range(one.start, one.end)}
            readings = english + [
                one for one in readings if taken.isdisjoint(range(one.start, one.end))
            ]
        return readings

    def _decoder(self, code: str) -> Decoder:
        # Two threads may both build one, which does no harm.
        if code not in self._decoders:
            is_general = self.learnt == Learnt()
            self._decoders[code] = _general(code) if is_general else _decoder(code, self.learnt)
        return self._decoders[code]

    def _reads_chinese(self) -> bool:
        return not self.languages or "chinese" in self.languages


def _is_among_words(text: str, reading: Reading) -> bool:
    """A lone Latin word among Chinese is mostly a name or a code, and several may be pinyin."""
    before = _HAN.split(text[max(reading.start - 12, 0) : reading.start])[-1]
    after = _HAN.split(text[reading.end : reading.end + 12])[0]
    written = text[reading.start : reading.end]
    if not _SEVERAL_WORDS.search(before + written + after):
        return False
    return not split_syllables(written.lower().replace(" ", ""), load_graph().syllables, 4)


def _decoder(code: str, learnt: Learnt) -> Decoder:
    language = BY_CODE[code]
    assert isinstance(language, Alphabetic)
    return Decoder(Lexicon(language, learnt))


@cache
def _general(code: str) -> Decoder:
    return _decoder(code, Learnt())


def _as_seen(text: str) -> list[Edit]:
    if not sight.hides_something(text):
        return []
    hidden = sight.hidden_text(text)
    shown = edit_text(text, hidden)
    return composed(shown, hidden, sight.reorderings(shown))


def _on_the_original(found: list[Reading], first: list[Edit], seen: str) -> list[Reading]:
    """The readings of what `first` made, and those edits themselves, as spans of the original."""
    spans = spans_before(first, [one[:2] for one in found])
    return [Reading(one.start, one.end, one.replacement, 1.0) for one in first] + [
        Reading(
            start, end, seen[low : one.start] + one.text + seen[one.end : high], one.probability
        )
        for one, (start, end, low, high) in zip(found, spans, strict=True)
    ]
