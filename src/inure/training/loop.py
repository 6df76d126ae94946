"""Runs any method on `transformers.Trainer`."""

import json
import math
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import torch
from transformers import PrinterCallback, Trainer, TrainerCallback, TrainingArguments

from inure.errors import InputError
from inure.folders import write_text
from inure.models.hub import quiet_transformers
from inure.progress import Advance, note, progress
from inure.seeds import rng_for
from inure.spans import Texts
from inure.training.base import Batch, Method, Objective
from inure.training.settings import TrainerSettings

LOG = "training.jsonl"
_METHOD_STATE = "method.pt"
_BATCHES_SORTED_TOGETHER = 16
_LOG_LINES = 10


def train(
    method: Method,
    texts: Sequence[Texts],
    classes: Sequence[int],
    settings: TrainerSettings,
    folder: Path,
    seed: int,
    task: str,
) -> None:
    """Train the method's classifier in place, from the last checkpoint in `folder` if any."""
    batches = [
        {"texts": [texts[at] for at in batch], "labels": [classes[at] for at in batch]}
        for batch in batches_of_like_length(texts, settings.batch_size, seed)
    ]
    steps = math.ceil(len(batches) / settings.accumulation) * (settings.epochs or 1)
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
    model = method.model
    checkpoints = folder / ".checkpoints"
    # The method's state is written last, so it marks a whole checkpoint.
    whole = {
        int(path.parent.name.removeprefix("checkpoint-")): str(path.parent)
        for path in checkpoints.glob(f"checkpoint-*/{_METHOD_STATE}")
    }
    done = max(whole, default=0)
    if done:
        method.load_state(torch.load(Path(whole[done], _METHOD_STATE), map_location=model.device))
    arguments = TrainingArguments(
        output_dir=str(checkpoints),
        per_device_train_batch_size=1,  # Each item is a whole batch.
        gradient_accumulation_steps=settings.accumulation,
        max_steps=steps,
        bf16=settings.bf16,
        accelerator_config={"dispatch_batches": False},
        learning_rate=settings.learning_rate,
        weight_decay=settings.weight_decay,
        warmup_steps=round(settings.warmup * steps),
        logging_steps=math.ceil(steps / _LOG_LINES),
        logging_nan_inf_filter=False,
        save_steps=settings.checkpoint_steps,
        save_total_limit=2,
        seed=seed % 2**32,
        use_cpu=model.device.type == "cpu",
        dataloader_pin_memory=False,
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to="none",
    )
    arguments._n_gpu = min(arguments.n_gpu, 1)  # DataParallel would take several items at once.
    with quiet_transformers(), progress(task, steps, done) as advance:
        trainer = _MethodTrainer(
            model=model,
            args=arguments,
            train_dataset=batches,
            data_collator=lambda items: items[0],
            callbacks=[_MethodHooks(method, folder / LOG, done, advance)],
        )
        trainer.method = method
        trainer.model_accepts_loss_kwargs = False  # Trainer then averages over accumulated batches.
        trainer.remove_callback(PrinterCallback)
        trainer.train(resume_from_checkpoint=whole.get(done))
    model.eval()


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


class _MethodTrainer(Trainer):  # type: ignore[misc]
    method: Objective

    def compute_loss(self, model: Any, inputs: dict[str, Any], **_: Any) -> torch.Tensor:
        labels = torch.tensor(inputs["labels"], device=self.args.device)
        rng = rng_for(self.args.seed, self.state.global_step, inputs["texts"][0])
        loss = self.method.loss(model, Batch(inputs["texts"], labels, rng))
        if not loss.isfinite():
            raise InputError(
                f"The loss is {loss.item()} at step {self.state.global_step + 1}. "
                "Try a lower --set learning_rate."
            )
        return loss


class _MethodHooks(TrainerCallback):  # type: ignore[misc]
    def __init__(self, method: Objective, log: Path, done: int, advance: Advance) -> None:
        self._method = method
        self._log = log
        self._advance = advance
        earlier = log.read_text(encoding="utf-8").split("\n")[:-1] if log.exists() else []
        self._lines = [line for line in earlier if json.loads(line)["step"] <= done]
        self._has_warned = False

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._method.after_step()
        self._advance(1)
        if state.global_step == state.max_steps:
            control.should_log, control.should_save = True, False

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, Any], **_: Any) -> None:
        if "loss" not in logs:
            return
        entry = {"step": state.global_step, "loss": float(logs["loss"]), **self._method.log()}
        self._lines.append(json.dumps(entry, ensure_ascii=False))
        write_text(self._log, "\n".join(self._lines) + "\n")
        for sample in entry.get("samples", [])[:1]:
            note(f"  step {state.global_step}: {sample['text']!r} -> {sample['generated']!r}")
        if "warning" in entry and not self._has_warned:
            self._has_warned = True
            note(f"Warning: {entry['warning']}")

    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        path = Path(args.output_dir, f"checkpoint-{state.global_step}", _METHOD_STATE)
        torch.save(self._method.state(), path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
