"""A corpus as an endless stream of batches, with only a small part of it in memory."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice
from typing import Any

from torch.utils.data import IterableDataset

from inure.seeds import rng_for
from inure.training.loop import batches_of_like_length

_PASSAGES_SHUFFLED_TOGETHER = 20_000


class Corpus(IterableDataset[dict[str, Any]]):
    def __init__(
        self, read: Callable[[], Iterable[str]], longest: int, batch_size: int, seed: int
    ) -> None:
        """`read` starts the texts afresh. Longer ones are cut into passages of `longest`."""
        self._read, self._longest, self._batch_size, self._seed = read, longest, batch_size, seed
        digest, self.passages = hashlib.sha256(), 0
        for passage in self._passages():
            digest.update(f"{passage}\0".encode())
            self.passages += 1
        self.fingerprint = digest.hexdigest()[:16]

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for epoch in count():
            passages = self._passages()
            while held := [(text,) for text in islice(passages, _PASSAGES_SHUFFLED_TOGETHER)]:
                rng = rng_for(self._seed, epoch, held[0])
                batches = batches_of_like_length(held, self._batch_size, rng.getrandbits(32))
                rng.shuffle(batches)
                yield from (
                    {"texts": [held[at] for at in batch], "labels": []} for batch in batches
                )

    def _passages(self) -> Iterator[str]:
        for text in self._read():
            cuts = (text[at : at + self._longest] for at in range(0, len(text), self._longest))
            yield from filter(str.strip, cuts)
