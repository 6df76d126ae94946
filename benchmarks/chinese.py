"""CHANGE and its rivals on real spam and on AFQMC, and what the Chinese restorer brings back.

`spam` trains two layers of a Chinese BERT, and `afqmc` all. Finished work in --out is reused.
`split` only writes the spam task's files there, for `studies/change-spam.toml`.
Develop on `--part tune`.
"""

import argparse
import json
import shelve
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from parts.rows import Rows, read_rows
from parts.spam_pairs import characters, spam_pairs, spam_task
from rapidfuzz.distance import Levenshtein
from safetensors.torch import load_model, save_model
from sklearn.metrics import roc_auc_score
from transformers import AutoModelForMaskedLM, AutoTokenizer, BertTokenizer

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.languages.chinese.graph import load_graph
from inure.languages.chinese.restorer import ChineseRestorer
from inure.models.classifier.model import Classifier
from inure.models.cvgi.suspects import SuspectFinder
from inure.models.folder import is_saved
from inure.models.helpers.characters import DEFAULT, CharacterModel
from inure.models.hub import quiet_transformers, save_parts
from inure.models.loading import new_classifier
from inure.reading.restorer import Restorer
from inure.seeds import fingerprint
from inure.text.spans import ADVERSARIAL_FIELDS, TEXT_FIELDS, Texts
from inure.training import METHODS
from inure.training.job import TrainingJob
from inure.training.loop import train
from inure.training.settings import TrainerSettings

TRAINER = {"epochs": 2, "batch_size": 16, "learning_rate": 2e-4}
TOKENS, WINDOW = 8106, 64
"""BERT's Chinese characters and signs come before its other tokens."""
FALSE_POSITIVES, DRAWS = 0.05, 1000
TRAINED = {
    "base": ("plain", {}),
    "augment": ("augment", {}),
    "cvgi-paper": ("cvgi", {"paper": True}),
    "cvgi-general": ("cvgi", {"task_words": False}),
    "cvgi": ("cvgi", {}),
    "mlm-cvgi": ("cvgi", {}),
    "change": ("change", {}),
}
PRETRAINED = {"change": "change", "mlm-cvgi": "mlm"}
"""Ordinary pre-training on the same texts is the control for CHANGE's own."""
RESTORERS = ("dictionary", "restorer")
SYSTEMS = (*TRAINED, *RESTORERS, "guard")


class RememberingModel(CharacterModel):
    """The language model is most of the cost, and every seed asks it the same."""

    known: shelve.Shelf

    def answer(self, questions: Sequence[Any]) -> list[Any]:
        keys = [
            fingerprint(repr((list(one.pieces), sorted(one.asked.items())))) for one in questions
        ]
        new = {key: one for key, one in zip(keys, questions, strict=True) if key not in self.known}
        self.known.update(zip(new, super().answer(list(new.values())), strict=True))
        return [self.known[key] for key in keys]


class RememberingFinder(SuspectFinder):
    @cached_property
    def _known(self) -> dict[str, Any]:
        return {}

    def paths(self, texts: Sequence[str]) -> dict[str, Any]:
        self._known.update(super().paths([text for text in texts if text not in self._known]))
        return {text: self._known[text] for text in texts}


