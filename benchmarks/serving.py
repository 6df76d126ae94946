"""A guard's exported folders against a bare transformers pipeline, behind the same framework.

32 clients send one text a request, and no text twice. The servers take turns. A cold start lasts
from starting the process to its first answer.
"""

import argparse
import asyncio
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import numpy as np
from loopback import Connection, inure_serve, request, running

from inure.data.columns import Columns
from inure.data.rows import every_row

CLIENTS = 32
PIPELINE = """
import sys, transformers
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Route
from inure.serving import listening

pipeline = transformers.pipeline("text-classification", sys.argv[1], truncation=True)

async def classify(request):  # On the event loop: a pool of threads only slows it down.
    return JSONResponse({"results": pipeline((await request.json())["texts"])})

own = listening.listener("127.0.0.1", 0)
print(listening.url_of(own), flush=True)
listening.run(Starlette(routes=[Route("/v1/classify", classify, methods=["POST"])]), own)
"""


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


def load(servers: dict[str, list[str]], texts: list[str], rounds: int) -> None:
    times = {name: [] for name in servers}
    wall, cpu = dict.fromkeys(servers, 0.0), dict.fromkeys(servers, 0.0)
    with ExitStack() as stack:
        started = {name: stack.enter_context(running(own)) for name, own in servers.items()}
        for server in started.values():
            asyncio.run(latencies(server.port, texts[:CLIENTS], CLIENTS))
        for turn in range(rounds):
            for name, server in started.items():
                before = time.perf_counter(), server.cpu_seconds()
                own = texts[CLIENTS + turn :: rounds]
                times[name] += asyncio.run(latencies(server.port, own, CLIENTS))
                wall[name] += time.perf_counter() - before[0]
                cpu[name] += server.cpu_seconds() - before[1]
    print("| Server | Requests a second | A CPU second | p50, ms | p99, ms |")
    for name, own in times.items():
        p50, p99 = np.percentile(own, [50, 99]) * 1000
        rates = f"{len(own) / wall[name]:.0f} | {len(own) / cpu[name]:.0f}"
        print(f"| {name} | {rates} | {p50:.0f} | {p99:.0f} |")


def cold_start(servers: dict[str, list[str]], text: str, rounds: int) -> None:
    found = {name: [] for name in servers}
    for _ in range(rounds):
        for name, arguments in servers.items():
            started = time.perf_counter()
            with running(arguments) as server:
                asyncio.run(latencies(server.port, [text], 1))
                seconds = time.perf_counter() - started
                found[name].append((seconds, server.cpu_seconds(), server.megabytes()))
    print("| Cold start | Seconds | CPU seconds | MB |")
    for name, own in found.items():
        seconds, cpu, memory = map(median, zip(*own, strict=True))
        print(f"| {name} | {seconds:.1f} | {cpu:.1f} | {memory:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a transformers classifier")
    parser.add_argument("guard", type=Path, help="its guard")
    parser.add_argument("exported", type=Path, nargs="+", help="exports of that guard")
    parser.add_argument("--data", required=True, help="texts that the guard was not fitted on")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=["load", "start"])
    arguments = parser.parse_args()
    rows = every_row(arguments.data, Columns(), "utf-8", arguments.rows)
    texts = list(dict.fromkeys(row.texts[0] for row in rows))
    exported = {folder.name: inure_serve(folder) for folder in arguments.exported}
    if arguments.only != "start":
        pipeline = {"pipeline": ["-c", PIPELINE, str(arguments.model)]}
        load(pipeline | exported, texts, arguments.rounds)
    if arguments.only != "load":
        cold_start({"torch": inure_serve(arguments.guard)} | exported, texts[0], arguments.rounds)


if __name__ == "__main__":
    main()
