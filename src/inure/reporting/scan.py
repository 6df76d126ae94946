"""What a scan has found, by trick and by word. Its size does not grow with the log's."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from inure.reporting.page import render
from inure.results.lines import EditRecord

_EXAMPLES, _WORDS, _SPELLINGS, _MOST_KEPT = 6, 40, 8, 20_000
_PADDING = "padding"


class Example(NamedTuple):
    row: int
    text: str
    text_pair: str | None
    restored: str
    edits: list[EditRecord]


class Findings:
    def __init__(self, source: str) -> None:
        self.source, self.rows, self.found = source, 0, 0
        self.is_finished = False
        self.unexamined: Counter[str] = Counter()
        self.tricks: Counter[str] = Counter()
        self.examples: defaultdict[str, list[Example]] = defaultdict(list)
        self.words: Counter[str] = Counter()
        self.spellings: defaultdict[str, dict[str, None]] = defaultdict(dict)

    @property
    def gaps(self) -> str:
        """A sentence about the rows that `rows` leaves out, if there are any."""
        why = ", ".join(f"{count:,} that {cause}" for cause, count in (+self.unexamined).items())
        return f"Not examined: {why}." if why else ""

    def add(self, line: Mapping[str, Any]) -> None:
        edits = list(map(EditRecord.model_validate, line["edits"]))
        example = Example(line["row"], line["text"], line.get("text_pair"), line["restored"], edits)
        self.found += 1
        for trick in {edit.kind for edit in edits} | ({_PADDING} if line["window"] else set()):
            self.tricks[trick] += 1
            if len(self.examples[trick]) < _EXAMPLES:
                self.examples[trick].append(example)
        for word, written in {edit.replacement.casefold(): edit.original for edit in edits}.items():
            if word.strip() and (word in self.words or len(self.words) < _MOST_KEPT):
                self.words[word] += 1
                if len(self.spellings[word]) < _SPELLINGS:
                    self.spellings[word][written] = None

    def write(self, path: Path) -> None:
        render("scan.html", path, findings=self, words=self.words.most_common(_WORDS))
