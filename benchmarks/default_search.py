"""The search for the default: each candidate under the standard suite, on a split of SST-2's train.

SST-2's training rows are sentences and their phrases. No training row is part of a held-out
sentence, and none contains one. Finished candidates are read back from --out.
"""

import argparse
import time
from collections.abc import Mapping
from pathlib import Path
from random import Random

from default_restorers import RESTORERS
from default_trainings import TRAININGS
from spam_pairs import read_rows

import inure
from inure.data.columns import Columns
from inure.data.dataset import read_dataset
from inure.folders import read_json
from inure.models.folder import is_saved
from inure.models.loading import load_classifier, new_classifier
from inure.settings import configure
from inure.training.combination import MethodChoice
from inure.training.job import TrainingJob
from inure.training.settings import TrainerSettings

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
Rows = list[dict[str, str]]


def split(data: Path, rows: int, held_rows: int) -> tuple[Rows, Rows]:
    everything = read_rows(data / "sst2/train.jsonl.gz")
    Random(0).shuffle(everything)
    whole = [row for row in everything if row["text"].endswith(" .") and len(row["text"]) > 50]
    held = [row["text"] for row in whole[:held_rows]]
    apart = (
        row
        for row in everything
        if not any(row["text"] in text or text in row["text"] for text in held)
    )
    return [next(apart) for _ in range(rows)], whole[:held_rows]


def train(method: str | type, given: Mapping[str, object], rows: Rows, folder: Path) -> None:
    data = read_dataset(rows, Columns(), "utf-8", None)
    choice = MethodChoice(method if isinstance(method, str) else "respell")
    if not isinstance(method, str):
        choice.classes["respell"] = method
    owners = choice.settings_classes() | {"trainer": TrainerSettings}
    settings = configure(owners, {"epochs": 1, "batch_size": 16, "learning_rate": 1e-4, **given})
    victim = new_classifier(MODEL, data.labels, "cpu", 0)
    built = choice.build(settings, victim, [row.texts for row in data.rows])
    class_of = {label: at for at, label in enumerate(data.labels)}
    started = time.process_time()
    TrainingJob(data.rows, class_of, settings["trainer"], 0).run(choice.name, built, folder)
    (folder / "seconds.txt").write_text(f"{time.process_time() - started:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("candidates", nargs="*", help="TRAINING or TRAINING/RESTORER; default: all")
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--out", type=Path, default=Path("runs/default"))
    parser.add_argument("--generator", help="for the candidate with mulgat")
    parser.add_argument("--rows", type=int, default=3200)
    parser.add_argument("--held-rows", type=int, default=100)
    arguments = parser.parse_args()
    rows, held = split(arguments.data, arguments.rows, 10 * arguments.held_rows)
    arguments.out.mkdir(parents=True, exist_ok=True)
    for name in arguments.candidates or [*TRAININGS, *(f"respell/{one}" for one in RESTORERS)]:
        training, _, restorer = name.partition("/")
        method, given = TRAININGS[training]
        folder = arguments.out / training
        if not is_saved(folder):
            generator = {"mulgat.generator": arguments.generator} if "mulgat" in training else {}
            train(method, given | generator, rows, folder)
        run = arguments.out / "runs" / name.replace("/", "-")
        victim = load_classifier(str(folder), None, "cpu")
        if restorer:
            lexicon = victim.restorer.english._lexicon
            victim.restorer.english = RESTORERS[restorer](lexicon, doubts_names=True)
        model = inure.Model(victim)
        if not (run / "summary.json").exists():
            inure.audit(
                model, held, suite="standard", rows=arguments.held_rows, out=run, resume=True
            )
        summary = read_json(run / "summary.json", 2)
        answers = zip(inure.predict(model, [row["text"] for row in held]), held, strict=True)
        clean = sum(answer["label"] == row["label"] for answer, row in answers) / len(held)
        families = ", ".join(f"{k} {v['accuracy']:.0%}" for k, v in summary["families"].items())
        print(
            f"{name}: clean {clean:.1%} of {len(held)}. Of {summary['rows']} (majority "
            f"{summary['majority_accuracy']:.0%}): clean {summary['clean_accuracy']:.0%}, "
            f"{families}, all {summary['robust_accuracy']:.0%}. "
            f"Trained in {(folder / 'seconds.txt').read_text()} s.",
            flush=True,
        )


if __name__ == "__main__":
    main()
