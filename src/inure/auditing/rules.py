"""Under which rules an audit counts examples: those of version 1, or the rule of validity."""

from pathlib import Path

from inure.folders import begun_with
from inure.settings import Settings

RULES = 2


class ValiditySettings(Settings):
    edit_payload: bool = False


def began_without_rules(folder: Path | None) -> bool:
    """Such a run must end as it began, with the suites and rules of version 1."""
    begun = begun_with(folder) if folder else None
    return begun is not None and begun.get("rules") is None
