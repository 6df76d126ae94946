"""The restorer: from a disguised text to the edits that bring back what was meant."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import regex
from pydantic import BaseModel, ConfigDict, ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.chinese.script import has_chinese
from inure.languages.chinese.sounds import split_syllables
from inure.languages.decoding.costs import cheapest
from inure.languages.decoding.decoder import SURE, Reading
from inure.languages.decoding.learning import learn
from inure.languages.decoding.learnt import Learnt
from inure.languages.decoding.routing import Router
from inure.languages.decoding.writing import kind_of
from inure.languages.english.lookalikes import INVISIBLE
from inure.languages.known import identify_all, language_named
from inure.reading.chinese import ChineseReader
from inure.reading.display import disguising
from inure.seeds import fingerprint
from inure.text.offsets import Draft, spans_before
from inure.text.spans import Edit, Edits, Texts, edit_text, edit_texts

FILE = "restorer.json"
FORMAT = 3
_MOST_ROUNDS = 8
_SURE_BY_THE_DICTIONARY, _SURE_BY_THE_MODEL, _SUSPICION = 0.9, 0.55, 2.0
_LEAST_PROBABILITY_OFFERED = 0.001
_INVISIBLE_IN_A_WORD = regex.compile(
    rf"(?<=[A-Za-z'])[{INVISIBLE}--[\xad\u202a-\u202e\u2066-\u2069]]++(?=[A-Za-z'])", regex.V1
)
_HAN = regex.compile(r"[\p{Han}\u3001-\u3011，！？：；]")
_CHINESE_PROSE = regex.compile(rf"{_HAN.pattern}{{2,}}")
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
        self.learnt = learnt or Learnt()
        self.chinese = chinese

    @staticmethod
    def learn(
        texts: Iterable[str] = (),
        *,
        language: str | None = None,
        pairs: Iterable[tuple[str, str]] = (),
        graph: Graph | None = None,
        doubts_names: bool = False,
        chinese: Callable[[], ChineseRestorer] | None = None,
    ) -> "Restorer":
        """One that knows a task's words and languages. `pairs` are clean, then disguised.

        Of a `graph` it keeps the learnt edges.
        """
        texts = list(texts)
        found = identify_all((text,) for text in texts) if texts and not language else []
        learnt = learn(texts, list(pairs), graph, doubts_names)
        return Restorer([language] if language else [one.name for one in found], learnt, chinese)

    @staticmethod
    def load(folder: Path, chinese: Callable[[], ChineseRestorer] | None = None) -> "Restorer":
        content = read_json(folder / FILE, FORMAT)
        if content["format"] < FORMAT:
            from inure.languages.english.rules.restorer import EnglishRestorer
            from inure.reading.earlier_restorer import EarlierRestorer

            return EarlierRestorer(EnglishRestorer.load(folder), chinese)
        try:
            stored = _Stored.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            where = " / ".join(map(str, fault["loc"]))
            raise InputError(f"{folder / FILE} is damaged: {where}: {fault['msg']}.") from None
        return Restorer(stored.languages, stored.learnt, chinese)

    def taught(
        self,
        language: str | None = None,
        pairs: Iterable[tuple[str, str]] = (),
        graph: Graph | None = None,
    ) -> "Restorer":
        """A copy that is told a language, or also knows the disguises in `pairs` or `graph`."""
        new, old = learn((), list(pairs), graph, self.learnt.doubts_names), self.learnt
        more = {
            "rewrites": cheapest(old.rewrites, new.rewrites),
            "respellings": old.respellings | new.respellings,
            "swaps": old.swaps | new.swaps,
        }
        languages = [language] if language else self.languages
        return Restorer(languages, old.model_copy(update=more), self.chinese)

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
            tuple(found[texts[0]])
            if len(texts) == 1
            else tuple(
                one._replace(segment=at) for at, text in enumerate(texts) for one in found[text]
            )
            for texts in inputs
        ]

    def readings(self, text: str) -> list[Doubt]:
        """Every doubtful span in order, also where `restore` is too unsure to change it.

        Spans may overlap, as when a word may or may not begin with the sign before it.
        """
        first = disguising(text)
        seen = edit_text(text, first)
        found = self._spelt_readings(seen, is_thorough=True)
        if self._reads_as_chinese(seen):
            found += [Reading(*one) for one in self._chinese_reader.candidates(seen)]
        found = [one for one in found if one.probability >= _LEAST_PROBABILITY_OFFERED]
        if first:
            found = _on_the_original(found, first, seen)
        found.sort(key=lambda one: (one.start, one.end, -one.probability))
        return [
            Doubt(start, end, tuple(Candidate(one.text, one.probability) for one in group))
            for (start, end), group in groupby(found, key=lambda one: one[:2])
        ]

    def __getstate__(self) -> dict[str, Any]:
        built = ("_router", "_chinese_reader")
        return {name: value for name, value in self.__dict__.items() if name not in built}

    def _content(self) -> dict[str, Any]:
        stored = _Stored(format=FORMAT, languages=list(self.languages), learnt=self.learnt)
        return stored.model_dump()

    def _edits_of(self, texts: list[str]) -> dict[str, list[Edit]]:
        drafts = {text: Draft(text) for text in texts}
        if self.chinese:
            self._ask_the_language_model(self.chinese, drafts.values())
        for draft in drafts.values():
            # A restored word may settle its neighbours or the language, so it looks again.
            for _ in range(_MOST_ROUNDS):
                if not draft.apply(self._next_edits(draft.text)):
                    break
        return {text: draft.edits for text, draft in drafts.items()}

    def _ask_the_language_model(
        self, load: Callable[[], ChineseRestorer], drafts: Iterable[Draft]
    ) -> None:
        """It gets its context from what the dictionary is sure of."""
        asked = [draft for draft in drafts if has_chinese(draft.text)]
        for draft in asked:
            draft.apply(disguising(draft.text))
            for _ in range(2):  # Fillers go first.
                draft.apply(self._chinese_reader.edits(draft.text, _SURE_BY_THE_DICTIONARY))
        # Where it finds one swap it looks again, and doubts the common characters too.
        for suspicion in (0.0, _SUSPICION):
            found = load().edits([draft.text for draft in asked], suspicion) if asked else []
            sure = [
                [one for one in own if (one.confidence or 1) >= _SURE_BY_THE_MODEL] for own in found
            ]
            asked = [draft for draft, edits in zip(asked, sure, strict=True) if draft.apply(edits)]

    def _next_edits(self, text: str) -> list[Edit]:
        if edits := disguising(text):
            return edits
        if self._reads_as_chinese(text) and (edits := self._chinese_reader.edits(text)):
            return edits
        return [
            Edit(start, end, meant, kind_of(text[start:end], meant), 0, probability)
            for start, end, meant, probability in sorted(self._spelt_readings(text))
            if probability > SURE
        ] or [
            Edit(*found.span(), "", "invisible", 0, 1.0)
            for found in _INVISIBLE_IN_A_WORD.finditer(text)
        ]

    def _spelt_readings(self, text: str, is_thorough: bool = False) -> list[Reading]:
        if text.isascii() or not _HAN.search(text):
            return self._router.readings(text, is_thorough)
        is_wary = not is_thorough and self._reads_as_chinese(text)
        # One character between letters may stand for a letter or for nothing.
        spaced = (_HAN if is_wary else _CHINESE_PROSE).sub(lambda found: "\0" * len(found[0]), text)
        return [
            one
            for one in self._router.readings(spaced.replace("\0", " "), is_thorough)
            if "\0" not in spaced[one.start : one.end]
            and (not is_wary or _is_among_words(text, one))
        ]

    def _reads_as_chinese(self, text: str) -> bool:
        is_expected = bool(self.chinese) or not self.languages or "chinese" in self.languages
        return is_expected and has_chinese(text)

    @cached_property
    def _router(self) -> Router:
        codes = (language_named(name).code for name in self.languages if name != "chinese")
        return Router(list(codes), self.learnt)

    @cached_property
    def _chinese_reader(self) -> ChineseReader:
        graph = self.chinese().graph if self.chinese else load_graph()
        return ChineseReader(graph, self.learnt.chinese_words, self.learnt.swaps)


def _is_among_words(text: str, reading: Reading) -> bool:
    """A lone Latin word among Chinese is mostly a name or a code, and several may be pinyin."""
    before = _HAN.split(text[max(reading.start - 12, 0) : reading.start])[-1]
    after = _HAN.split(text[reading.end : reading.end + 12])[0]
    written = text[reading.start : reading.end]
    if not _SEVERAL_WORDS.search(before + written + after):
        return False
    return not split_syllables(written.lower().replace(" ", ""), load_graph().syllables, 4)


def _on_the_original(found: list[Reading], first: list[Edit], seen: str) -> list[Reading]:
    """The readings of what `first` made, and those edits themselves, as spans of the original."""
    spans = spans_before(first, [one[:2] for one in found])
    return [Reading(one.start, one.end, one.replacement, 1.0) for one in first] + [
        Reading(
            start, end, seen[low : one.start] + one.text + seen[one.end : high], one.probability
        )
        for one, (start, end, low, high) in zip(found, spans, strict=True)
    ]
