"""A language model that rewrites a victim's input token by token, differentiably."""

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING

from inure.errors import InputError
from inure.models.classifier import Classifier
from inure.models.forward import logits_at
from inure.models.hub import pretrained, pretrained_tokenizer, pretrained_with_head

_DISTILBERT, _DISTILROBERTA = "distilbert/distilbert-base-uncased", "distilbert/distilroberta-base"
_USUAL_GENERATORS = {
    "bert": (_DISTILBERT, "distilbert/distilbert-base-cased"),
    "distilbert": (_DISTILBERT, "distilbert/distilbert-base-cased"),
    "electra": ("google/electra-small-generator", _DISTILBERT),
    "roberta": (_DISTILROBERTA,),
    "bart": (_DISTILROBERTA,),
    "gpt2": ("openai-community/gpt2",),
}


class TokenGenerator:
    def __init__(self, name: str | None, victim: Classifier) -> None:
        self.name = name or _usual_generator(victim)
        if not _shares_vocabulary(self.name, victim):
            raise InputError(
                f"The generator {self.name} and {victim.name} have different vocabularies. "
                "Name a language model with the victim's vocabulary: --set generator=NAME."
            )
        self._is_causal = (
            type(pretrained("AutoConfig", self.name)) not in MODEL_FOR_MASKED_LM_MAPPING
        )
        kind = "AutoModelForCausalLM" if self._is_causal else "AutoModelForMaskedLM"
        device = victim.model.device
        self.model = pretrained_with_head(kind, self.name, "language-model").to(
            device, torch.float32
        )
        self._special = torch.tensor(victim.tokenizer.all_special_ids, device=device)
        self._size = min(len(victim.tokenizer), self.model.config.vocab_size)

    def editable(self, inputs: dict[str, torch.Tensor]) -> torch.Tensor:
        editable = inputs["attention_mask"].bool() & ~torch.isin(inputs["input_ids"], self._special)
        if self._is_causal:
            editable[:, 0] = False  # Nothing predicts the first token.
        return editable

    def logits(self, inputs: dict[str, torch.Tensor], editable: torch.Tensor) -> torch.Tensor:
        """Logits for the editable positions of the unmasked text, special tokens ruled out."""
        # A causal model's logits at one position are for the token after it.
        source = editable.roll(-1, dims=1) if self._is_causal else editable
        text = {key: inputs[key] for key in ("input_ids", "attention_mask")}
        logits = logits_at(self.model, text, source)[:, : self._size].float()
        return logits.index_fill(1, self._special[self._special < self._size], -1e4)


def _shares_vocabulary(name: str, victim: Classifier) -> bool:
    return pretrained_tokenizer(name).get_vocab() == victim.tokenizer.get_vocab()


def _usual_generator(victim: Classifier) -> str:
    for name in _USUAL_GENERATORS.get(victim.model.config.model_type, ()):
        try:
            if _shares_vocabulary(name, victim):
                return name
        except InputError:
            continue  # Out of reach; the next one may do.
    raise InputError(
        f"inure found no generator with the vocabulary of {victim.name}. "
        "Name a language model that has it: --set generator=NAME."
    )
