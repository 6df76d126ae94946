"""What the server's benchmarks share: a server process, and a client that costs little CPU."""

import asyncio
import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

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
def running(arguments: list[str], cwd: Path | None = None) -> Iterator[Running]:
    """The server's first line ends with its port."""
    with psutil.Popen([sys.executable, *arguments], stdout=subprocess.PIPE, cwd=cwd) as process:
        try:
            yield Running(process, int(process.stdout.readline().rpartition(b":")[2]))
        finally:
            if process.poll() is None:
                process.terminate()


def request(body: bytes | list[str], length: int | None = None) -> bytes:
    body = body if isinstance(body, bytes) else json.dumps({"texts": body}).encode()
    head = f"POST /v1/classify HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n\r\n"
    return head.encode() + body


class Connection(NamedTuple):
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    @staticmethod
    async def to(port: int) -> "Connection":
        return Connection(*await asyncio.open_connection("127.0.0.1", port))

    async def ask(self, sent: bytes) -> tuple[int, Any]:
        self.writer.write(sent)
        head = (await self.reader.readuntil(b"\r\n\r\n")).lower()
        length = int(head.partition(b"content-length:")[2].split()[0])
        body = await self.reader.readexactly(length)
        return int(head.split()[1]), json.loads(body) if body.startswith(b"{") else body.decode()
