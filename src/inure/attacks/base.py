"""What a search is, and what it is told."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Literal, NamedTuple

from inure.attacks.budget import Budget, BudgetSettings
from inure.data.rows import Row
from inure.languages.base import Language
from inure.languages.known import all_words
from inure.settings import Settings
from inure.text.spans import Edits, Texts, Word


class Request(NamedTuple):
    """Candidates to score, best liked first. A probe only measures, and never breaks a row."""

    candidates: Sequence[Edits]
    is_probe: bool = False
    estimated_from: Edits | None = None
    """If set, nothing is scored: the gradient there estimates how each would move the margin."""
    wants_sizes: bool = False
    """The estimates are then the gradient's size where each differs, or 0 if there is none."""
    is_draft: bool = False
    """A success then counts, but the search goes on to look for a smaller example."""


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
    budget: Budget
    language: Language | None
    """The row's, or None for one that inure lacks."""
    has_flat_scores: bool = False
    has_gradients: bool = False
    shrinks: bool = False
    """Whether an example is worth cutting down to the edits that it needs."""

    def is_progress(self, margin: float, lowest: float) -> bool:
        """Where the model's scores are flat, a search must press on without a sign."""
        # Batching moves a score in its last digits, which must not pass for progress.
        return margin < lowest - 1e-5 * abs(self.margin) or (
            self.has_flat_scores and margin == lowest
        )


Family = Literal["disguise", "encoding", "rewording", "padding", "mixture", "recorded", "control"]


class Attack(ABC):
    settings_class: ClassVar[type[Settings]] = Settings
    family: ClassVar[Family] = "disguise"
    """A reader sees through a disguise. A rewording or padding may change the true label.

    Only a language model reads an encoding.
    """
    language: ClassVar[Literal["english", "chinese", "any"]] = "english"
    edits: ClassVar[tuple[str, ...]] = ()
    """Its edits from the catalogue."""
    needs_gradients: ClassVar[bool] = False
    task: ClassVar[Literal["labels", "replies", "any"]] = "any"
    seeks_length: ClassVar[bool] = False
    """Whether it wants long replies, and so searches on after a reply has got worse."""
    keeps_own_rules: ClassVar[bool] = False
    """Named by itself, it follows its paper or its author, and not the rule of validity."""
    needs_validity: ClassVar[bool] = False
    """It is under that rule even in an audit of a model that writes text."""
    edits_blindly: ClassVar[bool] = False
    """With no limit on words, it would leave a text unreadable."""
    jumps: ClassVar[bool] = False
    """Whether its examples spend the whole budget, unless it is told to shrink them."""
    counts_tries: ClassVar[bool] = False
    """It gets every row, since a report shows how many tries each one survived."""
    is_exact: ClassVar[bool] = False
    """Whether it tries everything that its threat allows."""
    own_max_queries: ClassVar[int | None] = None
    """In place of the default, for one that cannot do its work within it."""

    def __init__(self, settings: Any, device: str | None) -> None:
        self.settings = settings

    def learn_from(self, rows: Sequence[Row]) -> None:
        """Before any search, it is shown the audited rows."""
        return None

    def budget(self, texts: Texts) -> Budget:
        """What it may change of these texts. The job refuses every candidate beyond it."""
        has_limits = isinstance(self.settings, BudgetSettings)
        settings = self.settings if has_limits else BudgetSettings.model_validate({})
        return Budget(settings, texts, len(self.words(texts)))

    def words(self, texts: Texts) -> list[Word]:
        return all_words(texts)

    @abstractmethod
    def search(self, target: Target) -> Search: ...
