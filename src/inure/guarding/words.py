"""Which words and phrases matter: by the model's answer to each alone, and by the rows."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice, pairwise, zip_longest

import numpy as np

from inure.guarding.asking import Asker
from inure.guarding.coinages import coinages, coinages_in
from inure.languages.base import Language
from inure.languages.guessing.tokens import EDGES
from inure.languages.guessing.vocabulary import BILLION, Vocabulary, figures
from inure.text.spans import Texts

_MOST_TARGETS, _MOST_HOT, _LONGEST_WORD = 2600, 900, 24
_MOST_WORDS_FOR_A_SERVICE, _WORDS_TRIED_OTHERWISE = 3000, 20
_LEAST_HONEST_ROWS, _MOST_PHRASES = 3, 20_000
_RAREST, _RAREST_COINAGE = 2.8, 3.6


def learn_vocabulary(
    asker: Asker,
    languages: Sequence[Language],
    positive: Sequence[Texts],
    benign: Sequence[Texts],
    most_words: int,
    unit: float,
) -> Vocabulary:
    ours, theirs = ([_words(texts, languages) for texts in rows] for rows in (positive, benign))
    coined = coinages(positive)
    in_positive, in_benign = (
        Counter(
            word
            for texts, words in zip(rows, found, strict=True)
            for word in {*words, *coinages_in(texts, coined)}
        )
        for rows, found in ((positive, ours), (benign, theirs))
    )
    most_words = min(
        most_words, _MOST_WORDS_FOR_A_SERVICE if asker.victim.is_remote else most_words
    )
    general = chain.from_iterable(
        zip_longest(*(one.likely_targets(most_words) for one in languages))
    )
    own = (word for word, _ in sorted(in_positive.items(), key=lambda one: (-one[1], one[0])))
    listed = dict.fromkeys(filter(None, chain(islice(own, most_words * 3 // 5), general)))
    words = list(islice(listed, most_words))

    by_model = _heat_alone(asker, words, len(positive[0]), unit)
    # Alone, a character has the model's whole attention, which it never has in a text.
    by_model |= {word: by_model[word] / 2 for word in words if len(word) == 1 and word in coined}
    by_rows = _heat_in_rows(in_positive + _figures_in(positive), in_benign + _figures_in(benign))
    heat = {word: (by_model.get(word, 0) + by_rows.get(word, 0)) for word in {*words, *by_rows}}

    # In benign rows only: the model's score already counts how typical of its label a word is.
    counts = Counter(chain(*theirs))
    total = counts.total()

    def frequency(word: str) -> float:
        in_rows = (
            BILLION + math.log10((counts[word] - 1) / (total + 50_000)) if counts[word] > 1 else 0
        )
        least = _RAREST_COINAGE if word in coined and len(word) > 1 else _RAREST
        return max(*(language.zipf(word) for language in languages), in_rows, least)

    hot = sorted(words, key=lambda word: -heat[word] - frequency(word) / 4)[:_MOST_HOT]
    usual = sorted(words, key=lambda word: -frequency(word) - 1.5 * (word in in_positive))
    targets = islice(dict.fromkeys([*hot, *usual]), _MOST_TARGETS * len(languages))
    # Such as a template's placeholder, which would pass for a masked word.
    pieces = (
        {piece.strip(EDGES).lower() for text in texts for piece in text.split()} for texts in benign
    )
    marks = Counter(
        piece
        for own in pieces
        for piece in own
        if 0 < len(piece) <= _LONGEST_WORD and not piece.isalpha()
    )
    hottest = sorted(words, key=by_model.__getitem__)[-_WORDS_TRIED_OTHERWISE:]

    def minds(change: Callable[[str], str]) -> bool:
        plain, changed = (
            asker.rough(
                [(form(word),) * len(positive[0]) for word in hottest], "Asking about forms"
            )
            for form in (str, change)
        )
        return bool(np.mean((plain - changed).max(axis=1) > 2 * unit) > 0.04)

    return Vocabulary(
        frequencies={word: round(frequency(word), 2) for word in targets},
        heat={word: round(own, 2) for word, own in sorted(heat.items()) if abs(own) >= 0.05},
        phrases=_phrases(ours),
        minds_case=minds(str.upper),
        minds_edges=minds(lambda word: f"({word}."),
        honest={
            word: round(frequency(word), 2)
            for word, count in sorted((in_benign | marks).items())
            if count >= _LEAST_HONEST_ROWS and heat.get(word, 0) < 1
        },
    )


def _words(texts: Texts, languages: Iterable[Language]) -> list[str]:
    found = sorted(
        {word for language in languages for word in language.words(texts)},
        key=lambda one: (one.segment, one.start),
    )
    return [
        one.text.casefold().replace("’", "'") for one in found if len(one.text) <= _LONGEST_WORD
    ]


def _figures_in(rows: Sequence[Texts]) -> Counter[str]:
    return Counter(figure for texts in rows for figure in set(figures(" ".join(texts))))


def _heat_alone(asker: Asker, words: Sequence[str], width: int, unit: float) -> dict[str, float]:
    evidence = asker.rough([(word,) * width for word in words], "Asking about words")
    lifts = np.nan_to_num(evidence - np.nanmedian(evidence, axis=0)).max(axis=1) / unit
    return dict(zip(words, np.clip(lifts / 3, -1, 2.5).tolist(), strict=True))


def _heat_in_rows(positive: Counter[str], benign: Counter[str]) -> dict[str, float]:
    """The log of how much likelier a word is in the label's rows, drawn to 0 where it is rare."""
    ours, theirs = positive.total() + 1, benign.total() + 1
    prior = 4 / (ours + theirs)
    return {
        word: 0.7 * math.log10((positive[word] / ours + prior) / (benign[word] / theirs + prior))
        for word in positive | benign
    }


def _phrases(rows: Sequence[Sequence[str]]) -> dict[str, float]:
    words, pairs = Counter(chain(*rows)), Counter(pair for row in rows for pair in pairwise(row))
    total = words.total()
    return {
        f"{first} {second}": round(
            min(math.log10(1 + count / (words[first] * words[second] / total + 0.2)), 2), 2
        )
        for (first, second), count in pairs.most_common(_MOST_PHRASES)
        if count > 1
    }
