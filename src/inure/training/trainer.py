"""`transformers.Trainer`, with the loss, the hooks and the log of an objective."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from transformers import Trainer, TrainerCallback

from inure import processes
from inure.errors import InputError
from inure.folders import write_text
from inure.models.compute.batching import is_out_of_memory
from inure.models.compute.dropout import CheapDropout
from inure.models.compute.onednn import is_wide_on_cpu
from inure.progress import Advance, note
from inure.seeds import rng_for
from inure.training.base import Batch, Objective

METHOD_STATE = "method.pt"


class TrainingLog:
    def __init__(self, path: Path, steps_done: int) -> None:
        earlier = path.read_text(encoding="utf-8").split("\n")[:-1] if path.exists() else []
        self._lines = [line for line in earlier if json.loads(line)["step"] <= steps_done]
        self._path, self._has_warned = path, False

    def add(self, entry: dict[str, Any]) -> None:
        self._lines.append(json.dumps(entry, ensure_ascii=False))
        write_text(self._path, "\n".join(self._lines) + "\n")
        for sample in entry.get("samples", [])[:1]:
            note(f"  step {entry['step']}: {sample['text']!r} -> {sample['generated']!r}")
        if "warning" in entry and not self._has_warned:
            self._has_warned = True
            note(f"Warning: {entry['warning']}")


class ObjectiveTrainer(Trainer):  # type: ignore[misc]
    def __init__(self, objective: Objective, log: TrainingLog, **options: Any) -> None:
        # Each item of the data set is a whole batch.
        super().__init__(objective.model, data_collator=lambda items: items[0], **options)
        self.model_accepts_loss_kwargs = False  # Trainer then averages over accumulated batches.
        self._objective, self._log = objective, log
        self._most_rows = math.inf
        self._this_step: tuple[int, list[dict[str, Any]]] = (-1, [])

    def training_step(self, model: Any, inputs: dict[str, Any], *_: Any) -> torch.Tensor:
        """Out of memory, it does the step's batches again in pieces, which add up to the same."""
        if self._this_step[0] != self.state.global_step:
            self._this_step = self.state.global_step, []
        self._this_step[1].append(inputs)
        pending = [inputs]
        while True:
            try:
                return [self._in_pieces(model, item) for item in pending][-1]
            except (RuntimeError, MemoryError) as error:
                rows = min(self._most_rows, len(inputs["texts"]))
                # Other processes would be left waiting for this one's gradients.
                if not is_out_of_memory(error) or rows == 1 or processes.count() > 1:
                    raise
            self._most_rows, pending = math.ceil(rows / 2), self._this_step[1]
            model.zero_grad()
            note(f"Out of memory: each batch now goes in pieces of {self._most_rows} rows.")

    def _in_pieces(self, model: Any, item: dict[str, Any]) -> torch.Tensor:
        rows, losses = len(item["texts"]), []
        size = int(min(self._most_rows, rows))
        for start in range(0, rows, size):
            piece = {key: value[start : start + size] for key, value in item.items()}
            share = {"share": len(piece["texts"]) / rows}
            losses.append(super().training_step(model, piece | share))
        return torch.stack(losses).sum()

    def compute_loss(self, model: Any, inputs: dict[str, Any], **_: Any) -> torch.Tensor:
        rng = rng_for(self.args.seed, self.state.global_step, inputs["texts"][0])
        whole = partial(self._objective.loss, Batch.of(inputs, self.args.device, rng))
        with CheapDropout() if is_wide_on_cpu(self._objective.model) else nullcontext():
            loss = whole() if model is self._objective.model else model(whole_loss=whole)
        if not loss.isfinite():
            raise InputError(
                f"The loss is {loss.item()} at step {self.state.global_step + 1}. "
                "Try a lower --set learning_rate."
            )
        self._objective.after_batch(loss)
        return loss * inputs["share"]

    def log(self, logs: dict[str, Any], *arguments: Any) -> None:
        if "loss" in logs:
            measures = self._objective.log()
            self._log.add({"step": self.state.global_step, "loss": float(logs["loss"]), **measures})
            logs |= {name: value for name, value in measures.items() if isinstance(value, float)}
        super().log(logs, *arguments)


@contextmanager
def taking_whole_losses(model: Any) -> Iterator[None]:
    """DDP and DeepSpeed expect one forward pass for each backward one, and a method may make many.

    So the model's `forward` also takes a function that makes them all. This undoes accelerate's
    own wrapping of `forward` too.
    """
    own, plain = vars(model).get("forward"), model.forward

    def forward(*arguments: Any, whole_loss: Callable[[], Any] | None = None, **given: Any) -> Any:
        if whole_loss is None:
            return plain(*arguments, **given)
        with torch.autocast(model.device.type, enabled=False, cache_enabled=False):
            return whole_loss()

    model.forward = forward
    try:
        yield
    finally:
        for left_by_accelerate in ("_original_forward", "_is_accelerate_prepared"):
            vars(model).pop(left_by_accelerate, None)
        del model.forward
        if own:
            model.forward = own


class ObjectiveHooks(TrainerCallback):  # type: ignore[misc]
    def __init__(self, objective: Objective, advance: Advance) -> None:
        self._objective, self._advance = objective, advance

    def on_step_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._objective.begin_step(state.global_step, state.max_steps)

    def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._objective.before_step(state.global_step)

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._objective.after_step()
        self._advance(1)
        if state.global_step == state.max_steps:
            control.should_log, control.should_save = True, False

    @processes.first_only
    def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        path = Path(args.output_dir, f"checkpoint-{state.global_step}", METHOD_STATE)
        torch.save(self._objective.state(), path.with_suffix(".partial"))
        path.with_suffix(".partial").replace(path)
