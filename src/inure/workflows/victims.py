"""From whatever the user passed as a model to a victim. Only a transformers model loads torch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inure.errors import InputError
from inure.guarding.stored import read_record
from inure.registry import FUNCTION_PATH, import_function
from inure.runtime.answer_form import Expected
from inure.runtime.estimator import FILE_SUFFIXES, read_estimator
from inure.runtime.http.options import HttpOptions, is_url
from inure.runtime.kinds import is_name
from inure.runtime.victim import Victim
from inure.text.spans import Texts
from inure.workflows.guard_folder import guard_folder, open_guard, place_of
from inure.workflows.model_source import Form, ModelSource


class ServiceSource(ModelSource):
    """`model` is the `Service` at a URL."""

    def classifier(self, samples: Sequence[Texts], expected: Expected, form: Form = None) -> Victim:
        from inure.runtime.http.victim import HttpVictim, http_victim

        return HttpVictim(self.model, form) if form else http_victim(self.model, samples, expected)


def source_of(
    model: Any,
    tokenizer: Any = None,
    device: str | None = None,
    http: HttpOptions | None = None,
    inner: Any = None,
) -> ModelSource:
    """With module:function imported, and a scikit-learn file opened.

    `inner` is the model of a guard's folder, where that is handed in again.
    """
    if (folder := guard_folder(model)) is not None:
        record = read_record(folder)
        if inner is not None:
            source = source_of(inner, tokenizer, device, http)
        else:
            source = ModelSource(record.model.name, place_of(record, folder), tokenizer, device)
        return LoadedSource(
            os.fspath(model), None, None, device, open_guard(folder, record, source)
        )
    if inner is not None:
        raise InputError(f"--model is for the folder of a guard, and {model} is none.")
    if is_url(model):
        from inure.runtime.http.service import Service

        service = Service(model, http or HttpOptions())
        return ServiceSource(service.name, service)
    if http and http.is_given:
        raise InputError("--api, --header and http.* settings are for a model at a URL.")
    if isinstance(getattr(model, "_source", None), ModelSource):  # An `inure.Model`
        return model._as_source()
    if not is_name(model):
        return ModelSource(
            getattr(model, "__name__", type(model).__name__), model, tokenizer, device
        )
    name, path = os.fspath(model), Path(model).expanduser()
    if FUNCTION_PATH.fullmatch(name) and not path.exists():
        return ModelSource(name, import_function(name), tokenizer, device)
    if path.suffix.lower() in FILE_SUFFIXES and not path.is_dir():
        return ModelSource(name, read_estimator(path), tokenizer, device)
    if path.is_file():
        raise InputError(
            f"{name} is a file, and no .joblib or .skops file of a scikit-learn model. Name a "
            "folder, a hub model or file.py:function."
        )
    return ModelSource(name, model, tokenizer, device)


@dataclass(frozen=True)
class LoadedSource(ModelSource):
    """What `inure.load` has made, with its decision. `model` is its network, if it has one."""

    victim: Victim | None = None

    def classifier(self, samples: Sequence[Texts], expected: Expected, form: Form = None) -> Victim:
        return self.victim or super().classifier(samples, expected, form)
