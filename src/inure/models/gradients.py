"""First-order estimates of what other tokens would do to a classifier's margin."""

from collections.abc import Sequence
from typing import Any

import torch
from rapidfuzz.distance import Postfix, Prefix

from inure.models.classifier import Classifier, Encoding
from inure.spans import Texts


def estimated_changes(
    classifier: Classifier,
    start: Texts,
    others: Sequence[Texts],
    true_class: int,
    wanted_class: int | None,
) -> list[float]:
    """How the margin moves from `start` to each of `others`, from one backward pass.

    Tokens are compared after restoring, so a swap that the defence undoes changes nothing.
    """
    old, *news = classifier.encode([start, *others])
    slopes = _slopes(classifier, old, true_class, wanted_class)
    table = classifier.model.get_input_embeddings().weight.detach()
    changes = []
    for new in news:
        head = Prefix.similarity(old.ids, new.ids)
        tail = Postfix.similarity(old.ids[head:], new.ids[head:])
        gone, come = (
            table[list(ids[head : len(ids) - tail])].float() for ids in (old.ids, new.ids)
        )
        if len(come) != len(gone):  # Each old piece moves to the mean of the new ones.
            come = come.sum(dim=0) / max(len(come), 1)
        changes.append(((come - gone) * slopes[head : head + len(gone)]).sum())
    return torch.stack(changes).tolist()


def _slopes(
    classifier: Classifier, encoding: Encoding, true_class: int, wanted_class: int | None
) -> torch.Tensor:
    """The margin's gradient at each token's embedding."""
    embedded: list[torch.Tensor] = []

    def track(module: Any, inputs: Any, output: torch.Tensor) -> torch.Tensor:
        embedded.append(output.detach().requires_grad_())
        return embedded[-1].clone()  # Some models add positions in place.

    model = classifier.model
    with torch.enable_grad(), model.get_input_embeddings().register_forward_hook(track):
        logits = model(**classifier.tensors([encoding])).logits[0].float()
        own = true_class if wanted_class is None else wanted_class
        lead = logits[own] - torch.cat([logits[:own], logits[own + 1 :]]).max()
        margin = lead if wanted_class is None else -lead
        if not embedded:
            raise RuntimeError("the model does not call its input embeddings")
        return torch.autograd.grad(margin, embedded[0])[0][0].float()
