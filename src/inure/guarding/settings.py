"""What a guard may be told, with `--set`. Prices are in units of the model's own spread."""

from pydantic import Field

from inure.settings import Settings


class GuardSettings(Settings):
    restore: bool = True
    guess: bool = True
    windows: bool = True
    words: int = Field(10_000, ge=100)
    """How many words the model is asked about, one by one."""
    guess_price: float = Field(0.4, ge=0)
    """Times d(1 + d), where an innocent explanation is d powers of ten likelier."""
    toll: float = Field(2.0, ge=0)
    """The most that disguises add to a text's evidence. One plain disguise adds half of it."""
    long_text_rate: float = Field(0.25, gt=0, le=1)
    """The most false positives that windows may add in texts much longer than the data's."""
    max_characters: int = Field(100_000, ge=100)
    pairs: str | None = None
