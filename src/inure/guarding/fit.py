"""From a model and labelled rows to a guard: distil the weights, then calibrate on other rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, compress
from operator import not_
from pathlib import Path

import numpy as np

from inure.auditing.thresholds import check_enough, is_benign
from inure.data.labels import LabelMatch
from inure.data.rows import Row
from inure.errors import InputError
from inure.guarding import calibration
from inure.guarding.asking import Asker
from inure.guarding.distilling import WIDTH, Budget, Distilled, Distilling
from inure.guarding.floor import BANDS, Floor
from inure.guarding.honest import honest_texts
from inure.guarding.mail import as_shown
from inure.guarding.record import GuardRecord, ModelRecord
from inure.guarding.rereading import Rereader, guard_readers
from inure.guarding.rule import Rule
from inure.guarding.settings import GuardSettings
from inure.languages.frequencies import NAMES
from inure.languages.known import codes_of
from inure.progress import note
from inure.reading.learning import LEAST_ROWS, learn
from inure.reading.learnt import Learnt
from inure.reading.readers import Readers
from inure.results.summary import Count, GuardChecks
from inure.runtime.decision import rows_needed
from inure.runtime.victim import Victim
from inure.seeds import rng_for
from inure.text.mail import parsed_mail
from inure.text.spans import Texts

_LEAST_BENIGN_ROWS, _SHARE_THAT_FITS, _SAMPLE = 30, 0.3, 64
_CHARACTERS_OF_A_PROBE = 15


def budget_for(settings: GuardSettings, is_remote: bool) -> Budget:
    """A service charges for each text."""
    if is_remote:
        return Budget(rows=600, words=min(settings.words, 1000), telling_words=100, thinned=200)
    return Budget(rows=4000, words=settings.words, telling_words=400, thinned=1000)


def planned_queries(rows: int, settings: GuardSettings, is_remote: bool, labels: int = 1) -> int:
    """The most texts that fitting sends to the model, for so many rows and guarded labels."""
    budget = budget_for(settings, is_remote)
    return min(rows, 2 * budget.rows) + labels * budget.probes + calibration.MOST_QUERIES


@dataclass(frozen=True)
class Lessons:
    """What the owner has confirmed."""

    pairs: Sequence[tuple[str, str]] = ()
    """Plain texts, each with its disguise."""
    honest: Sequence[str] = ()


@dataclass(frozen=True)
class Fitting:
    victim: Victim
    """With the thresholds that the owner asked for."""
    labels: LabelMatch
    watched: Sequence[int]
    rate: float
    """The share of benign texts that the guard may flag besides."""
    total_rate: float | None
    """Of the model and the guard together. None leaves the model's rule as it is."""
    settings: GuardSettings
    seed: int

    def check(self, rows: Sequence[Row]) -> None:
        for at in self.watched:
            benign = sum(is_benign(row, self.labels, at) for row in rows)
            if self.total_rate is not None:
                check_enough(benign, self.total_rate, self.labels.name_of(at))
            if benign < _LEAST_BENIGN_ROWS:
                raise InputError(
                    f"A guard needs at least {_LEAST_BENIGN_ROWS} benign rows to calibrate on, "
                    f"besides those that are audited, and {self.labels.name_of(at)} has {benign}. "
                    "Add benign rows."
                )
        if not any(self._labels_of(row) for row in rows):
            raise InputError("No row that is left to fit the guard on has the label of --evade.")

    def fit(
        self,
        rows: Sequence[Row],
        model: ModelRecord,
        code: str | None,
        lessons: Lessons,
        journal: Path | None = None,
    ) -> tuple[GuardRecord, Learnt]:
        rng, budget = rng_for(self.seed, "guard"), budget_for(self.settings, self.victim.is_remote)
        distinct = list({row.texts: row for row in rows}.values())
        rng.shuffle(distinct)
        positive = [row for row in distinct if self._labels_of(row)][: budget.rows]
        benign = [row.texts for row in distinct if self._is_benign(row)][: budget.rows]
        inputs = [*benign, *(row.texts for row in positive)]
        asker = Asker(self.victim, self.watched, journal)
        asker.takes_mail = model.width == 1 and all(parsed_mail(texts[0]) for texts in benign)
        asker.estimate(
            # A retrained model may differ on its catches alone, so the sample holds both kinds.
            [*benign[: _SAMPLE // 2], *(row.texts for row in positive[: _SAMPLE // 2])],
            planned_queries(len(inputs), self.settings, self.victim.is_remote, len(self.watched)),
            sum(len(text) for texts in inputs for text in texts)
            + _CHARACTERS_OF_A_PROBE * budget.probes,
        )
        leads = asker.answers(inputs, "Scoring rows").leads
        if self.total_rate is not None:
            asker.choose_thresholds(benign, self.total_rate - self.rate)

        unit = float(np.nanstd(leads)) / 3 or 1
        cut = min(int(_SHARE_THAT_FITS * len(benign)), max(len(benign) - _LEAST_BENIGN_ROWS, 0))
        fitting, calibrating = benign[:cut], benign[cut:]
        shown = [
            tuple(map(as_shown, texts)) for texts in (*fitting, *(row.texts for row in positive))
        ]
        codes = [code] if code else codes_of(shown) or ["en"]
        learnt = _learnt(shown[:cut], lessons)
        distilling = Distilling(asker, budget, codes, model.width, rng)
        distilled = {
            at: self._distilled(distilling, at, positive, fitting, lessons) for at in self.watched
        }
        watched = _highest([fitted.levels for fitted in distilled.values()])
        has_rows = len(calibrating) >= rows_needed(self.rate)
        # Where the rows are too few to show the rate, the regression's own boundary is the least.
        floors = {}
        for at, fitted in distilled.items():
            least = [round(fitted.even_odds / (3 if has_rows else 1), 2)] * (len(BANDS) + 1)
            floors[at] = Floor(
                weights=fitted.weights, width=WIDTH, thresholds=least, reread_thresholds=least
            )
        readers = guard_readers(codes, learnt, watched) if self.settings.guess else None

        draft = Rule(floors, Rereader(readers, watched, calibration.BOLDEST), unit)
        note(f"Calibrating on {len(calibrating):,} benign rows, and on honest text of other kinds.")
        others = _honest_inputs("calibrating", draft, asker, model.width).values()
        confirmed = [(text,) * model.width for text in lessons.honest]
        benign_texts = calibration.Benign(calibrating, list(chain(*others)), confirmed)
        found = calibration.Calibration(asker, draft, self.rate, benign_texts)
        checks = GuardChecks(
            rate=self.rate,
            bands=found.bands,
            is_reader_limited=found.is_reader_limited,
            honest={
                kind: Count(count=found.added(inputs), rows=len(inputs))
                for kind, inputs in _honest_inputs("checking", draft, asker, model.width).items()
            },
            held=_share_held(asker, found.rule, [row.texts for row in positive[:500]]),
        )
        record = GuardRecord(
            model=model,
            classes=list(self.victim.classes),
            decision=asker.decision,
            settings=self.settings.model_copy(update={"pairs": None, "honest": None}),
            unit=unit,
            languages=[NAMES[code] for code in codes],
            least_probability=found.rule.rereader.least_probability,
            least_recovered=found.rule.least_recovered,
            slack=found.rule.slack,
            checks=checks,
            floors=dict(found.rule.floors),
            watched=watched,
        )
        return record, learnt

    def _distilled(
        self,
        distilling: Distilling,
        at: int,
        positive: Sequence[Row],
        benign: Sequence[Texts],
        lessons: Lessons,
    ) -> Distilled:
        asker, column = distilling.asker, self.watched.index(at)
        own = [row.texts for row in positive if at in self._labels_of(row)]
        own += [(plain,) * distilling.width for plain, _ in lessons.pairs]
        passing = compress(benign, asker.answers(benign).passed(column))
        return distilling.distilled(
            column,
            [as_shown(" ".join(dict.fromkeys(texts))) for texts in own],
            asker.answers(own).flagged[:, column].tolist(),
            [as_shown(" ".join(texts)) for texts in passing],
            [text for texts in _honest("fitting").values() for text in texts],
            lessons.honest,
        )

    def _labels_of(self, row: Row) -> set[int]:
        """The guarded classes that it is known to have."""
        if not row.marks:
            return {self.labels.class_of[row.label]}.intersection(self.watched)
        return set(compress(self.labels.class_of.values(), row.marks)).intersection(self.watched)

    def _is_benign(self, row: Row) -> bool:
        lacks_one = any(is_benign(row, self.labels, at) for at in self.watched)
        return lacks_one and not self._labels_of(row)


def _honest(use: str) -> dict[str, list[str]]:
    """No text serves two uses."""
    turns = {"fitting": (0, 3), "calibrating": (1, 4), "checking": (2,)}[use]
    return {
        kind: [text for at, text in enumerate(texts) if at % 5 in turns]
        for kind, texts in honest_texts().items()
    }


def _honest_inputs(use: str, rule: Rule, asker: Asker, width: int) -> dict[str, list[Texts]]:
    """Without the styled texts that the model flags in plain letters too, as the guard will."""
    inputs = {kind: [(text,) * width for text in texts] for kind, texts in _honest(use).items()}
    plain = [
        next((second.reading.texts for second in rule.assess(texts).seconds), texts)
        for texts in inputs["styled"]
    ]
    return inputs | {"styled": list(compress(inputs["styled"], asker.answers(plain).passed()))}


def _learnt(benign: Sequence[Texts], lessons: Lessons) -> Learnt:
    """Only benign rows teach the reader words, since a disguise must not become one."""
    learnt = learn([text for texts in benign for text in texts], lessons.pairs, None, False)
    readers = Readers((), learnt)
    misread = {
        text[found.start : found.end].casefold(): LEAST_ROWS
        for text in lessons.honest
        for found in readers.candidates(text)
    }
    return learnt.model_copy(update={"words": misread | learnt.words})


def _highest(levels: Sequence[dict[str, float]]) -> dict[str, float]:
    words = dict.fromkeys(word for own in levels for word in own)
    return {word: max(own.get(word, 0) for own in levels) for word in words}


def _share_held(asker: Asker, rule: Rule, positive: Sequence[Texts]) -> float | None:
    """The share of the catches that the floor certifies."""
    catches = list(compress(positive, map(not_, asker.answers(positive).passed())))
    held = sum(
        any(rule.certifies(assessment, at) for at in rule.floors)
        for assessment in map(rule.assess, catches)
    )
    return held / len(catches) if catches else None
