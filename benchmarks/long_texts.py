"""The peak memory of an audit of long texts, each suite in a process of its own."""

import argparse
import resource
import subprocess
import sys
import time
from random import Random

import inure
from inure.languages.known import LANGUAGES

KEYWORDS = ("viagra", "lottery", "jackpot")
CASES = ((16, 100_000), (1, 1_000_000))


def keyword_filter(texts: list[str]) -> list[dict[str, float]]:
    return [{"ham": 0.5, "spam": 2.0 * sum(word in text for word in KEYWORDS)} for text in texts]


def measure(count: int, length: int, choice: str) -> None:
    rng, words = Random(0), LANGUAGES["english"].neutral_words(5000)
    rows = [{"text": " ".join(rng.choices(words, k=20)), "label": "ham"} for _ in range(8)]
    for _ in range(count):
        drawn = rng.choices(words, k=length // 8) + list(KEYWORDS)
        rng.shuffle(drawn)
        rows.append({"text": " ".join(drawn)[-length:], "label": "spam"})
    kind, _, name = choice.partition("=")
    started = time.process_time()
    summary = inure.audit(keyword_filter, rows, evade="spam", **{kind: name}).summary
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(
        f"{count} texts of {length:,} characters, {choice}: {peak:.2f} GB, "
        f"{time.process_time() - started:.0f} s, recall {summary['filter']['robust_recall']:.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("choices", nargs="*", default=["suite=filter", "attacks=deepwordbug"])
    parser.add_argument("--case", type=int, nargs=2, metavar=("TEXTS", "CHARACTERS"))
    options = parser.parse_args()
    if options.case:
        measure(*options.case, options.choices[0])
        return
    for case in CASES:
        for choice in options.choices:
            command = [sys.executable, __file__, choice, "--case", *map(str, case)]
            subprocess.run(command, check=True, stderr=subprocess.DEVNULL)


if __name__ == "__main__":
    main()
