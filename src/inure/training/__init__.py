"""The one training loop, and the methods that plug into it."""

from inure.registry import Registry

METHODS = Registry("method", "inure.training.methods")
OBJECTIVES = Registry("objective", "inure.training.objectives")
