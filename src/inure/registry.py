"""Components found by file name: `double_typo.py` in a package is its `double-typo`."""

import ast
import pkgutil
from importlib import import_module, resources
from typing import Any

from inure.errors import unknown_name


class Registry:
    """Lists and describes a package's components without importing them."""

    def __init__(self, kind: str, package: str) -> None:
        self._kind = kind
        self._package = package

    def names(self) -> list[str]:
        modules = pkgutil.iter_modules(import_module(self._package).__path__)
        return sorted(module.name.replace("_", "-") for module in modules)

    def summary(self, name: str) -> str:
        source = resources.files(self._package) / f"{self._module(name)}.py"
        return (ast.get_docstring(ast.parse(source.read_bytes())) or "").partition("\n")[0]

    def load(self, name: str) -> Any:
        """The module's `ATTACK`, `METHOD` or the like."""
        return getattr(import_module(f"{self._package}.{self._module(name)}"), self._kind.upper())

    def _module(self, name: str) -> str:
        if name not in self.names():
            raise unknown_name(self._kind, name, self.names())
        return name.replace("-", "_")
