"""Fetching pretrained parts by hub name or folder, with errors that a user can act on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from huggingface_hub.errors import GatedRepoError, RevisionNotFoundError
from safetensors import SafetensorError

from inure.errors import InputError, first_line, quoted
from inure.models.adapters import Adapter, adapter_of
from inure.processes import local_rank
from inure.runtime.connection import hub_parts, located
from inure.runtime.manifest import optional_file
from inure.seeds import fingerprint

_KIND_FOR_TASK = {"CAUSAL_LM": "AutoModelForCausalLM", "FEATURE_EXTRACTION": "AutoModel"}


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
    adapter = adapter_of(name)
    if not adapter:
        return _pretrained(kind, name, **options)
    if kind == "AutoTokenizer":
        has_own = optional_file(name, "tokenizer_config.json")
        return _pretrained(kind, name if has_own else adapter.base, **options)
    config = _pretrained("AutoConfig", name if optional_file(name, "config.json") else adapter.base)
    adapter.adjust(config)
    return config if kind == "AutoConfig" else _adapted(kind, adapter, config, options)


def _adapted(kind: str, adapter: Adapter, config: Any, options: dict[str, Any]) -> Any:
    for key in {"id2label", "label2id", "problem_type"} & set(options):
        setattr(config, key, options.pop(key))
    own = {"config": config, "ignore_mismatched_sizes": True, "output_loading_info": True}
    model, loading = _pretrained(kind, adapter.base, **options | own)
    if "Classification" in kind and adapter.task in _KIND_FOR_TASK:
        # Under a new head. The adapter itself fits only the kind of model that it was made for.
        body = _adapted(_KIND_FOR_TASK[adapter.task], adapter, config, {}).base_model
        model.base_model.load_state_dict(body.state_dict(), strict=False)
    else:
        with quiet_transformers():
            model = adapter.merged_into(model)
    loading["missing_keys"] = set(loading["missing_keys"]) - set(adapter.shapes)
    return (model, loading) if options.get("output_loading_info") else model


def _pretrained(kind: str, name: str, **options: Any) -> Any:
    place, revision = hub_parts(located(name))
    try:
        with quiet_transformers():
            return getattr(transformers, kind).from_pretrained(
                place, revision=revision, trust_remote_code=False, **options
            )
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(_why_not(name, error)) from None


def _why_not(name: str, error: BaseException) -> str:
    if Path(name).is_dir():
        return f"The folder {name} holds no usable model: {first_line(error)}"
    repository, revision = hub_parts(name)
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, GatedRepoError):
            return (
                f"The model {repository!r} is gated. Accept its terms on its page on the hub, then "
                "log in with `hf auth login` or set HF_TOKEN."
            )
        if isinstance(cause, RevisionNotFoundError):
            return f"The model {repository!r} has no revision {revision!r}. Check it on the hub."
        cause = cause.__cause__
    return (
        f"Cannot load the model {name!r}: it is not a folder, and the hub did not supply it "
        f"({first_line(error)[:200]}). Check the name and your connection; a private model needs "
        "`hf auth login`."
    )


def pretrained_tokenizer(name: str) -> Any:
    tokenizer = pretrained("AutoTokenizer", name)
    # For a folder without tokenizer files, transformers makes one that knows no word.
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"{name} has no tokenizer. Add it with tokenizer.save_pretrained().")
    return tokenizer


def pretrained_with_head(kind: str, name: str, head: str, **options: Any) -> Any:
    model, loading = pretrained(kind, name, output_loading_info=True, **options)
    if loading["missing_keys"]:
        raise InputError(
            f"{name} has no trained {head} head: it lacks "
            f"{quoted(sorted(loading['missing_keys']), most=2)}. Name a model that has one."
        )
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
