"""How many threads a model gets, and locks for one that threads share or a fork may copy."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_torch_lock = threading.RLock()
_torch_ran_in: int | None = None


def model_threads(workers: int = 1) -> int:
    """For each worker. Libraries count the machine's cores, also those beyond a cgroup's limit."""
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(asked)
    from joblib import cpu_count

    return max(int(cpu_count(only_physical_cores=True)) // workers, 1)


class ProcessLock:
    """Free again in a forked child, where the thread that held it does not exist."""

    def __init__(self) -> None:
        self._locks: dict[int, threading.RLock] = {}

    def __enter__(self) -> None:
        self._locks.setdefault(os.getpid(), threading.RLock()).acquire()

    def __exit__(self, *error: object) -> None:
        self._locks[os.getpid()].release()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return ProcessLock, ()


@contextmanager
def torch_alone() -> Iterator[None]:
    """One pass at a time: it hangs hooks on shared modules, and uses every core anyway."""
    global _torch_ran_in
    with _torch_lock:
        if _torch_ran_in is None:
            _torch_ran_in = os.getpid()
            if hasattr(os, "register_at_fork"):  # A child must not inherit half of a pass.
                free = _torch_lock.release
                os.register_at_fork(
                    before=_torch_lock.acquire, after_in_parent=free, after_in_child=free
                )
        if _torch_ran_in != os.getpid():
            # OpenMP would wait for ever for the threads that stayed in the parent.
            sys.modules["torch"].set_num_threads(1)
            _torch_ran_in = os.getpid()
        yield
