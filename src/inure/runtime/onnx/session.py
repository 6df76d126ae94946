"""A network and its tokenizer, read from a folder."""

import ctypes
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakSet

from tokenizers import Tokenizer

from inure.environment import default_variables
from inure.errors import InputError, first_line
from inure.runtime.batching import Ids, by_length
from inure.runtime.onnx.record import NETWORK, TOKENIZER
from inure.runtime.threads import model_threads

_TOKENS_A_BATCH, _PADDING_A_BATCH = 512, 24
_FATAL_ONLY = 4  # It also raises what it would log.
_NO_TELEMETRY = {"ORT_DISABLE_TELEMETRY": "1"}
"""Otherwise ONNX Runtime reports to its maker over the network."""

with default_variables(_NO_TELEMETRY):
    import onnxruntime


class Session:
    """Safe to share between threads."""

    def __init__(self, folder: Path, is_quantized: bool) -> None:
        self._path, self._is_quantized = (folder / NETWORK).resolve(), is_quantized
        self._loaded = self._load()
        self._names = [one.name for one in self._loaded.get_inputs()]
        _open.add(self)

    def batches(self, lengths: Sequence[int]) -> Iterator[list[int]]:
        # int8 takes its scale from the whole batch, so one text would move another's score.
        return by_length(lengths, 0 if self._is_quantized else _TOKENS_A_BATCH, _PADDING_A_BATCH)

    def run(self, inputs: Mapping[str, Ids]) -> Any:
        if self._loaded is None:
            self._loaded = self._load()
        return self._loaded.run(None, {name: inputs[name] for name in self._names})[0]

    def _load(self) -> Any:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = model_threads(), _FATAL_ONLY
        # Idle threads would spin on the cores that the restorer and the server need.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            with default_variables(_NO_TELEMETRY):
                return onnxruntime.InferenceSession(self._path, options, ["CPUExecutionProvider"])
        except Exception as error:  # Its errors have no common class.
            raise _damaged(self._path, error) from None


def read_tokenizer(folder: Path) -> Any:
    try:
        return Tokenizer.from_file(str(folder / TOKENIZER))
    except Exception as error:  # It raises no other kind.
        raise _damaged(folder / TOKENIZER, error) from None


def _damaged(path: Path, error: Exception) -> InputError:
    return InputError(f"{path} is missing or damaged. Copy it again. ({first_line(error)[:200]})")


def _forget_sessions() -> None:
    """Their threads stayed in the parent. Even freeing one would wait for them, so it is kept."""
    for session in _open:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(session._loaded))
        session._loaded = None


_open: WeakSet[Session] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_sessions)
