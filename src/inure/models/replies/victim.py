"""A reply model, or any function from texts to texts, as a victim. Its scores measure the reply."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from inure.data.dialogues import Exchange
from inure.models.classifier.model import Classifier
from inure.models.network import Network
from inure.models.replies.model import ReplyModel
from inure.models.replies.prompts import ReplySettings, filled
from inure.models.replies.scores import quality_of, words_of
from inure.runtime.victim import Logits, Victim
from inure.seeds import fingerprint
from inure.spans import Texts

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

    def replies(self, encodings: Sequence[_Asked]) -> list[str]:
        returned = self._function([one.text for one in encodings])
        replies = [] if isinstance(returned, str) else list(returned)
        if len(replies) != len(encodings) or not all(isinstance(one, str) for one in replies):
            raise TypeError("it must take a list of texts, and return a list with a text for each")
        return replies


class ReplyVictim:
    classes: Sequence[str] = ()

    def __init__(self, writer: ReplyModel | ReplyFunction) -> None:
        self.writer = writer
        self.name, self.unknown_token, self.on_gpu = (
            writer.name,
            writer.unknown_token,
            writer.on_gpu,
        )
        self.has_flat_scores = not isinstance(writer, ReplyModel)
        self._replies: OrderedDict[int, str] = OrderedDict()

    def fingerprint(self) -> str:
        return self.writer.fingerprint()

    def visible(self, texts: Texts) -> tuple[int, ...]:
        return self.writer.visible(texts)

    def encode(self, inputs: Sequence[Texts]) -> list[Any]:
        return self.writer.encode(inputs)

    def logits(self, encodings: Sequence[Any], low_precision: bool = False) -> Logits:
        """Never rough: in half precision a model writes other replies."""
        if isinstance(self.writer, ReplyModel):
            judged = self.writer.judged_replies(encodings)
        else:
            judged = [(reply, 0.0) for reply in self.writer.replies(encodings)]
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


def as_victim(network: Network) -> Victim:
    if isinstance(network, ReplyModel):
        return ReplyVictim(network)
    assert isinstance(network, Classifier)
    return network


def network_of(victim: Victim) -> Network | None:
    """None for a victim whose insides inure cannot reach."""
    inner = victim.writer if isinstance(victim, ReplyVictim) else victim
    return inner if isinstance(inner, Network) else None
