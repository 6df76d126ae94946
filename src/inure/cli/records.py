"""Commands whose flags are the fields of an option record, followed by the gates."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import TYPE_CHECKING, Any

from inure.cli import options, output
from inure.errors import InputError
from inure.workflows.options import RunOptions

if TYPE_CHECKING:
    from inure.workflows.audit import Audit
    from inure.workflows.cost import Cost

Keywords = dict[str, Any]
_Command = Callable[[Keywords, bool], "Audit"]

# The flag of each field, in the order of --help.
_FLAGS = {
    "data": options.Labelled,
    "out": options.Out,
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
    "encoding": options.Encoding,
    "seed": options.Seed,
    "device": options.Device,
    "resume": options.Resume,
    "dry_run": options.DryRun,
}
_GATES = {
    "fail_under": options.FailUnder,
    "min_recall": options.MinRecall,
    "max_false_positive_rate": options.MaxFalsePositiveRate,
    "baseline": options.Baseline,
}


def with_flags_of(
    record: type[RunOptions],
    model: object = options.AnyModel,
    cost: Callable[[Keywords], "Cost"] | None = None,
) -> Callable[[_Command], Callable[..., None]]:
    """The command gets the library's keywords and --json, and returns the audit to be gated.

    With `cost` it has --dry-run, which prints that in its place.
    """

    def decorate(command: _Command) -> Callable[..., None]:
        def run(as_json: bool, dry_run: bool = False, **given: Any) -> None:
            from inure.workflows.gates import Gates

            gates = Gates(**{name: given.pop(name) for name in _GATES})
            gates.check_usage(given["evade"] is not None, bool(given["labels"]))
            given["threshold"] = options.thresholds(given["threshold"])
            given["settings"] = options.assignments("--set", given["settings"])
            given["label_map"] = options.label_pairs(given["label_map"])
            if cost and dry_run:
                planned = cost(given)
                output.print_json(planned.summary()) if as_json else print(planned)
            elif given["out"] is None:  # Only the library can audit without writing a folder.
                raise InputError("Missing option '--out'. Name a new or empty folder with it.")
            else:
                output.enforce(gates, command(given, as_json))

        parameters = _parameters(record, model, cost is not None)
        run.__name__, run.__doc__ = command.__name__, command.__doc__
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        vars(run)["__signature__"] = Signature(parameters)
        return run

    return decorate


def _parameters(record: type[RunOptions], model: object, has_cost: bool) -> list[Parameter]:
    defaults = {name: field.default for name, field in signature(record).parameters.items()}
    defaults |= {"out": None, "dry_run": False} if has_cost else {"out": Parameter.empty}
    defaults |= dict.fromkeys(_GATES) | {"as_json": False}
    flags = {"model": model, **_FLAGS, **_GATES, "as_json": options.Json}
    return [
        Parameter(name, Parameter.KEYWORD_ONLY, default=defaults[name], annotation=flag)
        for name, flag in flags.items()
        if name in defaults
    ]
