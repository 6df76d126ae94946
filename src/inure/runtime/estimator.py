"""A fitted scikit-learn model as a victim. Its own `predict` is its decision."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from inure.data.rows import label_name
from inure.errors import InputError, describe, quoted, without_exit
from inure.progress import note
from inure.runtime.answer_form import Expected, are_probabilities
from inure.runtime.answers import OddAnswer
from inure.runtime.decision import Decision
from inure.runtime.function import SMALLEST_PROBABILITY, as_arguments
from inure.runtime.scale import Logits, Scale
from inure.runtime.skops_file import load_skops
from inure.runtime.threads import ProcessLock
from inure.runtime.victim import Victim
from inure.seeds import fingerprint
from inure.text.spans import Texts

FILE_SUFFIXES = (".joblib", ".skops")


def is_estimator(model: Any) -> bool:
    answers = any(hasattr(model, one) for one in ("predict", "predict_proba", "decision_function"))
    return answers and hasattr(model, "classes_")


def read_estimator(path: Path) -> Any:
    if not path.is_file():
        raise InputError(f"{path} is missing.")
    try:
        with without_exit():
            if path.suffix.lower() == ".skops":
                return load_skops(path)
            import joblib

            note(f"Opening {path}. A joblib file runs code: use only files that you trust.")
            return joblib.load(path)
    except InputError:
        raise
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path} needs the module {error.name}. Install it, or put it on PYTHONPATH."
        ) from None
    except Exception as error:  # A pickle may raise anything.
        raise InputError(f"Cannot load a model from {path}: {describe(error)}") from None


class EstimatorVictim(Victim):
    def __init__(self, name: str, model: Any, expected: Expected) -> None:
        self.name, self.model, self._turn = name, model, ProcessLock()
        # A plain pipeline's features are worked out once, for the scores and for the decision.
        is_pipeline = type(model).__module__ == "sklearn.pipeline" and len(model) > 1
        self._features = [step for _, step in model.steps[:-1]] if is_pipeline else []
        self._last = model[-1] if is_pipeline else model
        self._method = _scoring_method(model)
        multi_label = _is_multi_label(self._last)
        count = len(model.classes_)
        if expected.multi_label and not (multi_label and count == len(expected.labels)):
            raise InputError(
                f"--labels names {len(expected.labels)} columns, and {name} gives "
                f"{count if multi_label else 'one'} label{'s' * multi_label} a text. Name a column "
                "for each of its labels, in the order in which it was fitted."
            )
        own = map(str, range(count) if multi_label else model.classes_)
        self.classes = list(expected.labels if expected.multi_label else own)
        self._class_of = {label_name(label): at for at, label in enumerate(self.classes)}
        probabilities = Scale.PROBABILITY if multi_label else Scale.LOG
        self.decision = Decision(
            scale=Scale.RAW if self._method == "decision_function" else probabilities,
            multi_label=multi_label,
            follows_model=hasattr(model, "predict"),
        )
        self.gives_labels_only = self.has_flat_scores = self._method is None

    def fingerprint(self) -> str:
        return self.name

    def state(self) -> str:
        """Its settings. Other fitted weights show in the scores of the rows."""
        settings: dict[str, Any] = getattr(self.model, "get_params", dict)()
        plain = {k: v for k, v in settings.items() if isinstance(v, str | int | float | None)}
        return fingerprint(type(self._last).__name__, plain)

    def logits(self, encodings: Sequence[Texts], low_precision: bool = False) -> Logits:
        with self._turn, without_exit():
            features = as_arguments(encodings)
            for step in self._features:
                features = features if step in (None, "passthrough") else step.transform(features)
            marks = (
                self._marks(self._last.predict(features)) if self.decision.follows_model else None
            )
            scores = (
                self._scores(getattr(self._last, self._method)(features)) if self._method else marks
            )
        if scores is None or scores.shape != (len(encodings), len(self.classes)):
            raise OddAnswer(f"it gave no score for each of {quoted(self.classes)}")
        if self.decision.scale is Scale.LOG:
            if not (
                are_probabilities(scores.ravel().round(6).tolist()) and scores.any(axis=1).all()
            ):
                raise OddAnswer("its scores are no probabilities")
            scores = np.log(np.maximum(scores, SMALLEST_PROBABILITY))
        return scores if marks is None else np.hstack([scores, marks])

    def _marks(self, predicted: Any) -> Logits:
        if self.decision.multi_label:
            return np.asarray(getattr(predicted, "toarray", lambda: predicted)(), dtype=float)
        names = list(map(label_name, np.ravel(predicted)))
        if unknown := set(names) - self._class_of.keys():
            raise OddAnswer(f"it predicted {quoted(unknown)}, none of {quoted(self.classes)}")
        return np.eye(len(self.classes))[[self._class_of[name] for name in names]]

    def _scores(self, given: Any) -> Logits:
        if isinstance(given, list) and self.decision.multi_label:  # An array for each label.
            pairs = zip(given, self.model.classes_, strict=True)
            return np.column_stack([own @ np.asarray(kinds, dtype=float) for own, kinds in pairs])
        scores = np.asarray(given, dtype=float)
        return np.column_stack([np.zeros(len(scores)), scores]) if scores.ndim == 1 else scores


def _scoring_method(model: Any) -> str | None:
    if hasattr(model, "predict_proba"):
        return "predict_proba"
    # One against one gives a column for each pair of classes, and none for a class.
    settings: dict[str, Any] = getattr(
        getattr(model, "best_estimator_", model), "get_params", dict
    )()
    by_pairs = any(
        k.endswith("decision_function_shape") and v == "ovo" for k, v in settings.items()
    )
    has_scores = hasattr(model, "decision_function") and not (by_pairs and len(model.classes_) > 2)
    return "decision_function" if has_scores else None


def _is_multi_label(model: Any) -> bool:
    if hasattr(model, "best_estimator_"):
        return _is_multi_label(model.best_estimator_)
    if hasattr(model, "steps"):
        return _is_multi_label(model[-1])
    binarizer = getattr(model, "label_binarizer_", getattr(model, "_label_binarizer", None))
    return np.ndim(model.classes_[0]) > 0 or "multilabel" in getattr(binarizer, "y_type_", "")
