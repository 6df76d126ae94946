"""The bodies of requests and replies. The OpenAPI description is made from them."""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, Field, ValidationError

from inure.text.spans import Texts

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Refusal(Exception):
    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Asking(BaseModel):
    def given(self) -> list[Any]:
        raise NotImplementedError

    def inputs(self) -> list[Texts]:
        """JavaScript leaves half of an emoji where it cuts a text, and no tokenizer takes that."""
        listed = ((one,) if isinstance(one, str) else one for one in self.given())
        return [tuple(_HALF_A_CHARACTER.sub("\ufffd", text) for text in one) for one in listed]


class Classify(Asking):
    """{"texts": ["a text", ...]}, with a list of two for each pair of texts"""

    texts: Annotated[
        list[str | Annotated[list[str], Field(min_length=1, fail_fast=True)]], Field(fail_fast=True)
    ]

    def given(self) -> list[Any]:
        return self.texts


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class Moderate(Asking):
    """{"input": "a text"} or {"input": ["a text", ...]}"""

    input: (
        str
        | Annotated[list[str], Field(fail_fast=True)]
        | Annotated[list[TextPart], Field(fail_fast=True)]
    )
    model: str | None = Field(default=None, description="Ignored.")

    def given(self) -> list[Any]:
        """As at OpenAI, parts belong to one input and get one result."""
        if isinstance(self.input, str):
            return [self.input]
        parts = [one.text for one in self.input if isinstance(one, TextPart)]
        return ["\n".join(parts)] if parts else self.input


class Result(BaseModel):
    """A line of `inure predict`. A model that writes text gives `reply` in place of a label."""

    row: int
    text: str
    label: str
    score: float | None = None
    scores: dict[str, float] | None = None
    labels: list[str] | None = Field(default=None, description="Those of a multi-label model.")
    why: dict[str, Any] | None = Field(default=None, description="The reading that decided it.")


class Classified(BaseModel):
    results: list[Result]


class Moderation(BaseModel):
    flagged: bool
    categories: dict[str, bool]
    category_scores: dict[str, float]
    category_applied_input_types: dict[str, list[Literal["text"]]]


class Moderated(BaseModel):
    id: str
    model: str
    results: list[Moderation]


Kind = TypeVar("Kind", bound=Asking)


def parsed(kind: type[Kind], body: bytes) -> Kind:
    try:
        return kind.model_validate(json.loads(body))
    except ValidationError:
        raise Refusal(422, f"The body must be {kind.__doc__}.") from None
    except (ValueError, RecursionError):
        raise Refusal(400, f"The body is not JSON in UTF-8. Send {kind.__doc__}.") from None
