"""The flags that commands share, which reach a command as the library's keywords."""

from collections.abc import Callable
from functools import partial, wraps
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from inure.cli import options
from inure.errors import InputError
from inure.workflows.options import GuardOptions, RunOptions

if TYPE_CHECKING:
    from inure.workflows.gates import Gates

Command = Callable[..., None]

TEXT_FLAGS = ("rows", "text", "text_pair", "encoding")
"""Every command that reads texts from a table has these."""

# Each keyword's flag, in the order of --help.
_FLAGS = {
    "method": options.Method,
    "eval": options.Eval,
    "attacks": options.Attacks,
    "suite": options.Suite,
    "target": options.Target,
    "evade": options.Evade,
    "threshold": options.Threshold,
    "false_positive_rate": options.FalsePositiveRate,
    "added_false_positive_rate": options.AddedFalsePositiveRate,
    "labels": options.Labels,
    "language": options.Language,
    "prompt": options.Prompt,
    "keep": options.Keep,
    "guarded": options.Guarded,
    "api": options.Api,
    "headers": options.Headers,
    "rows": options.Rows,
    "eval_rows": options.EvalRows,
    "max_queries": options.MaxQueries,
    "settings": options.Set,
    "graph": options.Graph,
    "label_map": options.LabelMap,
    "text": options.Text,
    "text_pair": options.TextPair,
    "label": options.Label,
    "response": options.Response,
    "adversarial": options.Adversarial,
    "sheet": options.Sheet,
    "encoding": options.Encoding,
    "seed": options.Seed,
    "device": options.Device,
    "resume": options.Resume,
    "fail_under": options.FailUnder,
    "min_recall": options.MinRecall,
    "max_false_positive_rate": options.MaxFalsePositiveRate,
    "baseline": options.Baseline,
    "as_json": options.Json,
}
_GATES = ("fail_under", "min_recall", "max_false_positive_rate", "baseline")
_PARSERS: dict[str, Callable[[Any], object]] = {
    "threshold": options.thresholds,
    "settings": partial(options.assignments, "--set"),
    "label_map": options.label_pairs,
    "keep": options.joined,
}
_NO_TABLES = ("out", "settings")


def with_flags(*names: str, **reworded: object) -> Callable[[Command], Command]:
    """Add these flags to a command's own parameters, and --sheet if it reads a table.

    `reworded` holds flags whose help is the command's own.
    """
    names += ("sheet",) * ("encoding" in names)
    flags = {name: _FLAGS[name] for name in names} | reworded

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(sheet: str | None = None, **given: Any) -> None:
            given = given if sheet is None else _with_sheet(given, sheet)
            parsed = {name: parse(given[name]) for name, parse in _PARSERS.items() if name in given}
            command(**given | parsed)

        parameters = _parameters(command, flags)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run)["__signature__"] = Signature(parameters)
        return run

    return decorate


def with_flags_of(record: type[RunOptions]) -> Callable[[Command], Command]:
    """Add the flags of an option record's fields, and those of the gates."""
    return with_flags(*(name for name in signature(record).parameters if name in _FLAGS), *_GATES)


def take_gates(keywords: dict[str, Any]) -> "Gates":
    """Take the gates out of `keywords`, and check them before any long work."""
    from inure.workflows.gates import Gates

    gates = Gates(**{name: keywords.pop(name) for name in _GATES})
    gates.check_usage(keywords["evade"] is not None, bool(keywords["labels"]))
    return gates


def _parameters(command: Command, flags: dict[str, object]) -> list[Parameter]:
    kind, order = Parameter.KEYWORD_ONLY, list(_FLAGS)
    declared = signature(command).parameters.values()
    parameters = [one.replace(kind=kind) for one in declared if one.kind is not one.VAR_KEYWORD]
    # The guard's record holds every default that is not None.
    parameters += [
        Parameter(name, kind, default=getattr(GuardOptions, name, None), annotation=flag)
        for name, flag in flags.items()
    ]
    return sorted(parameters, key=lambda one: order.index(one.name) if one.name in order else -1)


def _with_sheet(given: dict[str, Any], sheet: str) -> dict[str, Any]:
    """The library takes a sheet as `book.xlsx#NAME`."""

    def on_sheet(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(on_sheet, value))
        is_workbook = isinstance(value, str) and value.lower().endswith(".xlsx")
        return f"{value}#{sheet}" if is_workbook else value

    named = {key: value if key in _NO_TABLES else on_sheet(value) for key, value in given.items()}
    if named == given:
        raise InputError("--sheet is for an .xlsx file, and none is given. Leave it out.")
    return named


def required_out(out: str | None) -> str:
    """Only a dry run does without it."""
    if out is None:
        raise InputError("Missing option '--out'. Name a new or empty folder with it.")
    return out
