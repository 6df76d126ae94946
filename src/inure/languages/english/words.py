"""Finding the words of a text."""

from collections.abc import Callable, Iterable

import regex

from inure.text.addresses import words_outside_addresses
from inure.text.spans import Texts, Word

_WORD = regex.compile(
    r"(?<![\p{Latin}\p{M}\d@'’_])\p{Latin}[\p{Latin}\p{M}]*+(?:['’]\p{Latin}++)*+(?![\d_])"
    r"|(?<=(?:^|\s)['’])\p{Latin}{3,}+(?![\d_])"
)

_NEGATIONS = frozenset(
    """no not nor never none nothing nobody nowhere neither without hardly barely scarcely cannot
    non""".split()
)
STOP_WORDS = frozenset(
    """a an the this that these those some any all both each few more most other such own same i me
    my myself we us our ours ourselves you your yours yourself yourselves he him his himself she
    her hers herself it its itself they them their theirs themselves what which who whom when where
    why how there here then once now again further am is are was were be been being have has had
    having do does did doing can will should and but or if because as until while than so too very
    just only no nor not of at by for with about against between into through during before after
    above below to from up down in out on off over under s t d m ll re ve it's that's you're you've
    you'll i'm don't doesn't didn't isn't aren't wasn't weren't won't wouldn't couldn't shouldn't
    hasn't haven't hadn't""".split()
)


def is_negation(word: str) -> bool:
    word = word.lower().replace("’", "'")
    return word in _NEGATIONS or word.endswith("n't")


def is_fragment(word: str) -> bool:
    """Whether it is too short to edit, as the parts of "wo n't" are."""
    return word.isascii() and len(word) < 3


def find_words(texts: Texts) -> list[Word]:
    """Words in Latin letters. Addresses, @handles and anything with a digit are not words."""
    return words_outside_addresses(_WORD, texts)


def respelt(word: str, places: Iterable[int], new: Callable[[str], str]) -> str:
    """The word with `new(letter)` in each of those places, which gets the letter in lower case."""
    letters = list(word)
    for at in sorted(places):
        letters[at] = new(letters[at].lower())
    return "".join(letters)


def in_case_of(model: str, word: str) -> str:
    """Write `word` in capitals, with a capital or in lower case, as `model` mostly is."""
    capitals = sum(map(str.isupper, model))
    if capitals > 1 and capitals > 2 * sum(map(str.islower, model)):
        return word.upper()
    return word.capitalize() if model[:1].isupper() else word
