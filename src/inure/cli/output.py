"""What commands print on standard output."""

import json
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from inure.cli.pipes import is_read
from inure.progress import note
from inure.text.escaping import to_json, visible

if TYPE_CHECKING:
    from inure.reporting.page import AnyComparison
    from inure.workflows.audit import Audit
    from inure.workflows.cost import Cost
    from inure.workflows.gates import Gates
    from inure.workflows.hardening import Hardening


def print_lines(records: Iterable[Mapping[str, Any]], are_stored: bool = False) -> None:
    """JSON Lines, which is UTF-8 whatever the terminal's encoding.

    It stops when its reader has seen enough, unless taking the lines also stores them.
    """
    for record in records:
        sys.stdout.buffer.write(f"{to_json(record)}\n".encode())
        sys.stdout.buffer.flush()
        if not (are_stored or is_read(sys.stdout)):
            break


def print_cost(cost: "Cost", as_json: bool) -> None:
    if as_json:
        print_json(cost.summary())
    else:
        print(cost)


def print_result(
    comparison: "AnyComparison", summary: Mapping[str, Any], as_json: bool, page: Path
) -> None:
    from inure.reporting.terminal import print_comparison

    if as_json:
        print_json(summary)
        note(f"Report: {page}")
    else:
        print_comparison(comparison)
        print(visible(f"Report: {page}"))


def print_audit(audit: "Audit", folder: Path, as_json: bool) -> None:
    from inure.results.run import REPORT
    from inure.workflows.audit import compare

    print_result(compare({"model": audit}), audit.summary, as_json, folder / REPORT)


def print_hardening(hardening: "Hardening", as_json: bool) -> None:
    from inure.results.run import REPORT
    from inure.workflows.hardening import comparison_of

    comparison = comparison_of(hardening)
    summaries = {name: run.summary.model_dump() for name, run in comparison.runs.items()}
    summary = hardening.after.summary | summaries
    print_result(comparison, summary, as_json, hardening.folder / REPORT)


def print_written(kind: str, path: Path, as_json: bool) -> None:
    if as_json:
        print_json({kind: str(path)})
    else:
        print(visible(f"{kind.capitalize()}: {path}"))


def print_json(content: Mapping[str, Any]) -> None:
    print(json.dumps(content, indent=2))


def enforce(gates: "Gates", audit: "Audit") -> None:
    from inure.workflows.audit import run_of

    if failures := list(gates.failures(run_of(audit))):
        note("\n".join(failures))
        raise typer.Exit(1)
