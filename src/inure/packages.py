"""What inure-runtime leaves out, and how to get it."""

from collections.abc import Iterator
from contextlib import contextmanager

from inure.errors import InputError

_OWN_INSTALL = {"pyarrow": "pyarrow", "sklearn": "scikit-learn"}
_WITH_THE_FULL_WHEEL = {
    *("torch", "transformers", "accelerate", "safetensors", "onnx"),
    *("scipy", "nltk", "rouge_score", "sacrebleu"),
}


@contextmanager
def naming_the_install() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        module = (error.name or "").partition(".")[0]
        if module in _OWN_INSTALL:
            remedy = f"which is not installed: pip install {_OWN_INSTALL[module]}"
        elif module in _WITH_THE_FULL_WHEEL:
            remedy = (
                "which inure-runtime leaves out. The two wheels own the same files, so swap them: "
                "pip uninstall inure-runtime && pip install inure. A folder from `inure export` "
                "runs without it."
            )
        else:
            raise
        raise InputError(f"This needs {module}, {remedy}") from None
