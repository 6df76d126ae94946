"""Searches, the scheduler that runs them, and the recipes that combine them with edits."""

from inure.registry import Registry

ATTACKS = Registry("attack", "inure.attacks.recipes")
