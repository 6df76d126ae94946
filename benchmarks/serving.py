"""A guarded export against ONNX Runtime and a transformers pipeline, as ratios within one run.

Every model gets one thread. The rivals take turns, and no text reaches a model twice. Each ratio
is the median of the rounds, with their range.
"""

import argparse
import asyncio
import inspect
import itertools
import os
import random
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median

import numpy as np
from loopback import Connection, inure_serve, request, running

import inure
from inure.data.columns import Columns
from inure.data.rows import every_row
from inure.runtime.onnx.folder import NETWORK, ExportRecord
from inure.runtime.onnx.session import onnxruntime, read_tokenizer

CLIENTS, BARE_BATCH_SIZES = 32, (4, 8, 32)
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


def ratio(upper: list[float], lower: list[float]) -> str:
    ratios = np.divide(upper, lower)
    return f"{np.median(ratios):.2f} ({ratios.min():.2f}–{ratios.max():.2f})"


def in_process(exported: Path, warm_up: list[str], rounds: list[list[str]]) -> None:
    """ONNX Runtime gets the export's own network, and its best batch size."""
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


async def latencies(port: int, texts: list[str], clients: int) -> list[float]:
    left, found = iter(texts), []

    async def client() -> None:
        connection = await Connection.to(port)
        for text in left:
            started = time.perf_counter()
            status, reply = await connection.ask(request([text]))
            assert status == 200 and len(reply["results"]) == 1, reply
            found.append(time.perf_counter() - started)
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
    """At the default limits. Each is made anew from shuffled words, so that no cache helps."""
    rng = random.Random(0)
    disguised = " ".join(texts).encode("ascii", "ignore").decode().translate(LEET).split()
    source = inspect.getsource(argparse).encode("ascii", "ignore").decode().split()

    def made(words: list[str], count: int, length: int) -> Iterator[bytes]:
        drawn = (" ".join(rng.choices(words, k=length // 2))[:length] for _ in itertools.count())
        return itertools.cycle([request(list(itertools.islice(drawn, count))) for _ in range(20)])

    return {
        "9 disguised texts of 100,000 characters": made(disguised, 9, 100_000),
        "9 source files of 100,000 characters": made(source, 9, 100_000),
        "256 disguised texts of 3,700 characters": made(disguised, 256, 3_700),
        "the longest text in the honest client's lane": made(disguised, 1, 1_400),
    }


@contextmanager
def sending(port: int, requests: Iterator[bytes], statuses: list[int]) -> Iterator[None]:
    """Without pause, from a thread that parses no reply. Its last request is answered too."""
    stop = threading.Event()

    def send() -> None:
        with socket.create_connection(("127.0.0.1", port)) as own, own.makefile("rb") as replies:
            while not stop.is_set():
                own.sendall(next(requests))
                head = b"".join(iter(replies.readline, b"\r\n")).lower()
                replies.read(int(head.partition(b"content-length:")[2].split()[0]))
                statuses.append(int(head.split()[1]))

    thread = threading.Thread(target=send)
    thread.start()
    yield
    stop.set()
    thread.join()


def fairness(exported: Path, warm_up: list[str], rounds: list[list[str]]) -> None:
    """One honest client. A server for each kind of neighbour, with half of each round idle."""
    for name, requests in dear_requests(warm_up).items():
        idle, beside, statuses = [], [], []
        with running(inure_serve(exported)) as server:
            asyncio.run(latencies(server.port, warm_up, 1))
            for texts in rounds:
                idle += asyncio.run(latencies(server.port, texts[::2], 1))
                with sending(server.port, requests, statuses):
                    beside += asyncio.run(latencies(server.port, texts[1::2], 1))
        (idle50, idle99), (p50, p99) = (np.percentile(t, [50, 99]) * 1000 for t in (idle, beside))
        print(
            f"Beside {name} ({statuses.count(200)} of {len(statuses)} answered): "
            f"p50 {idle50:.1f} → {p50:.1f} ms, p99 {idle99:.1f} → {p99:.1f} ms, "
            f"ratio {p99 / idle99:.2f}, {len(beside)} requests"
        )


def cold_start(exported: Path, text: str) -> None:
    with running(inure_serve(exported)) as server:
        asyncio.run(latencies(server.port, [text], 1))
        print(f"First answer: {server.cpu_seconds():.1f} CPU seconds, {server.megabytes():.0f} MB")


def main() -> None:
    parts = ["process", "pipeline", "workers", "fairness", "start"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a transformers classifier")
    parser.add_argument("exported", type=Path, help="the export of its guard")
    parser.add_argument("--data", required=True, help="texts that the guard was not fitted on")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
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
        fairness(exported, warm_up, rounds)
    if "start" in arguments.only:
        cold_start(exported, texts[0])


if __name__ == "__main__":
    main()
