"""Components found by file name: `double_typo.py` in a package is its `double-typo`."""

import ast
import inspect
import pkgutil
import re
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module, resources
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from types import ModuleType
from typing import Any

from inure.environment import on_path
from inure.errors import InputError, first_line, unknown_name, without_exit
from inure.seeds import fingerprint

FUNCTION_PATH = re.compile(r"([A-Za-z_][\w.]*|.+\.py):([A-Za-z_]\w*)")

Component = str | Callable[..., Any]
"""One of inure's by name, or a user's function, itself or by its module or file."""


class Registry:
    """Lists and describes a package's components without importing them."""

    def __init__(self, kind: str, package: str) -> None:
        self._kind = kind
        self._package = package

    def names(self) -> list[str]:
        return list(_names(*import_module(self._package).__path__))

    def summary(self, name: str) -> str:
        return _summary(self._package, self._module(name))

    def load(self, name: str) -> Any:
        """The module's `ATTACK`, `METHOD` or the like."""
        return getattr(import_module(f"{self._package}.{self._module(name)}"), self._kind.upper())

    def _module(self, name: str) -> str:
        if name not in self.names():
            raise unknown_name(self._kind, name, self.names())
        return name.replace("-", "_")


@cache
def _names(*folders: str) -> tuple[str, ...]:
    return tuple(sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(folders)))


@cache
def _summary(package: str, module: str) -> str:
    source = resources.files(package) / f"{module}.py"
    return (ast.get_docstring(ast.parse(source.read_bytes())) or "").partition("\n")[0]


def name_of(component: Component) -> str:
    if isinstance(component, str):
        return component.strip()
    if not callable(component):
        raise InputError(f"{component!r} is neither a name from `inure list` nor a function.")
    owner = component if hasattr(component, "__name__") else type(component)
    return f"{owner.__module__}:{owner.__name__}"


def own_function(component: Component) -> Callable[..., Any] | None:
    """None for a name of inure's."""
    if not isinstance(component, str):
        return component
    return import_function(component) if FUNCTION_PATH.fullmatch(component) else None


def code_of(function: Callable[..., Any]) -> str | None:
    """A fingerprint of its source, by which `--resume` notices a change."""
    try:
        return fingerprint(inspect.getsource(function))
    except (OSError, TypeError):
        return None


def import_function(path: str) -> Any:
    module, _, attribute = path.rpartition(":")
    try:
        with on_path(), without_exit():
            return getattr(_imported(module), attribute)
    except Exception as error:  # Importing runs the user's code.
        raise InputError(f"Cannot import the function {path}: {first_line(error)}.") from None


def _imported(name: str) -> ModuleType:
    file = Path(name).expanduser().resolve()
    # A package may have a module named py.
    if not name.endswith(".py") or not (file.exists() or re.search(r"[^\w.]", name)):
        return import_module(name)
    key = str(file)  # By its stem, a file named email.py would take the place of Python's own.
    if key not in sys.modules:
        loader = SourceFileLoader(key, key)  # A link may lead to a file without the suffix.
        spec = spec_from_loader(key, loader)
        assert spec
        sys.modules[key] = module_from_spec(spec)
        try:
            with on_path(str(file.parent)):
                loader.exec_module(sys.modules[key])
        except BaseException:
            del sys.modules[key]
            raise
    return sys.modules[key]
