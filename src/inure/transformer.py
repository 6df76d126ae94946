"""The restorer as a step of a scikit-learn `Pipeline`. Pickles name this module, so it stays."""

from collections.abc import Iterable
from typing import Any

from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from inure.errors import InputError
from inure.reading.learnt import Learnt
from inure.reading.restorer import FORMAT, Restorer


class TextRestorer(TransformerMixin, BaseEstimator, auto_wrap_output_keys=None):  # type: ignore[misc, call-arg]
    """Undoes disguises, as in `make_pipeline(TextRestorer(), TfidfVectorizer(), LinearSVC())`.

    `fit` learns the task's own words, and its languages unless `language` names one.
    """

    def __init__(self, language: str | None = None) -> None:
        self.language = language

    def fit(self, X: Iterable[str], y: object = None) -> "TextRestorer":
        restorer = Restorer.learn(_texts(X), language=self.language)
        # Plain data, so that a pickle outlives the restorer's classes.
        self.format_, self.languages_ = FORMAT, list(restorer.languages)
        self.learnt_, self._restorer = restorer.learnt.model_dump(), restorer
        return self

    def transform(self, X: Iterable[str]) -> list[str]:
        check_is_fitted(self)
        if self.format_ > FORMAT:
            raise InputError("A later release fitted this TextRestorer. Upgrade inure.")
        if "_restorer" not in vars(self):
            self._restorer = Restorer(self.languages_, Learnt.model_validate(self.learnt_))
        return [text for (text,) in self._restorer.restore([(text,) for text in _texts(X)])]

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in super().__getstate__().items() if key != "_restorer"}


def _texts(given: Any) -> list[str]:
    if isinstance(given, str) or getattr(given, "ndim", 1) != 1:
        raise InputError("TextRestorer takes a list of texts, or one column such as frame['text'].")
    texts = list(given)
    for row, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"Row {row} is {text!r:.40}, which is no text. Fill it or drop it.")
    return texts
