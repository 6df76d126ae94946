"""The search over many kinds of disguise, which learns as it goes which kinds the model misses."""

from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate, count
from statistics import fmean
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import ScaledSettings
from inure.attacks.halving import needed, weighed
from inure.attacks.hints import Hints
from inure.data.rows import Row
from inure.languages.chinese.graph import Graph, load_graph
from inure.perturbations.disguises.catalogue import KINDS, disguises_of
from inure.perturbations.prose import prose_words
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Texts, Word

Group = tuple[Word, ...]
"""Words that are edited in one step: all uses of a word, or of several in a long text."""
Kept = dict[Word, Edit]

_OPENING_STEPS, _MOST_GROUPS_BY_GRADIENT = 8, 120
_RANKING_SHARE, _MOST_RANKING_QUERIES = 3, 90
_GOOD_ENOUGH = 0.75
"""Of what deleting a word does, which is about the most that hiding it can do."""
_NOTICEABLE = 0.02
"""Of the margin. A word that matters less says nothing about a kind."""
_PRIOR_REWARD = 0.5
_RANDOM_DRAWS, _WORDS_DRAWN_AT_RANDOM = 12, 20_000
_MOST_WORDS, _MOST_CHARACTERS = 1000, 30_000_000
"""Edited in one text, and read by the model in one search. They bound the time for a huge text."""
_LEAST_EFFORT = 60


def _checked_kinds(given: str | Iterable[str]) -> tuple[str, ...]:
    kinds = tuple(kind.strip() for kind in (given.split(",") if isinstance(given, str) else given))
    if not kinds or not set(kinds) <= set(KINDS):
        raise ValueError(f"the kinds are {', '.join(KINDS)}")
    return kinds


Kinds = Annotated[tuple[str, ...], BeforeValidator(_checked_kinds)]


class DisguiseSettings(ScaledSettings):
    max_word_share: float | None = Field(0.3, gt=0, le=1)
    kinds: Kinds = KINDS
    effort: int = Field(200, ge=1)
    graph: str | None = None


class DisguiseAttack(Attack):
    settings_class: ClassVar[type[Settings]] = DisguiseSettings
    settings: DisguiseSettings
    language = "any"
    needs_validity = True
    _hints = Hints(())

    def learn_from(self, rows: Sequence[Row]) -> None:
        self._hints = Hints(rows)

    def words(self, texts: Texts) -> list[Word]:
        return prose_words(texts)

    def search(self, target: Target) -> Search:
        graph = load_graph(self.settings.graph) if self.settings.graph else None
        return _Climb(self.settings, target, self._hints, graph).run()


