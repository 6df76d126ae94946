"""The split of the real spam pairs that the Chinese benchmarks and tools share."""

import gzip
import json
import zlib
from pathlib import Path

from inure.languages.chinese.script import HAN


def read_rows(path: Path) -> list[dict[str, str]]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def spam_pairs(data: Path, part: str) -> list[dict[str, str]]:
    """`tune` is 70% and `check` the rest. Templates recur, so a message's opening decides."""

    def part_of(row: dict[str, str]) -> str:
        opening = "".join(HAN.findall(row["text"])[:4])
        return "check" if zlib.crc32(opening.encode()) % 10 < 3 else "tune"

    return [row for row in read_rows(data / "sms_variants/train.jsonl.gz") if part_of(row) == part]
