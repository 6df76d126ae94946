"""What one layer of markup or encoding finds in a text."""

from dataclasses import dataclass, field

from inure.text.spans import Edit


@dataclass(slots=True)
class Layer:
    edits: list[Edit] = field(default_factory=list)
    """They take the layer off."""
    hidden: list[Edit] = field(default_factory=list)
    """Stretches that are not shown, each with what it says as its replacement."""
    partners: list[list[Edit]] = field(default_factory=list)
    """Removals that go together, such as two tags. They are a disguise if one splits a word."""

    def replace(self, start: int, end: int, replacement: str, kind: str) -> Edit:
        self.edits.append(Edit(start, end, replacement, kind, 0, 1.0))
        return self.edits[-1]

    def remove_markup(self, *spans: tuple[int, int]) -> None:
        self.partners.append([self.replace(*span, "", "markup") for span in spans])

    def hide(self, start: int, end: int, says: str) -> None:
        if any(map(str.isalnum, says)):
            self.hidden.append(Edit(start, end, says, "hidden-text", 0, 1.0))
