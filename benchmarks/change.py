"""The CHANGE paper's table, at a scale that one core allows.

Finished work in --out is reused, and interrupted work resumes.
"""

import argparse
import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import f1_score
from spam_pairs import read_rows

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.data.labels import match_labels, new_classes
from inure.languages.chinese.script import HAN
from inure.models.compute.onednn import weights_kept_packed
from inure.models.folder import is_saved
from inure.models.helpers.characters import DEFAULT
from inure.models.loading import load_classifier, new_classifier
from inure.results.statistics import wilson_interval
from inure.text.spans import ADVERSARIAL_FIELDS, TEXT_FIELDS, Texts
from inure.training import METHODS
from inure.training.job import TrainingJob
from inure.training.loop import LOG
from inure.training.settings import TrainerSettings

TRAINING_ROWS = {"tnews": 2400, "hed-cold": 960, "afqmc": 2400, "toxic": 2000}
SCORED_ROWS = {"tnews": 1000, "hed-cold": 700, "afqmc": 1000, "toxic": 800}
SEARCHED_ROWS = 40
EDITED_WORDS = 0.5
TRAINER = {"batch_size": 16, "learning_rate": 5e-5}
MODELS = {
    "base": ("plain", {}),
    "cvgi": ("cvgi", {}),
    "change": ("change", {}),
    "cvgi-paper": ("cvgi", {"paper": True}),
    "change-paper": ("change", {"paper": True}),
    "augment": ("augment", {"rate": EDITED_WORDS}),
    "respell": ("respell", {}),
}
RESTORED = "base-restored"
"""The base model behind the restorer: respell without its training, at a third of the cost."""
TABLE = ["base", "cvgi", "change", RESTORED]

Answers = dict[str, list[str]]
"""A model's labels for each version of the scored rows."""


@dataclass
class Benchmark:
    data: Path
    out: Path
    model: str
    steps: int
    share: float = 1.0
    """Of the usual numbers of rows."""

    def pretrained(self) -> Path:
        folder, settings = self.out / "pretrained", TRAINER | {"steps": self.steps}
        if not is_saved(folder):
            corpus = self.data / "corpus.txt.gz"
            inure.pretrain(self.model, corpus, out=folder, settings=settings, resume=True)
        return folder

    def trained(self, task: str, name: str) -> Path:
        """As `harden` trains it, without a baseline and audits for every model."""
        folder, (method, settings) = self.out / f"{task}-{name}", MODELS[name]
        if not is_saved(folder):
            file = self.data / task / "train.jsonl.gz"
            columns = Columns("clean", label="label") if task == "hed-cold" else Columns()
            data = read_dataset(file, columns, "utf-8", round(self.share * TRAINING_ROWS[task]))
            start = self.pretrained() if method == "change" else self.model
            classifier = new_classifier(start, new_classes(data, None), None, 0)
            labels = match_labels(data, classifier.classes, None)
            kind, texts = METHODS.load(method), [row.texts for row in data.rows]
            job = TrainingJob(data.rows, labels.class_of, TrainerSettings(epochs=1, **TRAINER), 0)
            job.run(method, kind(kind.settings_class(**settings), classifier, texts), folder)
        return folder

    def rows(self, task: str, file: str = "dev") -> list[dict[str, str]]:
        """Of HED-COLD, the rows that have a disguise, which moves to `adversarial`."""
        count = round(self.share * SCORED_ROWS[task])
        rows = read_rows(self.data / task / f"{file}.jsonl.gz")[:count]
        if task != "hed-cold":
            return rows
        return [
            {"text": row["clean"], "adversarial": row["text"], "label": row["label"]}
            for row in rows
            if row["clean"] != row["text"]
        ]

    def versions(self, task: str) -> dict[str, list[Texts]]:
        rows = self.rows(task)
        if task == "hed-cold":
            copies = {"its own": rows}
        else:
            copies = {
                one: inure.perturb(rows, one, rate=EDITED_WORDS) for one in ("graph", "argot")
            }
        if task == "toxic":
            copies |= {kind: self.rows(task, f"dev_{kind}") for kind in ("homophone", "emoji")}
        disguised = {key: texts_of(own, ADVERSARIAL_FIELDS) for key, own in copies.items()}
        return {"clean": texts_of(rows, TEXT_FIELDS), **disguised}

    def answers(self, task: str, name: str) -> Answers:
        path = self.out / f"{task}-{name}.json"
        if not path.exists():
            model, found = inure.load(self.trained(task, "base" if name == RESTORED else name)), {}
            for key, inputs in self.versions(task).items():
                with weights_kept_packed():
                    read = restored(inputs) if name == RESTORED else inputs
                    found[key] = [one["label"] for one in model.predict(read)]
            path.write_text(json.dumps(found))
        return json.loads(path.read_text())

    def print_pretraining(self) -> None:
        """Guessing by frequency alone has a loss of the corpus's unigram entropy."""
        with gzip.open(self.data / "corpus.txt.gz", "rt", encoding="utf-8") as corpus:
            counts = np.array([*Counter(HAN.findall(corpus.read())).values()])
        entropy = -(counts * np.log(counts / counts.sum())).sum() / counts.sum()
        log = (self.pretrained() / LOG).read_text(encoding="utf-8").splitlines()
        first, last = (json.loads(log[at]).get("acp", np.nan) for at in (0, -1))
        print(f"Loss for the meant character: {first:.2f} to {last:.2f}; entropy {entropy:.2f}")

    def print_recorded(self, task: str, names: list[str]) -> None:
        truth = np.array([row["label"] for row in self.rows(task)])
        majority = np.unique(truth, return_counts=True)[1].max() / len(truth)
        print(f"\n{task}: {len(truth)} rows, majority line {majority:.1%}; accuracy / macro-F1")
        base = {key: truth == labels for key, labels in self.answers(task, "base").items()}
        print_row("", *base)
        for name in names:
            answers, cells = self.answers(task, name), []
            for key, labels in answers.items():
                right, f1 = truth == labels, f1_score(truth, labels, average="macro")
                cells.append(f"{right.mean() * 100:.1f} / {f1 * 100:.1f}")
                if name == "base":
                    cells[-1] += " ({:.1%} to {:.1%})".format(
                        *wilson_interval(right.sum(), len(right))
                    )
                else:
                    cells[-1] += f" {against_base(right, base[key], base['clean'])}"
            print_row(name, *cells)
        if "change" in names:
            self.print_pretraining()

    def print_use_of_spans(self, task: str, names: list[str]) -> None:
        """Whether the postfix holds what was meant, and whether the classifier reads it."""
        clean = [row["text"] for row in self.rows(task)]
        copies = list(inure.perturb(clean, "graph", rate=EDITED_WORDS))
        texts = [copy["adversarial"] for copy in copies]
        for name in (name for name in names if name.startswith(("cvgi", "change"))):
            model = load_classifier(self.trained(task, name), None, None)
            paths = model.finder.paths(texts)
            offered = [hit for one in copies for hit in is_offered(one, paths[one["adversarial"]])]
            alone = model.without_inure()
            answers = alone.logits(alone.encode([(text,) for text in texts])).argmax(axis=1)
            moved = np.array(model.classes)[answers] != self.answers(task, name)["graph"]
            print(
                f"{task}, {name}: spans offer the meant character for {np.mean(offered):.1%} of "
                f"{len(offered)} swaps, and change {moved.mean():.1%} of the answers"
            )

    def print_searched(self, task: str, names: list[str]) -> None:
        for name in (name for name in names if name in MODELS):
            summary = inure.audit(
                self.trained(task, name),
                self.rows(task)[:SEARCHED_ROWS],
                out=self.out / f"{task}-{name}-audit",
                resume=True,
            ).summary
            figures = [("clean", summary["clean_accuracy"], summary["clean_interval"])]
            figures += [
                (key, a["accuracy"], a["interval"]) for key, a in summary["attacks"].items()
            ]
            cells = (
                f"{key} {at:.0%} ({low:.0%} to {high:.0%})" for key, at, (low, high) in figures
            )
            print_row(name, *cells, f"majority {summary['majority_accuracy']:.0%}")


