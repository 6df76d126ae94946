"""Which column of a table is the text, the second text, the label or a recorded attack."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from inure.errors import InputError, quoted

_PAIRS = (
    ("text", "text_pair"),
    ("sentence1", "sentence2"),
    ("sentence_1", "sentence_2"),
    ("premise", "hypothesis"),
    ("question1", "question2"),
    ("question", "sentence"),
    ("text1", "text2"),
    ("text_a", "text_b"),
)
_TEXTS = (
    *("text", "sentence", "message", "review", "comment", "comment_text", "content", "tweet"),
    *("body", "sms", "document", "utterance", "query", "question", "prompt", "文本", "内容"),
)
_LABELS = (
    *("label", "labels", "gold_label", "class", "category", "target", "sentiment", "intent"),
    *("spam", "is_spam", "is_duplicate", "y", "标签", "类别"),
)
_HISTORIES = ("history", "context", "dialogue", "dialog")
_MESSAGES = ("messages", "conversations", "conversation")
_SOURCES = (
    "source",
    "src",
    "input",
    "input_text",
    "source_text",
    "article",
    "instruction",
    *_TEXTS,
)
_RESPONSES = (
    *("response", "reply", "target", "tgt", "output", "target_text", "output_text", "summary"),
    *("highlights", "translation", "completion", "answer"),
)


def plain_name(name: object) -> str:
    """A header or label without its letter case, spacing, joiner or closing full stop."""
    bare = unicodedata.normalize("NFKC", str(name)).strip().casefold()
    return re.sub(r"(?<=\w)[\s_-]+", "_", re.sub(r"(?<=\w)[.:]$", "", bare))


@dataclass(frozen=True)
class Layout:
    """Positions in the header."""

    texts: tuple[int, ...]
    label: int | None
    adversarial: tuple[int, ...]
    talk: Literal["history", "messages", "source"] | None = None
    """What the text column holds, in rows for a model that writes text."""
    response: int | None = None
    persona: int | None = None
    labels: tuple[int, ...] = ()
    listing: int | None = None
    """In place of `labels`, one column that lists those that a row has."""
    kept: tuple[int, ...] = ()
    has_messages: bool = False
    """Whether the text column may hold conversations."""


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The others are found where the header makes them plain."""

    text: str | None = None
    text_pair: str | None = None
    label: str | None = None
    adversarial: str | None = None
    needs_label: bool = False
    """Or a response."""
    response: str | None = None
    also_header: tuple[str, ...] = ()
    """Further names by which a header row is known."""
    labels: tuple[str, ...] = ()
    """For a multi-label model, a column for each label."""
    keep: tuple[str, ...] = ()
    """Columns that are passed on to the output."""

    def header_likeness(self, cells: Sequence[object]) -> int:
        """0 if these cells name no text column, 1 if they do, and 2 if they name a label too."""
        names = {plain_name(cell) for cell in cells}
        texts = [plain_name(self.text)] if self.text else [*_TEXTS, *(pair[0] for pair in _PAIRS)]
        given = [self.label] if self.label else self.labels
        labels = list(map(plain_name, given)) or _LABELS
        if not names.isdisjoint(texts) and not names.isdisjoint(labels):
            return 2
        talks = texts if self.text else [*_HISTORIES, *_MESSAGES, *_SOURCES]
        responses = [plain_name(self.response)] if self.response else _RESPONSES
        if not self.label and not names.isdisjoint(talks) and not names.isdisjoint(responses):
            return 2
        alone = [] if self.text else ["history", "messages"]
        return int(not names.isdisjoint([*texts, *alone, *self.also_header]))

    def names_the_text(self, cells: Sequence[object]) -> bool:
        return plain_name(self.text or "text") in map(plain_name, cells)

    def is_plain_header(self, cells: Sequence[object]) -> bool:
        """By the user's own names, or by `text` with `label`, which no row of data would hold."""
        names = {plain_name(cell) for cell in cells if cell is not None} - {""}
        if self.text or self.label or self.labels or self.response:
            return self.are_all_in(cells) and self.header_likeness(cells) > 0
        return names == {"text"} or names >= {"text", "label"}

    def are_all_in(self, cells: Sequence[object]) -> bool:
        """The columns that the user named."""
        given = self.text, self.text_pair, self.label, self.response, *self.labels, *self.keep
        return set(map(plain_name, filter(None, given))) <= set(map(plain_name, cells))

    def locate(self, header: Sequence[str], source: str) -> Layout:
        """A table that has a text and a label is for a classifier, unless --response is given."""
        finder = _Finder(header, source)
        kept = tuple(finder.named(name, "--keep") for name in self.keep)
        layout = self._layout(finder, header, source)
        has_messages = len(layout.texts) == 1 and finder.names[layout.texts[0]] in _MESSAGES
        return replace(layout, kept=kept, has_messages=has_messages)

    def _layout(self, finder: "_Finder", header: Sequence[str], source: str) -> Layout:
        if self.labels and (self.label or self.response):
            raise InputError("--labels names a column for each label. Leave out --label.")
        if self.response and (self.label or self.text_pair):
            raise InputError(
                "--response is for models that write text. Leave out --label and --text-pair."
            )
        try:
            return (
                self._for_replies(finder, True)
                if self.response
                else self._for_labels(finder, header, source)
            )
        except InputError:
            has_talk = any(map(finder.has, (*_HISTORIES, *_MESSAGES, *_SOURCES))) or self.text
            has_response = any(map(finder.has, _RESPONSES))
            is_chat = finder.has("history") or any(map(finder.has, _MESSAGES))
            has_label = any(finder.has(name) for name in _LABELS if name not in _RESPONSES)
            is_named = self.labels or self.label or self.text_pair or self.response
            if is_named or not (is_chat or (has_talk and has_response and not has_label)):
                raise
        return self._for_replies(finder, self.needs_label)

    def _for_replies(self, finder: "_Finder", needs_response: bool) -> Layout:
        name = self.text or next(filter(finder.has, ("history", *_MESSAGES)), None)
        has_source = any(map(finder.has, _SOURCES))
        usual = _SOURCES if has_source else _HISTORIES
        talk = finder.named(name, "--text") if name else finder.unaided(usual, "text")
        name, response = finder.names[talk], None
        if self.response:
            response = finder.named(self.response, "--response")
        elif any(map(finder.has, _RESPONSES)) or (needs_response and name not in _MESSAGES):
            response = finder.unaided(_RESPONSES, "response")
        if response == talk:
            raise InputError("--text and --response must be different columns.")
        persona = finder.named("persona", "--text") if finder.has("persona") else None
        recorded = self.adversarial or ("adversarial" if finder.has("adversarial") else None)
        return Layout(
            (talk,),
            None,
            (finder.named(recorded, "--adversarial"),) if recorded else (),
            "messages" if name in _MESSAGES else "history" if name in _HISTORIES else "source",
            response,
            persona,
        )

    def _for_labels(self, finder: "_Finder", header: Sequence[str], source: str) -> Layout:
        pair = next((pair for pair in _PAIRS if all(map(finder.has, pair))), None)
        if self.text:
            first = finder.named(self.text, "--text")
        elif pair and (pair[0] == "text" or not finder.has("text")):
            first = finder.named(pair[0], "--text")
        else:
            is_labelled = self.needs_label and (self.label or self.labels or finder.has("label"))
            is_chat = is_labelled and not any(map(finder.has, _TEXTS))
            first = finder.unaided(_MESSAGES if is_chat else _TEXTS, "text")
        texts = [first]
        usual_partner = pair[1] if pair and pair[0] == plain_name(header[first]) else None
        if second := self.text_pair or usual_partner:
            texts.append(finder.named(second, "--text-pair"))

        label = None
        if self.label:
            label = finder.named(self.label, "--label")
        elif self.needs_label and not self.labels:
            label = finder.unaided(_LABELS, "label")
        elif finder.has("label"):
            label = finder.named("label", "--label")
        elif not self.labels:  # It is only passed on, so a doubt is no error.
            usual = [at for at, name in enumerate(finder.names) if name in _LABELS]
            label = usual[0] if len(usual) == 1 and usual[0] not in texts else None
        if label in texts or len(set(texts)) < len(texts):
            raise InputError(
                f"{source}: --text, --text-pair and --label must be different columns."
            )

        adversarial = []
        if self.adversarial or finder.has("adversarial"):
            name = self.adversarial or "adversarial"
            adversarial.append(finder.named(name, "--adversarial"))
            if len(texts) == 2:
                partner = f"{name}_pair"
                adversarial.append(
                    finder.named(partner, "--adversarial") if finder.has(partner) else texts[1]
                )
        listing = next(filter(finder.has, ("label", "labels")), None)
        if self.labels and listing and not any(map(finder.has, self.labels)):
            return Layout(
                tuple(texts), None, tuple(adversarial), listing=finder.named(listing, "--labels")
            )
        labels = tuple(finder.named(name, "--labels") for name in self.labels)
        return Layout(tuple(texts), label, tuple(adversarial), labels=labels)


