"""How to call a service. Header values stay in here, and are never stored or shown."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, Json, JsonValue

from inure.errors import InputError
from inure.settings import Settings, configure

Headers = Mapping[str, str] | Sequence[str] | str | None
"""From name to value, or lines such as "Authorization: Bearer $KEY"."""

_SCOPE = "http"
_QUERIES_OF_A_RUN = 200_000
_HEADER_NAME = re.compile(r"[\w!#%&'*+.^`|~-]+", re.ASCII)
_VARIABLE = re.compile(r"\$(?:\$|\{(\w+)\}|([A-Za-z_]\w*))", re.ASCII)


class HttpSettings(Settings):
    batch_size: int = Field(default=32, ge=1)
    concurrency: int = Field(default=4, ge=1, le=256)
    requests_per_second: float | None = Field(default=None, gt=0)
    timeout: float = Field(default=60, gt=0)
    retries: int = Field(default=7, ge=0)
    max_total_queries: int | None = Field(default=None, ge=1)
    model: str | None = Field(default=None, coerce_numbers_to_str=True)
    prompt: Path | None = None
    body: dict[str, JsonValue] | Json[dict[str, JsonValue]] = Field(default_factory=dict)


@dataclass(frozen=True)
class HttpOptions:
    """Make one with `http_options`."""

    api: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    settings: HttpSettings = field(default_factory=HttpSettings)
    is_resumable: bool = False
    is_given: bool = False
    """Whether the user set any of it, which needs a URL."""


def is_url(model: object) -> bool:
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))


def http_options(
    api: str | os.PathLike[str] | None = None,
    headers: Headers = None,
    settings: Mapping[str, object] | None = None,
    *,
    is_run: bool = False,
    **defaults: object,
) -> tuple[HttpOptions, dict[str, object]]:
    """Also the settings that are left once those named `http.*` have been taken.

    An audit or a guard `is_run`: its queries have a cap unasked, and it can be resumed.
    """
    own = {key: value for key, value in (settings or {}).items() if key.startswith(f"{_SCOPE}.")}
    defaults |= {"max_total_queries": _QUERIES_OF_A_RUN} if is_run else {}
    options = HttpOptions(
        None if api is None else os.fspath(api),
        dict(map(_header, _lines(headers))),
        configure({_SCOPE: HttpSettings}, own, **defaults)[_SCOPE],
        is_run,
        bool(api or headers or own),
    )
    return options, {key: value for key, value in (settings or {}).items() if key not in own}


def only_http_options(
    api: str | os.PathLike[str] | None, headers: Headers, settings: Mapping[str, object] | None
) -> HttpOptions:
    """For a command that has no other settings."""
    options, others = http_options(api, headers, settings)
    if others:
        names = ", ".join(f"{_SCOPE}.{name}" for name in HttpSettings.model_fields)
        raise InputError(f"There is no setting {next(iter(others))!r}. The settings are: {names}.")
    return options


def _lines(headers: Headers) -> list[str]:
    if isinstance(headers, Mapping):
        return [f"{name}: {value}" for name, value in headers.items()]
    return [headers] if isinstance(headers, str) else list(headers or ())


def _header(line: str) -> tuple[str, str]:
    name, colon, value = (part.strip() for part in line.partition(":"))
    if not colon or not _HEADER_NAME.fullmatch(name):
        raise InputError(
            "--header takes a name, a colon and a value: 'Authorization: Bearer $KEY'."
        )

    def read(found: re.Match[str]) -> str:
        if not (variable := found[1] or found[2]):
            return "$"
        if not (content := os.environ.get(variable, "").strip()):
            raise InputError(f"The header {name} needs the variable {variable}, which is not set.")
        return content

    value = _VARIABLE.sub(read, value)
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"The header {name} holds a line break or a character outside ASCII.")
    return name, value
