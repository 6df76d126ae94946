from pathlib import Path
from typing import TYPE_CHECKING

import inure
from inure.cli import output
from inure.cli.records import Keywords, with_flags_of
from inure.workflows.options import AuditOptions

if TYPE_CHECKING:
    from inure.workflows.cost import Cost


def _cost(keywords: Keywords) -> "Cost":
    from inure.workflows.audit import dry_run

    return dry_run(AuditOptions(**keywords))


@with_flags_of(AuditOptions, cost=_cost)
def audit(keywords: Keywords, as_json: bool) -> "inure.Audit":
    """Attack a model and report how it breaks."""
    from inure.results.run import REPORT
    from inure.workflows.audit import compare

    result = inure.audit(**keywords)
    page = Path(keywords["out"], REPORT)
    output.print_result(compare({"model": result}), result.summary, as_json, page)
    return result
