"""What the attacks share whose edits cost the reader nothing, so that any number will do."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain

from inure.attacks.base import Request, Search, Target
from inure.attacks.halving import weighed
from inure.perturbations.prose import prose_words
from inure.text.spans import Edit, Edits, Word

_MOST_RANKING_QUERIES = 60


def conceal_words(
    target: Target, writers: Sequence[tuple[str, Callable[[str], str]]], shortest: int
) -> Search:
    """Rank the words, then write all uses of the first 1, 2, 4 and so on with each writer."""
    uses: dict[str, list[Word]] = defaultdict(list)
    for word in prose_words(target.row.texts):
        if len(word.text) >= shortest and target.budget.is_open(*word[1:]):
            uses[word.text.lower()].append(word)

    def edited(words: Sequence[str], kind: str, write: Callable[[str], str]) -> Edits:
        places = chain.from_iterable(map(uses.__getitem__, words))
        return tuple(Edit(w.start, w.end, write(w.text), kind, w.segment) for w in places)

    def without(words: Sequence[str]) -> Edits:
        return tuple(sorted(edited(words, "probe", lambda _: target.unknown_token)))

    queries = min(_MOST_RANKING_QUERIES, target.max_queries // 3 + 1)
    gains = yield from weighed(list(uses), without, target.margin, queries)
    ranked = [word for run in sorted(gains, key=lambda run: -gains[run] / len(run)) for word in run]
    for count in (2**power for power in range((2 * len(ranked) - 1).bit_length() * bool(ranked))):
        drawn = (target.budget.within(edited(ranked[:count], *writer)) for writer in writers)
        yield Request([edits for edits in drawn if edits])
