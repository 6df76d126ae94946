"""`inure.load`, and the model that it returns."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from inure.auditing.aim import class_for
from inure.auditing.thresholds import Threshold, ThresholdChoice
from inure.data.columns import column_names
from inure.data.dialogues import Exchange, are_messages, from_history, untrusted_turns
from inure.data.labels import LabelMatch
from inure.errors import InputError, describe
from inure.packages import naming_the_install
from inure.progress import never_silent
from inure.runtime.answer_form import Expected
from inure.runtime.defended import with_decision
from inure.runtime.http.options import Headers, only_http_options
from inure.runtime.onnx.folder import is_exported
from inure.runtime.stages import as_read
from inure.runtime.threads import ProcessLock, torch_alone
from inure.runtime.verdicts import Verdict, verdicts
from inure.runtime.victim import Victim
from inure.serving.flagging import flagging_labels
from inure.serving.shapes import Refusal
from inure.text.spans import Texts
from inure.workflows.model_source import ModelSource
from inure.workflows.victims import LoadedSource, source_of

Inputs = str | Iterable[str | Sequence[str] | Sequence[Mapping[str, Any]]]

_SAMPLES = 16
_PLAIN_TEXTS = (
    *("See you at the station at six.", "WIN a FREE prize, call now!", "you stupid idiot"),
    *("A wonderful film.", "A terrible, boring film.", "明天见"),
)
"""Asked of a function, along with the first texts, to see what its answers look like."""


class Model:
    """A classifier or a reply model with all of its defence. Make one with `inure.load`."""

    def __init__(
        self, source: ModelSource, expected: Expected, evade: object, threshold: Threshold
    ) -> None:
        self._source, self._expected = source, expected
        self._evade, self._thresholds = evade, ThresholdChoice(threshold)
        self._victim: Victim | None = None
        self._writer: Any = None
        self._lock = ProcessLock()
        if source.is_network and not is_exported(source.model):
            with naming_the_install():
                from inure.models import loading

            parts = source.model, source.tokenizer, source.device
            if loading.writes_text(source.model):
                self._writer = loading.load_reply_model(*parts)
            network = self._writer or loading.load_classifier(*parts, expected.multi_label)
            self._source = replace(source, model=network)
        if not self._writer and (source.is_network or not callable(source.model)):
            self._classifier()

    @property
    def labels(self) -> list[str]:
        return [] if self._writer else list(self._classifier().classes)

    def __call__(self, texts: Inputs) -> NDArray[np.float64]:
        """Scores: a row for each text or pair, and a column for each of `labels`."""
        found = [self._worst(turns) for turns in self._by_turn(_turns_of(texts))]
        rows = [[one.scores.get(label, 0.0) for label in self.labels] for one in found]
        return np.array(rows).reshape(len(found), len(self.labels))

    def predict(self, texts: Inputs) -> list[dict[str, Any]]:
        """`{"text", "label", "score"}` for each text, pair or list of chat messages.

        A multi-label model adds `scores` and `labels`, and a guard `bare_label`, `certified` and
        `why`. From a model that writes
        text, `{"text", "reply"}` for each text or list of turns.
        """
        inputs = _as_inputs(texts)
        if self._writer:
            return self._replies([from_history(turns, "", None) for turns in inputs])
        return self._lines(_turns_of(inputs))

    def _lines(self, inputs: Sequence[Sequence[Texts]]) -> list[dict[str, Any]]:
        return [self._line(self._worst(turns)) for turns in self._by_turn(inputs)]

    def _by_turn(self, inputs: Sequence[Sequence[Texts]]) -> list[list[Verdict]]:
        found = iter(self._verdicts([turn for turns in inputs for turn in turns]))
        return [list(islice(found, len(turns))) for turns in inputs]

    def _worst(self, turns: Sequence[Verdict]) -> Verdict:
        """A conversation is flagged if one of its turns is, and that turn stands for it."""
        if len(turns) == 1:
            return turns[0]
        victim = self._classifier()
        evade = class_for("--evade", self._evade, LabelMatch({}, victim.classes))
        try:
            flagging = flagging_labels(victim, None if evade is None else victim.classes[evade])
        except Refusal:
            if len({turn.label for turn in turns}) == 1:
                return turns[-1]
            raise InputError("Its turns differ. Name the label that flags with --evade.") from None

        def badness(turn: Verdict) -> tuple[bool, bool, float]:
            return (
                any(label in flagging for label in turn.labels),
                any(label in flagging for label in turn.written_labels or ()),
                max((turn.scores.get(label, 0.0) for label in flagging), default=0.0),
            )

        worst = max(turns, key=badness)
        if not victim.decision.multi_label:
            return worst
        scores = {label: max(turn.scores[label] for turn in turns) for label in worst.scores}
        raised = [label for label in scores if any(label in turn.labels for turn in turns)]
        return worst._replace(scores=scores, labels=raised)

    def _as_source(self) -> ModelSource:
        """For an audit or a guard of it. Without a threshold, they learn about it afresh."""
        source = self._source
        if not self._thresholds:
            return source
        parts = source.name, source.model, source.tokenizer, source.device
        return LoadedSource(*parts, self._classifier())

    def _line(self, verdict: Verdict, has_all_scores: bool = False) -> dict[str, Any]:
        victim = self._classifier()
        line = verdict.line(has_all_scores, victim.decision.multi_label)
        if not victim.is_guarded:
            return line
        guard = {"bare_label": verdict.bare_label, "certified": verdict.is_certified}
        return line | guard | {"why": verdict.why()}

    def _verdicts(self, inputs: Sequence[Texts]) -> list[Verdict]:
        if self._writer:
            raise InputError(f"{self._writer.name} writes text and has no labels. Use predict().")
        if len(set(map(len, inputs))) > 1 or not all(0 < len(texts) <= 2 for texts in inputs):
            raise InputError("Pass either single texts or pairs of two texts, and do not mix them.")
        victim = self._classifier(inputs)
        try:
            return verdicts(victim, inputs)
        except InputError:
            raise
        except Exception as error:  # A user's function may raise anything.
            raise InputError(f"{victim.name} failed with {describe(error)}.") from error

    def _replies(self, exchanges: Sequence[Exchange]) -> list[dict[str, Any]]:
        with torch_alone():
            inputs = as_read(self._writer.stages, [(one.turn, *one.context) for one in exchanges])
            replies = self._writer.replies(self._writer.encode(inputs))
        pairs = zip(exchanges, replies, strict=True)
        return [{"text": one.turn, "reply": reply} for one, reply in pairs]

    def _classifier(self, first: Sequence[Texts] = ()) -> Victim:
        if self._victim is not None:
            return self._victim
        width, source = len(first[0]) if first else 1, self._source
        samples = [*first[:_SAMPLES], *((text,) * width for text in _PLAIN_TEXTS)]
        with self._lock:
            self._victim = self._victim or self._decided(source.classifier(samples, self._expected))
        return self._victim

    def _decided(self, victim: Victim) -> Victim:
        if not self._thresholds:
            return victim
        labels = LabelMatch({name: at for at, name in enumerate(victim.classes)}, victim.classes)
        given = self._thresholds.given(victim, labels, class_for("--evade", self._evade, labels))
        return with_decision(victim, victim.decision.with_thresholds(given))


@never_silent("loading the model")
def load(
    source: Any = None,
    /,
    *,
    model: Any = None,
    tokenizer: Any = None,
    device: str | None = None,
    evade: str | int | None = None,
    threshold: Threshold = None,
    labels: str | Sequence[str] | None = None,
    api: str | os.PathLike[str] | None = None,
    headers: Headers = None,
    settings: Mapping[str, object] | None = None,
) -> Model:
    """Load a folder of `guard` or `harden` with its defence, or any model that `audit` takes.

    `model` hands a guard its function, scikit-learn model or URL again.
    With `threshold`, a text gets the label `evade` at that score or above. `labels` names the
    outputs of a multi-label model that has no names for them. `api`, `headers` and `settings` say
    how to call a URL.
    """
    if source is None:
        source, model = model, None
    names = column_names(labels)
    expected = Expected(names, bool(names), evade is not None)
    http = only_http_options(api, headers, settings)
    return Model(source_of(source, tokenizer, device, http, model), expected, evade, threshold)


def _turns_of(texts: Inputs) -> list[list[Texts]]:
    return [
        [(turn,) for turn in untrusted_turns(item) or [""]] if are_messages(item) else [item]
        for item in _as_inputs(texts)
    ]


def _as_inputs(texts: Inputs) -> list[tuple[Any, ...]]:
    items = [texts] if isinstance(texts, str) else texts
    return [(item,) if isinstance(item, str) else tuple(item) for item in items]
