"""The disguises by name, each for the scripts that it suits."""

from collections.abc import Callable
from random import Random

from inure.languages.base import Language
from inure.languages.chinese.graph import Graph, load_graph
from inure.languages.chinese.script import is_han
from inure.languages.english import disguises as english
from inure.perturbations.disguises import alphabets, characters, layout, mixture, spelling, symbols
from inure.perturbations.prose import language_for
from inure.text.spans import Edit, Texts, Word

_OfLetters = Callable[[str, Random, Language], list[str]]

_IN_ANY_SCRIPT: dict[str, _OfLetters] = {
    "markup": layout.markup,
    "marks": layout.marks,
    "unseen": layout.unseen,
    "bidi": layout.bidi,
}
_OF_LETTERS: dict[str, _OfLetters] = {
    "slip": spelling.slip,
    "no-vowels": spelling.no_vowels,
    "sound": spelling.sound,
    "uneven-spacing": layout.uneven_spacing,
    "run-together": layout.run_together,
    "symbol": symbols.symbol,
    "mask": symbols.mask,
    "junk": symbols.junk,
    "alphabet": alphabets.alphabet,
    "upside-down": alphabets.upside_down,
    "withheld": alphabets.withheld,
    "mixture": mixture.mixture,
    **_IN_ANY_SCRIPT,
}
_OF_CHARACTERS: dict[str, Callable[[str, Random, Graph], list[str]]] = {
    "homophone": characters.homophone,
    "like-shape": characters.like_shape,
    "pinyin": characters.pinyin,
    "filler": characters.filler,
}
DISGUISES: dict[str, Callable[..., list[str]]] = {**_OF_LETTERS, **_OF_CHARACTERS}

# These need no word of English, and lose no letter.
_BORROWED: dict[str, Callable[[str, Random], list[str]]] = {
    "homoglyph": english.homoglyph,
    "invisible": english.invisible,
    "leetspeak": english.leetspeak,
    "spacing": english.spacing,
    "repeat": english.repeat,
    "fancy": english.fancy,
    "emoji": english.emoji,
}
KINDS = (*DISGUISES, *_BORROWED)
"""All that `disguises_of` takes."""

_LONGEST_WORD = 40


def disguises_of(
    word: Word,
    kind: str,
    texts: Texts,
    language: Language | None,
    rng: Random,
    graph: Graph | None = None,
) -> list[Edit]:
    """A few of this kind, or none if it does not suit the word. `language` is the row's."""
    if len(word.text) > _LONGEST_WORD:
        return []
    own = language_for(word.text, language)
    if is_han(word.text[0]):
        found = _of_characters(word.text, kind, own, rng, graph or load_graph())
    elif kind == "run-together":
        return _run_together(word, texts[word.segment])
    elif kind in _BORROWED:
        found = _BORROWED[kind](word.text, rng)
    else:
        found = _OF_LETTERS[kind](word.text, rng, own) if kind in _OF_LETTERS else []
    news = (new for new in dict.fromkeys(found) if new != word.text)
    return [Edit(word.start, word.end, new, kind, word.segment) for new in news]


def typos_of(word: Word, language: Language | None, graph: Graph | None = None) -> list[Edit]:
    """All that are one slip away: of a letter, or along one edge of the variation graph."""
    if len(word.text) > _LONGEST_WORD:
        return []
    if is_han(word.text[0]):
        found = characters.every_swap(word.text, graph or load_graph())
    else:
        found = spelling.every_typo(word.text, language_for(word.text, language))
    return [Edit(word.start, word.end, new, "typo", word.segment) for new in found]


def _of_characters(word: str, kind: str, own: Language, rng: Random, graph: Graph) -> list[str]:
    if kind in _OF_CHARACTERS:
        return _OF_CHARACTERS[kind](word, rng, graph)
    if kind == "withheld" and len(word) > 1:  # The other characters tell which word it is.
        spelt = characters.pinyin(word, rng, graph)[:1]
        return [new for one in spelt for new in alphabets.withheld(one, rng, own)[:1]]
    if kind == "mixture":
        swapped = rng.choice((characters.homophone, characters.like_shape))(word, rng, graph)
        return [characters.filler(one, rng, graph)[0] for one in swapped]
    return _IN_ANY_SCRIPT[kind](word, rng, own) if kind in _IN_ANY_SCRIPT else []


def _run_together(word: Word, text: str) -> list[Edit]:
    before, after = text[max(word.start - 2, 0) : word.start], text[word.end : word.end + 2]
    starts = [word.start - 1] * (before[:1].isalpha() and before[1:] == " ")
    ends = [word.end + 1] * (after[:1] == " " and after[1:].isalpha())
    return [
        Edit(start, end, word.text, "run-together", word.segment)
        for start in (word.start, *starts)
        for end in (word.end, *ends)
        if (start, end) != (word.start, word.end)
    ]
