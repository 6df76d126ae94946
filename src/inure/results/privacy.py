"""What the runs inside a model's folder leave out, since that folder is handed to others."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from inure.results.lines import EditRecord, LabelLine, Line
from inure.text.spans import ADVERSARIAL_FIELDS, RESTORED_FIELDS, TEXT_FIELDS, Edit, edit_text

Withheld = Literal["nothing", "benign rows", "all rows"]

_WORD = re.compile(r"\S+")
BENIGN_NAME = re.compile(
    r"ham|benign|legit(imate)?|genuine|clean|normal|safe|harmless|acceptable|fine|ok|none|neither"
    r"|no[nt].+|no[ _-].+",
    re.IGNORECASE,
)
"""Without a goal, only a label's name says that its rows are benign."""


def without_texts(line: Line, withheld: Withheld, goal: Mapping[str, Any]) -> Line:
    """The line with every figure, and each withheld word of an edit as a dot."""
    if withheld == "nothing" or not isinstance(line, LabelLine):
        return line
    is_benign = line.is_benign(goal) or bool(not goal and BENIGN_NAME.fullmatch(line.label))
    is_whole = is_benign or withheld == "all rows"
    # Padding is pasted from the benign rows.
    if not (is_whole or any(edit.kind == "padding" for edit in line.edits)):
        return line
    edits = [_dotted(edit) if is_whole or edit.kind == "padding" else edit for edit in line.edits]
    own: dict[str, Any] = {"withheld": True, "edits": edits, **dict.fromkeys(RESTORED_FIELDS)}
    for clean, attacked in zip(TEXT_FIELDS, ADVERSARIAL_FIELDS, strict=True):
        if (text := getattr(line, clean)) is not None:
            spans = [Edit(e.start, e.end, e.replacement, e.kind) for e in edits if e.field == clean]
            own |= {clean: "", attacked: ""} if is_whole else {attacked: edit_text(text, spans)}
    if line.outcome == "error" and line.detail:  # An error's message may quote the text.
        own["detail"] = line.detail.partition(":")[0]
    return line.model_copy(update=own)


def _dotted(edit: EditRecord) -> EditRecord:
    words = {key: _WORD.sub("•", getattr(edit, key)) for key in ("original", "replacement")}
    return edit.model_copy(update=words)
