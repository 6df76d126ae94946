"""Learning from a task's texts, and from pairs of a clean text and its disguised copy."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise

import regex
from rapidfuzz.distance import Levenshtein

from inure.languages.chinese import vocabulary
from inure.languages.chinese.graph import Graph
from inure.languages.chinese.pairs import swap_weights
from inure.languages.chinese.script import has_chinese
from inure.languages.frequencies import zipf_table
from inure.languages.identifying import zipf_anywhere
from inure.reading.learnt import Learnt, Rewrites

Pair = tuple[str, str]
"""Clean, then disguised."""

_EDGES = ".,;:?\"'()“”‘’„«»¿¡…"
_PLAIN, _GAP = regex.compile(r"[a-z'._-]"), regex.compile(r"['._-]")
_LONGEST_PIECE, _LONGEST_WORD, _COMMON = 3, 40, 3.8
_CHEAPEST, _CHEAPEST_LETTERS, _DEAREST = 0.2, 0.9, 2.0
_WORD = regex.compile(r"(?<![\w@'])[[\p{L}\p{M}]--\p{Han}]{1,30}(?:'[a-z]{1,2}\b)?(?!\w)", regex.V1)
LEAST_ROWS = 3
_MOST_WORDS, _MOST_PAIRS = 200_000, 300_000


def learn(
    texts: Sequence[str], pairs: Sequence[Pair], graph: Graph | None, doubts_names: bool
) -> Learnt:
    counts = Counter(word_pairs(pairs))
    # Each disguise gets the word that it most often hid.
    respellings = {
        written: meant
        for (meant, written), _ in reversed(counts.most_common())
        if not _is_common(written)
    }
    swaps = graph.stored.edges.get("learnt", {}) if graph else {}
    swaps = swaps | swap_weights(pair for pair in pairs if has_chinese(pair[0]))
    texts = list(dict.fromkeys(texts))
    rows = [_WORD.findall(text.casefold().replace("’", "'")) for text in texts]
    return Learnt(
        words=_shared(rows, _MOST_WORDS),
        pairs=_shared((map(" ".join, pairwise(row)) for row in rows), _MOST_PAIRS),
        rewrites=rewrites_in(counts, least_words=2),
        respellings=dict(sorted(respellings.items())),
        chinese_words=vocabulary.count_words(texts, LEAST_ROWS),
        swaps=swaps,
        doubts_names=doubts_names,
    )


def _shared(rows: Iterable[Iterable[str]], most: int) -> dict[str, int]:
    """In how many rows each string is. A name or a number that few rows share is private."""
    counts = Counter(string for row in rows for string in dict.fromkeys(row))
    return {string: count for string, count in counts.most_common(most) if count >= LEAST_ROWS}


def word_pairs(pairs: Iterable[Pair]) -> Iterator[Pair]:
    """Words and their disguises, in lower case. Another word in a word's place is no disguise."""
    for clean, disguised in pairs:
        if has_chinese(clean):
            continue
        old, new = (
            [token.strip(_EDGES) for token in text.casefold().split()]
            for text in (clean, disguised)
        )
        for step in Levenshtein.editops(old, new):
            if step.tag == "replace":
                meant, written = old[step.src_pos].rstrip("!"), new[step.dest_pos].rstrip("!")
                if _is_a_disguise(meant, written):
                    yield meant, written


def _is_a_disguise(meant: str, written: str) -> bool:
    if not (meant.isalpha() and len(meant) > 2 and 1 < len(written) <= _LONGEST_WORD):
        return False
    if meant == written or len(meant) > _LONGEST_WORD:
        return False
    is_a_word = max(zipf_table("en").get(written), zipf_anywhere(written)) > 2
    return _is_close(meant, written) or not is_a_word


def _is_close(meant: str, written: str) -> bool:
    odd = sum(
        not (character.isascii() and character.isalpha())
        for character in written
        if character not in meant
    )
    return Levenshtein.distance(meant, written) <= odd + (len(meant) + 1) // 2


def _is_common(word: str) -> bool:
    """Such a word must not be rewritten wherever it stands."""
    return max(zipf_table("en").get(word), zipf_anywhere(word)) >= _COMMON


def steps(meant: str, written: str) -> Iterator[Pair]:
    """The pieces that differ. Those that only add or drop letters are typos, and left out."""
    start = first = 0
    for block in Levenshtein.opcodes(meant, written).as_matching_blocks():
        old, new = meant[start : block.a], written[first : block.b]
        if (len(old) == len(new) and not new.isalpha()) or (
            len(old) == len(new) and not new.isascii()
        ):
            yield from zip(old, new, strict=True)
        elif 0 < len(old) <= _LONGEST_PIECE and 0 < len(new) <= _LONGEST_PIECE and old != new[::-1]:
            yield old, new
        start, first = block.a + block.size, block.b + block.size


def rewrites_in(pairs: Iterable[Pair], least_words: int) -> Rewrites:
    """A step costs more, the more of the disguised words that could have taken it did not.

    It counts once `least_words` disguises took it, or at once if it is a sign for one letter.
    """
    distinct = sorted({pair for pair in pairs if _is_close(*pair)})
    words: dict[Pair, list[str]] = defaultdict(list)
    for meant, written in distinct:
        for step in set(steps(meant, written)):
            words[step].append(meant)
    chances = _chances({old for old, _ in words}, Counter(meant for meant, _ in distinct))
    rewrites: Rewrites = {}
    for (old, new), took in sorted(words.items()):
        is_a_sign = len(old) == 1 and not _PLAIN.search(new)
        cost = max(-math.log10(len(took) / (chances[old] + 1)), _CHEAPEST)
        if is_a_sign or (len(took) >= least_words and cost <= _DEAREST and not _GAP.search(new)):
            rewrites.setdefault(new, {})[old] = round(
                min(max(cost, _CHEAPEST_LETTERS * (not is_a_sign)), _DEAREST), 1
            )
    return rewrites


def _chances(pieces: set[str], words: Mapping[str, int]) -> Counter[str]:
    chances: Counter[str] = Counter()
    for word, count in words.items():
        lengths = range(1, _LONGEST_PIECE + 1)
        within = {word[at : at + length] for at in range(len(word)) for length in lengths}
        chances.update(dict.fromkeys(within & pieces, count))
    return chances
