"""Walks cells against the lexicon's tree, so that any mixture of steps needs no rule of its own."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from inure.languages.decoding.cells import IN_WORDS, NEVER, Cell, Sort
from inure.languages.decoding.costs import Rewrites
from inure.languages.decoding.lexicon import BILLION, Lexicon

LONGEST = 72
"""In cells. It keeps the time linear in a text's length."""
_BEAM, _BEAM_AFTER_A_WILDCARD, _MOST_BEHIND = 12, 60, 7.0
_MOST_COST, _MOST_COST_A_CELL = 3.0, 0.8
_STRETCHED = 0.1
_FIRST_SPLIT, _LATER_SPLIT, _SPLIT_AT_A_HIDDEN_SPACE, _RESPELT_PIECE = 0.6, 0.4, 0.4, 1.5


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
        self, cells: Sequence[Cell], starts: Mapping[int, float], least: float, may_split: bool
    ) -> Iterator[tuple[int, list[Done]]]:
        """Each place where words can end, with those words, if they may score `least` or more.

        `starts` has a cost for each place where they may begin.
        """
        best, followers = self._lexicon.tree
        first, ahead = min(starts), {at: {(_NOTHING, ""): cost} for at, cost in starts.items()}
        beam, passed = _BEAM, dict[tuple[Done, str], float]()
        for at in range(first, min(len(cells), first + LONGEST)):
            arrived = ahead.pop(at, {})
            states = {
                state: cost
                for state, cost in (passed | arrived if passed else arrived).items()
                if state[0].score - BILLION + best[state[1]] - cost >= least
            }
            if not states and not ahead:
                return
            cell, most = cells[at], _MOST_COST + _MOST_COST_A_CELL * (at - first)
            if len(states) > beam:
                states = _likeliest(states, best, beam)
            after = ahead.setdefault(at + 1, {})
            again = _STRETCHED if _is_stretched(cells, at) else self._doubled
            as_any = cell.as_any
            for (done, begun), cost in states.items():
                for letters, more in cell.options:
                    if (total := cost + more) > most:
                        break
                    if (longer := begun + letters) in best and total < after.get(
                        (done, longer), NEVER
                    ):
                        after[done, longer] = total
                    if begun[-1:] == letters and total + again < after.get((done, begun), NEVER):
                        after[done, begun] = total + again
                if (total := cost + as_any) <= most:
                    beam = _BEAM_AFTER_A_WILDCARD
                    for letter in followers.get(begun, ""):
                        if total < after.get((done, begun + letter), NEVER):
                            after[done, begun + letter] = total
            if at + 1 < len(cells) and cell.key + cells[at + 1].key in self._openings:
                self._take_longer(cells, at, states, ahead)
            is_repeated = at and cell.key == cells[at - 1].key and cell.key not in "*#"
            skip = _STRETCHED if is_repeated and cell.as_none < 2 else cell.as_none
            passed = {
                state: cost + skip
                for state, cost in (states.items() if skip < NEVER else ())
                if state[1] and cost + skip <= most
            }
            ended = self._ended(after) if after else []
            for state in passed.keys() & after.keys():
                after[state] = min(after[state], passed.pop(state))
            if ended:
                yield at + 1, ended
                if may_split and at + 1 < len(cells) and _may_begin_a_word(cells[at + 1]):
                    is_marked = cell.sort is Sort.STYLED and not cell.text[-1].isalpha()
                    after |= {(done, ""): 0.0 for done in self._to_go_on_from(ended, is_marked)}
            if not after:
                del ahead[at + 1]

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

    def _to_go_on_from(self, ended: list[Done], is_marked: bool) -> Iterator[Done]:
        pieces = [done for done in ended if self._may_be_a_piece(done.words[-1])]
        for words, score in sorted(pieces, key=lambda done: -done.score)[:2]:
            if len(words) == 1 and words[0] not in self._lexicon.hidden:
                score -= _RESPELT_PIECE * (self._lexicon.priors[words[0]] - score > 0.5)
            split = _LATER_SPLIT if len(words) > 1 else _FIRST_SPLIT
            yield Done(words, score - (_SPLIT_AT_A_HIDDEN_SPACE if is_marked else split))

    def _may_be_a_piece(self, word: str) -> bool:
        return word in self._short_words if len(word) < 4 else self._lexicon.priors[word] >= 2.8

    @cached_property
    def _short_words(self) -> frozenset[str]:
        short = (word for word in self._lexicon.priors if len(word) < 4)
        return frozenset(filter(self._lexicon.stands_alone, short))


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
