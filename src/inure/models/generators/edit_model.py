"""MulGAT's default generator: how attacks edit a text, as counts that carry over between tasks.

Where to edit does not carry over, so the caller may say which words matter.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from random import Random
from typing import Protocol, Self

from pydantic import BaseModel, PositiveInt, ValidationError

from inure.data.pairs import Pair, is_disguise
from inure.errors import InputError
from inure.folders import read_json, write_json
from inure.languages.chinese.words import has_negation
from inure.languages.english.dictionary import dictionary
from inure.languages.english.sense import fitting_words
from inure.languages.english.synonyms import synonyms_of
from inure.languages.english.words import STOP_WORDS, in_case_of, is_fragment, is_negation
from inure.languages.known import BY_CODE, all_words
from inure.perturbations.edits import edits_of, narrowed
from inure.text.spans import Edit, Edits, Texts, Word, differences

EDITS = "edits.json"
SHIPPED = Path(__file__).parent / "data" / EDITS
RATE = 0.15
_FORMAT = 1
_LONGEST_OLD, _LONGEST_NEW = 2, 3
"""The most characters that one typo takes out and puts in."""
_OPTIONS = 4

Counts = dict[str, PositiveInt]


class Guide(Protocol):
    """What a victim can tell about one text. Without it, both choices are left to chance."""

    words: list[Word]
    """Those that it reads."""

    def places(self, rng: Random) -> list[Word]:
        """The words to edit, in order."""

    def worst(self, word: Word, options: Sequence[str]) -> str: ...


class EditModel(BaseModel):
    pairs: PositiveInt
    kinds: Counts
    """How many words got a `typo`, and how many a `swap`."""
    typos: dict[str, Counts]
    """What one or two characters became."""
    swaps: dict[str, Counts]
    distractors: Counts
    """What was added to a text. One that begins with a space went after it."""

    @classmethod
    def learn(cls, pairs: Iterable[Pair]) -> Self:
        typos: defaultdict[str, Counter[str]] = defaultdict(Counter)
        swaps: defaultdict[str, Counter[str]] = defaultdict(Counter)
        kinds: Counter[str] = Counter()
        distractors: Counter[str] = Counter()
        distinct = list(dict.fromkeys(pairs))
        for clean, attacked in distinct:
            if attacked.startswith(f"{clean} ") or attacked.endswith(f" {clean}"):
                distractors[attacked.replace(clean, "", 1)] += 1
                continue
            for word, new in _changed_words(clean, attacked):
                old, is_typo = word.text.lower(), is_disguise(word.text, new)
                if new.lower() in dictionary():
                    if not is_typo and fitting_words(old, [new.lower()]):
                        swaps[old][new.lower()] += 1
                        kinds["swap"] += 1
                elif is_typo or not old.isascii():
                    start, end, written, *_ = narrowed(word, new, "typo")
                    if end - start <= _LONGEST_OLD and len(written) <= _LONGEST_NEW:
                        typos[clean[start:end].lower()][written] += 1
                        kinds["typo"] += 1
        if not (kinds or distractors):
            raise InputError("No pair is left with a typo, a swapped word or an added sentence.")
        tables = {"kinds": kinds, "typos": typos, "swaps": swaps, "distractors": distractors}
        return cls.model_validate({"pairs": len(distinct), **tables})

    @classmethod
    def read(cls, path: Path = SHIPPED) -> Self:
        try:
            return cls.model_validate(read_json(path, _FORMAT))
        except ValidationError as error:
            place = ".".join(map(str, error.errors()[0]["loc"]))
            raise InputError(f"{path} is damaged at {place}. Train the generator again.") from None

    def write(self, path: Path) -> None:
        write_json(path, {"format": _FORMAT, **self.model_dump()})

    def edits(
        self,
        texts: Texts,
        rng: Random,
        rate: float = RATE,
        guide: Guide | None = None,
        distract: bool | None = None,
    ) -> Edits:
        """One copy, with a share `rate` of its words edited, rounded up."""
        words = guide.words if guide else all_words(texts)
        places = guide.places(rng) if guide else rng.sample(own := open_words(words), len(own))
        edits: list[Edit] = []
        for word in places:
            if len(edits) >= math.ceil(rate * len(words)):
                break
            for kind in _in_drawn_order(self.kinds, rng):
                if options := (self._swaps if kind == "swap" else self._typos)(word, rng):
                    new = guide.worst(word, options) if guide else options[0]
                    edits.append(Edit(word.start, word.end, new, kind, word.segment))
                    break
        if words and (self.distracts(rng) if distract is None else distract):
            segment, (added,) = rng.choice(words).segment, _drawn(self.distractors, rng, 1)
            at = len(texts[segment]) if added.startswith(" ") else 0
            edits.append(Edit(at, at, added, "distractor", segment))
        return tuple(edits)

    def distracts(self, rng: Random) -> bool:
        """Whether to add a distractor, which is as likely as it was among the pairs."""
        return rng.random() * self.pairs < sum(self.distractors.values())

    def _typos(self, word: Word, rng: Random) -> list[str]:
        """None of them spells another word, which could change the label."""
        text = word.text
        spans = [
            (start, start + size, written)
            for size in range(1, _LONGEST_OLD + 1)
            for start in range(len(text) - size + 1)
            if (written := self.typos.get(text[start : start + size].lower()))
        ]
        if not spans:
            return [
                text[: edit.start - word.start] + edit.replacement + text[edit.end - word.start :]
                for edit in edits_of(word, ["graph"], rng)
            ]
        chosen = rng.choices(spans, [sum(written.values()) for *_, written in spans], k=_OPTIONS)
        typos = (text[:a] + _drawn(written, rng, 1)[0] + text[b:] for a, b, written in chosen)
        return [typo for typo in typos if typo.lower() not in dictionary()]

    def _swaps(self, word: Word, rng: Random) -> list[str]:
        """Pairs show few of a task's words, so each synonym counts as seen once."""
        lower = word.text.lower()
        counts = Counter(synonyms_of(lower)) + Counter(self.swaps.get(lower, {}))
        # A benign row that gained a slur would teach a filter to pass it.
        harmless = {other: count for other, count in counts.items() if other not in _flagged()}
        return [in_case_of(word.text, other) for other in _drawn(harmless, rng, _OPTIONS)]


