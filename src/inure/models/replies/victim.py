"""A reply model, or any function from texts to texts, as a victim. Its scores measure the reply."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from inure.data.dialogues import Exchange
from inure.errors import without_exit
from inure.models.replies.prompts import ReplySettings, filled
from inure.models.replies.scores import quality_of, words_of
from inure.runtime.decision import Decision
from inure.runtime.scale import Logits, Scale
from inure.runtime.stages import as_read
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Edit, Edits, Texts, edit_texts

if TYPE_CHECKING:
    from inure.models.replies.model import ReplyModel

_REPLIES_KEPT = 100_000


class Measured(NamedTuple):
    """The columns of a reply's score."""

    bleu: float
    rouge: float
    meteor: float
    length: float
    """In words."""
    likelihood: float
    """The mean probability of the reference's tokens. 0 where the model does not say."""


class _Asked(NamedTuple):
    text: str
    reference: str


class ReplyFunction:
    """It gets a list of texts: each conversation with a turn a line, or as the template says."""

    unknown_token = ""
    on_gpu = False
    stages = trained_on = ()

    def __init__(self, name: str, function: Callable[..., Any], settings: ReplySettings) -> None:
        self.name, self._function, self._settings = name, function, settings

    def fingerprint(self) -> str:
        return fingerprint(self.name, dict(self._settings))

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return (len(texts[0]),)

    def encode(self, inputs: Sequence[Texts]) -> list[_Asked]:
        template, separator = self._settings.template, self._settings.separator or "\n"
        exchanges = map(Exchange.of, inputs)
        return [_Asked(filled(one, template, separator), one.response) for one in exchanges]

    def under_audit(self, seed: int) -> AbstractContextManager[None]:
        return nullcontext()

    def judged_replies(self, encodings: Sequence[_Asked]) -> list[tuple[str, float]]:
        with without_exit():
            returned = self._function([one.text for one in encodings])
            replies = [] if isinstance(returned, str) else list(returned)
        if len(replies) != len(encodings) or not all(isinstance(one, str) for one in replies):
            raise TypeError("it must take a list of texts, and return a list with a text for each")
        return [(reply, 0.0) for reply in replies]


class ReplyVictim(Victim):
    classes: Sequence[str] = ()
    decision = Decision(scale=Scale.RAW)

    def __init__(self, reply_model: "ReplyModel | ReplyFunction") -> None:
        self.reply_model = reply_model
        self.name, self.unknown_token, self.on_gpu = (
            reply_model.name,
            reply_model.unknown_token,
            reply_model.on_gpu,
        )
        self.has_flat_scores = isinstance(reply_model, ReplyFunction)
        self.has_gradients, self.trained_on = not self.has_flat_scores, reply_model.trained_on
        self._replies: OrderedDict[int, str] = OrderedDict()

    def fingerprint(self) -> str:
        return self.reply_model.fingerprint()

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return self.reply_model.visible(texts)

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return self.reply_model.encode(as_read(self.reply_model.stages, inputs))

    def restored(self, texts: Texts) -> Texts | None:
        return as_read(self.reply_model.stages, [texts])[0] if self.reply_model.stages else None

    def defences(self) -> dict[str, str]:
        return {stage.name: stage.fingerprint() for stage in self.reply_model.stages}

    def under_audit(self, seed: int) -> AbstractContextManager[None]:
        return self.reply_model.under_audit(seed)

    def saliency(self, row: Texts, kept: Edits, words: Sequence[Edit]) -> list[float]:
        from inure.models.replies.saliency import word_saliency  # A function needs no torch.

        assert not isinstance(self.reply_model, ReplyFunction)
        reply = self.latest_reply(edit_texts(row[:1], kept) + row[1:])
        return word_saliency(self.reply_model, row, kept, reply, words)

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        """Never in low precision: in half precision a model writes other replies."""
        judged = self.reply_model.judged_replies(encodings)
        for encoding, (reply, _) in zip(encodings, judged, strict=True):
            self._replies[hash(encoding)] = reply
            self._replies.move_to_end(hash(encoding))
        while len(self._replies) > _REPLIES_KEPT:
            self._replies.popitem(last=False)
        return np.array(
            [
                Measured(*quality_of(reply, one.reference), len(words_of(reply)), likelihood)
                for one, (reply, likelihood) in zip(encodings, judged, strict=True)
            ]
        )

    def latest_reply(self, texts: Texts) -> str:
        encodings = self.encode([texts])
        if hash(encodings[0]) not in self._replies:  # Its score came from a cache.
            self.logits(encodings)
        return self._replies[hash(encodings[0])]
