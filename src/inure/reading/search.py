"""A beam search for the words in a string, which moves whole sets of words at once by shift-and.

A state holds all words that fit the string so far by the same steps. So a sign that may be any
letter costs one step, however many words it fits.
"""

from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from inure.reading.background import Place
from inure.reading.channel import Channel
from inure.reading.reach import within_reach
from inure.reading.weights import WEIGHTS

BEAM = 14
"""The most states that go on from one character, which bounds the work for any string."""
_WORDS_A_STATE, _MOST_ENDS = 3, 6

State = tuple[int, int, float, int]
"""Where its words start, how many of their letters it has read, the cost, and the slips."""


class Match(NamedTuple):
    start: int
    end: int
    word: str
    cost: float
    """Of the channel's steps."""


def search(text: str, places: Sequence[Place], channel: Channel, slack: float) -> Iterator[Match]:
    """The matches that come within `slack` of the written string, in the order of their ends."""
    lexicon, steps = channel.lexicon, channel.steps(text)
    costs, lengths, hidden = lexicon.costs, lexicon.lengths, lexicon.often_hidden
    cheaper_than, inside = lexicon.cheaper_than, lexicon.hidden_in(channel.skeleton(text))
    slack += WEIGHTS["word"] + WEIGHTS["disguised"]
    waiting: list[dict[State, int]] = [{} for _ in places]
    # The least cost of reading the string up to each place, and of reading all of it.
    entries, whole, limit, edge = [0.0, *[inf] * len(text)], inf, inf, 0
    # For each start, the words that may have each number of slips.
    reach: dict[int, tuple[int, ...]] = {}
    for at, (honest, rest, ahead) in enumerate(places):
        states = []
        for state, words in waiting[at].items():
            spent = entries[state[0]] + state[2]
            if words := words & cheaper_than(limit - spent):
                states.append((spent + costs[(words & -words).bit_length()], state, words))
        if len(states) > BEAM:
            states.sort()
            del states[BEAM:]
        waiting[at].clear()

        ended = []
        for _, (start, depth, cost, slips), words in (
            states if channel.may_be_outermost(text[at - 1]) else ()
        ):
            done = words & lengths[depth]
            if slips and rest == inf:
                done &= hidden
            for _ in range(_WORDS_A_STATE) if done else ():
                top = (lowest := done & -done).bit_length()
                if (total := entries[start] + cost + costs[top]) >= limit:
                    break
                ended.append((total, start, lexicon.words[top - 1], cost))
                done ^= lowest
        if ended:
            ended.sort()
            cheapest = {(start, word): cost for _, start, word, cost in ended[_MOST_ENDS::-1]}
            yield from (Match(start, at, word, cost) for (start, word), cost in cheapest.items())
        if at == len(text):
            return

        words, best = lexicon.every, ended[0][0] if ended else inf
        if rest < inf:
            glued = WEIGHTS["glued"] * text[at - 1 : at + 1].isalnum() / 2
            edge, entries[at] = at, min(entries[at], best - glued)
            whole = min(whole, entries[at] + rest)
            limit = min(whole, entries[at] + ahead) + slack
            for end, cost in honest:
                entries[end] = min(entries[end], entries[at] + cost)
        elif ended:  # Another word may follow without a space, and a hidden one after any letters.
            entries[at] = best - WEIGHTS["glued"] + WEIGHTS["disguised"]
        else:
            entries[at], words = entries[edge] - WEIGHTS["glued"] + min(at - edge, 3), hidden
        words &= cheaper_than(limit - entries[at])
        if words and channel.may_be_outermost(text[at]):
            best = entries[at] + costs[(words & -words).bit_length()]
            states.append((best, (at, 0, 0.0, 0), words))
            near, far = inside, 0
            if not text[at - 1 : at].isalnum():
                near, far = within_reach(text, at, places, channel, slack, inside)
            reach[at] = 0, near, near, far, far, far & hidden, 0, 0

        for total, (start, depth, cost, slips), words in states:
            had, room = 0, limit - total
            for more, step_cost, length, letters, _ in steps[at]:
                if more != had:
                    had = more
                    if not (words := words & reach[start][slips + more]):
                        break
                if step_cost >= room:
                    continue
                new, reached = words if letters or depth or more else 0, depth
                for columns in letters:
                    new &= columns[reached]
                    reached += 1
                if new:
                    state = start, reached, cost + step_cost, slips + more
                    following = waiting[at + length]
                    following[state] = following[state] | new if state in following else new
