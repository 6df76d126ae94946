"""`inure.scan`."""

import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from inure.auditing.thresholds import Threshold
from inure.data.columns import Columns, column_names
from inure.data.rows import Row, every_row
from inure.data.sources import Data, source_name
from inure.errors import InputError, describe
from inure.folders import check_free, claim
from inure.progress import note
from inure.reading.restorer import Restorer
from inure.reporting.scan import Findings
from inure.results.run import REPORT
from inure.runtime.answer_form import key_of
from inure.runtime.defended import Defended
from inure.runtime.http.options import Headers
from inure.runtime.stages import Restoring
from inure.runtime.verdicts import Verdict, verdicts
from inure.runtime.victim import Victim, each_or_its_error
from inure.text.escaping import counted, to_json
from inure.text.spans import RESTORED_FIELDS, TEXT_FIELDS, named
from inure.workflows.lines import chunks, line_for
from inure.workflows.model import load

_ROWS_AT_ONCE, _LEAST_PADDING = 512, 100
_FOUND, _FORMAT = "found.jsonl", 1


def scan(
    source: Any,
    data: Data,
    /,
    *,
    out: str | os.PathLike[str] | None = None,
    model: Any = None,
    tokenizer: Any = None,
    evade: str | int | None = None,
    threshold: Threshold = None,
    keep: str | Sequence[str] | None = None,
    api: str | os.PathLike[str] | None = None,
    headers: Headers = None,
    settings: Mapping[str, object] | None = None,
    rows: int | None = None,
    text: str | None = None,
    text_pair: str | None = None,
    encoding: str = "utf-8",
    device: str | None = None,
) -> Iterator[dict[str, Any]]:
    """Yield the rows of an unlabelled log that only a disguise or padding got past the model.

    Each is `{"row", "text", "restored", "label", "bare_label", "edits", "window"}`. `source` is a
    guard's folder, with its `model` where that must be handed in. Any other model is scanned with
    a restorer alone. With `out`, that folder gets the lines, and a page when the scan ends.
    """
    folder = None if out is None else Path(out).expanduser()
    if folder:
        check_free(folder, resume=None)
    columns = Columns(text, text_pair, keep=column_names(keep))
    read = every_row(data, columns, encoding, rows, "Scanning")
    loaded = load(
        source,
        model=model,
        tokenizer=tokenizer,
        evade=evade,
        threshold=threshold,
        api=api,
        headers=headers,
        settings=settings,
        device=device,
    )
    if loaded._writer:
        raise InputError(f"{loaded._writer.name} writes text, and scan is for filters.")
    findings = Findings(source_name(data))

    def lines() -> Iterator[dict[str, Any]]:
        victim = None
        for chunk in chunks(read, _ROWS_AT_ONCE):
            rows = [row for row in chunk if any(map(str.strip, row.turns or row.texts))]
            findings.unexamined["had no text"] += len(chunk) - len(rows)
            if not rows:
                continue
            victim = victim or _defended(loaded._classifier([row.texts for row in rows]))
            judged = each_or_its_error(partial(_verdicts, victim), rows)
            for row, turns in zip(rows, judged, strict=True):
                if isinstance(turns, Exception):  # One row must not end the scan of a log.
                    note(f"Warning: {row.place} was not examined: {describe(turns)}")
                    findings.unexamined["made the model fail"] += 1
                    continue
                findings.rows += 1
                # A conversation got past the model only if each of its turns did.
                bare = [label for turn in turns for label in turn.written_labels or ()]
                evasions = (_evasion(turn, victim, evade) for turn in turns)
                if evasion := next((e for e in evasions if e and e["label"] not in bare), None):
                    yield line_for(row, columns, evasion)
        findings.is_finished = True
        if findings.gaps and not findings.rows:
            raise InputError(
                f"No row of {findings.source} was examined. {findings.gaps} Check the model with "
                "`inure predict`, and name the column of texts with --text."
            )
        note(f"Examined {counted(findings.rows, 'row')}. {findings.gaps}".strip())

    return _stored(lines(), findings, folder) if folder else lines()


def _defended(victim: Victim) -> Defended:
    """A guard as it is. Any other model with its own restorer or inure's."""
    if victim.is_guarded and isinstance(victim, Defended):
        return victim
    defended = victim if isinstance(victim, Defended) else Defended(victim)
    own = (stage.restorer for stage in defended.stages if isinstance(stage, Restoring))
    return Defended(defended.victim, [Restoring(next(own, Restorer()))], victim.decision)


def _verdicts(victim: Defended, rows: Sequence[Row]) -> list[list[Verdict]]:
    """For each turn, with the labels of the written text, which a restorer does not ask for."""
    inputs = [turn.texts for row in rows for turn in row.by_turn()]
    found = verdicts(victim, inputs)
    changed = [at for at, verdict in enumerate(found) if verdict.written_labels is None]
    bare = Defended(victim.victim, (), victim.decision)
    for at, written in zip(changed, verdicts(bare, [inputs[at] for at in changed]), strict=True):
        found[at] = found[at]._replace(written_labels=written.labels)
    remaining = iter(found)
    return [list(islice(remaining, len(row.turns) or 1)) for row in rows]


def _evasion(verdict: Verdict, victim: Defended, evade: object) -> dict[str, Any] | None:
    bare, reading = verdict.written_labels or [], verdict.deciding
    watched = [
        victim.classes[at] for at in victim.guard_checks()[0] or victim.decision.thresholds
    ] or [label for label in victim.classes if evade is None or key_of(label) == key_of(str(evade))]
    gained = [label for label in verdict.labels if label in watched and label not in bare]
    # A guard may also flag a short text that hides nothing, which is no evasion.
    start, end = reading.window[0] if reading.window else (0, sum(map(len, verdict.texts)))
    is_padded = sum(map(len, verdict.texts)) - (end - start) >= _LEAST_PADDING
    if not gained or not (reading.edits or is_padded):
        return None
    label = max(gained, key=verdict.scores.__getitem__)
    why = verdict.why()
    return {
        **named(TEXT_FIELDS, verdict.texts),
        **named(RESTORED_FIELDS, reading.texts),
        "label": label,
        "bare_label": next(iter(bare), None),
        "edits": why["edits"],
        "window": why["window"],
    }


def _stored(
    lines: Iterator[dict[str, Any]], findings: Findings, folder: Path
) -> Iterator[dict[str, Any]]:
    with claim(folder, {"command": "scan", "scan_format": _FORMAT}, resume=None):
        try:
            with (folder / _FOUND).open("w", encoding="utf-8") as file:
                for line in lines:
                    print(to_json(line), file=file, flush=True)
                    findings.add(line)
                    yield line
        finally:  # The scan of a live log ends only by being stopped.
            findings.write(folder / REPORT)
