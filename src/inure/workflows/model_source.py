"""A model as the user passed it, before it is known what kind of victim it must be."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from inure.errors import InputError
from inure.packages import naming_the_install
from inure.runtime.answer_form import AnswerForm, Expected
from inure.runtime.estimator import EstimatorVictim, is_estimator
from inure.runtime.function import FunctionVictim, sample_form
from inure.runtime.kinds import is_name, is_network
from inure.runtime.onnx.folder import is_exported, load_exported
from inure.runtime.victim import Victim
from inure.text.spans import Texts

if TYPE_CHECKING:
    from inure.models.replies.prompts import ReplySettings

Form = AnswerForm | None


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

    def classifier(self, samples: Sequence[Texts], expected: Expected, form: Form = None) -> Victim:
        """`samples` and `expected` serve to find out what a bare function's answers mean.

        `form` says that, where they were understood before.
        """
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
        form = form or sample_form(self.name, function, samples, expected)
        return FunctionVictim(self.name, function, form)

    def writer(self, settings: "ReplySettings") -> Victim:
        from inure.models.replies.victim import ReplyFunction, ReplyVictim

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
