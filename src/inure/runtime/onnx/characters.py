"""The Chinese restorer's language model, exported."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from inure.runtime.batching import Ids
from inure.runtime.characters import CharacterReader, Pieces
from inure.runtime.onnx.record import ReaderRecord
from inure.runtime.onnx.session import Session, read_tokenizer


class OnnxReader(CharacterReader):
    def __init__(self, folder: Path, record: ReaderRecord, is_quantized: bool) -> None:
        super().__init__(record.special, record.window)
        self._session, self._tokenizer = Session(folder, is_quantized), read_tokenizer(folder)

    def log_probabilities(self, rows: Sequence[Pieces], where: Ids) -> NDArray[np.float32]:
        ids, mask = self.ids_and_mask(rows)
        return self._session.run({"input_ids": ids, "attention_mask": mask, "where": where})

    def _batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        return self._session.batches(lengths)

    def _tokens(self, piece: str) -> list[tuple[str, int]]:
        encoded = self._tokenizer.encode(piece, add_special_tokens=False)
        return list(zip(encoded.tokens, encoded.ids, strict=True))
