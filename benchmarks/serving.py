"""The server's speed, its fairness, and a soak test, all on loopback.

`speed` compares a guarded export with ONNX Runtime and a transformers pipeline. Every model gets
one thread. The rivals take turns, and no text reaches a model twice. A ratio of throughputs is the
median of the rounds, with their range.

`soak` sends many requests with bad ones among them, and then SIGTERM with requests open. Its
model's score is a checksum of the text, so that a crossed answer shows.

`litellm` puts a guard behind the real LiteLLM proxy.
"""

import argparse
import asyncio
import inspect
import itertools
import json
import os
import random
import socket
import sys
import threading
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from parts.servers import Running, inure_serve, running

import inure
from inure.data.columns import Columns
from inure.data.rows import every_row

CLIENTS, BARE_BATCH_SIZES = 32, (4, 8, 32)
HONEST_PAUSE = 0.03
"""So that the honest client also meets the ends of dear requests."""
LEET = str.maketrans("aeios", "@310$")
PIPELINE = """
import sys, transformers
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from inure.serving import listening, settings

pipeline = transformers.pipeline("text-classification", sys.argv[1], truncation=True)

async def classify(request):  # On the event loop: a pool of threads only slows it down.
    return JSONResponse({"results": pipeline((await request.json())["texts"])})

own = listening.listener("127.0.0.1", 0)
print(listening.url_of(own), flush=True)
app = Starlette(routes=[Route("/v1/classify", classify, methods=["POST"])])
listening.run(app, own, settings.ServerSettings())
"""
OPEN_AT_THE_STOP = 100
MALFORMED = (b"{", b"\xff\xfe\x00", b"[" * 5000, b'{"texts": [1]}', b'{"texts": "a"}', b"null")


def request(body: bytes | list[str], length: int | None = None) -> bytes:
    body = body if isinstance(body, bytes) else json.dumps({"texts": body}).encode()
    head = f"POST /v1/classify HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n\r\n"
    return head.encode() + body


class Connection(NamedTuple):
    """A client that costs little CPU."""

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


def ratio(upper: list[float], lower: list[float]) -> str:
    ratios = np.divide(upper, lower)
    return f"{np.median(ratios):.2f} ({ratios.min():.2f}–{ratios.max():.2f})"


def in_process(exported: Path, warm_up: list[str], rounds: list[list[str]]) -> None:
    """ONNX Runtime gets the export's own network, and its best batch size."""
    # Imported late, since the soak test's server loads this file, and its memory is measured.
    from inure.runtime.onnx.folder import NETWORK, ExportRecord
    from inure.runtime.onnx.session import onnxruntime, read_tokenizer

    (network,) = exported.rglob(NETWORK)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
    tokenizer = read_tokenizer(network.parent)
    tokenizer.enable_truncation(ExportRecord.read(network.parent).window)
    fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}

    def bare(texts: list[str], size: int) -> None:
        encodings = sorted(tokenizer.encode_batch(texts), key=len)
        for start in range(0, len(encodings), size):
            batch = encodings[start : start + size]
            for encoding in batch:
                encoding.pad(len(batch[-1]))
            names = [one.name for one in session.get_inputs()]
            session.run(None, {n: np.array([getattr(e, fields[n]) for e in batch]) for n in names})

    rivals = {size: lambda texts, size=size: bare(texts, size) for size in BARE_BATCH_SIZES}
    rivals["guarded"] = inure.load(exported).predict
    rates = {name: [] for name in rivals}
    for texts in (warm_up, *rounds):
        for name, predict in rivals.items():
            started = time.process_time()
            predict(texts)
            rates[name].append(len(texts) / (time.process_time() - started))
    guarded = rates.pop("guarded")[1:]
    size = max(rates, key=lambda size: median(rates[size][1:]))
    best = rates[size][1:]
    print(f"Texts a CPU second: {median(guarded):.0f} guarded, {median(best):.0f} bare by {size}")
    print(f"Guarded / bare ONNX Runtime: {ratio(guarded, best)}")


async def latencies(port: int, texts: list[str], clients: int, pause: float = 0) -> list[float]:
    left, found = iter(texts), []

    async def client() -> None:
        connection = await Connection.to(port)
        for text in left:
            started = time.perf_counter()
            status, reply = await connection.ask(request([text]))
            assert status == 200 and len(reply["results"]) == 1, reply
            found.append(time.perf_counter() - started)
            await asyncio.sleep(pause)
        connection.writer.close()

    await asyncio.gather(*(client() for _ in range(clients)))
    return found