def column_names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """From a list, or from names joined by commas."""
    listed = given.split(",") if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(filter(None, (str(name).strip() for name in listed))))


class _Finder:
    def __init__(self, header: Sequence[str], source: str) -> None:
        self.names = [plain_name(cell) for cell in header]
        self._source = source
        self._listing = f"Its columns are {quoted(cell for cell in header if cell.strip())}."

    def has(self, name: str) -> bool:
        return plain_name(name) in self.names

    def named(self, name: str, option: str) -> int:
        count = self.names.count(plain_name(name))
        if count == 0:
            raise InputError(
                f"{self._source} has no column {name!r}. {self._listing} Give {option} one of them."
            )
        if count > 1:
            raise InputError(f"{self._source} has {count} columns named {name!r}. Rename one.")
        return self.names.index(plain_name(name))

    def unaided(self, usual_names: Sequence[str], role: str) -> int:
        found = [role] if self.has(role) else [name for name in usual_names if self.has(name)]
        if len(found) == 1:
            return self.named(found[0], f"--{role}")
        cause = f"more than one possible {role} column" if found else f"no plain {role} column"
        raise InputError(
            f"{self._source} has {cause}. {self._listing} Name the columns with --text, --label "
            "and, for pairs, --text-pair; for replies, with --text and --response. "
            "If those are values, add a header row such as text,label."
        )
