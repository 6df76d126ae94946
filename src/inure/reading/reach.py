"""The few words that a string may spell with typos. The search tries typos on these alone."""

from collections.abc import Sequence
from math import inf

from inure.reading.background import Place
from inure.reading.channel import LEAST_SLIP, LEAST_WRONG_LETTER, Channel
from inure.reading.lexicon import LONGEST_WORD
from inure.reading.weights import WEIGHTS

_SHORT, _LONG = 4, 7
_LEAST_GLUED = LEAST_SLIP - WEIGHTS["glued"] - WEIGHTS["fragment"] / 2


def within_reach(
    text: str, start: int, places: Sequence[Place], channel: Channel, slack: float, inside: int
) -> tuple[int, int]:
    """The words that may start here with one typo, and those that may with two.

    A word must have all but so many of the letters near their places, and be likely enough to
    beat the string as it is written. Only those of `inside` may end amid letters.
    """
    lexicon, near, far, read, margin = channel.lexicon, 0, 0, "", 1
    cheaper_than, around, as_long = lexicon.cheaper_than, lexicon.around, lexicon.about_as_long
    exact = but_one = but_two = cheaper_than(places[start].rest + slack - LEAST_SLIP)
    inside &= cheaper_than(places[start].rest + slack - _LEAST_GLUED)
    written = {start: 0.0}
    for at in range(start, min(start + 2 * LONGEST_WORD, len(text))):
        letter, length = channel.likeliest(text[at]), len(read)
        if (not letter and at == start) or length >= LONGEST_WORD - 3:
            break
        for end, cost in places[at].honest if at in written else ():
            written[end] = min(written.get(end, inf), written[at] + cost)
        # A sign or a repeat may shift the letters that follow.
        if not (letter or text[at] == " ") or letter == read[-1:]:
            margin = 2
        if letter and 2 * letter != read[-2:]:
            fits = around(letter, length, margin)
            but_two = but_two & around(letter, length, 2) | but_one
            but_one, exact = but_one & fits | exact, exact & fits
            read, length = read + letter, length + 1
        if length < 3:
            continue
        if text[at + 1 : at + 2].isalnum():
            near |= inside and inside & (but_one if length > 3 else exact) & as_long(length, 1)
            continue
        room = written.get(at + 1, inf) + slack
        likely = cheaper_than(room - LEAST_WRONG_LETTER)
        near |= (exact & cheaper_than(room - LEAST_SLIP) | but_one & likely) & as_long(
            length, margin
        )
        # The shorter a string is, the more words are two typos from it by chance.
        loose = but_two if length > _SHORT else but_one & lexicon.watched_words
        loose &= as_long(length, 2) if length >= _LONG else as_long(length, 2) & lexicon.favoured
        far |= loose & cheaper_than(room - 2 * LEAST_SLIP) | lexicon.sounding_like(read) & likely
        if not but_two and length > _LONG:
            break
    return near | far, far