def load(servers: dict[str, list[str]], warm_up: list[str], rounds: list[list[str]]) -> None:
    """The last server is compared with the first."""
    times, rates, cpu_rates = ({name: [] for name in servers} for _ in range(3))
    with ExitStack() as stack:
        started = {name: stack.enter_context(running(own)) for name, own in servers.items()}
        for server in started.values():
            asyncio.run(latencies(server.port, warm_up, CLIENTS))
        for texts, (name, server) in itertools.product(rounds, started.items()):
            wall, cpu = time.perf_counter(), server.cpu_seconds()
            times[name] += asyncio.run(latencies(server.port, texts, CLIENTS))
            rates[name].append(len(texts) / (time.perf_counter() - wall))
            cpu_rates[name].append(len(texts) / (server.cpu_seconds() - cpu))
    for name in servers:
        p50, p99 = np.percentile(times[name], [50, 99]) * 1000
        print(
            f"{name}: {median(rates[name]):.0f} requests a second, "
            f"{median(cpu_rates[name]):.0f} a CPU second, p50 {p50:.0f} ms, p99 {p99:.0f} ms"
        )
    first, last = servers
    print(f"{last} / {first}: {ratio(rates[last], rates[first])}", end=", ")
    print(f"by CPU time {ratio(cpu_rates[last], cpu_rates[first])}")


