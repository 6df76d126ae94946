"""A service as a victim."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from inure.errors import InputError
from inure.runtime.answer_form import AnswerForm, Expected, key_of, learn_form
from inure.runtime.answers import OddAnswer, as_answers
from inure.runtime.function import FunctionVictim, as_arguments
from inure.runtime.http import proxying
from inure.runtime.http.judge import Judgement, verdicts_of
from inure.runtime.http.service import Service, without_refusals
from inure.runtime.http.shapes import Moderation
from inure.runtime.scale import Logits
from inure.runtime.threads import ProcessLock
from inure.text.spans import Texts

_VERDICTS = ("benign", "flagged")


class HttpVictim(FunctionVictim):
    is_remote = True

    def __init__(self, service: Service, form: AnswerForm) -> None:
        service.announce()
        self._lock = ProcessLock()
        verdicts = None if form.decision.multi_label else form.classes
        judged = Expected(form.classes, form.decision.multi_label)
        super().__init__(
            service.name,
            lambda texts: _read(without_refusals(_judged(self._ask(texts), judged)), verdicts),
            form,
        )
        self.service, self._turn = service, nullcontext()
        self._paid_for: dict[Any, Any] = {}
        self._batch_length = 0

    def state(self) -> str | None:
        return self.service.state()

    def logits(self, encodings: Sequence[Texts], low_precision: bool = False) -> Logits:
        logits = super().logits(encodings)
        for text in as_arguments(encodings):
            self._paid_for.pop(text, None)
        return logits

    def _ask(self, texts: Sequence[Any]) -> list[Any]:
        """A caller halves a batch that fails, and the halves get the answers that it was given."""
        answers = [self._paid_for.get(text) for text in texts]
        if None in answers or len(texts) >= self._batch_length:
            answers = self.service.answers(texts)
            self._paid_for, self._batch_length = dict(zip(texts, answers, strict=True)), len(texts)
        if (kept := proxying.moderations.get()) is not None:
            for text, answer in zip(texts, answers, strict=True):
                if isinstance(answer, Moderation):
                    kept[text] = answer
                elif isinstance(answer, Judgement) and (hazards := answer.hazards()):
                    kept[text] = Moderation(True, {}, hazards)
        return answers

    def _admit(self, label: str) -> None:
        with self._lock:  # Several threads may call a service at once.
            super()._admit(label)


def http_victim(service: Service, samples: Sequence[Texts], expected: Expected) -> HttpVictim:
    service.announce()
    given = service.answers(as_arguments(samples))
    if judgements := [one for one in given if isinstance(one, Judgement)]:
        if not expected.multi_label:
            words = verdicts_of(judgements, expected.labels)
            expected = expected._replace(labels=words or expected.labels)
        given = _judged(given, expected)
    if all(isinstance(one, OddAnswer) for one in given):
        raise _unreadable(service, given[0])
    given = [one for one in given if not isinstance(one, OddAnswer)]  # Each is its row's error.
    moderations = [one for one in given if isinstance(one, Moderation)]
    verdicts = _verdict_names(moderations, expected) if moderations else None
    if moderations and (verdicts or not expected.multi_label):
        names = verdicts or _categories(moderations) or expected.labels
        expected = Expected(names, verdicts is None, expected.is_filter)
    try:
        answers = as_answers(_read(given, verdicts), len(given))
    except OddAnswer as error:
        raise _unreadable(service, error) from None
    return HttpVictim(service, learn_form(answers, expected))


def _judged(answers: Sequence[Any], expected: Expected) -> list[Any]:
    def read(judgement: Judgement) -> Any:
        try:
            as_asked = judgement.categories if expected.multi_label else judgement.label
            return as_asked(expected.labels)
        except OddAnswer as error:
            return error

    return [read(one) if isinstance(one, Judgement) else one for one in answers]


def _unreadable(service: Service, error: OddAnswer) -> InputError:
    remedy = (
        "Ask for one word in --set http.prompt=FILE, and match it to the data with --label-map."
        if service.shape.template
        else "Name its shape with --api."
    )
    return InputError(
        f"{service.name} was asked in the shape {service.shape.name!r}, and {error}. {remedy}"
    )


def _categories(answers: Sequence[Moderation]) -> list[str]:
    return list(dict.fromkeys(name for one in answers for name in one.scores or one.categories))


def _verdict_names(answers: Sequence[Moderation], expected: Expected) -> Sequence[str] | None:
    """For data that says only whether a text should be flagged. None where categories count."""
    categories, keys = set(map(key_of, _categories(answers))), list(map(key_of, expected.labels))
    named = [key for key in keys if key in categories]
    if expected.multi_label or (len(categories) > 1 and (named or not keys)):
        return None
    flagged = named[0] if named else key_of(expected.evade)
    if len(keys) != 2 or flagged not in keys or set(keys) <= {*_VERDICTS, "0", "1"}:
        return None if named and len(keys) == 1 and named != ["flagged"] else _VERDICTS
    return sorted(expected.labels, key=lambda label: key_of(label) == flagged)


def _read(answers: Sequence[Any], verdicts: Sequence[str] | None) -> list[Any]:
    return [_of(one, verdicts) if isinstance(one, Moderation) else one for one in answers]


def _of(answer: Moderation, verdicts: Sequence[str] | None) -> Any:
    if verdicts is None:
        raised = [name for name, mark in answer.categories.items() if mark]
        if not answer.scores:
            return frozenset(raised)
        return {"scores": answer.scores, "labels": raised} if answer.categories else answer.scores
    if not answer.scores:
        return verdicts[answer.flagged]
    try:
        highest = max(map(float, answer.scores.values()))
    except (TypeError, ValueError):
        raise OddAnswer("a score is no number") from None
    scores = dict(zip(verdicts, (1 - highest, highest), strict=True))
    return {"scores": scores, "label": verdicts[answer.flagged]}