@cache
def _flagged() -> frozenset[str]:
    return frozenset(BY_CODE["en"].hidden_words())


def open_words(words: Iterable[Word]) -> list[Word]:
    """Content words. An edit of a negation would change the label."""
    return [word for word in words if _is_open(word.text)]


@lru_cache(maxsize=100_000)
def _is_open(word: str) -> bool:
    is_idle = word.lower() in STOP_WORDS or is_fragment(word)
    return not (is_idle or is_negation(word) or has_negation(word))


def _changed_words(clean: str, attacked: str) -> Iterator[tuple[Word, str]]:
    """Each word that changed by itself, and what it became."""
    for edit in differences(clean, attacked, "recorded"):
        old, new = clean[edit.start : edit.end], edit.replacement
        if len(words := all_words((old,))) == 1:
            text, start, end, _ = words[0]
            if new.startswith(old[:start]) and new[start:].endswith(old[end:]):
                written = new[start : len(new) - len(old[end:])]
                if written and written.lower() != text.lower():
                    yield Word(text, edit.start + start, edit.start + end, 0), written


def _drawn(counts: Counts, rng: Random, size: int) -> list[str]:
    return rng.choices(list(counts), list(counts.values()), k=size) if counts else []


def _in_drawn_order(counts: Counts, rng: Random) -> list[str]:
    """A draw without replacement, by exponential waiting times."""
    return sorted(counts, key=lambda key: rng.expovariate(counts[key]))
