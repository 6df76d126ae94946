"""Training happens where the model is. Alone, Trainer would move it to the first GPU."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

import torch
from transformers import TrainingArguments

from inure import processes
from inure.environment import variables
from inure.errors import InputError

_OF_A_LAUNCHER = (
    *("RANK", "LOCAL_RANK", "WORLD_SIZE"),
    *("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "MV2_COMM_WORLD_SIZE"),
)


class _Arguments(TrainingArguments):  # type: ignore[misc]
    @property
    def device(self) -> torch.device:
        chosen = super().device  # The first call sets accelerate up.
        return self.distributed_state.device if processes.count() == 1 else chosen


@contextmanager
def training_arguments(device: torch.device, **options: Any) -> Iterator[Any]:
    """They hold for as long as the context does."""
    if options.get("deepspeed") and (device.type == "cpu" or not processes.is_launched()):
        # accelerate would leave DeepSpeed out on a CPU, in silence.
        raise InputError(
            "DeepSpeed needs a GPU and a launcher. Start the command with `torchrun "
            "--nproc-per-node 1 -m inure`, or leave out --set deepspeed."
        )
    # accelerate would wait for the other processes of a variable that was left over.
    alone = {**dict.fromkeys(_OF_A_LAUNCHER), "ACCELERATE_TORCH_DEVICE": str(device)}
    # DeepSpeed needs its rank even as the only process.
    is_launched_with_it = os.environ.get("ACCELERATE_USE_DEEPSPEED", "").lower() == "true"
    has_deepspeed = options.get("deepspeed") or is_launched_with_it
    is_alone = processes.count() == 1 and not (has_deepspeed and processes.is_launched())
    is_cuda = device.type == "cuda"
    restored = torch.cuda.device(device) if is_cuda else nullcontext()
    with variables(alone if is_alone else {}), restored:
        arguments = _Arguments(use_cpu=device.type == "cpu", **options)
        arguments._n_gpu = min(arguments.n_gpu, 1)  # DataParallel would take several items at once.
        if is_cuda:
            if arguments.device != device:
                raise InputError(
                    f"Each of several processes trains on a GPU of its own, not on {device}. Pass "
                    "--device cuda, and choose the GPUs with CUDA_VISIBLE_DEVICES."
                )
            torch.cuda.set_device(device)  # Its random state goes into the checkpoints.
        yield arguments
