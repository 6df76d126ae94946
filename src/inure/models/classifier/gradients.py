"""First-order estimates of what other tokens would do to a classifier's margin."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch
from rapidfuzz.distance import Postfix, Prefix

from inure.models.network import Network
from inure.text.spans import Texts

if TYPE_CHECKING:
    from inure.models.classifier.model import Classifier, Encoding


def estimated_changes(
    classifier: "Classifier",
    start: Texts,
    others: Sequence[Texts],
    true_class: int,
    wanted_class: int | None,
) -> list[float]:
    """How the margin moves from `start` to each of `others`, from one backward pass."""
    old, *news = classifier.encode([start, *others])
    gradients = _margin_gradients(classifier, old, true_class, wanted_class)
    table = classifier.embedding.weight.detach()
    changes = []
    for new in news:
        head, tail = _shared_ends(old, new)
        gone, come = (
            table[list(ids[head : len(ids) - tail])].float() for ids in (old.ids, new.ids)
        )
        if len(come) != len(gone):  # Each old piece moves to the mean of the new ones.
            come = come.sum(dim=0) / max(len(come), 1)
        changes.append(((come - gone) * gradients[head : head + len(gone)]).sum())
    return torch.stack(changes).tolist()


def sensitivities(
    classifier: "Classifier", start: Texts, others: Sequence[Texts], true_class: int
) -> list[float]:
    """The size of the gradient at the tokens of `start` that each of `others` lacks."""
    old, *news = classifier.encode([start, *others])
    gradients = _margin_gradients(classifier, old, true_class, None)
    ends = (_shared_ends(old, new) for new in news)
    return [float(gradients[head : len(old.ids) - tail].norm()) for head, tail in ends]


def _shared_ends(old: "Encoding", new: "Encoding") -> tuple[int, int]:
    head = Prefix.similarity(old.ids, new.ids)
    return head, Postfix.similarity(old.ids[head:], new.ids[head:])


def _margin_gradients(
    classifier: "Classifier", encoding: "Encoding", true_class: int, wanted_class: int | None
) -> torch.Tensor:
    """The margin's gradient at each token's embedding."""
    with tracked_embeddings(classifier) as gradient_of, classifier.noisy():
        logits = classifier.forward(classifier.tensors([encoding]))[0]
        own = true_class if wanted_class is None else wanted_class
        rivals = torch.cat([logits[:own], logits[own + 1 :]])
        lead = logits[own] - (0 if classifier.decision.multi_label else rivals.max())
        return gradient_of(lead if wanted_class is None else -lead)


@contextmanager
def tracked_embeddings(victim: Network) -> Iterator[Callable[[torch.Tensor], torch.Tensor]]:
    """For one pass over one text: a function from a loss to its gradient at each token."""
    embedded: list[torch.Tensor] = []

    def track(vectors: torch.Tensor) -> torch.Tensor:
        embedded.append(vectors.detach().requires_grad_())
        return embedded[0].clone()  # Some models add positions in place.

    def gradient_of(loss: torch.Tensor) -> torch.Tensor:
        if not embedded:
            raise RuntimeError("the model does not call its input embeddings")
        # MVP reads the text once for each template.
        return torch.autograd.grad(loss, embedded[0])[0].sum(dim=0).float()

    with torch.enable_grad(), victim.embedded_as(track):
        yield gradient_of
