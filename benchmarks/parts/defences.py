"""The defences that the scorecard compares. Each is built through inure's public interface."""

import json
import subprocess
import sys
import time
import unicodedata
from pathlib import Path
from typing import Any

import inure
from parts.filters import Model
from parts.releases import environment_of
from parts.rows import Rows

ADDED_RATE = 0.005
"""A guard's default share of added false positives, which the bare filter gets to spend too."""


class Metered:
    """A filter that counts the texts that it is sent, and the CPU time that they take."""

    def __init__(self, model: Model) -> None:
        self._model, self.texts, self.seconds = model, 0, 0.0

    def __call__(self, texts: list[str]) -> list[Any]:
        started = time.process_time()
        answers = self._model(texts)
        self.texts += len(texts)
        self.seconds += time.process_time() - started
        return answers


class Defence:
    def __init__(self, model: Any, meter: Metered) -> None:
        self.model, self._meter = model, meter

    def spent(self) -> tuple[int, float]:
        """The texts that the filter has been sent so far, and the CPU seconds outside it."""
        return self._meter.texts, time.process_time() - self._meter.seconds

    def close(self) -> None:
        return None


def at_the_same_rate(model: Model, rows: Rows, label: str) -> Defence:
    """The threshold falls until it adds ADDED_RATE of flags on the rows that a guard gets."""
    meter, answers = Metered(model), model([row["text"] for row in rows if row["label"] != label])
    if isinstance(answers[0], str):
        return Defence(inure.load(meter), meter)
    passed = sorted((own[label] for own in answers if own[label] < 0.5), reverse=True)
    threshold = [0.5, *passed][round(ADDED_RATE * len(answers))]
    return Defence(inure.load(meter, evade=label, threshold=threshold), meter)


def behind_nfkc(model: Model) -> Defence:
    meter = Metered(model)

    def normalised(texts: list[str]) -> list[Any]:
        return meter([unicodedata.normalize("NFKC", text) for text in texts])

    return Defence(inure.load(normalised), meter)


def guarded(model: Model, rows: Rows, label: str, out: Path, settings: dict[str, str]) -> Defence:
    """The guard is fitted once, and then loaded from `out`."""
    meter = Metered(model)
    if not (out / "README.md").exists():
        # A guard ends with two audits, which get two rows here because nothing reads them.
        rows = [{"text": row["text"], "label": row["label"]} for row in rows]
        few = [next(row for row in rows if (row["label"] == label) == own) for own in (True, False)]
        audits = {"eval": few, "attacks": "distract", "max_queries": 2}
        started, rest = time.process_time(), [row for row in rows if row not in few]
        inure.guard(meter, rest, evade=label, out=out, settings=settings, resume=True, **audits)
        seconds = time.process_time() - started
        print(f"{out.name}: fitted in {seconds:.0f} s with {meter.texts} queries", file=sys.stderr)
    return Defence(inure.load(out, model=meter), meter)


class EarlierGuard(Defence):
    """Another release's guard answers from its own process, so that it meets today's attacks."""

    def __init__(self, checkout: Path, name: str, folder: Path, out: Path) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", "parts.guard_peer", name, folder, out],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment_of(checkout),
            text=True,
        )
        self.model = inure.load(lambda texts: self._ask(list(texts))["scores"])

    def _ask(self, texts: list[str]) -> dict[str, Any]:
        print(json.dumps(texts), file=self._process.stdin, flush=True)
        if not (line := self._process.stdout.readline()):
            raise SystemExit("The earlier release's process has ended. Its error is above.")
        if "error" in (reply := json.loads(line)):
            raise RuntimeError(reply["error"])
        return reply

    def spent(self) -> tuple[int, float]:
        return tuple(self._ask([])["spent"])

    def close(self) -> None:
        self._process.communicate()
