"""First-order estimates of what other tokens would do to a classifier's margin."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import torch
from rapidfuzz.distance import Postfix, Prefix

from inure.models.network import Network

Tokens = tuple[int, ...]


def estimated_changes(
    gradients: torch.Tensor, table: torch.Tensor, old: Tokens, others: Sequence[Tokens]
) -> list[float]:
    """Estimate how the margin moves from `old` to each of `others`. `table` holds embeddings."""
    changes = []
    for new in others:
        head, tail = _shared_ends(old, new)
        removed, added = (table[list(ids[head : len(ids) - tail])].float() for ids in (old, new))
        if len(added) != len(removed):  # Each old piece moves to the mean of the new ones.
            added = added.sum(dim=0) / max(len(added), 1)
        changes.append(((added - removed) * gradients[head : head + len(removed)]).sum())
    return torch.stack(changes).tolist()


def sensitivities(gradients: torch.Tensor, old: Tokens, others: Sequence[Tokens]) -> list[float]:
    """Return the size of the gradient at the tokens of `old` that each of `others` lacks."""
    ends = (_shared_ends(old, new) for new in others)
    return [float(gradients[head : len(old) - tail].norm()) for head, tail in ends]


def _shared_ends(old: Tokens, new: Tokens) -> tuple[int, int]:
    head = Prefix.similarity(old, new)
    return head, Postfix.similarity(old[head:], new[head:])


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