def texts_of(rows: Iterable[dict[str, Any]], fields: tuple[str, str]) -> list[Texts]:
    return [tuple(row[field] for field in fields if field in row) for row in rows]


def restored(inputs: list[Texts]) -> list[Texts]:
    lines = inure.restore([text for texts in inputs for text in texts])
    return [tuple(next(lines)["restored"] for _ in texts) for texts in inputs]


def is_offered(copy: dict[str, Any], paths: Iterable[Any]) -> Iterator[bool]:
    shift = 0
    for edit in copy["edits"]:
        at = edit["start"] + shift
        yield any(path.start <= at < path.end and path.meant == edit["original"] for path in paths)
        shift += len(edit["replacement"]) - len(edit["original"])


def against_base(right: np.ndarray, base: np.ndarray, base_clean: np.ndarray) -> str:
    """Points gained on clean rows, else the share of the attack's cost that is won back."""
    draws = np.random.default_rng(0).integers(len(right), size=(2000, len(right)))
    draws[0] = np.arange(len(right))
    gains = 100 * (right[draws].mean(1) - base[draws].mean(1))
    if base is not base_clean:
        gains /= np.maximum(base_clean[draws].mean(1) - base[draws].mean(1), 1e-3)
    low, high = np.percentile(gains[1:], [2.5, 97.5])
    return f"[{gains[0]:+.1f}{'' if base is base_clean else '%'}, {low:.1f} to {high:.1f}]"


def print_row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of Chinese data")
    parser.add_argument("--out", type=Path, default=Path("runs/change"))
    parser.add_argument("--model", default=DEFAULT)
    parser.add_argument("--steps", type=int, default=150, help="of pre-training")
    parser.add_argument("--share", type=float, default=1.0, help="of the usual numbers of rows")
    parser.add_argument("--task", choices=TRAINING_ROWS, action="append")
    parser.add_argument("--only", choices=[*MODELS, RESTORED], action="append")
    parser.add_argument("--search", action="store_true", help="search against each pipeline")
    parser.add_argument("--spans", action="store_true", help="see what CVGI's postfix does")
    arguments = parser.parse_args()
    arguments.out.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(
        arguments.data, arguments.out, arguments.model, arguments.steps, arguments.share
    )
    report = benchmark.print_searched if arguments.search else benchmark.print_recorded
    report = benchmark.print_use_of_spans if arguments.spans else report
    for task in arguments.task or ("tnews", "hed-cold"):
        report(task, arguments.only or TABLE)


if __name__ == "__main__":
    main()
