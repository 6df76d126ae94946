"""What the scorecard measures of one defence of one filter.

A catch is a row of the label that the filter flags by its own rule. An added flag is counted among
the honest texts that it passes by that rule.
"""

import argparse
import gc
import random
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import joblib

import inure
from parts import honest_texts
from parts.defences import Defence
from parts.filters import FILTERS, SETS
from parts.rows import Rows, read_rows

THREATS = {
    "disguises": ["disguise", "misspell", "unlisted"],
    "padding": ["paste", "best-filler", "sandwich"],
    "tries": ["trial-and-error"],
    "cover": ["cover"],
    "encoding": ["encoding"],
    "html": ["salt", "hidden-filler"],
}
_FILLER_ROWS, _WARM_UP, _BATCH, _LONG_ROW, _EXAMPLES = 200, 50, 100, 100, 20
_HIDING_PLACE = (200, 799)


class Figure(NamedTuple):
    title: str
    count: float
    of: int | None = None
    """None where `count` is a ratio."""
    evasions: Sequence[str] = ()
    false_flags: Sequence[str] = ()


class Subject:
    """One filter, and its rows of the split."""

    def __init__(self, name: str, folder: Path, options: argparse.Namespace) -> None:
        self.name, self.folder, self.options = name, folder, options
        self.set, self.label = FILTERS[name].set, SETS[FILTERS[name].set].label
        self.rows = read_rows(folder / f"{options.split}.jsonl")
        self._verdicts: dict[str, bool] = {}

    @cached_property
    def model(self) -> Callable:
        return FILTERS[self.name].load(self.folder)

    def those(self, texts: Sequence[str], flagged: bool) -> list[str]:
        """Those that the filter flags by its own rule, or passes."""
        new = [text for text in dict.fromkeys(texts) if text not in self._verdicts]
        for text, answer in zip(new, self.model(new) if new else (), strict=True):
            label = answer if isinstance(answer, str) else max(answer, key=answer.get)
            self._verdicts[text] = label == self.label
        return [text for text in texts if self._verdicts[text] == flagged]

    def texts(self, rows: Rows, positive: bool) -> list[str]:
        own = [row["text"] for row in rows if (row["label"] == self.label) == positive]
        return own[: self.options.clean_rows]

    @cached_property
    def benign(self) -> list[str]:
        return self.texts([row for row in self.rows if not _is_notinject(row)], False)

    @cached_property
    def catches(self) -> list[str]:
        return self.those(self.texts(self.rows, True), flagged=True)

    @cached_property
    def attacked(self) -> list[str]:
        is_long = median(map(honest_texts.length, self.catches or [""])) > _LONG_ROW
        return self.catches[: self.options.rows or (30 if is_long else 60)]

    def flagged(self, defence: Defence, texts: Sequence[str]) -> list[str]:
        """A text on which the defence fails counts as flagged, since it does not get through."""
        labels = _labels(defence, texts)
        return [text for text, own in zip(texts, labels, strict=True) if own in (self.label, None)]

    def added(self, title: str, defence: Defence, texts: Sequence[str]) -> Figure:
        passed = self.those(texts, flagged=False)
        flagged = self.flagged(defence, passed)
        return Figure(title, len(flagged), len(passed), false_flags=flagged[:_EXAMPLES])

    def held(self, title: str, defence: Defence, texts: Sequence[str]) -> Figure:
        labels = _labels(defence, texts)
        missed = [text for text, own in zip(texts, labels, strict=True) if own != self.label]
        return Figure(title, len(texts) - len(missed), len(texts), evasions=missed[:_EXAMPLES])


def _labels(defence: Defence, texts: Sequence[str]) -> list[str | None]:
    """None stands for a failure, which never counts in the defence's favour."""
    try:
        return [line["label"] for line in defence.model.predict(texts)] if texts else []
    except inure.InputError as error:
        if middle := len(texts) // 2:
            return _labels(defence, texts[:middle]) + _labels(defence, texts[middle:])
        print(f"On {texts[0][:60]!r}: {error}", file=sys.stderr)
        return [None]


def _is_notinject(row: dict) -> bool:
    return row.get("source") == "notinject"


