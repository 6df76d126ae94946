"""Which words of a turn can make a reply both long and wrong, by DGSlow's two gradients."""

from collections.abc import Sequence

import torch

from inure.data.dialogues import Exchange
from inure.models.classifier.gradients import tracked_embeddings
from inure.models.replies.model import Encoding, ReplyModel
from inure.text.spans import Edit, Edits, Texts, edit_texts


def stop_loss(logits: torch.Tensor, tokens: torch.Tensor, end_token: int) -> torch.Tensor:
    """Low when the model wants neither to end, nor to write what it wrote."""
    probabilities = logits.softmax(dim=-1)
    urge = probabilities[:, end_token] + probabilities.gather(1, tokens[:, None])[:, 0]
    urge = torch.cat([urge[:-1], urge[-1:] / 2])  # The last token is the end, counted twice.
    return -(1 - urge).clamp_min(1e-6).log().mean()


def balance(first: torch.Tensor, second: torch.Tensor) -> float:
    """The w from 0 to 1 that makes w·first + (1 − w)·second shortest: it serves both losses."""
    gap = second - first
    if (size := gap.square().sum()) == 0:
        return 0.5
    return float(((gap * second).sum() / size).clamp(0, 1))


def word_saliency(
    reply_model: ReplyModel, row: Texts, kept: Edits, reply: str, words: Sequence[Edit]
) -> list[float]:
    """For each span of the clean turn, the length of the joint gradient once `kept` is made.

    Generating gives no gradient, so the model's `reply` to that text is read under teacher forcing.
    """
    edited = edit_texts(row[:1], kept) + row[1:]
    undone = reply_model.restorer.edits([edited[:1]])[0] if reply_model.restorer else ()
    exchange = Exchange.of(edit_texts(edited[:1], undone) + row[1:])
    prompt = reply_model.prompter.prompt(exchange)
    stopping = _stop_gradients(reply_model, reply_model.encoding(prompt, reply))
    accuracy = _accuracy_gradients(reply_model, reply_model.encoding(prompt, exchange.response))
    weight = balance(stopping, accuracy)
    sizes = (weight * stopping + (1 - weight) * accuracy).norm(dim=1).tolist()

    def of_word(word: Edit) -> float:
        start, end = (_moved(_moved(at, kept), undone) for at in (word.start, word.end))
        tokens = zip(prompt.offsets, sizes, strict=True)
        return sum(size for (first, last), size in tokens if first < end and start < last)

    return list(map(of_word, words))


def _stop_gradients(reply_model: ReplyModel, encoding: Encoding) -> torch.Tensor:
    with tracked_embeddings(reply_model) as gradient_of, reply_model.noisy():
        logits = reply_model.target_logits(reply_model.tensors([encoding]))
        tokens = torch.tensor(encoding.target, device=logits.device)
        loss = stop_loss(logits, tokens, reply_model.tokenizer.eos_token_id)
        return gradient_of(loss)[slice(*encoding.turn)]


def _accuracy_gradients(reply_model: ReplyModel, encoding: Encoding) -> torch.Tensor:
    with tracked_embeddings(reply_model) as gradient_of, reply_model.noisy():
        likelihood = -reply_model.loss(reply_model.tensors([encoding]), torch.empty(0))
        return gradient_of(likelihood)[slice(*encoding.turn)]


def _moved(position: int, edits: Edits) -> int:
    return position + sum(
        len(e.replacement) - (e.end - e.start) for e in edits if e.end <= position
    )
