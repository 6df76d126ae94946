"""The README of a guard's folder."""

from pathlib import Path

from inure.folders import write_text
from inure.guarding.record import GuardRecord
from inure.reporting.comparison import Comparison
from inure.reporting.page import AnyComparison
from inure.reporting.tables import markdown_of
from inure.text.escaping import markdown_text


def write_guard_card(comparison: AnyComparison, record: GuardRecord, folder: Path) -> None:
    handed = "" if record.model.place else ", model=model"
    is_inside = (record.model.place or "").startswith(".")
    rates = (
        f"- {markdown_text(label)}: {own.false_positive_rate:.1%} of {own.rows:,} benign rows "
        f"(95% interval {own.interval[0]:.1%} to {own.interval[1]:.1%})"
        for label, own in record.calibration.items()
    )
    sections = [
        f"# A guard for {markdown_text(record.model.name)}",
        f"{markdown_text(comparison.verdict())} `report.html` has the examples and any warnings.",
        *(markdown_of(comparison) if isinstance(comparison, Comparison) else ()),
        "```python\nimport inure\n\n"
        f'inure.load("path/to/this/folder"{handed}).predict(["fr33 c@sh"])\n```',
        "When it was calibrated, it flagged:",
        "\n".join(rates),
        f"A text of over {record.settings.max_characters:,} characters is flagged unread. The "
        f"folder holds data only{'' if is_inside else ', and not the model'}. `guard.json` and "
        "`restorer.json` list words and word pairs of the rows, and `audit/` and `report.html` "
        "quote some.\n",
    ]
    write_text(folder / "README.md", "\n\n".join(sections))
