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
    """Waiting or being answered, in each lane."""
    batch_size: int = Field(default=64, ge=1)
    read_timeout: float = Field(default=20, gt=0)
    """For a request's head, and again for its body."""
    deadline: float = Field(default=30, gt=0)
    """From the end of a request's body to its answer."""
    keep_alive: int = Field(default=75, ge=0)
    """Load balancers keep a connection for 60 s, and fail a request if the server closes first."""
