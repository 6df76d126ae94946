"""Runs any method on `transformers.Trainer`."""

import math
import re
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback

from inure import processes
from inure.errors import InputError
from inure.models.compute.inference import low_precision_on_cpu
from inure.models.compute.onednn import small_kernel_caches
from inure.models.hub import quiet_transformers
from inure.progress import progress
from inure.seeds import rng_for
from inure.text.spans import Texts
from inure.training.base import Objective
from inure.training.lora import adapted
from inure.training.placement import training_arguments
from inure.training.settings import TrainerSettings
from inure.training.trainer import (
    METHOD_STATE,
    ObjectiveHooks,
    ObjectiveTrainer,
    TrainingLog,
    taking_whole_losses,
)

LOG = "training.jsonl"
_BATCHES_SORTED_TOGETHER = 16
_LOG_LINES = 10


def train(
    method: Objective,
    batches: Sequence[dict[str, Any]],
    settings: TrainerSettings,
    folder: Path,
    seed: int,
    task: str,
) -> None:
    """Train the method's model in place, from the last checkpoint in `folder` if any."""
    steps = math.ceil(len(batches) / settings.batches_a_step) * (settings.epochs or 1)
    run_steps(method, batches, steps, settings, folder, seed, task)


def run_steps(
    method: Objective,
    batches: Iterable[dict[str, Any]],
    steps: int,
    settings: TrainerSettings,
    folder: Path,
    seed: int,
    task: str,
) -> None:
    """`batches` is a list, which is shuffled each epoch, or an endless `IterableDataset`."""
    if re.search("[\ud800-\udfff]", str(folder)):
        raise InputError(
            f"A model cannot be saved in {folder}, whose name is not UTF-8. Change --out."
        )
    model = method.model
    checkpoints = folder / ".checkpoints"
    # The method's state is written last, so it marks a whole checkpoint.
    whole = {
        int(path.parent.name.removeprefix("checkpoint-")): str(path.parent)
        for path in checkpoints.glob(f"checkpoint-*/{METHOD_STATE}")
    }
    done = max(whole, default=0)
    if done:
        method.load_state(torch.load(Path(whole[done], METHOD_STATE), map_location=model.device))
    placed = training_arguments(
        model.device,
        output_dir=str(checkpoints),
        per_device_train_batch_size=1,  # Each item is a whole batch.
        gradient_accumulation_steps=settings.accumulation,
        max_steps=steps,
        bf16=mixes_precision(method, settings),
        accelerator_config={"dispatch_batches": False},
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        warmup_steps=round(settings.warmup * steps),
        logging_steps=math.ceil(steps / _LOG_LINES),
        logging_nan_inf_filter=False,
        save_steps=settings.checkpoint_steps,
        save_total_limit=2,
        seed=seed % 2**32,
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to=[name for name in settings.loggers if name != "tensorboard"],
        deepspeed=settings.deepspeed_config,
    )
    with (
        placed as arguments,
        quiet_transformers(),
        small_kernel_caches(),
        progress(task, steps, done) as advance,
        adapted(model, settings.lora_rank, seed),
        taking_whole_losses(model),
    ):
        trainer = ObjectiveTrainer(
            method,
            TrainingLog(folder / LOG, done),
            args=arguments,
            train_dataset=batches,
            callbacks=[ObjectiveHooks(method, advance), *_tensorboard(settings, folder)],
        )
        trainer.remove_callback(PrinterCallback)
        trainer.train(resume_from_checkpoint=whole.get(done))
    model.eval()


def mixes_precision(method: Objective, settings: TrainerSettings) -> bool:
    """Unless `bf16` is set: on a processor that has bfloat16."""
    if "bf16" in settings.model_fields_set:
        return settings.bf16
    return low_precision_on_cpu(method.model) and not method.needs_full_precision


def _tensorboard(settings: TrainerSettings, folder: Path) -> list[Any]:
    """Trainer would put its files among the checkpoints, which do not last."""
    if "tensorboard" not in settings.loggers or processes.rank():
        return []
    from torch.utils.tensorboard import SummaryWriter
    from transformers.integrations import TensorBoardCallback

    return [TensorBoardCallback(SummaryWriter(folder / "tensorboard"))]


@processes.first_only
def discard_checkpoints(folder: Path) -> None:
    shutil.rmtree(folder / ".checkpoints", ignore_errors=True)


def batches_of_like_length(texts: Sequence[Texts], size: int, seed: int) -> list[list[int]]:
    """Random batches would be mostly padding."""
    order = rng_for(seed, "batches").sample(range(len(texts)), len(texts))
    # In a small file, length may give the label away, and sorting would unmix the classes.
    pool = size * min(_BATCHES_SORTED_TOGETHER, max(1, len(texts) // (size * 10)))
    for start in range(0, len(order), pool):
        order[start : start + pool] = sorted(
            order[start : start + pool], key=lambda at: sum(map(len, texts[at]))
        )
    return [order[start : start + size] for start in range(0, len(order), size)]
