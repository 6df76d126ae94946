"""The English restorer that works by rules."""
