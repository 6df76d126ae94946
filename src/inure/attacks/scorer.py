"""The only place where attacks reach the model: cached, and with failures kept to their text."""

from collections import OrderedDict
from collections.abc import Sequence
from typing import Any

import numpy as np

from inure.errors import first_line
from inure.models.victim import Logits, Victim
from inure.spans import Texts

Score = Logits | str
"""An input's logits, or why it has none."""

_CACHED_SCORES = 300_000


class Scorer:
    def __init__(self, victim: Victim, same_weights: "Scorer | None" = None) -> None:
        self.victim = victim
        # Keyed by hash, so that long texts cost no memory. Whatever breaks a row is scored afresh.
        self._cache: OrderedDict[int, Score] = (
            same_weights._cache if same_weights else OrderedDict()
        )

    def scores(self, inputs: Sequence[Texts]) -> list[Score]:
        encodings = self.victim.encode(inputs)
        keys = [hash(encoding) for encoding in encodings]
        new = {key: one for key, one in zip(keys, encodings, strict=True) if key not in self._cache}
        self._cache.update(zip(new, self._run(list(new.values())), strict=True))
        scores = [self._cache[key] for key in keys]
        while len(self._cache) > _CACHED_SCORES:
            self._cache.popitem(last=False)
        return scores

    def alone(self, texts: Texts) -> Score:
        """A fresh score, free of the cache and of other inputs' padding."""
        return self._run(self.victim.encode([texts]))[0]

    def _run(self, encodings: Sequence[Any]) -> list[Score]:
        if not encodings:
            return []
        try:
            logits = self.victim.logits(encodings)
        except Exception as error:  # A user's function may raise anything.
            if len(encodings) == 1:
                return [f"{type(error).__name__}: {first_line(error)}"]
            # Halving finds the text at fault, and also gets past a batch too large for memory.
            middle = len(encodings) // 2
            return self._run(encodings[:middle]) + self._run(encodings[middle:])
        return [row if np.isfinite(row).all() else "a score is not finite" for row in logits]
