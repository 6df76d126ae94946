"""Arguments and options, each declared once so that it means the same in every command."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Option

import inure
from inure import defaults
from inure.errors import InputError

_FORMATS = "CSV, TSV, JSON, JSON Lines, Parquet or xlsx"


def completing(kind: str) -> Callable[[str], list[str]]:
    def names(incomplete: str) -> list[str]:
        return [name for name in inure.list()[kind] if name.startswith(incomplete)]

    return names


Model = Annotated[str, Argument(metavar="MODEL", help="A hub name or a folder.")]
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
Rows = Annotated[int | None, Option("--rows", metavar="N", help="Use the first N rows of DATA.")]
Seed = Annotated[int, Option("--seed", metavar="N", help="The same seed gives the same result.")]
Device = Annotated[
    str | None,
    Option("--device", metavar="NAME", help="cpu, cuda, cuda:1, mps. Default: the best."),
]
Json = Annotated[bool, Option("--json", help="Print the summary alone, as JSON.")]
OutUnlessDry = Annotated[
    str | None, Option("--out", metavar="DIR", help="A new or empty folder to write to.")
]
DryRun = Annotated[
    bool, Option("--dry-run", help="State the most queries that it would make, and make none.")
]
Resume = Annotated[bool, Option("--resume", help="Finish an interrupted run in --out.")]

Method = Annotated[
    str | None,
    Option(
        "--method",
        metavar="NAME",
        help="From `inure list`, or module:function. Join several with +. "
        f"Default: {defaults.METHOD}.",
        autocompletion=completing("methods"),
    ),
]
Attacks = Annotated[
    list[str] | None,
    Option(
        "--attack",
        metavar="NAME",
        help="From `inure list`, or module:function. Repeatable.",
        autocompletion=completing("attacks"),
    ),
]
Suite = Annotated[
    str | None,
    Option(
        "--suite",
        metavar="NAME",
        help=f"A set of attacks. Default: {defaults.SUITE}; {defaults.FILTER_SUITE} with --evade.",
        autocompletion=completing("suites"),
    ),
]
Target = Annotated[
    str | None, Option("--target", metavar="LABEL", help="Count only attacks that get this answer.")
]
Evade = Annotated[
    str | None,
    Option(
        "--evade", metavar="LABEL", help="Attack only this label's rows, such as a filter's spam."
    ),
]
Eval = Annotated[
    str | None,
    Option("--eval", metavar="DATA", help="The rows to audit. Default: held out from DATA."),
]
EvalRows = Annotated[
    int | None,
    Option("--eval-rows", metavar="N", help="Audit the first N rows of --eval, or hold out N."),
]
Prompt = Annotated[
    str | None,
    Option(
        "--prompt", metavar="TEXT", help="Use a causal language model: 'Review: {text} Sentiment:'."
    ),
]
Guarded = Annotated[
    str | None,
    Option(
        "--model",
        metavar="MODEL",
        help="For a guard's folder: its function, scikit-learn file or URL.",
    ),
]
Language = Annotated[
    str | None,
    Option("--language", metavar="NAME", help="Such as german or de. Default: found in the rows."),
]
Threshold = Annotated[
    list[str] | None,
    Option(
        "--threshold",
        metavar="X",
        help="The score from which a text gets the label of --evade. With --labels also LABEL=X, "
        "repeatable.",
    ),
]
FalsePositiveRate = Annotated[
    float | None,
    Option(
        "--false-positive-rate",
        metavar="X",
        help="Choose the threshold that flags this share of benign rows, such as 0.02.",
    ),
]
AddedFalsePositiveRate = Annotated[
    float,
    Option(
        "--added-false-positive-rate",
        metavar="X",
        help="The share of benign texts that the guard may flag besides those the model flags.",
    ),
]
Labels = Annotated[
    str | None,
    Option("--labels", metavar="A,B", help="A column for each label of a multi-label model."),
]
Keep = Annotated[
    list[str] | None, Option("--keep", metavar="A,B", help="Columns to copy to each line.")
]
MaxQueries = Annotated[
    int | None,
    Option(
        "--max-queries",
        metavar="N",
        help=f"The budget for each row and attack. Default: {defaults.MAX_QUERIES}, and "
        f"{defaults.MAX_REPLY_QUERIES} for replies.",
    ),
]
FailUnder = Annotated[
    float | None,
    Option(
        "--fail-under",
        metavar="X",
        min=0,
        max=1,
        help="Exit with status 1 if robust accuracy, or a filter's robust recall, is below X.",
    ),
]
MinRecall = Annotated[
    float | None,
    Option(
        "--min-recall",
        metavar="X",
        min=0,
        max=1,
        help="Exit with status 1 if recall under attack is below X.",
    ),
]
MaxFalsePositiveRate = Annotated[
    float | None,
    Option(
        "--max-false-positive-rate",
        metavar="X",
        min=0,
        max=1,
        help="Exit with status 1 if more of the benign rows are flagged.",
    ),
]
Baseline = Annotated[
    str | None,
    Option(
        "--baseline",
        metavar="RUN",
        help="Exit with status 1 on a significant loss against this run.",
    ),
]
Set = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="A method, attack or trainer setting. Repeatable."),
]
Api = Annotated[
    str | None,
    Option(
        "--api",
        metavar="NAME",
        help="What a URL takes and gives: inure, openai-moderation, openai-chat, huggingface, tei, "
        "mlflow, or a file that describes it.",
    ),
]
Headers = Annotated[
    list[str] | None,
    Option(
        "--header",
        metavar="LINE",
        help="For a URL: 'Authorization: Bearer $KEY'. inure reads the variable. Repeatable.",
    ),
]
HttpSet = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="For a URL, such as http.timeout=10. Repeatable."),
]

Text = Annotated[str | None, Option("--text", metavar="COLUMN", help="The column of texts.")]
TextPair = Annotated[
    str | None, Option("--text-pair", metavar="COLUMN", help="The second text of a pair.")
]
Label = Annotated[str | None, Option("--label", metavar="COLUMN", help="The column of labels.")]
Response = Annotated[
    str | None, Option("--response", metavar="COLUMN", help="The texts that a model should write.")
]
Adversarial = Annotated[
    str | None, Option("--adversarial", metavar="COLUMN", help="Recorded attacks, for replay.")
]
LabelMap = Annotated[
    list[str] | None,
    Option(
        "--label-map",
        metavar="DATA=MODEL",
        help="The model's name or number for one of the data's labels. Repeatable.",
    ),
]
Graph = Annotated[
    str | None,
    Option("--graph", metavar="FILE", help="A Chinese variation graph. Default: inure's own."),
]
Sheet = Annotated[
    str | None, Option("--sheet", metavar="NAME", help="The sheet to read, in an xlsx file.")
]
Encoding = Annotated[str, Option("--encoding", metavar="NAME", help="The encoding of DATA.")]


def assignments(option: str, given: list[str] | None) -> dict[str, str]:
    parsed = {}
    for assignment in given or ():
        key, _, value = (part.strip() for part in assignment.partition("="))
        if not key or not value:
            raise InputError(f"{option} takes NAME=VALUE, not {assignment!r}.")
        parsed[key] = value
    return parsed


def label_pairs(given: list[str] | None) -> dict[str, str]:
    """Also 0=ham,1=spam in one option, unless the comma is part of a label."""
    parts: list[str] = []
    for option in given or ():
        pieces = option.split(",")
        parts += pieces if all("=" in piece for piece in pieces) else [option]
    return assignments("--label-map", parts)


def thresholds(given: list[str] | None) -> dict[str, float] | None:
    """A bare number goes under "*"."""
    parsed = {}
    for option in given or ():
        pieces = option.split(",")
        for piece in pieces if all("=" in one for one in pieces) else [option]:
            label, _, value = piece.rpartition("=")
            try:
                parsed[label.strip() or "*"] = float(value)
            except ValueError:
                raise InputError(
                    f"--threshold takes a number such as 0.8, or LABEL=0.8, not {piece!r}."
                ) from None
    return parsed or None


def joined(given: list[str] | None) -> str:
    return ",".join(given or ())
