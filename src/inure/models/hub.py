"""Fetching pretrained parts by hub name or folder, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from inure.errors import InputError, first_line
from inure.processes import local_rank
from inure.runtime.connection import located
from inure.seeds import fingerprint


@contextmanager
def quiet_transformers() -> Iterator[None]:
    """inure explains missing weights itself, and draws its own progress bars."""
    logging = transformers.utils.logging
    level, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if had_bars:
            logging.enable_progress_bar()


def pretrained(kind: str, name: str, **options: Any) -> Any:
    """`transformers.<kind>.from_pretrained`, never running code that comes with a model."""
    place = located(name)
    try:
        with quiet_transformers():
            return getattr(transformers, kind).from_pretrained(
                place, trust_remote_code=False, **options
            )
    except (OSError, ValueError, SafetensorError) as error:
        if Path(name).is_dir():
            raise InputError(
                f"The folder {name} holds no usable model: {first_line(error)}"
            ) from None
        raise InputError(
            f"Cannot load the model {name!r}: it is not a folder, and the hub did not supply it "
            f"({first_line(error)[:200]}). Check the name and your connection."
        ) from None


def pretrained_tokenizer(name: str) -> Any:
    tokenizer = pretrained("AutoTokenizer", name)
    # For a folder without tokenizer files, transformers makes one that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no tokenizer. Add it with tokenizer.save_pretrained().")
    return tokenizer


def pretrained_with_head(kind: str, name: str, head: str, **options: Any) -> Any:
    model, loading = pretrained(kind, name, output_loading_info=True, **options)
    if loading["missing_keys"]:
        raise InputError(f"{name} has no trained {head} head. Name a model that has one.")
    return model


def save_parts(folder: Path, *parts: Any) -> None:
    with quiet_transformers():
        for part in parts:
            part.save_pretrained(folder)


def weights_fingerprint(model: Any) -> str:
    return fingerprint([weights.flatten()[-8:].tolist() for weights in model.parameters()])


def pick_device(name: str | None) -> torch.device:
    if name in (None, "auto"):
        name = str(torch.accelerator.current_accelerator(check_available=True) or "cpu")
    if name == "cuda" and local_rank() is not None:
        name = f"cuda:{local_rank()}"
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(
            f"--device {name} is not available: {first_line(error)[:120]}. Try --device cpu."
        ) from None
