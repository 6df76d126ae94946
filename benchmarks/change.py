"""The CHANGE paper's table on TNews and the toxic set, at a scale that two cores allow.

The classifiers are the lowest layers of bert-base-chinese. The whole of it finds suspects and
restores text. Finished work in --out is reused, and interrupted work resumes.
"""

import argparse
import json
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
from inure.models.folder import is_saved
from inure.models.helpers.characters import DEFAULT
from inure.models.hub import pretrained, pretrained_tokenizer
from inure.models.loading import load_classifier, new_classifier
from inure.results.statistics import wilson_interval
from inure.training import METHODS
from inure.training.job import TrainingJob
from inure.training.settings import TrainerSettings

TRAINING_ROWS = {"tnews": 4000, "toxic": 2000}
SCORED_ROWS = {"tnews": 1500, "toxic": 800}
SEARCHED_ROWS = {"tnews": 100, "toxic": 40}
EDITED_WORDS = 0.5
TRAINER = {"batch_size": 16, "learning_rate": 1e-4, "checkpoint_steps": 100}
READER = {"language_model": DEFAULT}
MODELS = {
    "base": ("plain", {}),
    "cvgi": ("cvgi", READER),
    "change": ("change", READER),
    "augment": ("augment", {"rate": EDITED_WORDS}),
    "change-disguised": ("change", READER | {"disguised": 0.5}),
    "respell": ("respell", READER),
}
RESTORED = "base-restored"
"""The base model behind the restorer: respell without its training, at a third of the cost."""
TABLE = ["base", "cvgi", "change", "augment", "change-disguised", RESTORED]

Answers = dict[str, list[str]]
"""A model's labels for each version of the scored rows."""


@dataclass
class Benchmark:
    data: Path
    out: Path
    layers: int
    steps: int

    def encoder(self) -> Path:
        folder = self.out / "encoder"
        if not is_saved(folder):
            pretrained_tokenizer(DEFAULT).save_pretrained(folder)
            model = pretrained("AutoModelForMaskedLM", DEFAULT, num_hidden_layers=self.layers)
            model.save_pretrained(folder)
        return folder

    def pretrained(self) -> Path:
        folder, settings = self.out / "pretrained", TRAINER | {"steps": self.steps}
        if not is_saved(folder):
            corpus = self.data / "corpus.txt.gz"
            inure.pretrain(self.encoder(), corpus, out=folder, settings=settings, resume=True)
        return folder

    def trained(self, task: str, name: str) -> Path:
        """As `harden` trains it, without a baseline and audits for every model."""
        folder, (method, settings) = self.out / f"{task}-{name}", MODELS[name]
        if not is_saved(folder):
            file = self.data / task / "train.jsonl.gz"
            data = read_dataset(file, Columns(), "utf-8", TRAINING_ROWS[task])
            start = self.pretrained() if method == "change" else self.encoder()
            classifier = new_classifier(start, new_classes(data, None), None, 0)
            labels = match_labels(data, classifier.classes, None)
            kind, texts = METHODS.load(method), [row.texts for row in data.rows]
            job = TrainingJob(data.rows, labels.class_of, TrainerSettings(epochs=1, **TRAINER), 0)
            job.run(method, kind(kind.settings_class(**settings), classifier, texts), folder)
        return folder

    def rows(self, task: str, file: str = "dev") -> list[dict[str, str]]:
        return read_rows(self.data / task / f"{file}.jsonl.gz")[: SCORED_ROWS[task]]

    def answers(self, task: str, name: str) -> Answers:
        path = self.out / f"{task}-{name}.json"
        if not path.exists():
            clean = [row["text"] for row in self.rows(task)]
            copies = {
                edit: inure.perturb(clean, edit, rate=EDITED_WORDS) for edit in ("graph", "argot")
            }
            if task == "toxic":
                copies |= {kind: self.rows(task, f"dev_{kind}") for kind in ("homophone", "emoji")}
            versions = {"clean": clean}
            versions |= {key: [row["adversarial"] for row in rows] for key, rows in copies.items()}
            if name == RESTORED:
                versions = {
                    key: [line["restored"] for line in inure.restore(texts)]
                    for key, texts in versions.items()
                }
            model = inure.load(self.trained(task, "base" if name == RESTORED else name))
            found = {
                key: [one["label"] for one in model.predict(texts)]
                for key, texts in versions.items()
            }
            path.write_text(json.dumps(found))
        return json.loads(path.read_text())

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
                self.rows(task)[: SEARCHED_ROWS[task]],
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
    parser.add_argument("--layers", type=int, default=2)
    parser.add_argument("--steps", type=int, default=400, help="of pre-training")
    parser.add_argument("--task", choices=TRAINING_ROWS, action="append")
    parser.add_argument("--only", choices=[*MODELS, RESTORED], action="append")
    parser.add_argument("--search", action="store_true", help="search against each pipeline")
    parser.add_argument("--spans", action="store_true", help="see what CVGI's postfix does")
    arguments = parser.parse_args()
    benchmark = Benchmark(arguments.data, arguments.out, arguments.layers, arguments.steps)
    report = benchmark.print_searched if arguments.search else benchmark.print_recorded
    report = benchmark.print_use_of_spans if arguments.spans else report
    for task in arguments.task or TRAINING_ROWS:
        report(task, arguments.only or TABLE)


if __name__ == "__main__":
    main()
