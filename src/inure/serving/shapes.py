"""The bodies of requests and replies. The OpenAPI description is made from them."""

import json
import re
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, Field, RootModel, ValidationError, model_validator

from inure.data.dialogues import texts_in, untrusted_turns
from inure.text.spans import Texts

_HALF_A_CHARACTER = re.compile("[\ud800-\udfff]")


class Refusal(Exception):
    def __init__(self, status: int, message: str, wait: float = 1) -> None:
        super().__init__(message)
        self.status, self.wait = status, wait


Strings = Annotated[list[str], Field(fail_fast=True)]
Messages = Annotated[list[dict[str, Any]], Field(fail_fast=True)]


class Asking(BaseModel):
    @staticmethod
    def error(refusal: Refusal) -> dict[str, Any]:
        kind = "server_error" if refusal.status >= 500 else "invalid_request_error"
        return {"error": {"message": str(refusal), "type": kind}}

    def given(self) -> list[Any]:
        raise NotImplementedError


class Classify(Asking):
    """{"texts": ["a text", ...]}, with a list of two for each pair, or {"messages": [...]}"""

    texts: (
        Annotated[list[str | Annotated[Strings, Field(min_length=1)]], Field(fail_fast=True)] | None
    ) = None
    messages: Messages | None = Field(None, description="Each user and tool turn gets a result.")

    @model_validator(mode="after")
    def _has_one_of_them(self) -> "Classify":
        if (self.texts is None) == (self.messages is None):
            raise ValueError
        return self

    def given(self) -> list[Any]:
        return self.texts or untrusted_turns(self.messages)


class TextPart(BaseModel):
    type: Literal["text"]
    text: str


class Moderate(Asking):
    """{"input": "a text"} or {"input": ["a text", ...]}"""

    input: str | Strings | Annotated[list[TextPart], Field(fail_fast=True)]
    model: str | None = Field(default=None, description="Ignored.")

    def given(self) -> list[Any]:
        """As at OpenAI, parts belong to one input and get one result."""
        if isinstance(self.input, str):
            return [self.input]
        parts = [one.text for one in self.input if isinstance(one, TextPart)]
        return ["\n".join(parts)] if parts else self.input


TeiInput = Annotated[Strings, Field(min_length=1, max_length=2)]


class Predict(Asking):
    """{"inputs": "a text"}, with ["a", "pair"] or a batch [["a text"], ["a", "pair"], ...]"""

    inputs: str | TeiInput | Annotated[list[TeiInput], Field(min_length=1, fail_fast=True)]
    raw_scores: bool = Field(default=False, description="Refused: a defence has no logits.")

    @staticmethod
    def error(refusal: Refusal) -> dict[str, Any]:
        kind = {503: "Overloaded", 504: "Backend"}.get(refusal.status, "Validation")
        return {"error": str(refusal), "error_type": kind}

    def is_batch(self) -> bool:
        return isinstance(self.inputs, list) and isinstance(self.inputs[0], list)

    def given(self) -> list[Any]:
        if self.raw_scores:
            raise Refusal(422, "This server gives scores, and no logits. Leave out raw_scores.")
        return list(self.inputs) if self.is_batch() else [self.inputs]


class Guardrail(Asking):
    """{"texts": ["a text", ...], "structured_messages": [...]}, as LiteLLM sends them"""

    texts: Strings | None = None
    structured_messages: Messages | None = Field(
        None, validation_alias=AliasChoices("structured_messages", "messages")
    )
    input_type: Literal["request", "response"] = "request"

    @model_validator(mode="after")
    def _has_something(self) -> "Guardrail":
        if not self.model_fields_set:  # A body of another shape must not count as harmless.
            raise ValueError
        return self

    def given(self) -> list[Any]:
        """`texts` also holds the system's and the assistant's, which are the owner's own words."""
        messages = (self.structured_messages or []) if self.input_type == "request" else []
        in_messages = set(texts_in(messages))
        others = [text for text in self.texts or () if text.strip() and text not in in_messages]
        return list(dict.fromkeys(untrusted_turns(messages) + others))


class Result(BaseModel):
    """A line of `inure predict`. A model that writes text gives `reply` in place of a label."""

    row: int
    text: str
    label: str | None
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


class Prediction(BaseModel):
    score: float
    label: str


class Predicted(RootModel[list[Prediction] | list[list[Prediction]]]):
    """Every label, the verdict first. A batch gets a list of these."""


class Action(BaseModel):
    action: Literal["BLOCKED", "NONE"]
    blocked_reason: str | None = None


class Api(NamedTuple):
    summary: str
    request: type[Asking]
    reply: type[BaseModel]


APIS = {
    "/v1/classify": Api("Labels and scores", Classify, Classified),
    "/v1/moderations": Api("Verdicts in OpenAI's shape", Moderate, Moderated),
    "/predict": Api("Scores in the shape of Text Embeddings Inference", Predict, Predicted),
    "/beta/litellm_basic_guardrail_api": Api("LiteLLM's generic guardrail", Guardrail, Action),
}


def parsed(kind: type[Asking], body: bytes) -> Asking:
    try:
        return kind.model_validate(json.loads(body))
    except ValidationError:
        raise Refusal(422, f"The body must be {kind.__doc__}.") from None
    except (ValueError, RecursionError):
        raise Refusal(400, f"The body is not JSON in UTF-8. Send {kind.__doc__}.") from None


def as_inputs(given: list[Any]) -> list[Texts]:
    """JavaScript leaves half of an emoji where it cuts a text, and no tokenizer takes that."""
    listed = ((one,) if isinstance(one, str) else one for one in given)
    return [tuple(_HALF_A_CHARACTER.sub("\ufffd", text) for text in one) for one in listed]
