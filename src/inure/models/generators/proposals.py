"""The words that MulGAT's generator would write in the place of each word of some texts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache

import regex
import torch
from torch.nn.functional import pad

from inure.models.compute.batching import batches_by_length, padded
from inure.models.compute.forward import logits_at
from inure.models.compute.inference import inference
from inure.models.generators.rewriter import Rewriter
from inure.progress import progress

_WORD = regex.compile(r"\p{Han}|[^\P{L}\p{Han}]+")
_PLACES_OF_A_WORD, _LIKELIEST = 3, 64


def proposed_words(rewriter: Rewriter, texts: Iterable[str]) -> dict[str, list[str]]:
    """In lower case, the likeliest first.

    The generator is made to copy a passage, and its other choices are read off at each word. A
    sample would show one or two of them.
    """
    tokenizer, device = rewriter.tokenizer, rewriter.model.device
    if not tokenizer.is_fast:  # Such as ByT5's, none of whose tokens is a word.
        return {}
    parts = (text[start:end] for text in texts for start, end in rewriter.passages(text))
    places = dict(_first_places(parts))
    passages = list(places)
    encoded = [tokenizer(passage) for passage in passages]
    spelt = cache(lambda id: tokenizer.decode([id]).strip().lower())
    chances: defaultdict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    with progress("Asking the generator for swaps", len(passages)) as advance:
        for batch in batches_by_length([len(one["input_ids"]) for one in encoded], device):
            found = {
                (row, token): word
                for row, at in enumerate(batch)
                for start, word in places[passages[at]].items()
                if (token := encoded[at].char_to_token(start)) is not None
            }
            rows = [encoded[at]["input_ids"] for at in batch]
            for word, others in zip(found.values(), _others(rewriter, rows, found), strict=True):
                for id, chance in others:
                    chances[word][spelt(id)] += chance
            advance(len(batch))
    return {word: _ranked(word, own) for word, own in chances.items()}


def _first_places(passages: Iterable[str]) -> Iterator[tuple[str, dict[int, str]]]:
    """So the work grows with the vocabulary, and not with the rows."""
    seen: Counter[str] = Counter()
    for passage in dict.fromkeys(passages):
        words = {match.start(): match[0].lower() for match in _WORD.finditer(passage)}
        if wanted := {at: word for at, word in words.items() if seen[word] < _PLACES_OF_A_WORD}:
            seen.update(wanted.values())
            yield passage, wanted


def _others(
    rewriter: Rewriter, rows: Sequence[list[int]], places: Iterable[tuple[int, int]]
) -> list[list[tuple[int, float]]]:
    """At each place, the likeliest tokens and their chances, given that the token changes."""
    model = rewriter.model.eval()
    ids, mask = padded(rows, rewriter.tokenizer.pad_token_id, model.device)
    where = ids.new_tensor(list(places)).view(-1, 2).unbind(dim=1)
    written = pad(ids[:, :-1], (1, 0), value=model.generation_config.decoder_start_token_id)
    inputs = {"input_ids": ids, "attention_mask": mask, "decoder_input_ids": written}
    with inference(model, rewriter.low_precision):
        logits = logits_at(model, inputs, where, use_cache=False).float()
        logits = logits.scatter(1, ids[where][:, None], -torch.inf)
        chances, tokens = logits.softmax(dim=-1).topk(min(_LIKELIEST, logits.shape[1] - 1))
    return [
        list(zip(*own, strict=True)) for own in zip(tokens.tolist(), chances.tolist(), strict=True)
    ]


def _ranked(word: str, chances: Mapping[str, float]) -> list[str]:
    others = (other for other in chances if other.isalpha() and other != word)
    return sorted(others, key=lambda other: -chances[other])
