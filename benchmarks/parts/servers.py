"""Starting and stopping a server on loopback."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import psutil


class Running(NamedTuple):
    process: psutil.Popen
    port: int

    def cpu_seconds(self) -> float:
        return sum(sum(one.cpu_times()[:2]) for one in (self.process, *self.process.children()))

    def megabytes(self) -> float:
        return self.process.memory_info().rss / 1e6


def inure_serve(model: object, *options: str) -> list[str]:
    return ["-m", "inure", "serve", str(model), "--port", "0", *options]


@contextmanager
def running(arguments: list[str]) -> Iterator[Running]:
    """The server's first line ends with its port."""
    with psutil.Popen([sys.executable, *arguments], stdout=subprocess.PIPE) as process:
        try:
            yield Running(process, int(process.stdout.readline().rpartition(b":")[2]))
        finally:
            if process.poll() is None:
                process.terminate()
