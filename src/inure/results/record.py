"""The base of everything that a run stores."""

from typing import Annotated, TypeVar

from pydantic import BaseModel, ConfigDict, Field

Value = TypeVar("Value")

Interval = list[float]
"""95%, as two numbers."""
Omitted = Annotated[Value | None, Field(exclude_if=lambda value: value is None)]
"""A key that is left out where it has no value."""


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)
