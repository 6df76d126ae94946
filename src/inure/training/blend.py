"""Reading each word as a mean of its stand-ins' embeddings, in which the harmful ones weigh most.

An attacker may swap any word, and a sample shows the victim only a few.
"""

import torch

from inure.models.classifier.first_token import first_token_only
from inure.models.network import Inputs, Network
from inure.training.ascent import shift_mask, shifted_loss

BLEND = 0.8
_SHARPNESS = 2.0


def embedding_gradients(victim: Network, inputs: Inputs, labels: torch.Tensor) -> torch.Tensor:
    """The gradient of the victim's loss at each token's embedding."""
    shift = torch.zeros_like(shift_mask(victim, inputs), requires_grad=True)
    with first_token_only(victim.model):
        loss = shifted_loss(victim, inputs, labels, shift)
    return torch.autograd.grad(loss, shift)[0]


def relative_gains(
    gradients: torch.Tensor, vectors: torch.Tensor, rows: torch.Tensor
) -> torch.Tensor:
    """Each swap's first-order rise in the loss, over the root mean square of those of its row.

    So no row counts for more than another, however wrong the victim is about it.
    """
    gains = ((vectors - vectors[:, :1]) @ gradients[..., None])[..., 0]
    sums = gains.new_zeros(int(rows.max()) + 1, 2)
    sums.index_add_(0, rows, torch.stack([gains.square().sum(1), (gains != 0).sum(1)], dim=1))
    sizes = (sums[:, 0] / sums[:, 1].clamp_min(1)).sqrt().clamp_min(1e-20)
    return gains / sizes[rows, None]


def worst_mean(vectors: torch.Tensor, gains: torch.Tensor) -> torch.Tensor:
    spread = gains.std(dim=1, keepdim=True).clamp_min(1e-9)
    weights = (_SHARPNESS * gains / spread).softmax(dim=1)
    return (weights[:, None] @ vectors)[:, 0]


class Swaps:
    """What each editable token's options would do to the victim. The first is the token itself."""

    def __init__(
        self,
        victim: Network,
        inputs: Inputs,
        labels: torch.Tensor,
        editable: torch.Tensor,
        options: torch.Tensor,
    ) -> None:
        self._victim, self._editable = victim, editable
        with torch.no_grad():
            self._vectors = victim.embedding(options).float()
        self.gradients = embedding_gradients(victim, inputs, labels)
        rows = editable.nonzero()[:, 0]
        self.gains = relative_gains(self.gradients[editable], self._vectors, rows)

    def shift(self, ids: torch.Tensor, share: float) -> torch.Tensor:
        """What takes the embeddings of `ids` that share of the way to the blend."""
        shift = self._vectors.new_zeros(*ids.shape, self._vectors.shape[-1])
        with torch.no_grad(), torch.autocast(ids.device.type, enabled=False):
            own = self._victim.embedding(ids[self._editable])
            shift[self._editable] = share * (worst_mean(self._vectors, self.gains.float()) - own)
        return shift