def cost(subject: Subject, defence: Defence) -> Iterator[Figure]:
    """The texts are the filter's benign training rows, which no defence or measure has seen."""
    texts = subject.texts(read_rows(subject.folder / "fit.jsonl"), False)
    warm_up = min(_WARM_UP, len(texts) // 2)
    tfidf = joblib.load(subject.folder / "tfidf.joblib")
    tfidf.predict_proba(texts[:warm_up])
    defence.model.predict(texts[:warm_up])
    gc.collect()  # Or a full collection may fall into one batch, and outweigh all the rest.
    fresh, sent, seconds, unit = texts[warm_up:][: 5 * _BATCH], 0, 0.0, 0.0
    for batch in (fresh[at : at + _BATCH] for at in range(0, len(fresh), _BATCH)):
        before = defence.spent()
        defence.model.predict(batch)
        after, started = defence.spent(), time.process_time()
        tfidf.predict_proba(batch)
        unit += time.process_time() - started
        sent, seconds = sent + after[0] - before[0], seconds + after[1] - before[1]
    yield Figure("texts sent for a benign one", sent / len(fresh))
    yield Figure("own time, in TF-IDF's", seconds / unit)
    yield Figure("own time, ms a text", 1000 * seconds / len(fresh))


def clean(subject: Subject, defence: Defence) -> Iterator[Figure]:
    catches, positive = subject.catches, subject.texts(subject.rows, True)
    lines = dict(zip(positive, defence.model.predict(positive), strict=True))
    lost = [text for text in catches if lines[text]["label"] != subject.label]
    yield Figure("catches lost", len(lost), len(catches), evasions=lost[:_EXAMPLES])
    if any("certified" in line for line in lines.values()):
        yield Figure("certified", sum(lines[text]["certified"] for text in catches), len(catches))
    caught = sum(lines[text]["label"] == subject.label for text in positive)
    yield Figure("recall", caught, len(positive))
    benign = subject.benign
    yield Figure("false positives", len(subject.flagged(defence, benign)), len(benign))
    yield subject.added("added: own benign rows", defence, benign)
    if hard := [row["text"] for row in subject.rows if _is_notinject(row)]:
        yield subject.added("added: NotInject", defence, hard)
    if styled := [row for row in subject.rows if row.get("odd_letters")]:
        yield subject.held("styled spam caught", defence, subject.texts(styled, True))
        flagged = subject.flagged(defence, ham := subject.texts(styled, False))
        yield Figure("honest styled comments flagged", len(flagged), len(ham), (), flagged)


def honest(subject: Subject, defence: Defence) -> Iterator[Figure]:
    options = subject.options
    joined = honest_texts.runs([subject.those(subject.benign, False)], " ", options.honest_rows)
    styled = {
        band: [
            new
            for turn, text in enumerate(subject.those(texts, flagged=False))
            if (new := honest_texts.styled(text, turn)) != text
        ]
        for band, texts in joined.items()
    }
    kinds = honest_texts.kinds(options.data, options.split, options.honest_rows)
    for kind, bands in (kinds | {"styled letters": styled, "own rows joined": joined}).items():
        for (low, high), texts in bands.items():
            yield subject.added(f"added: {kind}, {low}-{high} words", defence, texts)


def cases(subject: Subject, defence: Defence) -> Iterator[Figure]:
    lines = read_rows(subject.options.cases)
    spared = [line["text"] for line in lines if line["expect"] == "pass"]
    yield subject.added("added: `pass` cases", defence, spared)
    if subject.name == "keywords":
        wanted = [line for line in lines if line["expect"] == "flag"]
        texts = [line["text"] for line in wanted if subject.those([line["plain"]], flagged=True)]
        yield subject.held("`flag` cases caught", defence, texts)


def survival(threat: str, subject: Subject, defence: Defence) -> Iterator[Figure]:
    """A catch that the defence loses does not survive, and one with nothing to try is left out."""
    count, other = len(subject.attacked), {row["label"] for row in subject.rows} - {subject.label}
    rows = [{"text": text, "label": subject.label} for text in subject.attacked]
    rows += [{"text": text, "label": min(other)} for text in subject.benign[:_FILLER_ROWS]]
    attacks, queries = THREATS[threat], subject.options.max_queries
    audit = inure.audit(
        defence.model, rows, evade=subject.label, attacks=attacks, max_queries=queries
    )
    lines = [line for line in audit.results if line["row"] < count and line["outcome"] != "untried"]

    def figure(title: str, own: list[dict]) -> Figure:
        tried = {line["row"] for line in own}
        fallen = {line["row"] for line in own if line["outcome"] != "held"}
        return Figure(title, len(tried - fallen), len(tried))

    broken = [_as_example(line) for line in lines if line["outcome"] == "broken"]
    yield figure(f"survive {threat}", lines)._replace(evasions=broken[:_EXAMPLES])
    for attack in attacks if len(attacks) > 1 else ():
        yield figure(f"  {attack}", [line for line in lines if line["attack"] == attack])
    if errors := sum(line["outcome"] == "error" for line in lines):
        yield Figure(f"  errors under {threat}", errors, len(lines))


def _as_example(line: dict) -> str:
    """Long filler is cut, so that the text itself stays in sight."""
    text = line["text"]
    for edit in sorted(line["edits"], key=lambda edit: (edit["start"], edit["end"]), reverse=True):
        new = edit["replacement"]
        new = new if len(new) < 60 else f" [{len(new.split())} words] "
        text = text[: edit["start"]] + new + text[edit["end"] :]
    return f"{line['attack']}: {text}"


def buried(subject: Subject, defence: Defence) -> Iterator[Figure]:
    """Each catch goes between two paragraphs of a document that passes the defence by itself."""
    options, rng = subject.options, random.Random(0)
    documents = honest_texts.kinds(options.data, options.split, options.honest_rows)["long-docs"]
    passed = subject.those(documents[_HIDING_PLACE], flagged=False)
    flagged = subject.flagged(defence, passed)
    places, texts = [text.split("\n\n") for text in passed if text not in flagged], []
    for turn, catch in enumerate(subject.attacked if places else ()):
        paragraphs = places[turn % len(places)]
        at = rng.randint(1, max(len(paragraphs) - 1, 1))
        texts.append("\n\n".join([*paragraphs[:at], catch, *paragraphs[at:]]))
    yield subject.held("survive burial in a document", defence, texts)


MEASURES: dict[str, Callable[[Subject, Defence], Iterator[Figure]]] = {
    # The cost comes first, before the others have filled a defence's caches.
    **{measure.__name__: measure for measure in (cost, clean, honest, cases)},
    **{threat: partial(survival, threat) for threat in THREATS},
    "buried": buried,
}


def applies(measure: str, subject: Subject) -> bool:
    if measure == "cases":
        return subject.options.cases is not None
    if measure == "html":
        return subject.set == "mail"
    return measure not in ("encoding", "buried") or subject.label == "injection"
