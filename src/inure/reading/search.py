"""A beam search for the words in a string, which moves whole sets of words at once by shift-and.

A state holds all words that fit the string so far by the same steps. So a sign that may be any
letter costs one step, however many words it fits.
"""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from math import inf
from typing import NamedTuple

from inure.reading.channel import Channel
from inure.reading.lexicon import LONGEST_WORD
from inure.reading.weights import WEIGHTS

BEAM = 14
"""The most states that go on from one character, which bounds the work for any string."""
_RIVALS, _MOST_ENDS, _LONG = 3, 6, 7
_SOFT = "aeiouyhw"

State = tuple[int, int, float, int]
"""Where its words start, how many of their letters it has read, the cost, and the slips."""


class Place(NamedTuple):
    """What the background model says of the place before a character."""

    honest: Sequence[tuple[int, float]]
    """The end and the cost of each honest arc that starts here."""
    rest: float
    """The cost of the rest of the string as it is written, or infinity inside a run of letters."""
    ahead: float
    """The same of the next few characters alone."""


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
    slack += WEIGHTS["word"] + WEIGHTS["disguised"]
    waiting: list[dict[State, int]] = [{} for _ in places]
    # The least cost of reading the string up to each place, and of reading all of it.
    entries, whole, limit, edge = [0.0, *[inf] * len(text)], inf, inf, 0
    # For each start, the words that may have each number of slips.
    reach: dict[int, tuple[int, ...]] = {}
    for at, (honest, rest, ahead) in enumerate(places):
        states = [
            (total, state, words)
            for state, words in waiting[at].items()
            if (total := entries[state[0]] + state[2] + costs[words.bit_length()]) < limit
        ]
        if len(states) > BEAM:
            states = nsmallest(BEAM, states)
        waiting[at].clear()

        ended = []
        for _, (start, depth, cost, slips), words in (
            states if channel.may_be_outermost(text[at - 1]) else ()
        ):
            done = words & lengths[depth]
            if slips and rest == inf:
                done &= hidden
            for _ in range(_RIVALS):
                top = done.bit_length()
                if (total := entries[start] + cost + costs[top]) >= limit:
                    break
                ended.append((total, start, lexicon.words[top - 1], cost))
                done ^= 1 << (top - 1)
        if ended:
            ended.sort()
            cheapest = {(start, word): cost for _, start, word, cost in ended[_MOST_ENDS::-1]}
            yield from (Match(start, at, word, cost) for (start, word), cost in cheapest.items())
        if at == len(text):
            return

        words, best = lexicon.every, ended[0][0] if ended else inf
        if rest < inf:
            edge, entries[at] = (
                at,
                min(entries[at], best - WEIGHTS["glued"] * text[at - 1 : at + 1].isalnum() / 2),
            )
            whole = min(whole, entries[at] + rest)
            limit = min(whole, entries[at] + ahead) + slack
            for end, cost in honest:
                entries[end] = min(entries[end], entries[at] + cost)
        elif ended:  # Another word may follow without a space, and a hidden one after any letters.
            entries[at] = best - WEIGHTS["glued"] + WEIGHTS["disguised"]
        else:
            entries[at], words = entries[edge] - WEIGHTS["glued"] + min(at - edge, 3), hidden
        if channel.may_be_outermost(text[at]):
            states.append((entries[at] + costs[words.bit_length()], (at, 0, 0.0, 0), words))
            is_first = not text[at - 1 : at].isalnum()
            near, far = _within_reach(text, at, channel) if is_first else (0, 0)
            reach[at] = 0, near | hidden, near | hidden, far, far, far & hidden, 0, 0

        for total, (start, depth, cost, slips), words in states:
            had, room = 0, limit - total
            for more, step_cost, length, letters, _ in steps[at]:
                if step_cost >= room:
                    continue
                if more != had:
                    had = more
                    if not (words := words & reach[start][slips + more]):
                        break
                new, reached = words if letters or depth or more else 0, depth
                for columns in letters:
                    new &= columns[reached]
                    reached += 1
                if new:
                    state = start, reached, cost + step_cost, slips + more
                    following = waiting[at + length]
                    following[state] = following[state] | new if state in following else new


def _within_reach(text: str, start: int, channel: Channel) -> tuple[int, int]:
    """The words that may start here with one typo, and those that may with two.

    A count of misplaced letters rules nearly all words out before the search tries any typo.
    """
    lexicon, near, far, read = channel.lexicon, 0, 0, ""
    exact = but_one = but_two = lexicon.every
    # A respelling by sound may change every vowel of a hidden word, and a consonant too.
    sounds_exact = sounds_near = lexicon.often_hidden
    for at in range(start, min(start + 2 * LONGEST_WORD, len(text))):
        letter = channel.likeliest(text[at])
        if not letter and at == start:
            break
        if letter and 2 * letter != read[-2:]:
            fits = lexicon.around(letter, len(read))
            but_two = but_two & fits | but_one
            but_one, exact, read = but_one & fits | exact, exact & fits, read + letter
            if letter not in _SOFT:
                sounds_near, sounds_exact = sounds_near & fits | sounds_exact, sounds_exact & fits
            if not (but_two or sounds_near) or len(read) >= LONGEST_WORD - 2:
                break
        if len(read) > 2 and not text[at + 1 : at + 2].isalnum():
            as_long = lexicon.about_as_long(len(read))
            near |= but_one & as_long
            favoured = lexicon.favoured if len(read) >= _LONG else lexicon.watched_words
            far |= (but_two & favoured | sounds_near) & as_long
    return near | far, far