def dear_requests(texts: list[str]) -> dict[str, Iterator[bytes]]:
    """At the default limits. Their words are drawn at random, so that caches help little."""
    rng = random.Random(0)
    disguised = " ".join(texts).encode("ascii", "ignore").decode().translate(LEET).split()
    source = inspect.getsource(argparse).encode("ascii", "ignore").decode().split()

    def made(words: list[str], count: int, length: int) -> Iterator[bytes]:
        drawn = (" ".join(rng.choices(words, k=length // 2))[:length] for _ in itertools.count())
        return itertools.cycle(
            [
                request(list(itertools.islice(drawn, count)))
                for _ in range(min(10**7 // (count * length), 500))
            ]
        )

    return {
        "9 disguised texts of 100,000 characters": made(disguised, 9, 100_000),
        "9 source files of 100,000 characters": made(source, 9, 100_000),
        "256 disguised texts of 3,700 characters": made(disguised, 256, 3_700),
        "the longest text in the honest client's lane": made(disguised, 1, 1_400),
    }


@contextmanager
def sending(port: int, requests: Iterator[bytes], statuses: Counter) -> Iterator[None]:
    """Without pause, from a thread that parses no reply."""

    def send() -> None:
        with own.makefile("rb") as replies, suppress(OSError, IndexError):  # It was shut down.
            for sent in requests:
                own.sendall(sent)
                head = b"".join(itertools.takewhile(bytes.strip, replies)).lower()
                replies.read(int(head.partition(b"content-length:")[2].split()[0]))
                statuses[int(head.split()[1])] += 1

    with socket.create_connection(("127.0.0.1", port)) as own:
        (thread := threading.Thread(target=send)).start()
        try:
            yield
        finally:
            own.shutdown(socket.SHUT_RDWR)
            thread.join()


def fairness(exported: Path, warm_up: list[str], texts: list[str]) -> None:
    """One honest client sends the same texts to a new server for each neighbour."""
    draws, idle = np.random.default_rng(0).integers(len(texts), size=(1000, len(texts))), None
    for name, requests in {"nobody": None, **dear_requests(warm_up)}.items():
        with running(inure_serve(exported)) as server:
            asyncio.run(latencies(server.port, warm_up, 1))
            statuses = Counter()
            with sending(server.port, requests, statuses) if requests else nullcontext():
                times = np.array(asyncio.run(latencies(server.port, texts, 1, HONEST_PAUSE))) * 1000
        idle = times if idle is None else idle
        (p50, p99), idle99 = np.percentile(times, [50, 99]), np.percentile(idle, 99)
        ratios = np.percentile(times[draws], 99, axis=1) / np.percentile(idle[draws], 99, axis=1)
        low, high = np.percentile(ratios, [2.5, 97.5])
        print(
            f"Beside {name}: p50 {p50:.1f} ms, p99 {p99:.1f} ms, {p99 / idle99:.2f} times idle "
            f"(95%: {low:.2f}–{high:.2f}). Its statuses: {dict(statuses)}",
            flush=True,
        )


def cold_start(exported: Path, text: str) -> None:
    with running(inure_serve(exported)) as server:
        asyncio.run(latencies(server.port, [text], 1))
        print(f"First answer: {server.cpu_seconds():.1f} CPU seconds, {server.megabytes():.0f} MB")


def speed(arguments: argparse.Namespace) -> None:
    os.environ |= {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false"}
    rows = every_row(arguments.data, Columns(), "utf-8", arguments.rows)
    texts = list(dict.fromkeys(row.texts[0] for row in rows))
    warm_up, *rounds = (texts[at :: arguments.rounds + 1] for at in range(arguments.rounds + 1))
    exported, one = arguments.exported, {"one worker": inure_serve(arguments.exported)}
    print(f"{len(rounds)} rounds of {len(rounds[0])} texts")
    if "process" in arguments.only:
        in_process(exported, warm_up, rounds)
    if "pipeline" in arguments.only:
        load({"pipeline": ["-c", PIPELINE, str(arguments.model)]} | one, warm_up, rounds)
    if "workers" in arguments.only:
        load(one | {"two workers": inure_serve(exported, "--workers", "2")}, warm_up, rounds)
    if "fairness" in arguments.only:
        fairness(exported, warm_up, list(itertools.chain(*rounds)))
    if "start" in arguments.only:
        cold_start(exported, texts[0])


def score(text: str) -> float:
    return (1 + zlib.crc32(text.encode()) % 999_983) / 1e6


def checksums(texts: list[str]) -> list[dict[str, float]]:
    if any(text.startswith("fails") for text in texts):
        raise ValueError("a text that the model cannot take")
    time.sleep(1 if any(text.startswith("slow") for text in texts) else 0)
    return [{"ham": 1 - score(text), "spam": score(text)} for text in texts]


def is_right(texts: list[str], reply: dict) -> bool:
    return [one["text"] for one in reply["results"]] == texts and all(
        abs(one["scores"]["spam"] - score(one["text"])) < 1e-9 for one in reply["results"]
    )


async def one_request(number: int, connection: Connection, port: int) -> tuple[str, bool]:
    rng = random.Random(number)
    texts = [f"{number} {at} " + "ab 好" * rng.randrange(30) for at in range(rng.choice([1, 1, 4]))]
    if (draw := rng.random()) < 0.03:
        return "malformed", (await connection.ask(request(rng.choice(MALFORMED))))[0] in (400, 422)
    if draw < 0.04:
        many = rng.choice([["a"] * 257, ["a" * 100_001], ["a" * 90_000] * 12])
        return "oversized", (await connection.ask(request(many)))[0] == 413
    if draw < 0.041:
        return "failing", (await connection.ask(request(["fails", *texts])))[0] == 422
    if draw < 0.07:
        other = await Connection.to(port)
        other.writer.write(request(texts)[: rng.choice([None, -5, 20])])
        other.writer.close()
        return "abandoned", True
    status, reply = await connection.ask(request(texts))
    return "valid", status == 200 and is_right(texts, reply)


async def many_requests(server: Running, count: int) -> bool:
    left, seen, memory = iter(range(1, count + 1)), Counter(), []

    async def client() -> None:
        connection = await Connection.to(server.port)
        for number in left:
            seen[await one_request(number, connection, server.port)] += 1
            if number % (count // 10) == 0:
                memory.append(round(server.megabytes()))

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    for (kind, is_as_expected), times in sorted(seen.items()):
        print(f"{kind}: {times:,}{'' if is_as_expected else ' WRONG'}")
    print(f"MB after each tenth: {memory}")
    statuses = [line for line in await metrics(server) if line.startswith("inure_requests_total")]
    print(*statuses, sep="\n")
    return all(ok for _, ok in seen) and not any('status="5' in line for line in statuses)


async def metrics(server: Running) -> list[str]:
    connection = await Connection.to(server.port)
    _, text = await connection.ask(b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n")
    connection.writer.close()
    return text.splitlines()


async def stop(server: Running) -> bool:
    texts = [[f"slow {number}"] for number in range(OPEN_AT_THE_STOP)]
    connections = [await Connection.to(server.port) for _ in texts]
    pairs = zip(connections, texts, strict=True)
    asked = asyncio.gather(*(one.ask(request(own)) for one, own in pairs))
    while f"inure_open_requests {OPEN_AT_THE_STOP}.0" not in await metrics(server):
        assert not asked.done(), "The requests were never all open at once."
    server.process.terminate()
    answered = sum(is_right(own, reply) for own, (_, reply) in zip(texts, await asked, strict=True))
    status = server.process.wait(30)
    print(f"SIGTERM: {answered} of {OPEN_AT_THE_STOP} open requests answered, status {status}")
    return answered == OPEN_AT_THE_STOP and status == 0


def soak(arguments: argparse.Namespace) -> None:
    with running(inure_serve(f"{__file__}:checksums")) as server:
        are_right = asyncio.run(many_requests(server, arguments.requests))
        sys.exit(not (asyncio.run(stop(server)) and are_right))


def litellm(arguments: argparse.Namespace) -> None:
    from parts import behind_litellm  # Late, since the soak test's server loads this file.

    behind_litellm.run(arguments)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    parts = ["process", "pipeline", "workers", "fairness", "start"]
    (own := commands.add_parser("speed")).set_defaults(run=speed)
    own.add_argument("model", type=Path, help="a transformers classifier")
    own.add_argument("exported", type=Path, help="the export of its guard")
    own.add_argument("--data", required=True, help="texts that the guard was not fitted on")
    own.add_argument("--rows", type=int, default=2000)
    own.add_argument("--rounds", type=int, default=5)
    own.add_argument("--only", nargs="+", choices=parts, default=parts)
    (own := commands.add_parser("soak")).set_defaults(run=soak)
    own.add_argument("--requests", type=int, default=100_000)
    (own := commands.add_parser("litellm")).set_defaults(run=litellm)
    own.add_argument("guard", help="a guard of a filter for prompts")
    own.add_argument("model", help="that filter")
    own.add_argument("--data", type=Path, required=True, help="JSON Lines: text and label")
    own.add_argument("--litellm", default="litellm", help="the full path of its command")
    own.add_argument("--evade", default="injection")
    own.add_argument("--rows", type=int, default=50, help="of each label")
    arguments = parser.parse_args()
    arguments.run(arguments)


if __name__ == "__main__":
    main()
