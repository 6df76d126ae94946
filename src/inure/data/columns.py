"""Which column of a table is the text, the second text, the label or a recorded attack."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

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


@dataclass(frozen=True)
class Columns:
    """The columns that the user named. The others are found where the header makes them plain."""

    text: str | None = None
    text_pair: str | None = None
    label: str | None = None
    adversarial: str | None = None
    needs_label: bool = False

    def header_likeness(self, cells: Sequence[object]) -> int:
        """0 if these cells name no text column, 1 if they do, and 2 if they name a label too."""
        names = {plain_name(cell) for cell in cells}
        texts = [plain_name(self.text)] if self.text else [*_TEXTS, *(pair[0] for pair in _PAIRS)]
        labels = [plain_name(self.label)] if self.label else _LABELS
        return 0 if names.isdisjoint(texts) else 1 if names.isdisjoint(labels) else 2

    def locate(self, header: Sequence[str], source: str) -> Layout:
        finder = _Finder(header, source)
        pair = next((pair for pair in _PAIRS if all(map(finder.has, pair))), None)
        if self.text:
            first = finder.named(self.text, "--text")
        elif pair and (pair[0] == "text" or not finder.has("text")):
            first = finder.named(pair[0], "--text")
        else:
            first = finder.unaided(_TEXTS, "text")
        texts = [first]
        usual_partner = pair[1] if pair and pair[0] == plain_name(header[first]) else None
        if second := self.text_pair or usual_partner:
            texts.append(finder.named(second, "--text-pair"))

        label = None
        if self.label:
            label = finder.named(self.label, "--label")
        elif self.needs_label:
            label = finder.unaided(_LABELS, "label")
        elif finder.has("label"):
            label = finder.named("label", "--label")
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
        return Layout(tuple(texts), label, tuple(adversarial))


class _Finder:
    def __init__(self, header: Sequence[str], source: str) -> None:
        self._names = [plain_name(cell) for cell in header]
        self._source = source
        self._listing = f"Its columns are {quoted(cell for cell in header if cell.strip())}."

    def has(self, name: str) -> bool:
        return plain_name(name) in self._names

    def named(self, name: str, option: str) -> int:
        count = self._names.count(plain_name(name))
        if count == 0:
            raise InputError(
                f"{self._source} has no column {name!r}. {self._listing} Give {option} one of them."
            )
        if count > 1:
            raise InputError(f"{self._source} has {count} columns named {name!r}. Rename one.")
        return self._names.index(plain_name(name))

    def unaided(self, usual_names: Sequence[str], role: str) -> int:
        found = [role] if self.has(role) else [name for name in usual_names if self.has(name)]
        if len(found) == 1:
            return self.named(found[0], f"--{role}")
        cause = f"more than one possible {role} column" if found else f"no plain {role} column"
        raise InputError(
            f"{self._source} has {cause}. {self._listing} Name the columns with --text, --label "
            "and, for pairs, --text-pair. If those are values, add a header row such as text,label."
        )
