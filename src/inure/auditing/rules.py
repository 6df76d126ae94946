"""Under which rules an audit counts examples: those of version 1, or the rule of validity."""

from pathlib import Path

from inure.folders import begun_with
from inure.settings import Settings

RULES = 2
_COMMANDS_OF_VERSION_1 = ("audit", "harden", "study")


class ValiditySettings(Settings):
    edit_payload: bool = False


def began_without_rules(folder: Path | None) -> bool:
    """Such a run must end as it began, with the suites and rules of version 1."""
    begun = begun_with(folder) if folder else None
    if begun is None or begun.get("command") not in _COMMANDS_OF_VERSION_1:
        return False
    return begun.get("rules") is None
