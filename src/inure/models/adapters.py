"""PEFT adapters, which are merged into their base model so that all else meets plain weights."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open

from inure.errors import InputError, first_line
from inure.runtime.connection import hub_parts, located
from inure.runtime.manifest import optional_file

_CONFIG, _WEIGHTS = "adapter_config.json", "adapter_model.safetensors"
_HEADS = ("classifier", "score", "classification_head", "logits_proj")


class Adapter(NamedTuple):
    name: str
    base: str
    task: str | None
    shapes: dict[str, list[int]]
    """Of its weights, by their names in the base model."""

    def adjust(self, config: Any) -> None:
        """The base model's config knows nothing of a head that the adapter brings."""
        if self.task != "SEQ_CLS":
            return
        if not any("SequenceClassification" in kind for kind in config.architectures or ()):
            config.architectures = ["AutoModelForSequenceClassification"]
        heads = (key for key in self.shapes if key.startswith(_HEADS) and key.endswith("weight"))
        count = min((self.shapes[key][0] for key in heads), default=config.num_labels)
        if count != config.num_labels:
            config.num_labels = count

    def merged_into(self, model: Any) -> Any:
        from peft import PeftModel

        # PEFT only warns of weights that fit nowhere.
        own = {name for name, _ in model.named_modules()}
        wanted = {key.partition(".lora_")[0] for key in self.shapes if ".lora_" in key}
        if stray := sorted(wanted - own):
            raise InputError(
                f"The adapter {self.name} does not fit a {type(model).__name__}, which has no "
                f"{stray[0]!r}. Merge it with merge_and_unload(), and save the whole model."
            )
        place, revision = hub_parts(located(self.name))
        return merged(PeftModel.from_pretrained(model, place, revision=revision), self.name)


def adapter_of(name: str) -> Adapter | None:
    """If the folder or hub repository holds an adapter, and no whole model beside it."""
    path = optional_file(name, _CONFIG)
    if not path or any(Path(name).glob("model*.safetensors")):
        return None
    if not find_spec("peft"):
        raise InputError(f"{name} is a PEFT adapter, which needs: pip install 'inure[lora]'.")
    stored, weights = json.loads(path.read_bytes()), optional_file(name, _WEIGHTS)
    base, revision = stored.get("base_model_name_or_path"), stored.get("revision")
    if not base or not weights or optional_file(base, _CONFIG):
        raise InputError(
            f"The adapter {name} needs its {_WEIGHTS}, and a whole model as "
            f"base_model_name_or_path in its {_CONFIG}."
        )
    with safe_open(weights, "pt") as file:
        keys = file.keys()
        shapes = {
            key.removeprefix("base_model.model."): file.get_slice(key).get_shape() for key in keys
        }
    is_pinned = revision and not Path(base).is_dir()
    return Adapter(
        name, f"{base}@{revision}" if is_pinned else base, stored.get("task_type"), shapes
    )


def merged(model: Any, name: str) -> Any:
    """In place. A model without an adapter comes back as it is."""
    if not getattr(model, "peft_config", None):
        return model
    try:
        if not hasattr(model, "get_base_model"):
            _merge_layers(model)
            return model
        plain = model.merge_and_unload()
    except (AttributeError, NotImplementedError, ValueError) as error:
        raise InputError(
            f"The adapter of {name} cannot be merged into its model ({first_line(error)}). "
            "`audit` and `guard` take it as a loaded model with its tokenizer."
        ) from None
    vars(plain).pop("peft_config", None)
    return plain


def _merge_layers(model: Any) -> None:
    """For an adapter that transformers itself has loaded, without a `PeftModel` around it."""
    for path, module in reversed(list(model.named_modules())):
        if hasattr(module, "unload_and_optionally_merge_module"):
            plain = module.unload_and_optionally_merge_module(True, False, None)
            model.set_submodule(path, plain)
        elif hasattr(module, "get_base_layer"):
            module.merge()
            model.set_submodule(path, module.get_base_layer())
    del model.peft_config
    model._hf_peft_config_loaded = False
    model._weight_conversions = None  # They would put the adapter's prefix back on saving.
