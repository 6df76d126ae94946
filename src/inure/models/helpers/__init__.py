"""Pretrained models that attacks, restorers and methods consult."""
