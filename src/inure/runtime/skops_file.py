"""Which of the types in a `.skops` file may be loaded."""

import os
import re
from importlib import import_module
from pathlib import Path
from typing import Any

from inure.errors import InputError

_VARIABLE = "INURE_TRUSTED_TYPES"
_CLASSES = re.compile(
    r"sklearn\.(?!datasets|externals|conftest)(?!.*test).+|scipy\.(sparse|stats)\.(?!.*test).+"
    r"|inure\.transformer\.TextRestorer|numpy\.dtype"
)
# A pipeline calls the functions that it holds, so only those that compute a score are trusted.
_FUNCTIONS = re.compile(
    r"sklearn\.(feature_selection\._(univariate_selection|mutual_info)"
    r"|metrics\._(classification|ranking))\.\w+"
)


def load_skops(path: Path) -> Any:
    import skops.io

    types = skops.io.get_untrusted_types(file=path)
    allowed = os.environ.get(_VARIABLE, "").replace(",", " ").split()
    if others := [name for name in types if name not in allowed and not _is_trusted(name)]:
        raise InputError(
            f"{path} holds {', '.join(others)}, which could run code. If you trust the file, set "
            f"the variable {_VARIABLE}={','.join([*allowed, *others])}"
        )
    return skops.io.load(path, trusted=types)


def _is_trusted(name: str) -> bool:
    if not (_CLASSES.fullmatch(name) or _FUNCTIONS.fullmatch(name)):
        return False
    module, _, attribute = name.rpartition(".")
    try:
        found = getattr(import_module(module), attribute, None)
    except ImportError:
        return False
    # What a module has only imported may be anything.
    is_its_own = getattr(found, "__module__", None) == module
    return is_its_own and (isinstance(found, type) or bool(_FUNCTIONS.fullmatch(name)))
