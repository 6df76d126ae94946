"""Ordinary fine-tuning, the baseline for every other method."""

from inure.training.base import Method

METHOD = Method
