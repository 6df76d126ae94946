"""A method of your own: turn a batch into a loss, and inure trains, saves and audits.

cd examples && inure harden MODEL DATA --method respell+own_method:token_dropout --out hardened
"""

from typing import Any

import torch
from torch.nn.functional import cross_entropy


def token_dropout(model: Any, inputs: dict[str, torch.Tensor], labels: torch.Tensor) -> Any:
    """Hide a tenth of the tokens, so that no single word decides."""
    mask = inputs["attention_mask"]
    kept = torch.rand(mask.shape, device=mask.device) > 0.1
    kept[:, 0] = True
    return cross_entropy(model(**inputs | {"attention_mask": mask * kept}).logits, labels)
