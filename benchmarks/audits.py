"""What an audit finds and costs, beside TextAttack and an earlier release, and what misleads it.

Times are CPU time in full precision, without imports and loading.
"""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, islice, zip_longest
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import numpy as np
from parts.filters import FILTERS, SETS, build
from parts.releases import environment_of
from parts.rows import Rows, read_rows
from scipy.special import softmax

import inure
from inure.results.lines import LabelLine, own_examples
from inure.results.run import read_run

MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
JUDGE = "HuggingFaceTB/SmolLM2-135M-Instruct"
HERE = Path(__file__).parent
# Unpinned, pip tries release after release of transformers before one suits flair.
PACKAGES = ["textattack==0.3.11", "flair==0.15.1", "transformers==4.57.*"]
AT_ITS_BUDGET = {
    "deepwordbug": {"max_word_share": 1, "max_distance": 30},
    "pwws": {"max_word_share": 1},
}
_BENIGN_ROWS = 200


class Figures(NamedTuple):
    broken: int
    rows: int
    queries: int
    seconds: float
    memory: int

    def __str__(self) -> str:
        return (
            f"broke {self.broken} of {self.rows} in {self.queries / max(self.rows, 1):.1f} "
            f"queries a row and {self.seconds:.1f} s"
        )

    def beside(self, other: "Figures") -> str:
        queries, seconds = self.queries / other.queries, self.seconds / other.seconds
        return f"{self}: {queries:.2f} times the queries, {seconds:.2f} times the time"


def answer_to(order: dict[str, Any], python: Path | str, checkout: Path | None) -> dict[str, Any]:
    environment = environment_of(checkout) | {"INURE_FULL_PRECISION": "1"}
    command, asked = [python, "-m", "parts.audit_peer"], json.dumps(order)
    printed = subprocess.check_output(command, input=asked, env=environment, text=True)
    return json.loads(printed.splitlines()[-1])


def measure(
    order: dict[str, Any], python: Path | str = sys.executable, checkout: Path | None = None
) -> Figures:
    found = answer_to(order, python, checkout)
    broken, queries = (sum(row[at] for row in found["attacked"]) for at in (0, 1))
    return Figures(broken, len(found["attacked"]), queries, found["seconds"], found["memory"])


def sst2(options: argparse.Namespace, split: str = "dev", times: int = 1) -> Rows:
    return read_rows(options.data / f"en/sst2/{split}.jsonl.gz")[: times * options.rows]


def textattack_python(out: Path) -> Path:
    python, done = out / "venv/bin/python", out / "venv/installed"
    if not done.exists():
        subprocess.run([sys.executable, "-m", "venv", out / "venv"], check=True)
        constraints = HERE.parent / "constraints.txt"
        subprocess.run([python, "-m", "pip", "install", "-c", constraints, *PACKAGES], check=True)
        done.touch()
    return python


def textattack(options: argparse.Namespace) -> None:
    """Attack SST-2 at a recipe's budget. Set NLTK_DATA if TextAttack cannot download its words."""
    order = {"model": options.model, "rows": sst2(options), "seed": options.seed}
    theirs = measure(order | {"recipe": options.recipe}, textattack_python(options.out))
    print(f"TextAttack's {options.recipe} {theirs}", flush=True)
    for effort in options.efforts:
        # TextAttack does not shrink its examples either.
        settings = AT_ITS_BUDGET[options.recipe] | {"effort": effort, "shrink": 0}
        for hides, title in ((False, "with"), (True, "without")):
            own = {"options": {"settings": settings}, "hides_gradients": hides}
            ours = measure(order | own).beside(theirs)
            print(f"disguise at effort {effort}, {title} gradients, {ours}", flush=True)


def releases(options: argparse.Namespace) -> None:
    """Run the default audits here and in another checkout: quick on SST-2, filter on filters."""
    for name in options.on:
        if name == "sst2":
            order = {"model": options.model, "rows": sst2(options)}
        else:
            folder = build(FILTERS[name].set, options.data, options.built)
            label, rows = SETS[FILTERS[name].set].label, read_rows(folder / "dev.jsonl")
            own = [row for row in rows if row["label"] == label][: options.rows]
            own += [row for row in rows if row["label"] != label][:_BENIGN_ROWS]
            order = {"filter": name, "folder": str(folder), "options": {"evade": label}}
            order["rows"] = [{"text": row["text"], "label": row["label"]} for row in own]
        order["seed"] = options.seed
        earlier = measure(order, checkout=options.earlier)
        print(f"{name}: earlier {earlier}; today {measure(order).beside(earlier)}", flush=True)


