"""Hot words that are spelt in full where the matcher would not find them.

They lie inside an address or a long run of letters, run backwards, or have a filler between their
letters. An exact spelling is evidence enough, however much stands around it.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, pairwise

from inure.languages.alphabetic import Alphabetic
from inure.languages.guessing.letters import Letters, Sort
from inure.languages.guessing.tokens import EDGES, Token, Tokens
from inure.languages.guessing.vocabulary import Guess, Vocabulary, by_chance

_HOT, _RARE, _COMMON, _USUAL = 1.0, 2.0, 2.5, 5.0
_SHORTEST, _SHORTEST_INSIDE, _LONGEST_AFFIX, _LONG = 3, 4, 7, 12
_FILLED = 0.7


class Sightings:
    def __init__(
        self, language: Alphabetic, letters: Letters, tokens: Tokens, vocabulary: Vocabulary
    ) -> None:
        self._language, self._letters, self._tokens = language, letters, tokens
        self._vocabulary = vocabulary
        self._hot = {word for word in vocabulary.frequencies if vocabulary.pull(word) > _HOT}
        self._sizes = sorted({len(one) for one in self._hot if len(one) >= _SHORTEST_INSIDE})

    def of(self, text: str) -> tuple[Guess, ...]:
        """In one token."""
        token = self._tokens.of(text)
        is_address = token.is_solid and not token.word
        if token.is_foreign or (not is_address and (token.is_solid or token.honest > _RARE)):
            return ()
        return tuple(self._rearranged(text, token)) or tuple(self._inside(text, is_address))

    def _rearranged(self, text: str, token: Token) -> Iterator[Guess]:
        plain = text.strip(EDGES).lower()
        swapped = (plain[:at] + plain[at : at + 2][::-1] + plain[at + 2 :] for at in range(4))
        if len(plain) <= _SHORTEST_INSIDE and any(
            self._language.zipf(one) > _USUAL for one in swapped
        ):
            return  # A short word with a slip is often another one backwards.
        for word, letters in _spellings(text, token.word):
            if len(word) >= _SHORTEST and word in self._vocabulary.frequencies:
                doubt, heat = by_chance(letters), self._vocabulary.heat.get(word, 0.0)
                if word != token.word and (doubt < 0 or word in self._hot):
                    yield Guess(0, len(text), word, doubt, heat, _FILLED * (letters > len(word)))
                    return

    def _inside(self, text: str, is_address: bool) -> Iterator[Guess]:
        if len(text) < _LONG and not is_address:
            return
        characters = self._letters.of(text)
        offsets = [0, *accumulate(len(one.text) for one in characters)]
        seen = [at for at, one in enumerate(characters) if one.sort is not Sort.UNSEEN]
        plain = "".join(characters[at].plain[:1] or " " for at in seen)
        for first, last in self._hot_spans(plain):
            start, end, word = offsets[seen[first]], offsets[seen[last - 1] + 1], plain[first:last]
            before, after = text[start - 1 : start], text[end : end + 1]
            is_apart = not (before + after).strip(f"{EDGES}/@-=&")
            if 2 * sum(map(str.isalpha, text[start:end])) < len(word) or (
                is_apart and text[start:end].lower() == word
            ):
                continue
            doubt = by_chance(len(word)) + math.log10(len(plain) / len(word))
            shown = f"{' ' * bool(before)}{word}{' ' * bool(after)}"
            yield Guess(start, end, shown, doubt, self._vocabulary.heat[word])

    def _hot_spans(self, plain: str) -> Iterator[tuple[int, int]]:
        first = 0
        while first < len(plain):
            ends = (first + size for size in self._sizes if first + size <= len(plain))
            last = max((end for end in ends if plain[first:end] in self._hot), default=0)
            if last and not self._is_in_a_cool_word(plain, first, last):
                yield first, last
            first = max(last, first + 1)

    def _is_in_a_cool_word(self, plain: str, first: int, last: int) -> bool:
        """As in Scunthorpe."""
        around = (
            plain[start:end]
            for start in range(max(first - _LONGEST_AFFIX, 0), first + 1)
            for end in range(last, min(last + _LONGEST_AFFIX, len(plain)) + 1)
            if start < first or end > last + 1
        )
        return any(
            one.isalpha() and one not in self._hot and self._language.zipf(one) > _COMMON
            for one in around
        )


def _spellings(text: str, plain: str) -> Iterator[tuple[str, int]]:
    """Each with the number of letters that speak for it."""
    letters = "".join(filter(str.isalpha, text))
    yield letters.lower(), len(letters) + (len(text) > 2 * len(letters)) * 2
    for spelt in dict.fromkeys([letters.lower(), plain]):
        for filler, count in Counter(spelt).most_common(2):
            pieces = spelt.replace(filler, " ").split()
            if len(pieces) > 2 and 5 * count >= 2 * len(spelt):
                yield "".join(pieces), len(spelt)
        for offset in (0, 1):
            if len(set(spelt[1 - offset :: 2])) == 1:
                yield spelt[offset::2], len(spelt)
        yield spelt[::-1], len(spelt)
    if sum(one.isupper() != other.isupper() for one, other in pairwise(letters)) > 3:
        for is_shown in (str.isupper, str.islower):
            yield "".join(filter(is_shown, letters)).lower(), len(letters) * 2 // 3