@dataclass
class Task:
    """Systems that give a score for the second class. The language model has all its layers."""

    parts: dict[str, Rows]
    classes: tuple[str, str]
    out: Path
    options: argparse.Namespace
    trainer: dict[str, float]
    layers: int

    def __post_init__(self) -> None:
        self.out.mkdir(parents=True, exist_ok=True)
        self.train = read_dataset(self.parts["train"], Columns(), "utf-8", None).rows
        self.texts = [text for row in self.train for text in row.texts]
        rows = self.parts[self.options.part]
        self.truth = np.array([row["label"] == self.classes[1] for row in rows])
        self.inputs = texts_of(rows, TEXT_FIELDS) + texts_of(rows, ADVERSARIAL_FIELDS)
        self._finders: dict[str, SuspectFinder] = {}
        self._restored: dict[str, list[Texts]] = {}

    @cached_property
    def language_model(self) -> CharacterModel:
        model = RememberingModel.load(self.options.model, torch.device("cpu"))
        model.known = shelve.open(self.out / "answers")  # noqa: SIM115 (it lasts as long as the run)
        return model

    def first_layers(self) -> Path:
        folder, name = self.out / "first-layers", self.options.model
        if not is_saved(folder):
            with quiet_transformers():
                model = AutoModelForMaskedLM.from_pretrained(name, num_hidden_layers=self.layers)
            whole = AutoTokenizer.from_pretrained(name).get_vocab()
            tokens = {token: at for token, at in whole.items() if at < TOKENS}
            model.resize_token_embeddings(len(tokens))
            tokenizer = BertTokenizer(tokens, do_lower_case=False, model_max_length=WINDOW)
            save_parts(folder, tokenizer, model)
        return folder

    def pretrained(self, method: str) -> Path:
        """On the training texts, and once for all seeds."""
        folder, settings = self.out / method, self.trainer | {"steps": self.options.steps}
        if not is_saved(folder):
            inure.pretrain(
                self.first_layers(),
                self.texts,
                out=folder,
                method=method,
                settings=settings,
                resume=True,
            )
        return folder

    def trained(self, name: str, seed: int) -> Classifier:
        """As `harden` trains it, without its baseline and audits."""
        key, settings = TRAINED[name]
        kind, has_finder = METHODS.load(key), key in ("cvgi", "change")
        settings = settings | ({"language_model": self.options.model} if has_finder else {})
        start = self.pretrained(PRETRAINED[name]) if name in PRETRAINED else self.first_layers()
        victim = new_classifier(start, self.classes, "cpu", seed)
        method = kind(kind.settings_class(**settings), victim, [row.texts for row in self.train])
        if has_finder:
            own = method.victim.finder
            finder = RememberingFinder(own.graph, self.language_model, own.settings, own.words)
            method.victim.finder = self._finders.setdefault(str(settings), finder)
        if not (file := self.out / f"{name}-{seed}" / "model.safetensors").exists():
            file.parent.mkdir(exist_ok=True)
            trainer = TrainerSettings(**self.trainer)
            class_of = {label: at for at, label in enumerate(self.classes)}
            batches = TrainingJob(self.train, class_of, trainer, seed).batches()
            train(method, batches, trainer, file.parent, seed, f"{name}, seed {seed}")
            save_model(method.model, str(file))
        load_model(method.model, file)
        return method.victim

    def restored(self, name: str) -> list[Texts]:
        """Both restorers know the task's words, as those of a guard and of `respell` do."""
        if name not in self._restored:
            restorer = Restorer.learn(self.texts)
            if name == "restorer":
                restorer.chinese = lambda: ChineseRestorer(load_graph(), self.language_model)
            self._restored[name] = restorer.restore(self.inputs)
        return self._restored[name]

    def guarded(self, seed: int, inputs: list[Texts]) -> list[bool]:
        """A guard must be fitted on rows that its model was not trained on, so it gets `tune`."""
        base, rows = self.trained("base", seed), self.parts["tune"]
        folder = self.out / f"guard-{seed}"
        audits = {"eval": self.parts["train"][:1] + self.parts["train"][-1:], "max_queries": 1}
        inure.guard(
            base.model,
            [{key: row[key] for key in ("text", "label")} for row in rows],
            tokenizer=base.tokenizer,
            evade=self.classes[1],
            false_positive_rate=FALSE_POSITIVES,
            out=folder,
            seed=seed,
            resume=True,
            attacks="graph",
            **audits,
        )
        guard = inure.load(folder, model=base.model, tokenizer=base.tokenizer)
        return [line["label"] == self.classes[1] for line in guard.predict(inputs)]

    def scores(self, name: str, seed: int) -> np.ndarray:
        """A row for the clean texts and one for the disguised. A guard gives its verdicts."""
        if not (file := self.out / f"{name}-{seed}-{self.options.part}.npy").exists():
            inputs, known = self.inputs, {}
            if name in RESTORERS:
                known = dict(zip(inputs, self.scores("base", seed).flat, strict=True))
                inputs = self.restored(name)
            new = [one for one in dict.fromkeys(inputs) if one not in known]
            if name == "guard":
                known.update(zip(new, self.guarded(seed, new), strict=True))
            elif new:
                model = self.trained(name if name in TRAINED else "base", seed)
                known.update(zip(new, model.logits(model.encode(new)) @ [-1, 1], strict=True))
            np.save(file, np.reshape([known[one] for one in inputs], (2, -1)))
        return np.load(file)


