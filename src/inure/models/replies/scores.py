"""How close a reply is to the reference, by the standard libraries."""

from functools import cache, lru_cache
from types import SimpleNamespace
from typing import Any, NamedTuple

import regex

from inure.languages.known import language_of

_WORD = regex.compile(r"\p{Han}|[[\p{L}\p{M}\p{N}]--\p{Han}]+(?:['’]\p{L}+)?", regex.V1)


class Quality(NamedTuple):
    """Each from 0 to 1."""

    bleu: float
    rouge: float
    meteor: float


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@lru_cache(maxsize=50_000)
def quality_of(reply: str, reference: str) -> Quality:
    from nltk.translate.meteor_score import single_meteor_score

    thesaurus = wordnet() or SimpleNamespace(synsets=lambda word: [])
    return Quality(
        _bleu(language_of(reference).has_spaces).sentence_score(reply, [reference]).score / 100,
        _rouge().score(reference, reply)["rougeL"].fmeasure,
        single_meteor_score(words_of(reference), words_of(reply), wordnet=thesaurus),
    )


@cache
def wordnet() -> Any:
    """NLTK's WordNet, which METEOR takes synonyms from, or None. inure never downloads it."""
    from nltk.corpus import wordnet as corpus

    try:
        corpus.ensure_loaded()
    except LookupError:
        return None
    return corpus


@cache
def _bleu(has_spaces: bool) -> Any:
    from sacrebleu.metrics.bleu import BLEU

    return BLEU(lowercase=True, effective_order=True, tokenize="13a" if has_spaces else "zh")


@cache
def _rouge() -> Any:
    from rouge_score.rouge_scorer import RougeScorer

    # Its own tokenizer drops every letter outside ASCII.
    return RougeScorer(["rougeL"], tokenizer=SimpleNamespace(tokenize=words_of))
