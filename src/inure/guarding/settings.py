"""What a guard may be told, with `--set`."""

from pydantic import Field

from inure.settings import Settings


class GuardSettings(Settings):
    restore: bool = True
    """Whether the model is ever asked about a second reading."""
    guess: bool = True
    """Whether doubtful strings are read as the words that they may be."""
    windows: bool = True
    """Whether the floor flags texts. Without it nothing is certified, and padding gets through."""
    words: int = Field(10_000, ge=100)
    """How many words the model is asked about, one by one."""
    pairs: str | None = None
    """A file of confirmed evasions."""
    honest: str | None = None
    """A file of confirmed false positives."""
