"""What `harden` and `guard` return."""

from dataclasses import dataclass
from pathlib import Path

from inure.reporting.page import AnyComparison, write_page
from inure.results.run import REPORT
from inure.workflows.audit import Audit, compare


@dataclass(frozen=True)
class Hardening:
    """`transformers` audits the folder without inure, and is None if it needs none."""

    folder: Path
    before: Audit
    after: Audit
    transformers: Audit | None = None

    def __str__(self) -> str:
        return comparison_of(self).findings()

    def __fspath__(self) -> str:
        return str(self.folder)


def comparison_of(hardening: Hardening) -> AnyComparison:
    audits = {name: getattr(hardening, name) for name in ("before", "after", "transformers")}
    return compare({name: audit for name, audit in audits.items() if audit})


def write_reports(hardening: Hardening) -> AnyComparison:
    comparison = comparison_of(hardening)
    for folder in (hardening.folder, hardening.folder / "audit" / "after"):
        write_page(comparison, folder / REPORT)
    return comparison
