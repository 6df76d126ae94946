"""The options of `audit`, `guard` and `harden`. Their keywords are made from these."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from difflib import get_close_matches
from functools import wraps
from typing import TYPE_CHECKING, Any, ParamSpec, TypeVar

from inure import defaults
from inure.data.columns import Columns, column_names

if TYPE_CHECKING:
    from inure.auditing.thresholds import Threshold
    from inure.data.labels import LabelMap
    from inure.data.sources import Data
    from inure.registry import Component
    from inure.runtime.http.options import Headers

_Arguments = ParamSpec("_Arguments")
_Record = TypeVar("_Record")
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class RunOptions:
    """What all three workflows take."""

    model: Any
    data: Data
    _: KW_ONLY
    out: str | os.PathLike[str] | None = None
    tokenizer: Any = None
    attacks: Component | Sequence[Component] | None = None
    suite: str | None = None
    evade: str | int | None = None
    threshold: Threshold = None
    false_positive_rate: float | None = None
    labels: str | Sequence[str] | None = None
    rows: int | None = None
    max_queries: int | None = None
    settings: Mapping[str, object] | None = None
    graph: str | os.PathLike[str] | None = None
    label_map: LabelMap | None = None
    text: str | None = None
    text_pair: str | None = None
    label: str | None = None
    adversarial: str | None = None
    encoding: str = "utf-8"
    seed: int = 0
    device: str | None = None
    resume: bool = False

    def columns(self, response: str | None = None) -> Columns:
        named = self.text, self.text_pair, self.label, self.adversarial
        return Columns(*named, response=response, labels=column_names(self.labels))


@dataclass(frozen=True, kw_only=True)
class BlackBoxOptions(RunOptions):
    """The options for a model that is only called, such as a service or a prompted one."""

    api: str | os.PathLike[str] | None = None
    headers: Headers = field(default=None, repr=False)
    prompt: str | None = None


@dataclass(frozen=True, kw_only=True)
class AnyTaskOptions(RunOptions):
    """The options for tasks other than filtering."""

    target: str | int | None = None
    response: str | None = None


@dataclass(frozen=True, kw_only=True)
class FittingOptions(RunOptions):
    """The options for learning from `data` and reporting on other rows."""

    out: str | os.PathLike[str] = field()  # `field()` drops the inherited default.
    eval: Data | None = None
    eval_rows: int | None = None


@dataclass(frozen=True, kw_only=True)
class AuditOptions(BlackBoxOptions, AnyTaskOptions):
    guarded: Any = None


@dataclass(frozen=True, kw_only=True)
class GuardOptions(FittingOptions, BlackBoxOptions):
    added_false_positive_rate: float = defaults.ADDED_FALSE_POSITIVE_RATE
    language: str | None = None


@dataclass(frozen=True, kw_only=True)
class HardenOptions(FittingOptions, AnyTaskOptions):
    method: Component | None = None


def taking(
    record: Callable[_Arguments, _Record],
) -> Callable[[Callable[[_Record], _Result]], Callable[_Arguments, _Result]]:
    """Give a function of one record the record's fields as its arguments."""
    signature = inspect.signature(record)

    def decorate(workflow: Callable[[_Record], _Result]) -> Callable[_Arguments, _Result]:
        @wraps(workflow)
        def run(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            _check_call(workflow.__name__, signature, arguments, keywords)
            return workflow(record(*arguments, **keywords))

        returned = inspect.signature(workflow).return_annotation
        vars(run)["__signature__"] = signature.replace(return_annotation=returned)
        return run

    return decorate


def _check_call(
    name: str, signature: inspect.Signature, arguments: Sequence[Any], keywords: Mapping[str, Any]
) -> None:
    known = list(signature.parameters)
    for keyword in keywords:
        if keyword not in known:
            close = get_close_matches(keyword, known, n=1, cutoff=0.75)
            remedy = f"Did you mean {close[0]!r}?" if close else f"It has {', '.join(known)}."
            raise TypeError(f"{name}() has no keyword {keyword!r}. {remedy}")
    try:
        signature.bind(*arguments, **keywords)
    except TypeError as error:
        raise TypeError(f"{name}(): {error}.") from None
