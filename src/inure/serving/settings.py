"""The server's limits."""

from pydantic import Field

from inure.settings import Settings


class ServerSettings(Settings):
    max_bytes: int = Field(default=1_000_000, ge=1)
    """Of a request's body."""
    max_texts: int = Field(default=256, ge=1)
    max_characters: int = Field(default=100_000, ge=1)
    """Of one text or pair."""
    max_requests: int = Field(default=256, ge=1)
    """Being read, waiting or being answered."""
    batch_size: int = Field(default=64, ge=1)
    """A batch takes no further request once it has this many texts."""
    read_timeout: float = Field(default=20, gt=0)
