import inure
from inure.cli import output
from inure.cli.records import Keywords, with_flags_of
from inure.workflows.options import GuardOptions


@with_flags_of(GuardOptions)
def guard(keywords: Keywords, as_json: bool) -> "inure.Audit":
    """Defend a filter without training it, and audit it before and after."""
    result = inure.guard(**keywords)
    output.print_hardening(result, as_json)
    return result.after
