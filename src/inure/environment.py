"""Changes to the process that last no longer than they must."""

import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager


@contextmanager
def default_variables(values: Mapping[str, str]) -> Iterator[None]:
    with variables({name: value for name, value in values.items() if name not in os.environ}):
        yield


@contextmanager
def variables(values: Mapping[str, str | None]) -> Iterator[None]:
    """None hides one."""

    def put(wanted: Mapping[str, str | None]) -> None:
        for name, value in wanted.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value

    before = {name: os.environ.get(name) for name in values}
    put(values)
    try:
        yield
    finally:
        put(before)


@contextmanager
def on_path(folder: str = "") -> Iterator[None]:
    """By default the working directory, where a console script does not look for modules."""
    is_missing = folder not in sys.path
    sys.path.extend([folder] * is_missing)
    try:
        yield
    finally:
        if is_missing and folder in sys.path:
            sys.path.remove(folder)
