"""The search over many kinds of disguise. It spends the whole budget of edits from the start."""

import math
from collections import defaultdict
from collections.abc import Generator, Iterable, Sequence, Set
from contextlib import suppress
from itertools import count
from statistics import median
from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from inure.attacks.base import Attack, Request, Search, Target
from inure.attacks.budget import ScaledSettings
from inure.attacks.halving import needed, weighed
from inure.attacks.hints import Hints
from inure.attacks.job import REFUSED
from inure.attacks.surrogate import DELETION, Belief, Choice, Choices, Surrogate
from inure.data.rows import Row
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.script import is_han
from inure.perturbations.disguises.catalogue import KINDS, disguises_of
from inure.perturbations.prose import prose_words
from inure.settings import Settings
from inure.text.spans import Edit, Edits, Texts, Word

_JUMPS, _LEAST_STEPS, _STEPS_FOR_A_PROBE = 10, 4, 2
_TEMPERATURE, _TRUST_IN_HINTS, _LEAST_EFFICACY = 0.7, 0.7, 0.3
_MOST_WORDS_BY_GRADIENT = 120
_RANKING_SHARE, _MOST_RANKING_QUERIES, _MOST_SHRINKING_QUERIES = 3, 60, 30
_TIE, _NEAR = 0.02, 0.25
"""Both are shares of what the best text has taken off the margin."""
_LAST_JUMPS, _RANDOM_DRAWS = 50, 4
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
    needs_validity = jumps = True
    _hints = Hints(())

    def learn_from(self, rows: Sequence[Row]) -> None:
        self._hints = Hints(rows)

    def words(self, texts: Texts) -> list[Word]:
        return prose_words(texts)

    def search(self, target: Target) -> Search:
        needs_graph = self.settings.graph or any(map(is_han, "".join(target.row.texts)))
        graph = load_graph(self.settings.graph) if needs_graph else None
        return _Search(self.settings, target, self._hints, graph).run()


