"""Without a network, the hub's client retries each file for 23 s, even a cached model's."""

import time
from functools import lru_cache
from pathlib import Path

from huggingface_hub import (
    constants,
    get_session,
    hf_hub_download,
    snapshot_download,
    try_to_load_from_cache,
)
from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

from inure.errors import InputError

_TRIES, _SECONDS_A_TRY, _SECONDS_REMEMBERED = 2, 10, 300


def hub_parts(name: str) -> tuple[str, str | None]:
    """`NAME@REVISION` pins a commit, a tag or a branch."""
    repository, _, revision = name.partition("@")
    return (repository, revision) if revision and not Path(name).is_dir() else (name, None)


def located(name: str) -> str:
    """The name as it is; or, where the hub is out of reach, its folder in the cache."""
    if Path(name).is_dir():
        return name
    repository, revision = hub_parts(name)
    if revision and Path(repository).is_dir():
        raise InputError(f"{repository} is a folder, which has no revision. Leave out @{revision}.")
    try:
        validate_repo_id(repository)
    except ValueError:
        raise InputError(
            f"Cannot load the model {name!r}: there is no such folder, and no hub model can have "
            "that name. A function is named as module:function or file.py:function."
        ) from None
    if _hub_answers(time.monotonic() // _SECONDS_REMEMBERED):
        return name
    for file in ("config.json", "adapter_config.json"):
        if isinstance(path := try_to_load_from_cache(repository, file, revision=revision), str):
            return str(Path(path).parent)
    raise InputError(
        f"Cannot load the model {name!r}: it is not a folder, it is not cached, and there is no "
        "connection to the hub."
    )


def fetched_file(name: str, file: str) -> Path:
    place, revision = hub_parts(located(name))
    if Path(place).is_dir():
        return Path(place, file)
    return Path(hf_hub_download(place, file, revision=revision))


def fetched_folder(name: str, part: str) -> Path:
    place, revision = hub_parts(located(name))
    if not Path(place).is_dir():
        place = snapshot_download(place, revision=revision, allow_patterns=f"{part}/*")
    return Path(place, part)


@lru_cache(maxsize=1)
def _hub_answers(_period: float) -> bool:
    for _ in range(_TRIES):
        try:
            get_session().head(constants.ENDPOINT, timeout=_SECONDS_A_TRY, follow_redirects=False)
        except Exception:  # Offline mode, or a failure in whichever HTTP library it uses.
            continue
        return True
    return False
