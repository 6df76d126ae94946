"""What attacks, defences and servers may know about a model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Protocol, TypeVar

from inure.errors import InputError
from inure.runtime.decision import Decision
from inure.runtime.scale import Logits
from inure.text.spans import Texts

Item = TypeVar("Item")
Answer = TypeVar("Answer")


class Outage(InputError):
    """The model is out of reach. It stops a run, where any other failure is one row's error."""


def each_or_its_error(
    ask: Callable[[Sequence[Item]], Sequence[Answer]], items: Sequence[Item]
) -> Iterator[Answer | Exception]:
    """Halving finds the items that a model fails on, and gets past a batch too large for memory."""
    try:
        yield from ask(items)
        return
    except Outage:
        raise
    except Exception as error:  # A user's function may raise anything.
        if len(items) < 2:
            yield error
            return
    yield from each_or_its_error(ask, items[: len(items) // 2])
    yield from each_or_its_error(ask, items[len(items) // 2 :])


class Victim(Protocol):
    """An adapter inherits from it, and overrides what differs."""

    name: str
    classes: Sequence[str]
    decision: Decision
    unknown_token: str = ""
    """What stands in for a word whose importance is measured. Empty means deletion."""
    gives_labels_only: bool = False
    has_own_names: bool = True
    """False where it gives bare scores, which take the names of the data's labels."""
    has_flat_scores: bool = False
    """Whether its answers are too flat for a search to follow."""
    has_gradients: bool = False
    on_gpu: bool = False
    is_guarded: bool = False
    is_remote: bool = False
    """Whether each text is a paid or a slow request."""
    trained_on: Sequence[str] = ()
    """The edits that its training used, as far as inure knows."""

    def fingerprint(self) -> str:
        """Changes when the model does, as far as that can be told. Run folders store it."""

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        """Hashable encodings. Inputs that the model cannot tell apart get equal ones."""
        return list(inputs)

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        """A row for each encoding, which `decision` reads. It raises for an answer it doubts."""

    def visible(self, texts: Texts) -> tuple[int, ...]:
        """How many characters of each text fit into the model's window."""
        return tuple(map(len, texts))

    def searches_in_low_precision(self) -> bool:
        return False

    def estimated_changes(
        self, start: Texts, others: Sequence[Texts], true_class: int, wanted_class: int | None
    ) -> list[float]:
        """How the margin would move from `start` to each of `others`, by its gradient."""
        raise RuntimeError("the model has none")

    def sensitivities(self, start: Texts, others: Sequence[Texts], true_class: int) -> list[float]:
        """The size of its gradient where each of `others` differs from `start`."""
        raise RuntimeError("the model has none")

    def defences(self) -> dict[str, str]:
        """The name and the fingerprint of each thing that stands between a text and the model."""
        return {}

    def state(self) -> str | None:
        """A fingerprint of what `fingerprint` misses."""
        return None

    def restored(self, texts: Texts) -> Texts | None:
        """What its defence takes the texts to mean, if it has one that says."""
        return None

    def doubts(self) -> Sequence[str]:
        """Flags about how its answers were understood."""
        return ()

    def under_audit(self, seed: int) -> AbstractContextManager[None]:
        """Around an audit, during which it may keep more in memory, and its noise repeats."""
        return nullcontext()

    def settle_classes(self) -> None:
        """From here on, a label that it has never given is a failure and no new class."""
        return None
