"""The restorer's CPU time and memory, beside those of an earlier release.

Each release runs in a process of its own, on texts that it meets for the first time.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import inure
from parts.releases import environment_of
from parts.rows import read_rows

_CHARACTERS = 5000
_ALPHABETS = ("!@$|1l0*", "aeist013@$*. ", "etaoins", "аеорсх*1l")


def seconds_for(texts: list[str]) -> float:
    started = time.process_time()
    list(inure.restore(texts, language="en"))
    return time.process_time() - started


def measured(data: Path) -> dict[str, float]:
    seconds_for(["fr33 c@sh for you"])
    found = {"start-up, s": time.process_time()}
    found["start-up, MB"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    for name in ("offensive", "sst2", "long-forum"):
        texts = [row["text"] for row in read_rows(data / "en" / name / "dev.jsonl.gz")][:1000]
        seconds_for(texts[:50])
        characters = sum(map(len, texts[50:]))
        found[f"{name}, µs a character"] = 1e6 * seconds_for(texts[50:]) / characters
    rng = Random(0)
    dearest = max(
        seconds_for([" ".join("".join(rng.choices(alphabet, k=length)) for _ in range(count))])
        for alphabet in _ALPHABETS
        for length, count in ((7, _CHARACTERS // 8), (39, _CHARACTERS // 40))
    )
    return found | {"the dearest text, µs a character": 1e6 * dearest / _CHARACTERS}


def compare(data: Path, earlier: Path) -> None:
    command = [sys.executable, "-m", "parts.restorer_speed", data]
    before, today = (
        json.loads(subprocess.check_output(command, env=environment_of(checkout)))
        for checkout in (earlier, None)
    )
    for name, old in before.items():
        print(f"{name}: {old:.1f} earlier, {today[name]:.1f} today, {today[name] / old:.2f} x")


if __name__ == "__main__":
    print(json.dumps(measured(Path(sys.argv[1]))))