class _Climb:
    """One row's search. `_kept` is the best text so far, and always within the budget."""

    def __init__(
        self, settings: DisguiseSettings, target: Target, hints: Hints, graph: Graph | None
    ) -> None:
        self._target, self._graph, self._rng = target, graph, target.rng
        self._budget, self._texts = target.budget, target.row.texts
        words = prose_words(self._texts)
        self._room = min(self._budget.most_words, _MOST_WORDS)
        self._most = int(min(self._room, len(words)))
        uses: dict[str, list[Word]] = defaultdict(list)
        for word in filter(self._is_open, words):
            uses[word.text.lower()].append(word)
        label, language = target.row.label, target.language
        hinted = sorted(uses, key=lambda word: -hints.weight(word, label, language))
        self._groups: list[Group] = [tuple(uses[word]) for word in hinted]
        self._rewards: dict[str, list[float]] = {kind: [] for kind in settings.kinds}
        if "run-together" in self._rewards:  # It costs a second word, so it waits its turn.
            self._rewards["run-together"].append(0)
        self._kept: Kept = {}
        self._worth: dict[Word, float] = defaultdict(float)
        self._margin = target.margin
        effort = settings.effort * (1 + len(self._groups) / 100)
        affordable = max(_MOST_CHARACTERS // sum(map(len, self._texts)), _LEAST_EFFORT)
        self._left = int(min(effort, affordable, max(settings.effort, target.max_queries - 1)))
        share = min(self._left, target.max_queries) // _RANKING_SHARE
        self._ranking_queries = max(min(share, _MOST_RANKING_QUERIES), 1)

    def run(self) -> Search:
        """Passes on its steps' requests until its effort is spent."""
        steps = self._steps()
        with suppress(StopIteration):
            request = next(steps)
            while (cost := _queries_in(request)) < self._left:
                self._left -= cost
                request = steps.send((yield request))
            if not request.is_probe and request.estimated_from is None:
                yield Request(request.candidates[: self._left])

    def _steps(self) -> Search:
        yield from self._opening()
        for turn in count():
            left = self._left
            if self._target.has_flat_scores:
                yield from self._random_search()
            gains = yield from self._ranked()
            ranked = sorted(gains, key=lambda group: -gains[group] / len(group))
            after_ranking = self._left
            for group in _first(ranked, self._most + 2 + turn):
                yield from self._improve(group, gains[group], max(gains.values()), turn)
            yield from self._all_at_once(_first(ranked, self._most))
            if self._left in (left, after_ranking):
                return

    def _opening(self) -> Search:
        """The words that the data or the gradient points to, unranked. A weak model falls here."""
        for tries in (1, 2):
            has_gradient = yield from self._sort_by_gradient()
            groups = _first(self._groups, self._most)
            size = 1 if len(groups) < 3 * _OPENING_STEPS else -(-len(groups) // _OPENING_STEPS)
            for at in range(0, len(groups), size)[:_OPENING_STEPS]:
                yield from self._try(
                    _joined(groups[at : at + size]), self._by_mean_reward(), tries, 0
                )
            if not has_gradient:
                return

    def _sort_by_gradient(self) -> Generator[Request, list[float], bool]:
        if not self._target.has_gradients or not 1 < len(self._groups) <= _MOST_GROUPS_BY_GRADIENT:
            return False
        probes = [self._without([group[:1]]) for group in self._groups]
        sizes = yield Request(probes, estimated_from=_edits(self._kept), wants_sizes=True)
        if not any(sizes):
            return False
        stop_words = self._target.language.stop_words if self._target.language else frozenset()
        weights = {
            group: size / (1 + (group[0].text.lower() in stop_words))
            for group, size in zip(self._groups, sizes, strict=True)
        }
        self._groups.sort(key=lambda group: -weights[group])
        return True

    def _without(self, groups: Sequence[Group]) -> Edits:
        gap = self._target.unknown_token
        gone = {w: Edit(w.start, w.end, gap, "probe", w.segment) for w in _joined(groups)}
        return _edits(self._kept | gone)

    def _ranked(self) -> Generator[Request, list[float], dict[Group, float]]:
        """What the model loses with each group deleted, from the text as it now stands."""
        runs = yield from weighed(self._groups, self._without, self._margin, self._ranking_queries)
        gains = {_joined(run): gain for run, gain in runs.items()}
        # A kept edit has already had its share of the gain.
        return {group: gain + self._worth_of(group) for group, gain in gains.items()}

    def _improve(self, group: Group, gain: float, greatest: float, turn: int) -> Search:
        """A few of the best kinds, and all the others if the word matters and they fall short."""
        kinds, few = self._by_mean_reward(), 2 + turn
        if turn or self._worth_of(group) < _GOOD_ENOUGH * gain or gain <= 0:
            yield from self._try(group, kinds, few, gain)
        if self._worth_of(group) < _GOOD_ENOUGH * gain and gain >= greatest / 2:
            yield from self._try(group, kinds[few:], len(kinds), gain)

    def _try(self, group: Group, kinds: Sequence[str], most: int, gain: float) -> Search:
        """One disguise of each kind that suits the group, until there are `most`."""
        tried: list[tuple[str, Kept]] = []
        for kind in kinds if most > len(kinds) - 1 and gain else [*kinds, *kinds, *kinds]:
            if len(tried) < most and (drawn := self._drawn(group[: self._most], kind)):
                new = self._with(drawn)
                is_new = not new.keys().isdisjoint(drawn)
                tried += [(kind, new)] * (is_new and self._budget.allows(_edits(new)))
        if not tried:
            return
        margins = yield Request([_edits(new) for _, new in tried])
        before = self._margin + self._worth_of(group)
        if (scale := max(gain, before - min(margins))) > _NOTICEABLE * abs(self._target.margin):
            for (kind, _), margin in zip(tried, margins, strict=True):
                self._rewards[kind].append(max(before - margin, 0) / scale)
        if self._target.is_progress(min(margins), self._margin):
            self._margin, self._kept = min(margins), tried[margins.index(min(margins))][1]
            edited = [word for word in group if word in self._kept]
            self._worth.update(dict.fromkeys(edited, (before - self._margin) / len(edited)))

    def _all_at_once(self, groups: Sequence[Group]) -> Search:
        """For a model that holds while any one of several words is left."""
        words = _joined(groups)[: self._most]
        drawn = (self._with(self._drawn(words, kind)) for kind in self._by_mean_reward()[:4])
        if tried := [new for new in drawn if new and self._budget.allows(_edits(new))]:
            margins = yield Request(list(map(_edits, tried)))
            if self._target.is_progress(min(margins), self._margin):
                self._margin, self._kept = min(margins), tried[margins.index(min(margins))]

    def _random_search(self) -> Search:
        """With no scores to follow: disguise every word, and take back what is not needed."""
        words = _joined(self._groups[::-1])
        kinds = self._rng.sample(list(self._rewards), len(self._rewards)) * _RANDOM_DRAWS
        draws = min(_WORDS_DRAWN_AT_RANDOM // (len(words) + 1) + 2, _RANDOM_DRAWS, self._left // 3)
        drawn = (self._drawn(words, kind) for kind in kinds[:draws])
        if not (wholes := [_edits(whole, in_order=False) for whole in drawn if whole]):
            return
        margins = yield Request(wholes, is_probe=True)
        for whole in [one for one, margin in zip(wholes, margins, strict=True) if margin < 0][:2]:
            fewer, _ = yield from needed(whole, min(2 * self._ranking_queries, self._left - 2))
            if self._budget.allows(fewer):
                yield Request([fewer])

    def _drawn(self, words: Group, kind: str) -> Kept:
        """A word is written alike each time. Where the kind misses one of several, another fits."""
        drawn: Kept = {}
        latest: dict[str, Edit] = {}
        for word in words:
            if edit := latest.get(word.text):
                drawn[word] = Edit(word.start, word.end, edit.replacement, edit.kind, word.segment)
                continue
            others = self._rng.choices(list(self._rewards), k=3) if len(words) > 1 else []
            if edit := next((e for own in (kind, *others) for e in self._options(word, own)), None):
                drawn[word] = edit
                if (edit.start, edit.end) == (word.start, word.end):
                    latest[word.text] = edit
        return drawn

    def _options(self, word: Word, kind: str) -> Iterable[Edit]:
        language = self._target.language
        found = disguises_of(word, kind, self._texts, language, self._rng, self._graph)
        self._rng.shuffle(found)
        return filter(self._budget.admits, found)

    def _with(self, drawn: Kept) -> Kept:
        """The kept edits and these. If that is too many, the least useful make way."""
        others = sorted(self._kept.keys() - drawn.keys(), key=lambda w: (-self._worth[w], w))
        new = drawn | {word: self._kept[word] for word in others}
        costs = accumulate(map(self._budget.cost, new.values()))
        return {
            word: new[word] for word, cost in zip(new, costs, strict=True) if cost <= self._room
        }

    def _by_mean_reward(self) -> list[str]:
        def hope(kind: str) -> float:
            rewards = [_PRIOR_REWARD, *self._rewards[kind]]
            return fmean(rewards) + self._rng.random() * 0.4 / len(rewards)

        return sorted(self._rewards, key=hope, reverse=True)

    def _worth_of(self, group: Group) -> float:
        return sum(self._worth[word] for word in group if word in self._kept)

    def _is_open(self, word: Word) -> bool:
        is_read = word.start < self._target.visible[word.segment]
        return is_read and self._budget.is_open(word.start, word.end, word.segment)


def _queries_in(request: Request) -> int:
    return len(request.candidates) if request.estimated_from is None else 1


def _joined(groups: Iterable[Group]) -> Group:
    return tuple(word for group in groups for word in group)


def _first(groups: Sequence[Group], words: int) -> list[Group]:
    """As many as hold this many words."""
    chosen = []
    for group in groups:
        if words > 0:
            chosen.append(group)
        words -= len(group)
    return chosen


def _edits(kept: Kept, in_order: bool = True) -> Edits:
    """Where two words that run together both take the space between them, one gives it back."""
    ends = {(edit.segment, edit.end) for edit in kept.values()}
    edits = (
        edit._replace(start=word.start)
        if edit.start < word.start and (edit.segment, word.start) in ends
        else edit
        for word, edit in kept.items()
    )
    return tuple(sorted(edits) if in_order else edits)
