"""Gumbel noise: the arg max of logits plus this noise is a sample from their softmax."""

import torch


def gumbel_noise(like: torch.Tensor) -> torch.Tensor:
    return torch.rand_like(like).clamp_min_(1e-20).log_().neg_().log_().neg_()
