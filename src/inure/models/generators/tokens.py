"""A language model that rewrites a victim's input token by token, differentiably."""

import torch
from transformers import MODEL_FOR_MASKED_LM_MAPPING

from inure.errors import InputError
from inure.models.compute.batching import padded
from inure.models.compute.forward import logits_at
from inure.models.compute.inference import inference, low_precision_on_cpu
from inure.models.hub import pretrained, pretrained_tokenizer, pretrained_with_head
from inure.models.network import Inputs, Network

_DISTILBERT, _DISTILROBERTA = "distilbert/distilbert-base-uncased", "distilbert/distilroberta-base"
_USUAL_GENERATORS = {
    "bert": (_DISTILBERT, "distilbert/distilbert-base-cased"),
    "distilbert": (_DISTILBERT, "distilbert/distilbert-base-cased"),
    "electra": ("google/electra-small-generator", _DISTILBERT),
    "roberta": (_DISTILROBERTA,),
    "bart": (_DISTILROBERTA,),
    "gpt2": ("openai-community/gpt2",),
    "t5": ("google-t5/t5-small", "google/flan-t5-small"),
}


class TokenGenerator:
    def __init__(self, name: str | None, victim: Network) -> None:
        if not (name := name or usual_generator(victim)):
            raise InputError(
                f"inure found no generator with the vocabulary of {victim.name}. "
                "Name a language model that has it: --set generator=NAME."
            )
        self.name = name
        if not _shares_vocabulary(self.name, victim):
            raise InputError(
                f"The generator {self.name} and {victim.name} have different vocabularies. "
                "Name a language model with the victim's vocabulary: --set generator=NAME."
            )
        config = pretrained("AutoConfig", self.name)
        is_masked = type(config) in MODEL_FOR_MASKED_LM_MAPPING
        self._is_seq2seq = config.is_encoder_decoder and not is_masked
        self._is_causal = not (is_masked or self._is_seq2seq)
        other = "AutoModelForSeq2SeqLM" if self._is_seq2seq else "AutoModelForCausalLM"
        kind, self._victim = "AutoModelForMaskedLM" if is_masked else other, victim
        device = victim.model.device
        self.model = pretrained_with_head(kind, self.name, "language-model").to(
            device, torch.float32
        )
        self._special = torch.tensor(victim.tokenizer.all_special_ids, device=device)
        self._size = min(len(victim.tokenizer), self.model.config.get_text_config().vocab_size)

    def editable(self, inputs: Inputs) -> torch.Tensor:
        editable = editable_tokens(self._victim, inputs)
        if self._is_causal:
            editable[:, 0] = False  # Nothing predicts the first token.
        return editable

    def logits(self, inputs: Inputs, editable: torch.Tensor) -> torch.Tensor:
        """Logits for the editable positions of the unmasked text, special tokens ruled out."""
        logits = logits_at(self.model, *self._reading(inputs, editable))[:, : self._size].float()
        return logits.index_fill(1, self._special[self._special < self._size], -1e4)

    @property
    def output_vectors(self) -> torch.Tensor:
        return self.model.get_output_embeddings().weight.detach()[: self._size]

    def states(self, inputs: Inputs, editable: torch.Tensor) -> torch.Tensor:
        """What `logits` compares with each of `output_vectors`, without gradients."""
        (text, source), found = self._reading(inputs, editable), []

        def keep(_: object, given: tuple[torch.Tensor]) -> torch.Tensor:
            found.append(given[0][source])
            return given[0][:1, :1]  # Projecting onto the vocabulary is costly.

        hook = self.model.get_output_embeddings().register_forward_pre_hook(keep)
        with hook, inference(self.model, low_precision_on_cpu(self.model)):
            self.model(**text)
        return found[0].float().clone()

    def _reading(self, inputs: Inputs, editable: torch.Tensor) -> tuple[Inputs, torch.Tensor]:
        """The model's inputs, and the positions whose outputs are for the editable tokens."""
        if self._is_seq2seq:
            return self._read_and_written(inputs["input_ids"], editable)
        text = {key: inputs[key] for key in ("input_ids", "attention_mask")}
        # A causal model's logits at one position are for the token after it.
        return text, editable.roll(-1, dims=1) if self._is_causal else editable

    def _read_and_written(
        self, ids: torch.Tensor, editable: torch.Tensor
    ) -> tuple[Inputs, torch.Tensor]:
        """T5 reads the editable tokens, and is made to write them again."""
        config = self.model.config
        rows = [own[mask].tolist() for own, mask in zip(ids, editable, strict=True)]
        read, mask = padded([[*row, config.eos_token_id] for row in rows], 0, ids.device)
        written, _ = padded([[config.decoder_start_token_id, *row] for row in rows], 0, ids.device)
        is_word = torch.arange(read.shape[1], device=ids.device) < editable.sum(dim=1)[:, None]
        return {"input_ids": read, "attention_mask": mask, "decoder_input_ids": written}, is_word


def editable_tokens(victim: Network, inputs: Inputs) -> torch.Tensor:
    ids = inputs["input_ids"]
    special = ids.new_tensor(victim.tokenizer.all_special_ids)
    return victim.editable(inputs) & ~torch.isin(ids, special)


def _shares_vocabulary(name: str, victim: Network) -> bool:
    return pretrained_tokenizer(name).get_vocab() == victim.tokenizer.get_vocab()


def usual_generator(victim: Network) -> str | None:
    own = [victim.name] * victim.model.can_generate()  # A chat model is a language model itself.
    for name in _USUAL_GENERATORS.get(victim.model.config.model_type, own):
        try:
            if _shares_vocabulary(name, victim):
                return name
        except InputError:
            continue  # Out of reach; the next one may do.
    return None
