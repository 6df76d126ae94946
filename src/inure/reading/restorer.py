"""The restorer: from a disguised text to the edits that bring back what was meant."""

import unicodedata
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import regex
from pydantic import BaseModel, ConfigDict, ValidationError

from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.languages.chinese.script import has_chinese
from inure.languages.english.dictionary import dictionary
from inure.languages.frequencies import NAMES
from inure.languages.known import code_named, codes_of
from inure.reading.background import RISE
from inure.reading.candidates import Candidate
from inure.reading.display import disguising
from inure.reading.learning import learn
from inure.reading.learnt import Learnt
from inure.reading.readers import Readers
from inure.reading.styles import unstyled
from inure.reading.writing import as_edits
from inure.seeds import fingerprint
from inure.text.addresses import ADDRESS, HANDLE
from inure.text.offsets import Draft
from inure.text.spans import Edit, Edits, Texts, edit_text, edit_texts

FILE = "restorer.json"
FORMAT = 3
_MOST_ROUNDS = 8
_LIKELIER_THAN_NOT = 0.5001
_SURE_BY_THE_DICTIONARY, _SURE_BY_THE_MODEL, _SUSPICION = 0.9, 0.55, 2.0
_IDENTIFIER = regex.compile(
    r"(?<!\S)(?=\S*(?:\d|\w[_=(\[\\]+\w|/\w+/|::|\p{Ll}{2}\p{Lu}\p{Ll}{2}))\S+"
)
_RANDOM_STRING = regex.compile(r"(?<!\S)(?=\S*\d)(?=\S*\p{Ll}\d*\p{Lu})\S{6,}")
_CLITIC = regex.compile(r" (?:n't|'\w+)$")
_BY_CHINESE = regex.compile(r"\p{Han}")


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
        self.languages = tuple(dict.fromkeys(NAMES[code_named(name)] for name in languages))
        self.learnt = learnt or Learnt()
        self.chinese = chinese
        self._as_stored: dict[str, Any] | None = None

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
        found = codes_of((text,) for text in texts) if texts and not language else []
        learnt = learn(texts, list(pairs), graph, doubts_names)
        return Restorer([language] if language else found, learnt, chinese)

    @staticmethod
    def load(folder: Path, chinese: Callable[[], ChineseRestorer] | None = None) -> "Restorer":
        content = as_stored = read_json(folder / FILE, FORMAT)
        if content["format"] < FORMAT:  # These were English, and listed what they had learnt.
            learnt = {key: content[key] for key in Learnt.model_fields if key in content}
            content = {"format": FORMAT, "languages": ["english"], "learnt": learnt}
        try:
            stored = _Stored.model_validate(content)
        except ValidationError as error:
            fault = error.errors()[0]
            where = " / ".join(map(str, fault["loc"]))
            raise InputError(f"{folder / FILE} is damaged: {where}: {fault['msg']}.") from None
        restorer = Restorer(stored.languages, stored.learnt, chinese)
        # Guards and runs hold its fingerprint, which a migration must not change.
        restorer._as_stored = as_stored
        return restorer

    def taught(
        self,
        language: str | None = None,
        pairs: Iterable[tuple[str, str]] = (),
        graph: Graph | None = None,
    ) -> "Restorer":
        """A copy that is told a language, or also knows the disguises in `pairs` or `graph`."""
        new, old = learn((), list(pairs), graph, self.learnt.doubts_names), self.learnt
        more = {
            "rewrites": {
                written: old.rewrites.get(written, {}) | new.rewrites.get(written, {})
                for written in old.rewrites | new.rewrites
            },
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
                edit._replace(segment=at) for at, text in enumerate(texts) for edit in found[text]
            )
            for texts in inputs
        ]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name != "_readers"}

    def _content(self) -> dict[str, Any]:
        stored = _Stored(format=FORMAT, languages=list(self.languages), learnt=self.learnt)
        return self._as_stored or stored.model_dump()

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
                draft.apply(self._chinese_edits(draft.text, _SURE_BY_THE_DICTIONARY))
        # Where it finds one swap it looks again, and doubts the common characters too.
        for suspicion in (0.0, _SUSPICION):
            found = load().edits([draft.text for draft in asked], suspicion) if asked else []
            sure = [
                [edit for edit in own if (edit.confidence or 1) >= _SURE_BY_THE_MODEL]
                for own in found
            ]
            asked = [draft for draft, edits in zip(asked, sure, strict=True) if draft.apply(edits)]

    def _next_edits(self, text: str) -> list[Edit]:
        if text.isascii():
            return disguising(text) or self._spelt_edits(text)
        return (
            disguising(text)
            or unstyled(text)
            or self._chinese_edits(text, _LIKELIER_THAN_NOT)
            or self._spelt_edits(text)
        )

    def _chinese_edits(self, text: str, least: float) -> list[Edit]:
        reader = self._readers.chinese(text)
        return reader.edits(text, least) if reader else []

    def _spelt_edits(self, text: str) -> list[Edit]:
        found = [
            word for word in self._readers.spelt(text) if word.probability > _LIKELIER_THAN_NOT
        ]
        if not found:
            return []
        spared = bytearray(len(text))
        for pattern in (ADDRESS, HANDLE, _RANDOM_STRING):
            for start, end in (match.span() for match in pattern.finditer(text)):
                spared[start:end] = b"\1" * (end - start)
        edits = as_edits(
            text, (word for word in found if not (spared[word.start] or _is_ordinary(text, word)))
        )
        # A token that keeps a digit or a sign of code is an identifier, whatever it holds.
        changes = (
            edit for edit in edits if edit.replacement.strip() != text[edit.start : edit.end]
        )
        rest = edit_text(
            text, (edit._replace(replacement="a" * (edit.end - edit.start)) for edit in changes)
        )
        for token in _IDENTIFIER.finditer(rest):
            spared[token.start() : token.end()] = b"\1" * len(token[0])
        return [edit for edit in edits if not spared[edit.start]]

    @cached_property
    def _readers(self) -> Readers:
        codes = list(map(code_named, self.languages))
        if not (chinese := self.chinese):
            return Readers(codes, self.learnt)
        return Readers(codes and [*codes, "zh"], self.learnt, graph=lambda: chinese().graph)


def _is_ordinary(text: str, found: Candidate) -> bool:
    """A rare word, "do n't", a missing accent, or a name, a code or pinyin amid Chinese."""
    written = text[found.start : found.end]
    bare = unicodedata.normalize("NFD", found.text).encode("ascii", "ignore").decode()
    around = text[max(found.start - 1, 0) : found.start] + text[found.end : found.end + 1]
    is_among_chinese = written.isascii() and _BY_CHINESE.search(around)
    is_a_word = len(written) > 4 and written.lower() in dictionary() and not RISE.search(written)
    is_tokenised = _CLITIC.search(written) and written.replace(" ", "") == found.text
    is_a_word = (is_a_word and found.text.strip() != written) or bool(is_tokenised)
    return is_a_word or (bare == written and not found.text.isascii()) or bool(is_among_chinese)
