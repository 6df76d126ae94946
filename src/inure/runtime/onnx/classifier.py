"""An exported classifier as a victim."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from inure.runtime.batching import Ids, padded_ids
from inure.runtime.onnx.record import ExportRecord
from inure.runtime.onnx.session import Session, read_tokenizer
from inure.runtime.scale import Logits
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Texts

_CHARACTERS_FOR_A_TOKEN, _SPARE_TOKENS = 8, 128


class Encoding(NamedTuple):
    ids: tuple[int, ...]
    segments: tuple[int, ...]


class OnnxClassifier(Victim):
    def __init__(self, name: str, folder: Path, record: ExportRecord) -> None:
        self.name, self._record = name, record
        self.classes, self.decision = record.classes, record.decision
        self.unknown_token, self.trained_on = record.unknown_token, record.trained_on
        self._session = Session(folder, record.is_quantized)
        self._tokenizer = read_tokenizer(folder)
        self._tokenizer.enable_truncation(record.window, direction=record.truncates)
        self._tokenizer.encode_special_tokens = record.splits_special_tokens

    def fingerprint(self) -> str:
        return fingerprint(self._record.fingerprint, "onnx", self._record.is_quantized)

    def encode(self, inputs: Sequence[Texts]) -> list[Encoding]:
        encodings = []
        for texts in inputs:
            tokens = self._tokenized(texts)
            ids = tuple(tokens.ids) or (self._record.padding,)
            encodings.append(Encoding(ids, tuple(tokens.type_ids) or (0,)))
        return encodings

    def logits(self, encodings: Sequence[Encoding], low_precision: bool = False) -> Logits:
        logits = np.empty((len(encodings), len(self.classes)))
        for batch in self._session.batches([len(one.ids) for one in encodings]):
            logits[batch] = self._session.run(self._inputs([encodings[at] for at in batch]))
        return logits

    def visible(self, texts: Texts) -> tuple[int, ...]:
        tokens = self._tokenized(texts)
        if len(tokens) < self._record.window or self._record.truncates == "left":
            return tuple(map(len, texts))
        owners = list(zip(tokens.sequence_ids, tokens.offsets, strict=True))
        return tuple(
            max((end for owner, (_, end) in owners if owner == segment), default=0)
            for segment in range(len(texts))
        )

    def _tokenized(self, texts: Texts) -> Any:
        """Of a long text only the start, where that alone overflows the window by far."""
        enough = _CHARACTERS_FOR_A_TOKEN * (self._record.window + _SPARE_TOKENS)
        if len(texts) == 1 and len(texts[0]) > 2 * enough and self._record.truncates == "right":
            start = self._tokenizer.encode(texts[0][:enough])
            if sum(map(len, start.overflowing)) >= _SPARE_TOKENS:
                return start
        return self._tokenizer.encode(*texts)

    def _inputs(self, encodings: Sequence[Encoding]) -> dict[str, Ids]:
        """For MVP a row for each text and prompt, which goes before the closing token."""
        record, rows, kinds, gaps = self._record, [], [], []
        for ids, segments in encodings:
            for prompt in record.prompts or [[]]:
                rows.append([*ids[:-1], *prompt, ids[-1]])
                kinds.append(segments + segments[-1:] * len(prompt))
                gaps.append(len(ids) - 1 + (prompt.index(record.mask or 0) if prompt else 0))
        tokens, mask = padded_ids(rows, record.padding, record.pads_left)
        return {
            "input_ids": tokens,
            "attention_mask": mask,
            "token_type_ids": padded_ids(kinds, 0, record.pads_left)[0],
            "gaps": np.array(gaps, dtype=np.int64),
        }
