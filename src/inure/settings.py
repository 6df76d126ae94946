"""Typed settings, and the routing of `--set KEY=VALUE` to the components that own each key."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from inure.errors import InputError


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


def optional(**rules: Any) -> Any:
    """A setting that is recorded only when it is set, so that earlier records still match."""
    return Field(None, exclude_if=lambda value: value is None, **rules)


def configure(
    owners: Mapping[str, type[Settings]], given: Mapping[str, object] | None, **options: object
) -> dict[str, Any]:
    """Build each owner's settings. `key` reaches all that have it, and `owner.key` only one.

    `options`, such as --graph, are defaults for whichever owners have such a key.
    """
    values = {
        owner: {key: value for key, value in options.items() if value and key in kind.model_fields}
        for owner, kind in owners.items()
    }
    # Bare keys go first, so that a scoped key wins.
    for key, value in sorted((given or {}).items(), key=lambda item: "." in item[0]):
        scope, _, field = key.rpartition(".")
        field = field.replace("-", "_")
        takers = [
            owner
            for owner, kind in owners.items()
            if scope in ("", owner) and field in kind.model_fields
        ]
        if not takers:
            raise InputError(f"There is no setting {key!r}. The settings are:\n{_listing(owners)}")
        for owner in takers:
            values[owner][field] = value
    return {owner: _build(owner, kind, values[owner]) for owner, kind in owners.items()}


def at_least_one(**options: int | None) -> None:
    for name, value in options.items():
        if value is not None and value < 1:
            raise InputError(f"--{name.replace('_', '-')} must be 1 or more, not {value}.")


def _build(owner: str, kind: type[Settings], values: dict[str, object]) -> Settings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"The setting {fault['loc'][0]} cannot be {fault['input']!r}: "
            f"{fault['msg'].removeprefix('Value error, ').rstrip('.')}. "
            f"The settings are:\n{_listing({owner: kind})}"
        ) from None


def _listing(owners: Mapping[str, type[Settings]]) -> str:
    return "\n".join(
        f"  {owner}: {', '.join(kind.model_fields)}"
        for owner, kind in owners.items()
        if kind.model_fields
    )
