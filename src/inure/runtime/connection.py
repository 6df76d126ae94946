"""Without a network, the hub's client retries each file for 23 s, even a cached model's."""

import time
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from huggingface_hub import constants, get_session, try_to_load_from_cache

from inure.errors import InputError

_TRIES, _SECONDS_A_TRY, _SECONDS_REMEMBERED = 2, 10, 300


def located(name: str) -> str:
    """The name as it is; or, where the hub is out of reach, its folder in the cache."""
    if Path(name).is_dir() or _hub_answers(time.monotonic() // _SECONDS_REMEMBERED):
        return name
    with suppress(ValueError):  # No hub name at all.
        if isinstance(config := try_to_load_from_cache(name, "config.json"), str):
            return str(Path(config).parent)
    raise InputError(
        f"Cannot load the model {name!r}: it is not a folder, it is not cached, and there is no "
        "connection to the hub."
    )


@lru_cache(maxsize=1)
def _hub_answers(_period: float) -> bool:
    for _ in range(_TRIES):
        try:
            get_session().head(constants.ENDPOINT, timeout=_SECONDS_A_TRY, follow_redirects=False)
        except Exception:  # Offline mode, or a failure in whichever HTTP library it uses.
            continue
        return True
    return False
