"""What speaks against closing a gap between words, or opening one. In powers of ten."""

from collections.abc import Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import LCSseq, Levenshtein

from inure.languages.decoding.cells import IN_WORDS, Cell
from inure.languages.decoding.lexicon import Lexicon

_RULED_OUT = 50.0
_BETWEEN_WORDS, _BEFORE_A_NAME, _A_MADE_UP_LETTER = 2.5, 3.0, 3.5
_A_MASK_TOO_MANY = 1.5
_SIGNS = regex.compile(r"[@$!*#+|\P{ASCII}]+")
_MONEY = regex.compile(r"(?<![a-z])[$£€]\d+(?![\p{L}\d])")
_MASK = regex.compile(r"[*#%&^~?_@$!+\P{ASCII}-]")
_RUN = regex.compile(r"(.)\1+")
_HONEST_GAP = regex.compile(
    r"\s+|[-/_.'’`´&:]|\.{2,}|[,.;:!?]\s*|\s+['’(-]\s*|&amp;"
    r"|(?:(?!\p{ASCII})[\p{P}\p{So}\p{Sk}\p{M}\p{Cf}])+"
)


def doubt_of_joining(
    pieces: Sequence[str], gaps: Sequence[str], words: Sequence[str], lexicon: Lexicon
) -> float:
    """Known words with ordinary punctuation between them are most likely just that."""
    if len(words) > 1 and not all(map(_SIGNS.fullmatch, gaps)):
        return 2 * _BETWEEN_WORDS
    if not gaps or not all(map(_HONEST_GAP.fullmatch, gaps)):
        return 0
    if len(set(map(str.casefold, pieces))) == 1:
        return _RULED_OUT
    word, letters, folded = words[0], "".join(pieces), [piece.casefold() for piece in pieces]
    if len(word) >= len(letters) + len(gaps) and all(map(_SIGNS.fullmatch, gaps)):
        return 0  # The signs are letters.
    if word in folded:
        return _RULED_OUT
    is_hidden, is_spaced = word in lexicon.hidden, any(map(str.isspace, gaps))
    if len(letters) == len(pieces):  # Initials, or a list.
        is_initials = letters.isupper() and gaps[0][0] == "." and len(letters) < 5
        is_short = len(letters) < 3 or (len(letters) == 3 and lexicon.zipf(word) < 4.6)
        is_exact = len(word) == len(letters)
        return _RULED_OUT * ((is_initials or is_short) and not (is_hidden and is_exact))
    doubt = 0.0 if letters.isupper() else _BEFORE_A_NAME * any(map(str.istitle, pieces[1:]))
    if len(pieces) == 2 and any(map(str.isdecimal, pieces)):
        doubt += _BETWEEN_WORDS
    alone = [lexicon.stands_alone(piece) for piece in folded]
    if all(alone):
        return doubt + (_BETWEEN_WORDS if is_hidden else _RULED_OUT)
    if is_spaced:
        has_a_stop_word = any(len(one) > 1 and one in lexicon.language.stop_words for one in folded)
        has_a_stop_word &= all(map(lexicon.knows, folded)) and len(pieces) > 2
        if len(pieces) == 2:
            doubt += lexicon.attraction(*folded) + (
                1.0 if letters.casefold() != word else -0.5
            ) * any(alone)
        return doubt + 2.0 * (has_a_stop_word > is_hidden)
    is_a_compound = gaps[0] in "-'’/" and all(map(lexicon.knows, folded))
    return doubt + _RULED_OUT * (is_a_compound and not is_hidden)


def doubt_of_making_up(cells: Sequence[Cell], words: Sequence[str], lexicon: Lexicon) -> float:
    """Among punctuation and digits, enough guessed letters can spell anything."""
    word, is_hidden = "".join(words), all(one in lexicon.hidden for one in words)
    masks = sum(cell.key in "*#" or not (cell.key.isascii() or cell.options) for cell in cells)
    shown = "".join(next((one for one, _ in cell.options if one in word), "") for cell in cells)
    borne_out = LCSseq.similarity(shown, word) + masks * (len(word) > 2)
    if borne_out < max(len(word) / 2, min(len(word), 2)):
        return _RULED_OUT
    if _MONEY.search("".join(cell.key for cell in cells)):
        return _RULED_OUT
    if len(cells) == len(word):
        guessed = [cell.key for cell, one in zip(cells, word, strict=True) if not cell.may_be(one)]
        signs = sum(one.isascii() and one not in "*#" for one in guessed)
        is_long_enough = len(word) > 3 or len(guessed) < 2 or is_hidden
        if is_long_enough and 3 * signs <= len(word) and all(map(_MASK.match, guessed)):
            return 0
    if masks and all(cell.sort in IN_WORDS or _SIGNS.match(cell.key) for cell in cells):
        return _A_MASK_TOO_MANY * (len(cells) - masks < len(word))
    spelt = "".join(
        next((one for one, _ in cell.options if one in word), cell.key * (cell.sort in IN_WORDS))
        for cell in cells
        if cell.sort in IN_WORDS or _SIGNS.match(cell.key)
    )
    changes = Levenshtein.distance(_RUN.sub(r"\1", spelt), _RUN.sub(r"\1", word))
    is_leet = all(cell.sort in IN_WORDS or cell.key in "@$!" for cell in cells)
    is_mild = is_hidden and len(word) > 3 and not any(cell.text.isupper() for cell in cells[1:])
    return changes * (
        0.5
        if is_leet
        else 1.0
        if is_mild and changes == 1 and len(cells) > 3
        else _A_MADE_UP_LETTER
    )


def gain_of_splitting(written: str, words: Sequence[str], lexicon: Lexicon) -> float:
    """Many a name or new word falls into known ones by chance, so they have to form a phrase."""
    language = lexicon.language
    gain = 0.6 * len(words) - 2.8 + sum(lexicon.attraction(*pair) for pair in pairwise(words))
    for word in words:
        if word in lexicon.hidden:
            gain += lexicon.hidden[word] - max(lexicon.zipf(word), 3)
        elif word in language.stop_words:
            gain += 1.4 if len(words) < 3 or len(word) > 2 else 0.8
        else:
            gain += 0.25 * (min(len(word), 9) - 4) - 0.8 * (
                len(word) < 4 or lexicon.zipf(word) < 3.3
            )
    if not language.dictionary():  # With no list of pairs, common words have to do as a phrase.
        gain += sum(min(max(lexicon.zipf(word) - 3.6, 0), 0.9) for word in words if len(word) > 2)
    gain -= 1.5 * (words[-1] in language.endings) + 2.0 * (words[0] in language.beginnings[:4])
    gain += 1.5 * (len(set(words)) < len(words))
    is_a_noun = language.capitalises_nouns and written.istitle()
    if language.stop_words.isdisjoint(words):
        gain -= 4.0 if is_a_noun else 1.2 if language.compounding < 3 else 0.4
    is_respelt = any(one not in written.casefold() for one in words if one not in lexicon.hidden)
    has_capitals_inside = language.capitalises_nouns and not written[1:].islower()
    return gain + 1.5 * has_capitals_inside - 2.0 * is_respelt