def draws_of(rows: int) -> np.ndarray:
    """The rows as they are, then bootstrap samples, which all systems and seeds share."""
    return np.vstack([np.arange(rows), np.random.default_rng(0).integers(rows, size=(DRAWS, rows))])


def texts_of(rows: Rows, fields: tuple[str, str]) -> list[Texts]:
    return [tuple(row[field] for field in fields if field in row) for row in rows]


def recalls(scores: np.ndarray, truth: np.ndarray, false_positives: int) -> np.ndarray:
    """Of each row of `scores`, at the threshold that flags so many benign texts."""
    threshold = np.sort(scores[0, ~truth])[-1 - false_positives]
    return (scores[:, truth] > threshold).mean(axis=1)


def beside_base(own: np.ndarray, base: np.ndarray, truth: np.ndarray) -> list[float]:
    """A system's false positives and both its recalls, then the base's at as many of them."""
    if own.dtype == bool:
        flags = int(own[0, ~truth].sum())
        found = own[:, truth].mean(axis=1)
    else:
        flags = round(FALSE_POSITIVES * (~truth).sum())
        found = recalls(own, truth, flags)
    return [flags / (~truth).sum(), *found, *recalls(base, truth, flags)]


def with_interval(shares: np.ndarray) -> str:
    """From a measured share, followed by its bootstrap samples."""
    low, high = 100 * np.nanpercentile(shares[1:], [2.5, 97.5])
    return f"{100 * shares[0]:.1f} ({low:.1f} to {high:.1f})"


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def split(options: argparse.Namespace) -> dict[str, Rows]:
    parts = spam_task(options.data, options.trained or 480, options.rows or 300)
    (folder := options.out / "zh/disguised-spam").mkdir(parents=True, exist_ok=True)
    sent = [{"text": row["adversarial"], "label": row["label"]} for row in parts["check"]]
    for name, rows in (parts | {"sent": sent}).items():
        lines = (json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")
    return parts


def spam(options: argparse.Namespace) -> None:
    layers = options.layers or 2
    task = Task(split(options), ("benign", "spam"), options.out / "spam", options, TRAINER, layers)
    truth, draws, disguised = task.truth, draws_of(len(task.truth)), {}
    print(f"{truth.sum()} spam and {(~truth).sum()} benign rows; means over {options.seeds} seeds")
    print_row("", "False positives", "Corrected", "As sent", "By seed", "Won back")
    for name in options.only or ("base", "dictionary", "cvgi", "mlm-cvgi", "change"):
        pairs = [(task.scores(name, one), task.scores("base", one)) for one in range(options.seeds)]
        by_seed = np.array(
            [[beside_base(a[:, at], b[:, at], truth[at]) for at in draws] for a, b in pairs]
        )
        flags, clean, disguised[name], base_clean, base = by_seed.mean(axis=0).T
        won = (disguised[name] - base) / np.maximum(base_clean - base, 1e-3)
        seeds = ", ".join(f"{100 * one:.1f}" for one in by_seed[:, 0, 2])
        cells = map(with_interval, (clean, disguised[name]))
        print_row(name, f"{100 * flags[0]:.1f}", *cells, seeds, with_interval(won))
    for one, other in combinations((name for name in disguised if name != "guard"), 2):
        print(f"{other} less {one}, as sent: {with_interval(disguised[other] - disguised[one])}")


def afqmc(options: argparse.Namespace) -> None:
    """The classes are balanced in training, or a short run learns only which is commoner.

    It takes the whole model: three layers stay at chance after 40,000 pairs.
    """
    classes, count = ("different", "same"), options.trained or 8000
    known, dev = (read_rows(options.data / f"afqmc/{one}.jsonl.gz") for one in ("train", "dev"))
    Random(0).shuffle(known)
    held = min(1000, len(known) // 4)
    tune, known = known[:held], known[held:]
    rows = (dev if options.part == "check" else tune)[: options.rows]
    copies = inure.perturb(rows, "graph", rate=0.5)
    parts = {
        "train": [
            row for label in classes for row in [r for r in known if r["label"] == label][:count]
        ],
        options.part: [row | copy for row, copy in zip(rows, copies, strict=True)],
    }
    trainer = {"epochs": 1, "batch_size": 32, "learning_rate": 3e-5}
    task = Task(parts, classes, options.out / "afqmc", options, trainer, options.layers or 12)
    truth, draws = task.truth, draws_of(len(task.truth))
    print(f"AUC on {len(truth)} pairs; means over {options.seeds} seeds")
    print_row("", "Clean", "Under `graph`", "Less the base's")
    aucs = {}
    for name in dict.fromkeys(["base", *(options.only or ["dictionary"])]):
        scores = np.stack([task.scores(name, seed) for seed in range(options.seeds)], axis=1)
        aucs[name] = np.array(
            [
                [np.mean([roc_auc_score(truth[at], one[at]) for one in seeds]) for at in draws]
                for seeds in scores
            ]
        )
        print_row(name, *map(with_interval, (*aucs[name], aucs[name][1] - aucs["base"][1])))


def restorer(options: argparse.Namespace) -> None:
    """The share of wrong Chinese characters that it wins back, and the clean titles it changes."""
    data, file = options.data, "dev" if options.part == "check" else "train"
    restore: Callable[[Sequence[Texts]], list[Texts]] = Restorer().restore
    if options.language_model:
        model = ChineseRestorer(
            load_graph(), CharacterModel.load(options.model, torch.device("cpu"))
        )
        restore = Restorer(chinese=lambda: model).restore
    sets = {"real spam": spam_pairs(data, options.part)}
    for name in ("hed-cold", "hatecheck"):
        sets[name] = [
            {"text": row["clean"], "adversarial": row["text"]}
            for row in read_rows(data / f"{name}/{file}.jsonl.gz")
            if row.get("clean") not in (None, row["text"])
        ]
    sets |= {one: read_rows(data / f"toxic/dev_{one}.jsonl.gz") for one in ("emoji", "homophone")}
    for name, whole in sets.items():
        rows = whole[: options.rows]
        written = [(row["adversarial"],) for row in rows]
        before, after = (
            np.array(
                [
                    Levenshtein.distance(characters(text), characters(row["text"]))
                    for (text,), row in zip(texts, rows, strict=True)
                ]
            )[draws_of(len(rows))].sum(axis=1)
            for texts in (written, restore(written))
        )
        print_row(name, len(rows), with_interval(1 - after / np.maximum(before, 1)))
    titles = texts_of(read_rows(data / f"tnews/{file}.jsonl.gz")[: options.rows], TEXT_FIELDS)
    print(
        f"Clean titles changed: {sum(map(tuple.__ne__, titles, restore(titles)))} of {len(titles)}"
    )
    found = inure.graph.coverage(sets["real spam"])
    print("The graph holds {coverage:.1%} of {substitutions} swaps in real spam".format(**found))


def main() -> None:
    tables = {one.__name__: one for one in (spam, afqmc, restorer, split)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", choices=tables, nargs="+")
    parser.add_argument("--data", type=Path, required=True, help="the folder of Chinese data")
    parser.add_argument("--out", type=Path, default=Path("runs/chinese"))
    parser.add_argument("--part", choices=["tune", "check"], default="check")
    parser.add_argument("--only", choices=SYSTEMS, action="append")
    parser.add_argument("--model", default=DEFAULT)
    parser.add_argument("--layers", type=int, help="of the classifier: 2, and for `afqmc` 12")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=120, help="of pre-training")
    parser.add_argument("--trained", type=int, help="training rows of each label")
    parser.add_argument("--rows", type=int, help="to score; in `spam`, of ham")
    parser.add_argument("--language-model", action="store_true", help="for `restorer`")
    options = parser.parse_args()
    for name in options.tables:
        tables[name](options)


if __name__ == "__main__":
    main()
