"""From whatever the user passed as a model to a victim. Only a transformers model loads torch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from inure.errors import InputError
from inure.guarding.record import GuardRecord
from inure.models.replies.prompts import ReplySettings
from inure.models.replies.victim import ReplyFunction, ReplyVictim
from inure.packages import naming_the_install
from inure.registry import FUNCTION_PATH, import_function
from inure.runtime.answer_form import AnswerForm, Expected
from inure.runtime.estimator import FILE_SUFFIXES, EstimatorVictim, is_estimator, read_estimator
from inure.runtime.function import FunctionVictim, sample_form
from inure.runtime.http.options import HttpOptions, is_url
from inure.runtime.kinds import is_name, is_network
from inure.runtime.onnx.folder import is_exported, load_exported
from inure.runtime.victim import Victim
from inure.text.spans import Texts
from inure.workflows.guard_folder import guard_folder, open_guard, place_of


@dataclass(frozen=True)
class ModelSource:
    """Make one with `source_of`."""

    name: str
    model: Any
    """An object, or the hub name or folder of a transformers model."""
    tokenizer: Any = None
    device: str | None = None

    @property
    def is_network(self) -> bool:
        return is_name(self.model) or is_network(self.model) or hasattr(self.model, "without_inure")

    def classifier(self, samples: Sequence[Texts], expected: Expected) -> Victim:
        """`samples` and `expected` serve to find out what a bare function's answers mean."""
        if is_exported(self.model):
            return load_exported(self.model, self.device)
        if self.is_network:
            with naming_the_install():
                from inure.models.loading import as_victim, load_classifier

            parts = self.model, self.tokenizer, self.device
            return as_victim(load_classifier(*parts, expected.multi_label))
        if is_estimator(self.model):
            return EstimatorVictim(self.name, self.model, expected)
        function = self.function()
        return FunctionVictim(
            self.name, function, sample_form(self.name, function, samples, expected)
        )

    def in_form(
        self, form: AnswerForm | None, samples: Sequence[Texts], expected: Expected
    ) -> Victim:
        """For a function whose answers were understood before."""
        if form is None or self.is_network or is_estimator(self.model):
            return self.classifier(samples, expected)
        return FunctionVictim(self.name, self.function(), form)

    def writer(self, settings: ReplySettings) -> ReplyVictim:
        if not self.is_network:
            return ReplyVictim(ReplyFunction(self.name, self.function(), settings))
        from inure.models.loading import load_reply_model

        return ReplyVictim(load_reply_model(self.model, self.tokenizer, self.device, settings))

    def function(self) -> Any:
        if callable(self.model):
            return self.model
        if hasattr(self.model, "fit"):
            raise InputError(f"{self.name} has not been fitted as a classifier.")
        if callable(predict := getattr(self.model, "predict", None)):
            return predict
        raise InputError(
            f"A {self.name} is not a model. Pass a hub name, a folder, a model with its tokenizer, "
            "a pipeline, a fitted scikit-learn pipeline or a function of a list of texts."
        )


class ServiceSource(ModelSource):
    """`model` is the `Service` at a URL."""

    def classifier(self, samples: Sequence[Texts], expected: Expected) -> Victim:
        from inure.runtime.http.victim import http_victim

        return http_victim(self.model, samples, expected)

    def in_form(
        self, form: AnswerForm | None, samples: Sequence[Texts], expected: Expected
    ) -> Victim:
        from inure.runtime.http.victim import HttpVictim

        return HttpVictim(self.model, form) if form else self.classifier(samples, expected)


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
        record = GuardRecord.read(folder)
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

    def classifier(self, samples: Sequence[Texts], expected: Expected) -> Victim:
        return self.victim or super().classifier(samples, expected)

    def in_form(
        self, form: AnswerForm | None, samples: Sequence[Texts], expected: Expected
    ) -> Victim:
        return self.classifier(samples, expected)
