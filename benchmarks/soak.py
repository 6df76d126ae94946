"""Many requests to one server, with bad ones among them, and then SIGTERM with requests open.

The model's score is a checksum of the text, so that a crossed answer shows.
"""

import argparse
import asyncio
import random
import sys
import time
import zlib
from collections import Counter
from pathlib import Path

from loopback import Connection, Running, inure_serve, request, running

CLIENTS, OPEN_AT_THE_STOP = 32, 100
MALFORMED = (b"{", b"\xff\xfe\x00", b"[" * 5000, b'{"texts": [1]}', b'{"texts": "a"}', b"null")


def score(text: str) -> float:
    return (1 + zlib.crc32(text.encode()) % 999_983) / 1e6


def model(texts: list[str]) -> list[dict[str, float]]:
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


async def soak(server: Running, count: int) -> bool:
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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    count = parser.parse_args().requests
    with running(inure_serve("soak:model"), Path(__file__).parent) as server:
        sys.exit(not (asyncio.run(soak(server, count)) & asyncio.run(stop(server))))


if __name__ == "__main__":
    main()
