"""Each method's processor time for a training step, as a multiple of `plain`'s on the same batches.

Work before the first step is left out: generating, pre-training, and ChildTuning-D's pass.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from inure.data.columns import Columns
from inure.data.dataset import Dataset, read_dataset
from inure.models.loading import new_classifier
from inure.settings import configure
from inure.training import METHODS
from inure.training.base import Preparation
from inure.training.combination import MethodChoice
from inure.training.job import TrainingJob
from inure.training.loop import train
from inure.training.settings import TrainerSettings

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BATCH_SIZE = 32


def seconds_a_step(name: str, data: Dataset, generator: str) -> float:
    choice = MethodChoice(name)
    needs = {"mulgat": {"generator": generator}, "mlm": {"steps": 1}, "se": {"steps": 1}}
    owners = choice.settings_classes() | {"trainer": TrainerSettings}
    settings = configure(owners, {"epochs": 1, "learning_rate": 1e-4} | needs.get(name, {}))
    victim = new_classifier(MODEL, data.labels, "cpu", 0)
    method = choice.build(settings, victim, [row.texts for row in data.rows])
    class_of = {label: at for at, label in enumerate(data.labels)}
    batches = TrainingJob(data.rows, class_of, settings["trainer"], 0).batches()
    ends, after_step = [], method.after_step
    method.after_step = lambda: (after_step(), ends.append(time.process_time()))
    with TemporaryDirectory() as scratch:
        method.prepare(Preparation(Path(scratch), settings["trainer"], 0, batches))
        train(method, batches, settings["trainer"], Path(scratch), 0, name)
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("generator", help="for mulgat")
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--steps", type=int, default=7)
    arguments = parser.parse_args()
    rows = BATCH_SIZE * (arguments.steps + 1)
    data = read_dataset(arguments.data / "sst2/train.jsonl.gz", Columns(), "utf-8", rows)
    english = [name for name in METHODS.names() if METHODS.load(name).language == "any"]
    plain = seconds_a_step("plain", data, arguments.generator)
    print(f"plain: {plain:.2f} s a step. Its second run below shows the noise.")
    for name in english:
        print(f"{name}: {seconds_a_step(name, data, arguments.generator) / plain:.1f}", flush=True)


if __name__ == "__main__":
    main()