class _Search:
    """One row's search. `_kept` is the best text so far, and always within the budget."""

    def __init__(
        self, settings: DisguiseSettings, target: Target, hints: Hints, graph: Graph | None
    ) -> None:
        self._target, self._graph, self._rng = target, graph, target.rng
        self._budget, self._texts, self._kinds = target.budget, target.row.texts, settings.kinds
        self._room = int(min(self._budget.most_words, _MOST_WORDS))
        uses: dict[str, list[Word]] = defaultdict(list)
        for word in filter(self._is_open, prose_words(self._texts)):
            uses[word.text.lower()].append(word)
        self._uses = list(uses.values())
        self._hinted = [hints.weight(word, target.row.label, target.language) for word in uses]
        self._kept: Choices = {}
        self._margin = target.margin
        effort = settings.effort * (1 + len(uses) / 100)
        affordable = max(_MOST_CHARACTERS // sum(map(len, self._texts)), _LEAST_EFFORT)
        self._left = int(min(effort, affordable, max(settings.effort, target.max_queries - 1)))
        self._asked: set[int] = set()

    def run(self) -> Search:
        """Pass on the requests of its steps until the effort is spent."""
        steps, shrinks = self._steps(), self._target.shrinks
        with suppress(StopIteration):
            request = next(steps)
            while (cost := len(request.candidates) if request.is_probe else 1) <= self._left:
                self._left -= cost
                margins = yield request._replace(is_draft=shrinks)
                is_a_try = not request.is_probe and request.estimated_from is None
                if shrinks and is_a_try and margins[0] < 0:
                    fewer, _ = yield from needed(request.candidates[0], _MOST_SHRINKING_QUERIES)
                    yield Request([fewer])
                request = steps.send(margins)

    def _steps(self) -> Search:
        """A weak model falls to the jumps. The rounds then measure the words and mend the best."""
        if not self._uses:
            return
        self._surrogate = Surrogate((yield from self._importance()), self._kinds, self._margin)
        for turn in range(_JUMPS):
            yield from self._step(self._room, _TEMPERATURE * bool(turn))
        for turn in count(1):
            left, start = self._left, self._margin
            if not (yield from self._rank()):
                yield from self._reduce()
            steps = _STEPS_FOR_A_PROBE * turn * max(left - self._left, _JUMPS)
            yield from self._step(self._room, 0)
            only_deletes = yield from self._only_deletes()
            for _ in range(_LEAST_STEPS if only_deletes else steps):
                changes = round(self._room ** self._rng.random() ** 1.5)  # Mostly a few.
                yield from self._step(changes, _TEMPERATURE)
            if only_deletes and start - self._margin < self._margin:
                # The best words are not enough, unless a piece of one happens to be a helpful word.
                is_near = self._margin < _NEAR * (self._target.margin - self._margin)
                for _ in range(_LAST_JUMPS * is_near):
                    yield from self._step(self._room, _TEMPERATURE)
                return
            if self._left == left:
                return

    def _importance(self) -> Generator[Request, list[float], list[float]]:
        """Weigh the words by the gradient where there is one, and else by the other rows."""
        hinted = [math.exp(_TRUST_IN_HINTS * hint) for hint in self._hinted]
        if not self._target.has_gradients or not 1 < len(hinted) <= _MOST_WORDS_BY_GRADIENT:
            return hinted
        probes = [self._deleted(word).edits[:1] for word in range(len(hinted))]
        sizes = yield Request(probes, estimated_from=(), wants_sizes=True)
        stop_words = self._target.language.stop_words if self._target.language else frozenset()
        weights = [
            (size / (1 + (uses[0].text.lower() in stop_words))) ** 2
            for uses, size in zip(self._uses, sizes, strict=True)
        ]
        return weights if sum(weights) > 0 else hinted

    def _step(self, changes: int, temperature: float) -> Search:
        yield from self._try(self._proposal(changes if self._kept else self._room, temperature))

    def _try(self, new: Choices) -> Generator[Request, list[float], float]:
        edits = _edits(new)
        if not edits or hash(edits) in self._asked:
            return REFUSED
        self._asked.add(hash(edits))
        (margin,) = yield Request([edits])
        # Where only the label shows, an unchanged answer does not speak against the words.
        is_mute = self._target.has_flat_scores and margin == self._margin == self._target.margin
        if margin != REFUSED and not is_mute:
            self._surrogate.observe(self._kept, new, self._margin - margin)
            if self._target.is_progress(margin, self._margin):
                self._kept, self._margin = new, margin
                self._surrogate.loosen()
        return margin

    def _proposal(self, changes: int, temperature: float) -> Choices:
        """Thompson sampling: give the best text so many new edits, by one draw of the beliefs."""
        surrogate, rng = self._surrogate, self._rng
        efficacy = {kind: own.drawn(rng, 1) for kind, own in surrogate.efficacy.items()}
        kinds = sorted(efficacy, key=efficacy.__getitem__, reverse=True)
        best = min(max(efficacy[kinds[0]], _LEAST_EFFICACY), 1)
        bias, kept, fresh = surrogate.bias.drawn(rng, temperature), {}, {}
        for word, belief in enumerate(surrogate.weights):
            weight, uses = belief.drawn(rng, temperature), len(self._uses[word])
            own = surrogate.own_part(word).drawn(rng, temperature)
            fresh[word] = (weight * best + own + bias) / uses
            if choice := self._kept.get(word):
                own = choice.own.drawn(rng, temperature)
                kept[word] = (weight * surrogate.efficacy[choice.kind].mean + own + bias) / uses
        is_full = sum(len(choice.edits) for choice in self._kept.values()) >= self._room
        weakest = min(kept.values()) if is_full else 0
        gains = {word: fresh[word] - max(kept.get(word, weakest), 0) for word in fresh}
        ranked = sorted(gains, key=gains.__getitem__, reverse=True)
        changed = [word for word in ranked if gains[word] > 0] or ranked
        # A jump has words in reserve, since no kind suits some.
        changed = changed[: changes + 2 * (changes >= self._room)]
        values = {word: value for word, value in kept.items() if value > 0}
        values |= {word: max(fresh[word], 0) for word in changed}
        if temperature:  # Or it might be the kept text again.
            values[changed[0]] = math.inf
        return self._packed(sorted(values, key=values.__getitem__)[::-1], set(changed), kinds)

    def _packed(self, words: Sequence[int], changed: Set[int], kinds: Sequence[str]) -> Choices:
        """Take the words in turn, while the budget lasts."""
        new: dict[int, Choice] = {}
        room, distance = self._room, self._budget.max_distance or math.inf
        for word in words:
            choice = self._drawn(word, kinds, room) if room and word in changed else None
            if choice := choice or self._kept.get(word):
                cost = sum(map(self._budget.cost, choice.edits))
                if cost <= room and (own := self._budget.distance(choice.edits)) <= distance:
                    new[word], room, distance = choice, room - cost, distance - own
        return new

    def _drawn(self, word: int, kinds: Sequence[str], most: int) -> Choice | None:
        """Write the word's uses alike, in the first of the kinds that suits it."""
        for kind in kinds:
            edits, alike = [], dict[str, str]()
            for use in self._uses[word][:most]:
                if new := alike.get(use.text):
                    edits.append(Edit(use.start, use.end, new, kind, use.segment))
                elif edit := self._disguise(use, kind):
                    edits.append(edit)
                    if (edit.start, edit.end) == (use.start, use.end):
                        alike[use.text] = edit.replacement
            if edits:
                return Choice(tuple(edits), kind, self._surrogate.own_part(word))
        return None

    def _disguise(self, use: Word, kind: str) -> Edit | None:
        found = disguises_of(use, kind, self._texts, self._target.language, self._rng, self._graph)
        self._rng.shuffle(found)
        if self._budget.max_distance:
            found.sort(key=lambda edit: self._budget.distance([edit]))
        return next(filter(self._budget.admits, found), None)

    def _deleted(self, word: int) -> Choice:
        gap = self._target.unknown_token
        edits = (Edit(use.start, use.end, gap, DELETION, use.segment) for use in self._uses[word])
        return Choice(tuple(edits), DELETION, Belief(0, 0))

    def _without(self, words: Iterable[int]) -> Generator[Request, list[float], float]:
        deleted = {word: self._deleted(word) for word in words}
        return (yield Request([_edits(deleted)], is_probe=True))[0]

    def _rank(self) -> Generator[Request, list[float], bool]:
        """Delete the best words, and then put back or delete each in turn. False on a plateau."""
        weights = self._surrogate.weights
        gone = {word: self._deleted(word) for word in range(len(weights))}
        heaviest = sorted(gone, key=lambda word: -weights[word].mean)
        base = {word: gone[word] for word in self._kept or heaviest[: self._room]}
        margin = yield from self._without(base)
        if margin == self._margin == self._target.margin and self._target.has_flat_scores:
            return False

        def toggled(words: Iterable[int]) -> Choices:
            return {word: gone[word] for word in sorted(base.keys() ^ set(words))}

        order = sorted(heaviest, key=lambda word: word not in base)
        share = min(self._left, self._target.max_queries) // _RANKING_SHARE
        queries = max(min(share, _MOST_RANKING_QUERIES), 1)
        # Putting a word back raises the margin, so a gain of either sign counts.
        gains = yield from weighed(order, lambda run: _edits(toggled(run)), margin, queries, abs)
        self._surrogate.expect(gains)
        for words, gain in gains.items():
            self._surrogate.observe(base, toggled(words), gain)
        self._surrogate.observe(self._kept, base, self._margin - margin)
        return any(gains.values()) or margin != self._margin

    def _reduce(self) -> Search:
        """With no scores to follow, disguise every word, and take back what is not needed."""
        weights, rng = self._surrogate.weights, self._rng
        for _ in range(_RANDOM_DRAWS):
            kinds = rng.sample(self._kinds, len(self._kinds))
            order = sorted(range(len(weights)), key=lambda w: weights[w].drawn(rng, _TEMPERATURE))
            drawn = {word: self._drawn(word, kinds, _MOST_WORDS) for word in order[-_MOST_WORDS:]}
            whole = _edits({word: own for word, own in drawn.items() if own}, in_order=False)
            if whole and (yield Request([whole], is_probe=True))[0] < 0:
                fewer, _ = yield from needed(whole, self._left - 1)
                yield Request([tuple(sorted(fewer))])
                return

    def _only_deletes(self) -> Generator[Request, list[float], bool]:
        """Whether a disguise does just what deleting its word does, as in a bag of words."""
        if self._target.unknown_token or not self._kept:  # A tokenizer reads the pieces.
            return False
        deleted = yield from self._without(self._kept)
        gaps = [abs(self._margin - deleted)]
        for _ in range(2):
            kinds = self._rng.sample(self._kinds, len(self._kinds))
            margin = yield from self._try(self._packed([*self._kept], self._kept.keys(), kinds))
            gaps.append(abs(margin - deleted))
        return median(gaps) < _TIE * (self._target.margin - deleted)

    def _is_open(self, word: Word) -> bool:
        is_read = word.start < self._target.visible[word.segment]
        return is_read and self._budget.is_open(word.start, word.end, word.segment)


def _edits(choices: Choices, in_order: bool = True) -> Edits:
    """Where two words that run together both take the space between them, one gives it back."""
    edits = [edit for choice in choices.values() for edit in choice.edits]
    spaces = {(edit.segment, edit.end - 1) for edit in edits if edit.kind == "run-together"}
    edits = [
        edit._replace(start=edit.start + 1) if (edit.segment, edit.start) in spaces else edit
        for edit in edits
    ]
    return tuple(sorted(edits) if in_order else edits)
