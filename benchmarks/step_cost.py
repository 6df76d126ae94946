"""Each method's time for a training step, as a multiple of `plain`'s on the same batches.

Work before the first step is left out: generating, pre-training, and ChildTuning-D's pass.
"""

import argparse
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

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


def clock(device: torch.device) -> float:
    if device.type == "cpu":
        return time.process_time()
    torch.accelerator.synchronize(device)
    return time.perf_counter()


def seconds_a_step(
    name: str, model: str, data: Dataset, given: dict[str, object], device: str
) -> float:
    choice = MethodChoice(name)
    owners = choice.settings_classes() | {"trainer": TrainerSettings}
    own = {key: value for key, value in given.items() if key.rpartition(".")[0] in ("", name)}
    settings = configure(owners, {"epochs": 1, "learning_rate": 1e-4} | own)
    class_of = {label: at for at, label in enumerate(data.labels)}
    # Sixteen batches in a row span all lengths, and are as tight as in a real run.
    batches = TrainingJob(data.rows, class_of, settings["trainer"], 0).batches()[1:16:2]
    texts = [texts for batch in batches for texts in batch["texts"]]
    method = choice.build(settings, new_classifier(model, data.labels, device, 0), texts)
    ends, after_step = [], method.after_step
    method.after_step = lambda: (after_step(), ends.append(clock(method.model.device)))
    with TemporaryDirectory() as scratch:
        method.prepare(Preparation(Path(scratch), settings["trainer"], 0, batches))
        train(method, batches, settings["trainer"], Path(scratch), 0, name)
    return (ends[-1] - ends[0]) / (len(ends) - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="holds sst2/")
    parser.add_argument("--model", default=MODEL)
    parser.add_argument("--method", action="append", help="default: all for English")
    parser.add_argument("--set", action="append", default=[], help="as in mulgat.generator=DIR")
    parser.add_argument("--device", default="cpu")
    arguments = parser.parse_args()
    data = read_dataset(arguments.data / "sst2/train.jsonl.gz", Columns(), "utf-8", 8000)
    given = {"mlm.steps": 1, "se.steps": 1} | dict(one.split("=", 1) for one in arguments.set)
    english = [name for name in METHODS.names() if METHODS.load(name).language == "any"]
    timed = partial(
        seconds_a_step, model=arguments.model, data=data, given=given, device=arguments.device
    )
    timed("plain")  # The first run warms the machine up.
    # A shared machine's speed drifts, so each method stands between two runs of plain.
    before = timed("plain")
    for name in arguments.method or english:
        own, after = timed(name), timed("plain")
        ratio = 2 * own / (before + after)
        print(f"{name}: {ratio:.2f} (plain: {before:.2f} s, then {after:.2f} s)", flush=True)
        before = after


if __name__ == "__main__":
    main()
