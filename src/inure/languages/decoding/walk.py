"""Walks cells against the lexicon's tree, so that any mixture of steps needs no rule of its own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from inure.languages.decoding.cells import IN_WORDS, NEVER, Cell
from inure.languages.decoding.costs import Rewrites
from inure.languages.decoding.lexicon import BILLION, Lexicon

LONGEST = 72
"""In cells. It keeps the time linear in a text's length."""
_BEAM, _BEAM_AFTER_A_WILDCARD, _MOST_BEHIND = 12, 100, 7.0
_MOST_COST, _MOST_COST_A_CELL = 3.0, 0.8
_EFFORT_OF_A_STEP, _STRETCHED = 4, 0.1
_MOST_STATES_TO_SPLIT_FROM = 150
"""Letters that are mostly guessed fall into any words."""
_FIRST_SPLIT, _LATER_SPLIT, _RESPELT_PIECE = 0.6, 0.4, 1.5
_PARTING = frozenset(" .,:;_-/~=·")


class Done(NamedTuple):
    """Whole words."""

    words: tuple[str, ...]
    score: float
    """As if they were one word on the Zipf scale, less all costs."""


_NOTHING = Done((), BILLION)
_States = dict[tuple[Done, str], float]
"""The cost so far of the word that is under way."""


class Walker:
    def __init__(self, lexicon: Lexicon, rewrites: Rewrites, doubled: float) -> None:
        self._lexicon, self._doubled = lexicon, doubled
        self._longer = {written: meant for written, meant in rewrites.items() if len(written) > 1}
        self._openings = {written[:2] for written in self._longer}

    def walk(
        self,
        cells: Sequence[Cell],
        starts: Mapping[int, float],
        least: float,
        may_split: bool,
        effort: int,
    ) -> Iterator[tuple[int, list[Done]]]:
        """Each place where words can end, with those words, if they may score `least` or more.

        `starts` has a cost for each place where they may begin. The beam narrows as the walk
        uses up its `effort`, which counts states, and then it ends.
        """
        best = self._lexicon.tree.best
        first, ahead = min(starts), {at: {(_NOTHING, ""): cost} for at, cost in starts.items()}
        beam, left, passed = _BEAM, effort, dict[tuple[Done, str], float]()
        for at in range(first, min(len(cells), first + LONGEST)):
            cell, arrived = cells[at], ahead.pop(at, {})
            # Words that were run together have no spaces or stops inside them.
            is_parting = cell.key in _PARTING
            may_split &= not is_parting
            states = {
                (done, begun): cost
                for (done, begun), cost in (passed | arrived if passed else arrived).items()
                if done.score - BILLION + best[begun] - cost >= least
                and not (is_parting and done.words)
            }
            if (not states and not ahead) or left <= 0:
                return
            # A plain letter weeds out the guesses before it better than their priors do.
            is_a_check = cell.as_any == NEVER and cell.options and cells[at - 1].as_any < 2
            if len(states) > (width := max(min(beam, left // 30), 3)) and not is_a_check:
                states = _likeliest(states, best, width)
            beam = _BEAM_AFTER_A_WILDCARD if cell.as_any < 2 else beam
            after, most = (
                ahead.setdefault(at + 1, {}),
                _MOST_COST + _MOST_COST_A_CELL * (at - first),
            )
            self._take(
                cell, _STRETCHED if _is_stretched(cells, at) else self._doubled, most, states, after
            )
            if at + 1 < len(cells) and cell.key + cells[at + 1].key in self._openings:
                self._take_longer(cells, at, states, ahead)
            # No word ends in a cell that stands for nothing, so these join the others only now.
            ended, passed = self._ended(after), _passing(cells, at, most, states)
            left -= len(after) + _EFFORT_OF_A_STEP
            may_split &= len(after) < _MOST_STATES_TO_SPLIT_FROM
            for state in passed.keys() & after.keys():
                after[state] = min(after[state], passed.pop(state))
            if ended:
                yield at + 1, ended
                if may_split and at + 1 < len(cells) and _may_begin_a_word(cells[at + 1]):
                    after |= {(done, ""): 0.0 for done in self._to_go_on_from(ended)}
            if not after:
                del ahead[at + 1]

    def _take(self, cell: Cell, again: float, most: float, states: _States, after: _States) -> None:
        """The cell as the next letter, as the last one `again`, or as any letter."""
        best, followers = self._lexicon.tree
        for (done, begun), cost in states.items():
            for letters, more in cell.options:
                if (total := cost + more) > most:
                    break
                longer = begun + letters
                if longer in best and total < after.get((done, longer), NEVER):
                    after[done, longer] = total
                if begun[-1:] == letters and total + again < after.get((done, begun), NEVER):
                    after[done, begun] = total + again
            if (total := cost + cell.as_any) <= most:
                for letter in followers.get(begun, ""):
                    if total < after.get((done, begun + letter), NEVER):
                        after[done, begun + letter] = total

    def _take_longer(
        self, cells: Sequence[Cell], at: int, states: _States, ahead: dict[int, _States]
    ) -> None:
        """Steps over several cells, as from ph to f."""
        written, best = cells[at].key, self._lexicon.tree.best
        for end in range(at + 2, min(at + 3, len(cells)) + 1):
            written += cells[end - 1].key
            for letters, more in self._longer.get(written, {}).items():
                for (done, begun), cost in states.items():
                    if begun + letters in best:
                        after, state = ahead.setdefault(end, {}), (done, begun + letters)
                        after[state] = min(cost + more, after.get(state, NEVER))

    def _ended(self, states: _States) -> list[Done]:
        lexicon, ended = self._lexicon, []
        priors, aliases = lexicon.priors, lexicon.aliases
        for (done, word), cost in states.items():
            if word in aliases:
                word, cost = aliases[word].word, cost + aliases[word].cost
            elif word not in priors:
                continue
            score = done.score - BILLION + priors[word] - cost
            if done.words:
                if not self._may_be_a_piece(word):
                    continue
                score -= _RESPELT_PIECE * (cost > 0.5 and word not in lexicon.hidden)
                score += lexicon.attraction(done.words[-1], word)
            ended.append(Done((*done.words, word), score))
        return ended

    def _to_go_on_from(self, ended: list[Done]) -> Iterator[Done]:
        pieces = [done for done in ended if self._may_be_a_piece(done.words[-1])]
        for words, score in sorted(pieces, key=lambda done: -done.score)[:2]:
            if len(words) == 1 and words[0] not in self._lexicon.hidden:
                score -= _RESPELT_PIECE * (self._lexicon.priors[words[0]] - score > 0.5)
            split = _LATER_SPLIT if len(words) > 1 else _FIRST_SPLIT
            yield Done(words, score - split)

    def _may_be_a_piece(self, word: str) -> bool:
        return word in self._short_words if len(word) < 4 else self._lexicon.priors[word] >= 2.8

    @cached_property
    def _short_words(self) -> frozenset[str]:
        short = (word for word in self._lexicon.priors if len(word) < 4)
        return frozenset(filter(self._lexicon.stands_alone, short))


def _passing(cells: Sequence[Cell], at: int, most: float, states: _States) -> _States:
    """The cell as nothing."""
    cell = cells[at]
    if cell.as_none == NEVER:
        return {}
    is_repeated = at and cell.key == cells[at - 1].key and cell.key not in "*#"
    skip = _STRETCHED if is_repeated and cell.as_none < 2 else cell.as_none
    return {
        state: cost + skip for state, cost in states.items() if state[1] and cost + skip <= most
    }


def _likeliest(states: _States, best: Mapping[str, float], beam: int) -> _States:
    ranked = sorted(
        [(cost - state[0].score - best[state[1]], state) for state, cost in states.items()]
    )
    worst = ranked[0][0] + _MOST_BEHIND
    return {state: states[state] for behind, state in ranked[:beam] if behind <= worst}


def _is_stretched(cells: Sequence[Cell], at: int) -> bool:
    """Whether it lies in a run of three or more."""
    key = cells[at].key
    return (
        at > 0
        and cells[at - 1].key == key
        and (
            (at > 1 and cells[at - 2].key == key)
            or (at + 1 < len(cells) and cells[at + 1].key == key)
        )
    )


def _may_begin_a_word(cell: Cell) -> bool:
    return cell.sort in IN_WORDS or cell.key in "@$"
