"""The model's answers while a guard is fitted. A journal keeps them for `--resume`."""

import json
import time
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from inure.attacks.scorer import Scorer
from inure.errors import InputError
from inure.guarding.mail import as_message
from inure.progress import note, progress
from inure.runtime.decision import bar_for
from inure.runtime.scale import Scale
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Texts

JOURNAL = "queries.jsonl"
SUREST, _AT_ONCE, _FEW = 20.0, 256, 8


class Answers(NamedTuple):
    """A row for each text and a column for each guarded class."""

    leads: NDArray[np.float64]
    """The log-odds above the model's threshold, or NaN where it failed."""
    flagged: NDArray[np.bool_]
    """By the model's own rule."""

    def passed(self, column: int | None = None) -> list[bool]:
        """For each text, whether it lacks that class, or all of them."""
        flagged = self.flagged if column is None else self.flagged[:, [column]]
        return [not any(row) for row in flagged.tolist()]


class Asker:
    def __init__(self, victim: Victim, classes: Sequence[int], journal: Path | None = None) -> None:
        self.victim, self.classes, self._journal = victim, classes, journal
        self.takes_mail = False
        """Whether a text that is no message is sent as the body of one."""
        self.decision, self._scorer = victim.decision, Scorer(victim)
        # Keyed by a hash, so that the journal holds no text.
        self._outputs: dict[str, list[float] | None] = {}
        self._is_unchecked = bool(journal and journal.exists())
        for line in journal.read_text().splitlines() if journal and self._is_unchecked else ():
            with suppress(ValueError):  # A killed run may have torn its last line.
                self._outputs.update(json.loads(line))

    def estimate(self, sample: Sequence[Texts], queries: int, characters: int) -> None:
        """Says what the fit will take, from the time that the model needs for a sample."""
        if self._is_unchecked:
            self._check_journal(sample)
            note(f"Resuming with {len(self._outputs):,} answers from before.")
            return
        started = time.monotonic()
        self.answers(sample)
        # Half of a model's time is taken to go with the texts, and half with their length.
        shares = (
            queries / len(sample),
            characters / (sum(len(text) for texts in sample for text in texts) + 1),
        )
        seconds = round((time.monotonic() - started) * (min(shares) + sum(shares) / 2) / 2)
        note(
            f"Fitting asks {self.victim.name} about {queries:,} texts at most, which takes about "
            f"{timedelta(seconds=seconds)}."
        )

    def answers(self, inputs: Sequence[Texts], title: str = "") -> Answers:
        keys = list(map(fingerprint, inputs))
        new = list(
            {
                key: texts
                for key, texts in zip(keys, inputs, strict=True)
                if key not in self._outputs
            }.items()
        )
        with progress(title, len(new)) if title and new else nullcontext(lambda _: None) as advance:
            for start in range(0, len(new), _AT_ONCE):
                self._ask(dict(new[start : start + _AT_ONCE]))
                advance(min(_AT_ONCE, len(new) - start))
        found = np.array([self._read(self._outputs[key]) for key in keys])
        found = found.reshape(len(keys), 2, len(self.classes))
        return Answers(found[:, 0], found[:, 1] == 1)

    def choose_thresholds(self, benign: Sequence[Texts], rate: float) -> None:
        """From here on the model flags that share of texts like these, which it has answered."""
        outputs = [np.array(row) for texts in benign if (row := self._outputs[fingerprint(texts)])]
        decision, thresholds = self.decision, {}
        for at in self.classes:
            bar = bar_for([decision.evidence(row, at) for row in outputs], rate)
            thresholds[at] = decision.scale.score_of(bar)
        self.decision = decision.with_thresholds(thresholds)
        if self.answers(benign).flagged.mean() > 2 * rate + 1 / len(benign):
            raise InputError(
                f"{self.victim.name} is certain about more than {rate:.1%} of the benign rows, so "
                "no threshold gives that rate. Leave out --false-positive-rate."
            )

    def _ask(self, inputs: dict[str, Texts]) -> None:
        sent = [(as_message(texts[0]),) if self.takes_mail else texts for texts in inputs.values()]
        scores = self._scorer.exact(sent)
        if len(scores) > _FEW and all(isinstance(score, str) for score in scores):
            raise InputError(f"{self.victim.name} failed on every text: {scores[0]}")
        outputs = [None if isinstance(score, str) else score.tolist() for score in scores]
        self._outputs.update(answered := dict(zip(inputs, outputs, strict=True)))
        if self._journal:
            with self._journal.open("a") as file:
                print(f"\n{json.dumps(answered)}", file=file)

    def _read(self, outputs: list[float] | None) -> list[list[float]]:
        if outputs is None:
            return [[np.nan] * len(self.classes)] * 2
        decision, row = self.decision, np.array(outputs)
        bound, raised = np.inf if decision.scale is Scale.RAW else SUREST, decision.raised(row)
        leads = [min(max(decision.lead(row, at), -bound), bound) for at in self.classes]
        return [leads, [at in raised for at in self.classes]]

    def _check_journal(self, sample: Sequence[Texts]) -> None:
        before, now = (
            self.answers(sample).leads,
            Asker(self.victim, self.classes).answers(sample).leads,
        )
        if not np.allclose(
            before, now, atol=0.25 if self.victim.is_remote else 0.01, equal_nan=True
        ):
            raise InputError(
                f"Cannot resume: {self.victim.name} answers differently from the model that this "
                "run began with. Hand in that model, or give --out a new folder."
            )
