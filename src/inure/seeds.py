"""Randomness and identity derived from content, so that order and restarts change nothing."""

import hashlib
import json
import random


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def rng_for(*parts: object) -> random.Random:
    return random.Random(fingerprint(*parts))
