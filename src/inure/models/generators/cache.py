"""The generator's output on disk, shared by every run of this user."""

import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

from platformdirs import user_cache_path

from inure.errors import InputError
from inure.models.compute.batching import within_memory
from inure.models.generators.rewriter import Draw, Rewriter, SamplingSettings
from inure.processes import gathered, own_share
from inure.progress import progress
from inure.seeds import fingerprint

_FILE = "rewrites-1.sqlite"
_DRAWS_SAVED_TOGETHER = 512
_READ = "SELECT text FROM rewrites WHERE key = ?"
_WRITE = "INSERT OR REPLACE INTO rewrites VALUES (?, ?)"


@contextmanager
def _opened() -> Iterator[sqlite3.Connection]:
    path = Path(os.environ.get("INURE_CACHE") or user_cache_path("inure"), _FILE)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It holds the user's texts.
    try:
        with closing(sqlite3.connect(path, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS rewrites (key TEXT PRIMARY KEY, text TEXT)")
            yield store
    except sqlite3.Error as error:
        raise InputError(
            f"Cannot use the cache {path}: {error}. Delete it, or set INURE_CACHE elsewhere."
        ) from None


def cached_rewrites(
    rewriter: Rewriter, draws: Sequence[Draw], sampling: SamplingSettings
) -> dict[Draw, str]:
    sampler = (
        rewriter.fingerprint,
        [getattr(sampling, key) for key in SamplingSettings.model_fields],
        *["low precision"] * rewriter.low_precision,
    )
    rewrite = partial(rewriter.rewrite, sampling=sampling)
    key_of = {draw: fingerprint(sampler, draw) for draw in own_share(list(dict.fromkeys(draws)))}
    with _opened() as store:
        found = {
            draw: text for draw, key in key_of.items() for (text,) in store.execute(_READ, (key,))
        }
        missing = sorted(key_of.keys() - found.keys(), key=lambda one: (len(one.text), one))
        with progress("Generating attacked texts", len(key_of), len(found)) as advance:
            for start in range(0, len(missing), _DRAWS_SAVED_TOGETHER):
                chunk = missing[start : start + _DRAWS_SAVED_TOGETHER]
                found.update(zip(chunk, within_memory(rewrite, chunk), strict=True))
                with store:
                    store.executemany(_WRITE, [(key_of[draw], found[draw]) for draw in chunk])
                advance(len(chunk))
    return {draw: text for part in gathered(found) for draw, text in part.items()}
