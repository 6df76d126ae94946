"""`inure.serve`."""

import os
import signal
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from ipaddress import ip_address
from typing import Any

from starlette.applications import Starlette

from inure.auditing.thresholds import Threshold
from inure.data.columns import column_names
from inure.data.labels import LabelMatch
from inure.environment import default_variables
from inure.errors import InputError, quoted
from inure.progress import never_silent, note
from inure.runtime.answer_form import Expected
from inure.runtime.http.options import Headers, HttpOptions, http_options
from inure.runtime.kinds import is_name
from inure.runtime.threads import model_threads
from inure.runtime.victim import Outage
from inure.serving import listening
from inure.serving.answering import Answering
from inure.serving.app import Server
from inure.serving.settings import ServerSettings
from inure.serving.workers import supervise
from inure.settings import at_least_one, configure
from inure.text.escaping import visible
from inure.text.spans import Texts
from inure.workflows.model import Model
from inure.workflows.model_source import ModelSource
from inure.workflows.victims import source_of

TOKEN = "INURE_TOKEN"
_FIRST_TEXT = "Thank you for the l0vely ev ening."
"""Disguised, so that the restorer's word lists load before the first caller comes."""


def serve(
    source: Any,
    /,
    *,
    model: Any = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    workers: int = 1,
    shadow: bool = False,
    hide_scores: bool | None = None,
    tokenizer: Any = None,
    evade: str | int | None = None,
    threshold: Threshold = None,
    labels: str | Sequence[str] | None = None,
    api: str | os.PathLike[str] | None = None,
    headers: Headers = None,
    settings: Mapping[str, object] | None = None,
    device: str | None = None,
) -> None:
    """Answer HTTP requests with anything that `load` takes, until SIGTERM or Ctrl-C.

    Port 0 is any free one. If the variable INURE_TOKEN is set, callers need that bearer token.
    Without one, a server that other machines can reach hides its scores.
    With `shadow`, a guard only counts what it would change. Several `workers` need a model's name.
    """
    if (token := os.environ.get(TOKEN)) is not None and not (token := token.strip()):
        raise InputError(f"{TOKEN} is set but empty. Give it a value, or unset it.")
    at_least_one(workers=workers)
    if workers > 1 and not all(one is None or is_name(one) for one in (source, model, tokenizer)):
        raise InputError("Each worker loads the model itself. Name a folder or module:function.")
    # A caller is waiting, so a proxy gives up early.
    http, settings = http_options(api, headers, settings, retries=2, timeout=20)
    limits = configure({"server": ServerSettings}, settings)["server"]
    # The port opens only once the model has answered, but one that is taken should fail now.
    with listening.listener(host, port) as trial:
        is_open_to_all = token is None and not ip_address(trial.getsockname()[0]).is_loopback
    hide_scores = is_open_to_all if hide_scores is None else hide_scores
    if is_open_to_all:
        gets = "labels, but no scores" if hide_scores else "labels and scores"
        note(f"Whoever reaches {host} gets {gets}. Set {TOKEN} to require a token.")
    names = column_names(labels)
    expected = Expected(names, bool(names), evade is not None)
    opened = partial(source_of, source, tokenizer, device, http, model)
    served = _Served(opened, expected, evade, threshold, hide_scores, shadow, limits, http, token)
    with default_variables({"OMP_NUM_THREADS": str(model_threads(workers))}):
        app = served.app() if workers == 1 else None
        own = listening.listener(host, port)
        announce = partial(print, visible(f"Serving at {listening.url_of(own)}"), flush=True)
        if workers > 1:
            return supervise(partial(served.app, True), own, limits, workers, announce)
        announce()
        return listening.run(app, own, limits)


@dataclass(frozen=True)
class _Served:
    """All that a worker needs to load the model itself."""

    open_source: Callable[[], ModelSource]
    expected: Expected
    evade: str | int | None
    threshold: Threshold
    hide_scores: bool
    shadow: bool
    limits: ServerSettings
    http: HttpOptions
    token: str | None = field(repr=False)

    @never_silent("loading the model")
    def app(self, is_supervised: bool = False) -> Starlette:
        model = Model(self.open_source(), self.expected, self.evade, self.threshold)
        answering = answering_with(model, self.evade, self.hide_scores, self.shadow)
        is_remote = answering.victim and answering.victim.is_remote
        threads = self.http.settings.concurrency if is_remote else 1
        # No thread can be stopped, so a worker that is stuck makes way for a new one.
        is_replaced = is_supervised and not is_remote
        on_stall = partial(signal.raise_signal, signal.SIGTERM) if is_replaced else None
        return Server(answering, self.limits, self.token, threads, on_stall).app()


def answering_with(
    model: Model, evade: object = None, hide_scores: bool = False, shadow: bool = False
) -> Answering:
    """The model has answered once when this returns, so a broken one never starts to serve."""
    probe = _answered_input(model)
    victim = None if model._writer else model._classifier()
    if shadow and not (victim and victim.is_guarded):
        raise InputError("--shadow tries out a guard. Name a folder that `inure guard` wrote.")
    if victim is None:
        return Answering(model.predict, model._line, None, probe)
    label = None if evade is None else str(evade)
    if (at := LabelMatch({}, victim.classes).find(label) if label else None) is not None:
        label = victim.classes[at]
    elif label and not victim.gives_labels_only:
        raise InputError(f"--evade {label} is none of the model's {quoted(victim.classes)}.")
    return Answering(model._verdicts, model._line, victim, probe, label, hide_scores, shadow)


def _answered_input(model: Model) -> Texts:
    try:
        model.predict([_FIRST_TEXT])
    except Outage:
        raise
    except InputError as error:
        try:  # It may take only pairs.
            model.predict([(_FIRST_TEXT, _FIRST_TEXT)])
        except InputError:
            raise error from None
        return _FIRST_TEXT, _FIRST_TEXT
    return (_FIRST_TEXT,)