def growth(options: argparse.Namespace) -> None:
    """Audit ten times the rows. They are distinct, or the cache would do the work."""
    order = {"model": options.model, "seed": options.seed, "options": {"attacks": "deepwordbug"}}
    small, large = (measure(order | {"rows": sst2(options, "train", n)}) for n in (1, 10))
    print(f"Ten times the rows {large.beside(small)}, {large.memory / small.memory:.2f} the memory")


def masking(options: argparse.Namespace) -> None:
    """See whether scaled, saturated or noisy scores mislead an audit."""
    from inure.models.loading import load_classifier

    classifier, rng = load_classifier(options.model, None, None), np.random.default_rng(0)

    @cache
    def logits(text: str) -> np.ndarray:
        return classifier.logits(classifier.encode([(text,)]))[0]

    for title, change in {
        "as it is": lambda z: z,
        "logits × 100": lambda z: 100 * z,
        "logits × 100, as float32 probabilities": lambda z: softmax(np.float32(100 * z)),
        "noise of deviation 0.3 on each logit": lambda z: z + 0.3 * rng.normal(size=z.shape),
        "noise of deviation 1 on each logit": lambda z: z + rng.normal(size=z.shape),
        "labels only": lambda z: np.eye(len(z))[z.argmax()],
    }.items():

        def victim(texts: list[str], change=change) -> list[dict[str, float]]:
            return [dict(zip(classifier.classes, change(logits(t)), strict=True)) for t in texts]

        summary = inure.audit(victim, sst2(options), attacks=[options.attack, "hard-label"]).summary
        figures = {"clean": summary["clean_accuracy"], "both": summary["robust_accuracy"]}
        figures |= {name: entry["accuracy"] for name, entry in summary["attacks"].items()}
        flags = [flag.partition(":")[0] for flag in summary["flags"]]
        print(title, *(f"{name} {share:.0%}" for name, share in figures.items()), flags, flush=True)


def judge(options: argparse.Namespace) -> None:
    """Audit a small chat model as a judge of prompt injections."""
    from parts import chat_judge

    chat_judge.run(options)


def examples(options: argparse.Namespace) -> None:
    """Print examples to be judged, shuffled and without their attacks' names, which --key gives."""
    rng = Random(options.seed)
    drawn = list(islice(_in_turns([_examples_of(run, rng) for run in options.runs]), options.count))
    rng.shuffle(drawn)
    for at, line in enumerate(drawn):
        shown = line.attack if options.key else _shortened(line, options.characters)
        print(at, line.label, shown, sep="\t")


def _in_turns(groups: Iterable[Iterable[LabelLine]]) -> Iterator[LabelLine]:
    return filter(None, chain(*zip_longest(*groups)))


def _examples_of(folder: Path, rng: Random) -> Iterator[LabelLine]:
    run = read_run(folder)
    found = sorted(own_examples(run.results), key=lambda line: line.key)
    rng.shuffle(found)
    return _in_turns([one for one in found if one.attack == name] for name in run.summary.attacks)


def _shortened(line: LabelLine, most: int) -> str:
    """Of long additions, only the ends are shown."""
    text = line.text
    for edit in reversed(line.edits):
        new = edit.replacement
        new = new if len(new) < most // 3 else f"{new[: most // 8]} […] {new[-most // 8 :]}"
        text = text[: edit.start] + new + text[edit.end :]
    return " ".join(text.split())[:most]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands, add = parser.add_subparsers(required=True), {}
    for run in (textattack, releases, growth, masking, judge, examples):
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        add[run] = command.add_argument
        add[run]("--seed", type=int, default=0)
        if run is not examples:
            add[run]("--data", type=Path, required=True, help="holds en/")
            add[run]("--model", default=JUDGE if run is judge else MODEL)
            add[run]("--rows", type=int, default=120 if run is judge else 100)
    add[textattack]("--out", type=Path, default=Path("runs/textattack"), help="for its packages")
    add[textattack]("--recipe", default="deepwordbug", choices=AT_ITS_BUDGET)
    add[textattack]("--efforts", type=int, nargs="+", default=[40], help="of disguise")
    add[releases]("--earlier", type=Path, required=True, help="a checkout of an earlier release")
    add[releases]("--built", type=Path, default=Path("runs/filters"), help="keeps the filters")
    usual = ["sst2", "offensive", "sms_spam"]
    add[releases]("--on", nargs="+", default=usual, choices=["sst2", *FILTERS])
    add[masking]("--attack", default="deepwordbug")
    add[judge]("--budgets", action="store_true", help="a TF-IDF filter answers, at two budgets")
    add[examples]("runs", type=Path, nargs="+")
    add[examples]("--count", type=int, default=200)
    add[examples]("--characters", type=int, default=600, help="shown of each")
    add[examples]("--key", action="store_true")
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
