"""Arguments and flags, each declared once so that it means the same in every command."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, NamedTuple

from typer import Argument, Option

from inure import defaults
from inure.errors import InputError

_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet or xlsx"

AnyModel = Annotated[
    str,
    Argument(
        metavar="MODEL",
        help="A hub name, a folder, a URL, module:function, or a scikit-learn model in a .skops "
        "or .joblib file. Opening a .joblib file runs its code.",
    ),
]
Labelled = Annotated[
    str, Argument(metavar="DATA", help=f"Texts with labels, or dialogues: {_FORMATS}.")
]
Unlabelled = Annotated[
    str, Argument(metavar="DATA", help=f"{_FORMATS}; one text a line; or - for standard input.")
]
Out = Annotated[str, Option("--out", metavar="DIR", help="A new or empty folder to write to.")]
Json = Annotated[bool, Option("--json", help="Print the summary alone, as JSON.")]


class Flag(NamedTuple):
    usage: str
    """As in "--rows N"."""
    help: str
    kind: Any = str
    default: object = None
    parse: Callable[[Any], object] | None = None
    """From what was typed to what the library takes."""
    choices: str = ""
    """The part of `inure list` that a shell completes it from."""
    is_share: bool = False


def _assignments(option: str, given: list[str] | None) -> dict[str, str]:
    parsed = {}
    for assignment in given or ():
        key, _, value = (part.strip() for part in assignment.partition("="))
        if not key or not value:
            raise InputError(f"{option} takes NAME=VALUE, not {assignment!r}.")
        parsed[key] = value
    return parsed


def _at_commas(given: list[str] | None) -> list[str]:
    """0=ham,1=spam is two assignments, unless the comma is part of a label."""
    parts: list[str] = []
    for option in given or ():
        pieces = option.split(",")
        parts += pieces if all("=" in piece for piece in pieces) else [option]
    return parts


def _thresholds(given: list[str] | None) -> dict[str, float] | None:
    """A bare number goes under "*"."""
    parsed = {}
    for piece in _at_commas(given):
        label, _, value = piece.rpartition("=")
        try:
            parsed[label.strip() or "*"] = float(value)
        except ValueError:
            raise InputError(
                f"--threshold takes a number such as 0.8, or LABEL=0.8, not {piece!r}."
            ) from None
    return parsed or None


_switch = partial(Flag, kind=bool, default=False)
_repeatable = partial(Flag, kind=list[str])
_gate = partial(Flag, kind=float, is_share=True)

# By the library's keyword, in the order of --help.
FLAGS = {
    "out": Flag("--out DIR", "A new or empty folder to write to."),
    "dry_run": _switch("--dry-run", "State the most queries that it would make, and make none."),
    "quantize": _switch("--quantize", "Store int8 weights; calibrate and audit again."),
    "preset": Flag("--preset NAME", "One of the file's presets, such as small."),
    "host": Flag("--host ADDRESS", "0.0.0.0 opens it to other machines.", default="127.0.0.1"),
    "port": Flag("--port N", "0 takes any free one.", int, 8000),
    "workers": Flag("--workers N", "Processes, each with its own copy of the model.", int, 1),
    "shadow": _switch("--shadow", "Give the bare model's verdicts, and count the guard's changes."),
    "hide_scores": Flag(
        "--hide-scores/--show-scores",
        "Give callers labels alone. The default where other machines need no token.",
        bool,
    ),
    "edits": _repeatable("--edit NAME", "An edit from `inure list`. Repeatable.", choices="edits"),
    "generator": Flag("--generator DIR", "Sample from this generator, and use no --edit."),
    "rate": Flag("--rate X", "The share of the words to edit.", float, defaults.PERTURB_RATE),
    "method": Flag(
        "--method NAME",
        f"From `inure list`, or module:function. Join several with +. Default: {defaults.METHOD}.",
        choices="methods",
    ),
    "eval": Flag("--eval DATA", "The rows to audit. Default: held out from DATA."),
    "attacks": _repeatable(
        "--attack NAME", "From `inure list`, or module:function. Repeatable.", choices="attacks"
    ),
    "suite": Flag(
        "--suite NAME",
        f"A set of attacks. Default: {defaults.SUITE}; {defaults.FILTER_SUITE} with --evade.",
        choices="suites",
    ),
    "target": Flag("--target LABEL", "Count only attacks that get this answer."),
    "evade": Flag("--evade LABEL", "Attack only this label's rows, such as a filter's spam."),
    "threshold": _repeatable(
        "--threshold X",
        "The score from which a text gets the label of --evade. With --labels also LABEL=X, "
        "repeatable.",
        parse=_thresholds,
    ),
    "false_positive_rate": Flag(
        "--false-positive-rate X",
        "Choose the threshold that flags this share of benign rows, such as 0.02.",
        float,
    ),
    "added_false_positive_rate": Flag(
        "--added-false-positive-rate X",
        "The share of benign texts that the guard may flag besides those the model flags.",
        float,
        defaults.ADDED_FALSE_POSITIVE_RATE,
    ),
    "labels": Flag("--labels A,B", "A column for each label of a multi-label model."),
    "language": Flag("--language NAME", "Such as german or de. Default: found in the rows."),
    "pairs": Flag("--pairs FILE", "Clean texts with disguised copies, to learn from."),
    "prompt": Flag("--prompt TEXT", "Use a causal language model: 'Review: {text} Sentiment:'."),
    "keep": _repeatable(
        "--keep A,B", "Columns to copy to each line.", parse=lambda given: ",".join(given or ())
    ),
    "guarded": Flag(
        "--model MODEL", "For a guard's folder: its function, scikit-learn file or URL."
    ),
    "api": Flag(
        "--api NAME",
        "What a URL takes and gives: inure, openai-moderation, openai-chat, huggingface, tei, "
        "mlflow, or a file that describes it.",
    ),
    "headers": _repeatable(
        "--header LINE",
        "For a URL: 'Authorization: Bearer $KEY'. inure reads the variable. Repeatable.",
    ),
    "rows": Flag("--rows N", "Use the first N rows of DATA.", int),
    "eval_rows": Flag("--eval-rows N", "Audit the first N rows of --eval, or hold out N.", int),
    "max_queries": Flag(
        "--max-queries N",
        f"The budget for each row and attack. Default: {defaults.MAX_QUERIES}, and "
        f"{defaults.MAX_REPLY_QUERIES} for replies.",
        int,
    ),
    "settings": _repeatable(
        "--set KEY=VALUE",
        "A method, attack or trainer setting. Repeatable.",
        parse=partial(_assignments, "--set"),
    ),
    "graph": Flag("--graph FILE", "A Chinese variation graph. Default: inure's own."),
    "label_map": _repeatable(
        "--label-map DATA=MODEL",
        "The model's name or number for one of the data's labels. Repeatable.",
        parse=lambda given: _assignments("--label-map", _at_commas(given)),
    ),
    "text": Flag("--text COLUMN", "The column of texts."),
    "text_pair": Flag("--text-pair COLUMN", "The second text of a pair."),
    "label": Flag("--label COLUMN", "The column of labels."),
    "response": Flag("--response COLUMN", "The texts that a model should write."),
    "adversarial": Flag("--adversarial COLUMN", "Recorded attacks, for replay."),
    "sheet": Flag("--sheet NAME", "The sheet to read, in an xlsx file."),
    "encoding": Flag("--encoding NAME", "The encoding of DATA.", default="utf-8"),
    "seed": Flag("--seed N", "The same seed gives the same result.", int, 0),
    "device": Flag("--device NAME", "cpu, cuda, cuda:1, mps. Default: the best."),
    "resume": _switch("--resume", "Finish an interrupted run in --out."),
    "fail_under": _gate(
        "--fail-under X",
        "Exit with status 1 if robust accuracy, or a filter's robust recall, is below X.",
    ),
    "min_recall": _gate("--min-recall X", "Exit with status 1 if recall under attack is below X."),
    "max_false_positive_rate": _gate(
        "--max-false-positive-rate X", "Exit with status 1 if more of the benign rows are flagged."
    ),
    "baseline": Flag(
        "--baseline RUN", "Exit with status 1 on a significant loss against this run."
    ),
}
