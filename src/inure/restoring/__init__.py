"""Undoing disguises before a model reads the text."""
