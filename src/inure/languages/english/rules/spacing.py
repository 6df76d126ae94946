"""Words that were spaced out, or cut by a space or an emoji."""

from collections.abc import Iterator
from itertools import pairwise

import regex

from inure.languages.english.dictionary import attested, dictionary
from inure.languages.english.lookalikes import letter_behind
from inure.languages.english.rules.lexicon import Lexicon
from inure.languages.english.rules.spelling import leet_readings
from inure.languages.english.words import in_case_of
from inure.text.spans import Edit

_SPACED_OUT = regex.compile(r"(?<![\w'’@$])[\w@$]([ ._*/|~+-])[\w@$](?:\1[\w@$])+(?![\w'’@$])")
_FRAGMENT = regex.compile(r"(?<![\w'’@$#&\p{Cf}])[A-Za-z]++(?![\w'’@$\p{Cf}])")
_EMOJI = r"(?:[\p{Extended_Pictographic}--[ℹⓂ🅰-🆎©®™]]\uFE0F?)"  # Those are read as letters.
_CUT_BY_EMOJI = regex.compile(
    rf"(?<![\w'’@$#&])(?:[⭕❌]\uFE0F?)?[A-Za-z]++(?:{_EMOJI}{{1,3}}[A-Za-z]++){{0,12}}[⭕❌]?(?!\w)",
    regex.V1,
)
_LETTER_OF_EMOJI = str.maketrans("⭕❌", "ox")
_TINY_WORDS = frozenset(
    """a i u ad ah am an as at be by do go ha he hi if in is it me mr my no of oh ok on or pm so to
    tv up ur us we ll re ve""".split()
)
_ONE_WORD_CASES = (str.islower, str.isupper, str.istitle)
_LONGEST_WORD = 24
# On the Zipf scale. Three letters spell some rare word by chance too often.
_RAREST_SHORT_WORD = 3.5


def spaced_out(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """Letters set apart, as in f r e e or f.r.e.e, also with several words in one run."""
    for run in _SPACED_OUT.finditer(text):
        letters = "".join(letter_behind().get(letter, letter) for letter in run[0][::2])
        is_initials = letters.isupper() and run[1] == "." and len(letters) < 4
        if is_initials or 2 * sum(map(str.isalpha, letters)) < len(letters):
            continue
        if words := _segment(letters, lexicon):
            yield Edit(run.start(), run.end(), " ".join(words), "spacing")


def cut_in_two(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """A space inside a word, as in ter rible. Two known words are never joined."""
    taken = 0
    fragments = list(_FRAGMENT.finditer(text))
    for at, (left, right) in enumerate(pairwise(fragments)):
        if left.start() < taken or text[left.end() : right.start()] != " ":
            continue
        gain = _gain_of_joining(left[0], right[0], lexicon)
        if gain <= 0:
            continue
        # In "a t errible", the middle piece belongs to the better of its two neighbours.
        following = fragments[at + 2][0] if at + 2 < len(fragments) else ""
        if not following or gain >= _gain_of_joining(right[0], following, lexicon):
            taken = right.end()
            yield Edit(left.start(), right.end(), left[0] + right[0], "spacing")


def cut_by_emoji(text: str, lexicon: Lexicon) -> Iterator[Edit]:
    """As in fr🔹ee or l⭕ve. An emoji between two words stays."""
    for run in () if text.isascii() else _CUT_BY_EMOJI.finditer(text):
        pieces = regex.findall("[A-Za-z]+", run[0])
        if run[0].isascii() or all(_stands_alone(piece.lower(), lexicon) for piece in pieces):
            continue
        spelt = regex.sub("[^A-Za-z]", "", run[0].translate(_LETTER_OF_EMOJI))
        readings = (word for word in (spelt, "".join(pieces)) if word != pieces[0])
        if word := next((word for word in readings if lexicon.knows(word.lower())), ""):
            yield Edit(run.start(), run.end(), in_case_of("".join(pieces), word), "emoji")


def _gain_of_joining(left: str, right: str, lexicon: Lexicon) -> float:
    joined = (left + right).lower()
    if len(joined) < 3 or not lexicon.knows(joined):
        return 0
    if left == right or not any(is_so(left + right) for is_so in _ONE_WORD_CASES):
        return 0
    pieces = [left.lower(), right.lower()]
    if all(_stands_alone(piece, lexicon) for piece in pieces):
        return 0
    # Word lists count the s of "it's" and the like, which overrates lone letters.
    apart = lexicon.attraction(*pieces) - 9
    apart += sum(lexicon.frequency(piece) - (piece in ("s", "t")) for piece in pieces)
    return lexicon.frequency(joined) - 2.5 - apart


def _stands_alone(piece: str, lexicon: Lexicon) -> bool:
    """The lexicon knows most letters and syllables, so short pieces have to be real words."""
    if len(piece) > 3:
        return lexicon.knows(piece)
    if len(piece) == 3:
        return piece in dictionary() or _zipf(piece) > 4.3
    return piece in _TINY_WORDS


def _segment(letters: str, lexicon: Lexicon) -> list[str]:
    """The likeliest words that use up all the letters, if there are any."""
    best: dict[int, tuple[float, list[str]]] = {0: (0.0, [])}
    for end in range(1, min(len(letters), 200) + 1):
        options = [
            (best[start][0] + lexicon.frequency(word.lower()) - 9, [*best[start][1], word])
            for start in range(max(0, end - _LONGEST_WORD), end)
            if start in best and (word := _as_word(letters[start:end], lexicon))
        ]
        if options:
            best[end] = max(options)
    words = best.get(len(letters), (0.0, []))[1]
    longest = max(map(len, words), default=0)
    has_one_real_word = longest > 3 or (longest == 3 and len(letters) <= 3 * len(words) <= 6)
    return words if has_one_real_word and len(letters) >= 2 * len(words) else []


def _as_word(letters: str, lexicon: Lexicon) -> str:
    word = letters.lower()
    if not word.isalpha():
        readings = [reading.word for reading in leet_readings(word, lexicon)]
        decoded = max(readings, key=lexicon.frequency, default="")
        return decoded.upper() if letters.isupper() else decoded
    if len(word) > 3:
        return letters if lexicon.knows(word) and lexicon.frequency(word) > 1 else ""
    return letters if word in dictionary() and _zipf(word) >= _RAREST_SHORT_WORD else ""


def _zipf(word: str) -> float:
    return attested().get(word, 0)
