"""`inure.serve`."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

from inure.auditing.thresholds import Threshold
from inure.data.columns import column_names
from inure.data.labels import LabelMatch
from inure.errors import InputError, quoted
from inure.progress import note
from inure.runtime.answer_form import Expected
from inure.runtime.http.options import Headers, http_options
from inure.runtime.victim import Outage
from inure.serving import listening
from inure.serving.answering import Answering
from inure.serving.app import Server
from inure.serving.settings import ServerSettings
from inure.settings import configure
from inure.text.escaping import visible
from inure.workflows.model import Model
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
    hide_scores: bool = False,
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
    """
    if (token := os.environ.get(TOKEN)) is not None and not (token := token.strip()):
        raise InputError(f"{TOKEN} is set but empty. Give it a value, or unset it.")
    # A caller is waiting, so a proxy gives up early.
    http, settings = http_options(api, headers, settings, retries=2, timeout=20)
    limits = configure({"server": ServerSettings}, settings)["server"]
    names = column_names(labels)
    expected = Expected(names, bool(names), evade is not None)
    loaded = Model(source_of(source, tokenizer, device, http, model), expected, evade, threshold)
    answering = answering_with(loaded, evade, hide_scores)
    is_remote = answering.victim and answering.victim.is_remote
    server = Server(answering, limits, token, http.settings.concurrency if is_remote else 1)
    own = listening.listener(host, port)
    if token is None and not own.getsockname()[0].startswith(("127.", "::1")):
        note(f"Warning: whoever reaches {host} may ask the model. Set {TOKEN} to require a token.")
    print(visible(f"Serving at {listening.url_of(own)}"), flush=True)
    listening.run(server.app(), own)


def answering_with(model: Model, evade: object = None, hide_scores: bool = False) -> Answering:
    """The model has answered once when this returns, so a broken one never starts to serve."""
    if model._writer:
        model.predict([_FIRST_TEXT])
        return Answering(model.predict, None)
    try:
        model._verdicts([(_FIRST_TEXT,)])
    except Outage:
        raise
    except InputError as error:
        try:  # It may take only pairs.
            model._verdicts([(_FIRST_TEXT, _FIRST_TEXT)])
        except InputError:
            raise error from None
    victim, label = model._classifier(), None if evade is None else str(evade)
    if (at := LabelMatch({}, victim.classes).find(label) if label else None) is not None:
        label = victim.classes[at]
    elif label and not victim.gives_labels_only:
        raise InputError(f"--evade {label} is none of the model's {quoted(victim.classes)}.")
    return Answering(model._verdicts, victim, label, hide_scores)
