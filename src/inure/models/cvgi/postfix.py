"""CVGI's input: the sentence, then a span for each path, under a two-dimensional mask."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import regex
import torch

from inure.errors import InputError
from inure.models.classifier.model import Encoding, Span
from inure.models.compute.forward import side_inputs
from inure.models.hub import quiet_transformers

TAGS = ("[PIN]", "[/PIN]", "[VIS]", "[/VIS]", "[CTY]", "[/CTY]")
_TAG_OF_TYPE = {
    **dict.fromkeys(("pinyin", "near-sound", "symbol", "learnt"), TAGS.index("[PIN]")),
    **dict.fromkeys(("variant", "component", "shape", "split"), TAGS.index("[VIS]")),
    "to-pinyin": TAGS.index("[CTY]"),
}
_ARCHITECTURES = ("bert", "roc_bert")
# BERT's tokenizer always cuts at these, so each piece can be tokenised alone.
_ALONE = r"\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002a6df\p{P}!-/:-@\[-`{-~"
_PIECE = regex.compile(rf"\[(?:UNK|MASK|SEP|CLS|PAD)\]|[{_ALONE}]|[^{_ALONE} \n]+")

Offsets = list[tuple[int, int]]


class Path(NamedTuple):
    """A stretch of a text, and a character that the graph says it may stand for."""

    start: int
    end: int
    meant: str
    type: str


def has_tags(model: Any) -> bool:
    return getattr(model.config, "cvgi_first_tag", None) is not None


def add_tags(model: Any, name: str) -> None:
    """Embeddings that the tokenizer knows nothing of, so that no text can pose as a tag."""
    config = model.config
    if config.model_type not in _ARCHITECTURES:
        raise InputError(
            f"CVGI and CHANGE need a BERT or RoCBert model, and {name} is {config.model_type}. "
            "The default method, respell, takes any."
        )
    if not has_tags(model):
        config.cvgi_first_tag = config.vocab_size
        with torch.random.fork_rng(devices=[]), quiet_transformers():
            torch.manual_seed(0)
            model.resize_token_embeddings(config.vocab_size + len(TAGS), mean_resizing=False)


def token_offsets(tokenizer: Any, text: str) -> Offsets:
    """The stretch of `text` that each token comes from, without [CLS] and [SEP]."""
    if tokenizer.is_fast:
        encoded = tokenizer(
            text, add_special_tokens=False, return_offsets_mapping=True, verbose=False
        )
        return encoded["offset_mapping"]
    pieces = _PIECE.finditer(text)
    return [piece.span() for piece in pieces for _ in range(_token_count(tokenizer, piece[0]))]


@lru_cache(maxsize=50_000)
def _token_count(tokenizer: Any, piece: str) -> int:
    return len(tokenizer.tokenize(piece))


def spans_of(
    paths: Iterable[Path], offsets: Offsets, first_token: int, tokenizer: Any
) -> dict[Path, Span]:
    """A path has no span if the model does not read its stretch, or lacks its character.

    `offsets` are those of the tokens from `first_token` on.
    """
    spans = {}
    for path in paths:
        own = [
            at for at, (start, end) in enumerate(offsets) if start < path.end and path.start < end
        ]
        token = tokenizer.convert_tokens_to_ids(path.meant)
        if own and token != tokenizer.unk_token_id:
            tag = _TAG_OF_TYPE[path.type]
            spans[path] = Span(first_token + own[0], first_token + own[-1] + 1, tag, token)
    return spans


def postfix_tensors(
    encodings: Sequence[Encoding], model: Any, tokenizer: Any
) -> dict[str, torch.Tensor]:
    """A span takes its suspect's position, so the sentence keeps all of the model's window."""
    width = max(encoding.length for encoding in encodings)
    columns = torch.zeros(3, len(encodings), width, dtype=torch.long)
    columns[0] = model.config.pad_token_id or 0
    sees = torch.eye(width, dtype=torch.bool).repeat(len(encodings), 1, 1)
    for row, encoding in enumerate(encodings):
        ids, positions = list(encoding.ids), list(range(len(encoding.ids)))
        segments = list(encoding.segments) or [0] * len(ids)
        sees[row, : len(ids), : len(ids)] = True
        for span in encoding.spans:
            own, suspect = slice(len(ids), len(ids) + 3), slice(span.start, span.end)
            sees[row, own, own] = sees[row, own, suspect] = sees[row, suspect, own] = True
            tag = model.config.cvgi_first_tag + span.tag
            ids += [tag, span.token, tag + 1]
            positions += [span.start] * 3
            segments += [segments[span.start]] * 3
        columns[:, row, : len(ids)] = torch.tensor([ids, positions, segments])
    # Added to the attention scores, which every attention implementation accepts.
    mask = torch.zeros(sees.shape, dtype=model.dtype).masked_fill(
        ~sees, torch.finfo(model.dtype).min / 2
    )
    inputs = dict(zip(("input_ids", "position_ids", "token_type_ids"), columns, strict=True))
    inputs |= {"attention_mask": mask[:, None], **side_inputs(tokenizer, columns[0])}
    return {key: tensor.to(model.device) for key, tensor in inputs.items()}
