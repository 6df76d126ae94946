"""Running as one of several processes, under `torchrun` or `accelerate launch`.

All of them run the same command. The first one alone writes files and speaks to the user.
"""

import os
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import wraps
from typing import Any, ParamSpec, TypeVar

Item = TypeVar("Item")
Arguments = ParamSpec("Arguments")


def is_launched() -> bool:
    """A launcher sets all of its variables. Some alone are another program's, or left over."""
    own, size = os.environ.get("RANK", ""), os.environ.get("WORLD_SIZE", "")
    has_group = "MASTER_ADDR" in os.environ and "MASTER_PORT" in os.environ
    return has_group and own.isdecimal() and size.isdecimal() and int(own) < int(size)


def count() -> int:
    return int(os.environ["WORLD_SIZE"]) if is_launched() else 1


def rank() -> int:
    return int(os.environ["RANK"]) if count() > 1 else 0


def local_rank() -> int | None:
    """Which of its machine's GPUs is this process's, if there are several processes."""
    return int(os.environ.get("LOCAL_RANK", "0")) if count() > 1 else None


def own_share(items: Sequence[Item]) -> Sequence[Item]:
    return items[rank() :: count()]


def gathered(own: Item) -> list[Item]:
    """Every process's value. It waits for all of them."""
    if count() == 1:
        return [own]
    everyone: list[Any] = [None] * count()
    _group().all_gather_object(everyone, own)
    return everyone


def first_only(work: Callable[Arguments, None]) -> Callable[Arguments, None]:
    """The others wait until it is done."""

    @wraps(work)
    def guarded(*arguments: Arguments.args, **options: Arguments.kwargs) -> None:
        gathered(None)
        if rank() == 0:
            work(*arguments, **options)
        gathered(None)

    return guarded


def mean_over_processes(tensor: Any) -> Any:
    """In place."""
    if count() > 1:
        _group().all_reduce(tensor)
        tensor /= count()
    return tensor


def _group() -> Any:
    import torch

    if not torch.distributed.is_initialized():
        if has_gpu := torch.cuda.is_available():
            torch.cuda.set_device(local_rank())
        # One share of an audit may take hours longer than another.
        backend = "cpu:gloo,cuda:nccl" if has_gpu else "gloo"
        torch.distributed.init_process_group(backend, timeout=timedelta(days=2))
    return torch.distributed
