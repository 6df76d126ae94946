import inure
from inure.cli import options, output
from inure.cli.records import Keywords, with_flags_of
from inure.workflows.options import HardenOptions


@with_flags_of(HardenOptions, options.Model)
def harden(keywords: Keywords, as_json: bool) -> "inure.Audit":
    """Train a model that breaks less, and audit it before and after."""
    result = inure.harden(**keywords)
    output.print_hardening(result, as_json)
    return result.after
