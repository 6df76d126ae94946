"""`inure.rescore`."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from inure.auditing.rejecting import Rejected
from inure.auditing.same_model import CLEAN_SCORES
from inure.errors import InputError, first_line
from inure.folders import check_free, claim, write_bytes, write_json
from inure.progress import never_silent
from inure.reporting.page import compare_runs, write_page
from inure.results.lines import LabelLine
from inure.results.run import REPORT, SUMMARY, LabelRun, Run, read_run, write_results
from inure.results.summary import LabelAttack, LabelSummary
from inure.workflows.audit import Audit

Location = str | os.PathLike[str]
_ID = re.compile(r"\d+-[0-9a-f]{5}")


@never_silent("rescoring")
def rescore(run: Location, *, reject: Location | Sequence[Location], out: Location) -> Audit:
    """Copy the run folder `run` to `out`, without the examples that do not keep their meaning.

    `reject` holds their ids, as the report shows them, or names files of ids. A row that only those
    broke still counts as lost, since its search stopped there: `summary["rescoring"]` has the best
    case, and `audit(..., out=out, resume=True)` attacks it again.
    """
    source, folder = Path(run).expanduser(), Path(out).expanduser()
    source = after if (after := source / "audit" / "after").is_dir() else source
    original = read_run(source)
    if not isinstance(original.summary, LabelSummary):
        raise InputError(f"{source} audits replies, and only a classifier's run can be rescored.")
    check_free(folder, resume=None)
    ids = _ids_in(original, source, reject)
    named = [line for line in original.results if line.outcome == "broken" and line.id in ids]
    rejected = Rejected.read(source).and_those_of(named)
    lines = [
        line.model_copy(update={"outcome": "rejected"}) if line.id in ids else line
        for line in original.results
    ]
    attacks = {
        name: _with_success_rate(entry, [line for line in lines if line.attack == name])
        for name, entry in original.summary.attacks.items()
    }
    summary = rejected.noted_in(original.summary.model_copy(update={"attacks": attacks}), lines)
    with claim(folder, summary.setup, resume=None):
        rejected.write(folder)
        if (source / CLEAN_SCORES).exists():
            write_bytes(folder / CLEAN_SCORES, (source / CLEAN_SCORES).read_bytes())
        write_results(folder, lines)
        write_json(folder / SUMMARY, summary.model_dump())
        write_page(compare_runs({"model": Run(summary, lines, folder)}), folder / REPORT)
    return Audit(summary.model_dump(), [line.model_dump() for line in lines], folder)


def _with_success_rate(entry: LabelAttack, lines: Sequence[LabelLine]) -> LabelAttack:
    attacked = sum(line.was_attacked for line in lines)
    broken = sum(line.outcome == "broken" for line in lines)
    is_cut = entry.exact and any(line.outcome == "rejected" for line in lines)
    own = {"success_rate": broken / max(attacked, 1), "exact": False if is_cut else entry.exact}
    return entry.model_copy(update=own)


def _ids_in(run: LabelRun, source: Path, reject: Location | Sequence[Location]) -> set[str]:
    given = [reject] if isinstance(reject, str | os.PathLike) else reject
    listed = [found for each in given for found in _listed(each)]
    if not listed:
        raise InputError("--reject names no example. Each one in the report has an id: 12-a3f90.")
    known = {line.id for line in run.results} | set(Rejected.read(source).ids)
    for one, place in listed:
        if one not in known:
            raise InputError(
                f"{place}: {source} has no example with the id {one[:40]!r}. Take the ids from "
                f"that folder's own {REPORT}."
            )
    return {one for one, _ in listed}


def _listed(given: Location) -> Iterator[tuple[str, str]]:
    """Each id, and where it was given."""
    words = _words(os.fspath(given))
    if isinstance(given, str) and all(map(_ID.fullmatch, words)):
        yield from ((word, "--reject") for word in words)
        return
    try:
        text = Path(given).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(
            f"--reject takes ids such as 12-a3f90, or a UTF-8 file of them, and {given} is "
            f"neither: {first_line(error)}."
        ) from None
    for number, line in enumerate(text.splitlines(), 1):
        yield from ((word, f"{given}, line {number}") for word in _words(line.partition("#")[0]))


def _words(text: str) -> list[str]:
    return text.lower().replace(",", " ").split()
