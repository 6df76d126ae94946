"""What a search is, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple

import torch

from inure.data.rows import Row
from inure.settings import Settings
from inure.spans import Edits


class Request(NamedTuple):
    """Candidates to score, best liked first. A probe only measures, and never breaks a row."""

    candidates: Sequence[Edits]
    is_probe: bool = False


Search = Generator[Request, list[float], None]
"""Yields requests and is sent their margins. The scheduler ends it once the model is fooled."""


@dataclass(frozen=True)
class Target:
    row: Row
    margin: float
    visible: tuple[int, ...]
    unknown_token: str
    max_queries: int
    rng: Random


class Attack(ABC):
    settings_class: ClassVar[type[Settings]] = Settings
    family: ClassVar[Literal["disguise", "rewording", "recorded"]] = "disguise"
    """A reader sees through a disguise. A rewording may change the true label."""
    language: ClassVar[Literal["english", "chinese", "any"]] = "english"
    edits: ClassVar[tuple[str, ...]] = ()
    """Its edits from the catalogue."""

    def __init__(self, settings: Any, device: torch.device) -> None:
        self.settings = settings

    @abstractmethod
    def search(self, target: Target) -> Search: ...
