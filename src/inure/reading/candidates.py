"""What the reader returns."""

from typing import NamedTuple


class Candidate(NamedTuple):
    """A span of a text, and a word that it may stand for."""

    start: int
    end: int
    text: str
    probability: float
    """Against the span as written and against the candidates that overlap it."""
