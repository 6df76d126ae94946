"""The cheapest way to read a row of cells as words of a list, against all of them at once.

The words lie end to end in one array, so that a step from each letter to the next is a shift. The
time is the same for every cell, and no beam can lose a word that an attacker has hidden well.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

MOST_CELLS = 250
NEVER = 99.0
_MOST_DROPPED_IN_A_ROW = 2

# A state holds its cost in its high bits, and in the low ones the cell at which its word began.
_STEP, _START = 256, 255
_UNIT = 20 * _STEP
_UNREACHED = 1 << 28

Costs = NDArray[np.int32]


class Cell(NamedTuple):
    options: tuple[tuple[str, float], ...]
    """The letters that it may stand for."""
    as_any: float = NEVER
    as_none: float = NEVER
    """Inside a word."""
    as_repeat: float = NEVER
    """As one more of the letter before it."""


class Arc(NamedTuple):
    """Several cells, or one, that stand for these letters inside a word."""

    start: int
    end: int
    meant: str
    cost: float
    options: tuple[tuple[str, float], ...] = ()
    """In place of `meant`: single letters, any of which they may stand for."""


class Step(NamedTuple):
    start: int
    end: int
    word: str | None
    """None for cells that stay as written."""
    cost: float


class Path(NamedTuple):
    steps: list[Step]
    endings: list[Costs]
    entries: list[int]


def _units(cost: float) -> int:
    return round(cost * 20) * _STEP


class Matcher:
    def __init__(self, costs: Mapping[str, float], dropping: Callable[[str], float]) -> None:
        """`costs` has each word's own, and `dropping` gives that of leaving a letter out."""
        self.words = list(costs)
        self._flat = "".join(f"\0{word}" for word in self.words)
        alphabet = sorted(set(self._flat))
        self._code = {letter: at for at, letter in enumerate(alphabet)}
        self._codes = np.array([self._code[letter] for letter in self._flat], dtype=np.intp)
        self._starts = np.flatnonzero(self._codes == 0)
        self._ends = np.append(self._starts[1:], len(self._flat)) - 1
        self._own = np.array([_units(cost) for cost in costs.values()], dtype=np.int32)
        drops = [_UNREACHED >> 2, *(_units(dropping(letter)) for letter in alphabet[1:])]
        self._drops = np.array(drops, dtype=np.int32)[self._codes[1:]]
        self._last_drops = self._drops[self._ends - 1]
        self._may_drop = min(drops) < _units(NEVER)
        self._vectors = lru_cache(maxsize=160)(self._vectors_of)
        self._places = lru_cache(maxsize=4000)(self._places_of)

    def path(
        self,
        cells: Sequence[Cell],
        arcs: Iterable[Arc],
        kept: Iterable[Step],
        leads: Iterable[Step] = (),
    ) -> Path:
        """`kept` must lead through all cells. One of `leads` is taken only right before a word."""
        arcs_to, kept_to = defaultdict(list), defaultdict(list)
        for arc in arcs:
            arcs_to[arc.end].append(arc)
        for step in kept:
            kept_to[step.end].append(step)
        lead_to = {step.end: step for step in leads}
        states = [np.full(len(self._flat), _UNREACHED, dtype=np.int32)]
        totals, last, endings, entries = [0], [Step(0, 0, None, 0)], [self._own], []
        for at, cell in enumerate(cells):
            lead = lead_to.pop(at, None)
            led = totals[lead.start] + _units(lead.cost) if lead else _UNREACHED
            lead_to |= {at: lead} if lead and led < totals[at] else {}
            entries.append(min(totals[at], led))
            states[at][self._starts] = entries[at] + at
            states.append(self._advanced(states, cell, arcs_to[at + 1]))
            endings.append(ending := self._ending(states[-1]))
            best = int((ending + self._own).argmin())
            total = int(ending[best] + self._own[best]) & ~_START
            step = Step(int(ending[best]) & _START, at + 1, self.words[best], 0)
            for other in kept_to[at + 1]:
                if (cost := totals[other.start] + _units(other.cost)) <= total:
                    total, step = cost, other
            totals.append(min(total, _UNREACHED))
            last.append(step)
        steps, at = [], len(cells)
        while at:
            step = last[at]
            before = entries[step.start] if step.word else totals[step.start]
            steps.append(step._replace(cost=(totals[at] - before) / _UNIT))
            steps += [lead_to[step.start]] if step.word and step.start in lead_to else []
            at = steps[-1].start
        return Path(steps[::-1], endings, entries)

    def _advanced(self, states: Sequence[Costs], cell: Cell, arcs: Iterable[Arc]) -> Costs:
        before = states[-1]
        for _ in range(_MOST_DROPPED_IN_A_ROW * self._may_drop):
            np.minimum(before[1:], before[:-1] + self._drops, out=before[1:])
        matching, staying = self._vectors(cell)
        state = before + staying
        np.minimum(state[1:], before[:-1] + matching, out=state[1:])
        for start, _, meant, cost, options in arcs:
            if options:
                reached = states[start][:-1] + self._vectors(Cell(options))[0]
                np.minimum(state[1:], reached, out=state[1:])
            else:
                ends, begins = self._places(meant)
                state[ends] = np.minimum(state[ends], states[start][begins] + _units(cost))
        return state

    def _ending(self, state: Costs) -> Costs:
        """A word may also lack its last letter."""
        ending = state[self._ends]
        if self._may_drop:
            np.minimum(ending, state[self._ends - 1] + self._last_drops, out=ending)
        return ending

    def reaching(self, path: Path, start: int, end: int) -> NDArray[np.float64]:
        """For each word, the cost of the way from `start` to its ending at `end`, but its own."""
        return ((path.endings[end] & ~_START) - path.entries[start]) / _UNIT

    def begins_at(self, path: Path, start: int, end: int) -> NDArray[np.bool_]:
        return (path.endings[end] & _START) == start

    def _vectors_of(self, cell: Cell) -> tuple[Costs, Costs]:
        matching = np.full(len(self._code), _units(cell.as_any), dtype=np.int32)
        staying = np.full(len(self._code), _units(cell.as_none), dtype=np.int32)
        for letter, cost in cell.options:
            if at := self._code.get(letter):
                matching[at] = min(matching[at], _units(cost))
                staying[at] = min(staying[at], _units(cost + cell.as_repeat))
        matching[0] = staying[0] = _UNREACHED >> 2
        return matching[self._codes[1:]], staying[self._codes]

    def _places_of(self, letters: str) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """Where these letters end in any word, and the place before their first."""
        begins = np.flatnonzero(self._codes[1:] == self._code.get(letters[0], -1))
        for shift, letter in enumerate(letters[1:], 2):
            begins = begins[begins + shift < len(self._codes)]
            begins = begins[self._codes[begins + shift] == self._code.get(letter, -1)]
        return begins + len(letters), begins
