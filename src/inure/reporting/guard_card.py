"""The README of a guard's folder."""

from pathlib import Path

from inure.folders import write_text
from inure.guarding.record import GuardRecord
from inure.reporting.comparison import Comparison
from inure.reporting.page import AnyComparison
from inure.reporting.tables import markdown_of
from inure.reporting.verdict import verdict_of
from inure.text.escaping import markdown_text


def write_guard_card(comparison: AnyComparison, record: GuardRecord, folder: Path) -> None:
    handed = "" if record.model.place else ", model=model"
    is_inside = (record.model.place or "").startswith(".")
    sections = [
        f"# A guard for {markdown_text(record.model.name)}",
        verdict_of(comparison).markdown(),
        f"{markdown_text(comparison.findings())} `report.html` has the examples and any warnings.",
        *(markdown_of(comparison) if isinstance(comparison, Comparison) else ()),
        "```python\nimport inure\n\n"
        f'inure.load("path/to/this/folder"{handed}).predict(["fr33 c@sh"])\n```',
        f"The folder holds data only{'' if is_inside else ', and not the model'}. It holds no "
        "benign row. `audit/` and `report.html` quote the attacked rows.\n",
    ]
    write_text(folder / "README.md", "\n\n".join(sections))
