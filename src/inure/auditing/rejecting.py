"""Examples that the user threw out. They break no row, and a resumed search may not use them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from inure.attacks.base import Search
from inure.attacks.job import REFUSED, Job
from inure.errors import InputError, first_line
from inure.folders import read_json, write_json
from inure.results.filters import filter_rows
from inure.results.lines import EditRecord, LabelLine, as_if_held, standing_rows
from inure.results.record import Record
from inure.results.run import FORMAT as RUN_FORMAT
from inure.results.summary import LabelSummary, Rescoring
from inure.text.escaping import counted
from inure.text.spans import TEXT_FIELDS, Edits

_FILE, _FORMAT = "rejected.json", 1
_FLAG = "rejected:"

_Change = tuple[str, int, int, str]


class _Example(Record):
    id: str
    row: int
    edits: list[EditRecord]

    @property
    def changes(self) -> set[_Change]:
        return {(edit.field, edit.start, edit.end, edit.replacement) for edit in self.edits}


@dataclass(frozen=True)
class Rejected:
    examples: Sequence[_Example] = ()

    @classmethod
    def read(cls, folder: Path | None) -> "Rejected":
        if not folder or not (path := folder / _FILE).exists():
            return cls()
        try:
            return cls(list(map(_Example.model_validate, read_json(path, _FORMAT)["examples"])))
        except (ValidationError, KeyError, TypeError) as error:
            raise InputError(f"{path} is damaged: {first_line(error)}.") from None

    def write(self, folder: Path) -> None:
        examples = [example.model_dump() for example in self.examples]
        write_json(folder / _FILE, {"format": _FORMAT, "examples": examples})

    @property
    def ids(self) -> list[str]:
        return list(dict.fromkeys(example.id for example in self.examples))

    def and_those_of(self, lines: Iterable[LabelLine]) -> "Rejected":
        own = (line for line in lines if not line.broken_by)
        more = [_Example(id=line.id or "", row=line.row, edits=line.edits) for line in own]
        return Rejected([*self.examples, *more])

    def barred_from(self, job: Job) -> Job:
        barred = [example.changes for example in self.examples if example.row == job.row.index]
        if barred and job.search:
            job.search = _without(job.search, barred)
        return job

    def noted_in(self, summary: Any, lines: Sequence[Any]) -> Any:
        """`summary` counts a rejected line's row as lost. This adds the other end of the range."""
        if not self.examples:
            return summary
        assert isinstance(summary, LabelSummary)
        at_best, attacks = as_if_held(lines), summary.attacks
        most = standing_rows(at_best, attacks)
        undecided = len(most - standing_rows(lines, attacks))
        recall = None
        if caught := summary.goal.get("evade"):
            recall = filter_rows(at_best, attacks, caught).figures().robust_recall
        flag = (
            f"{_FLAG} The figures leave out {counted(len(self.ids), 'example')} that you rejected."
        )
        if undecided:
            flag += (
                f" The search stopped there, so on {counted(undecided, 'row')} it is unknown "
                "whether a valid one exists. The lower figure counts them as lost, until "
                "`inure audit --resume` attacks them again."
            )
        rescoring = Rescoring(
            rejected=self.ids,
            undecided_rows=undecided,
            robust_accuracy_at_most=len(most) / summary.rows,
            robust_recall_at_most=recall,
        )
        flags = [one for one in summary.flags if not one.startswith(_FLAG)]
        own = {"format": RUN_FORMAT, "rescoring": rescoring, "flags": [*flags, flag]}
        return summary.model_copy(update=own)


def _without(search: Search, barred: Sequence[set[_Change]]) -> Search:
    """More edits on top of a rejected example would not bring its meaning back."""

    def is_barred(edits: Edits) -> bool:
        own = {(TEXT_FIELDS[one.segment], one.start, one.end, one.replacement) for one in edits}
        return any(changes <= own for changes in barred)

    with suppress(StopIteration):
        request = next(search)
        while True:
            wanted = request.candidates
            if request.is_probe or request.estimated_from is not None:
                margins = yield request
            else:
                kept = [edits for edits in wanted if not is_barred(edits)]
                found = dict(zip(kept, (yield request._replace(candidates=kept)), strict=True))
                margins = [found.get(edits, REFUSED) for edits in wanted]
            request = search.send(margins)
