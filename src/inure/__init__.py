"""Audit a text model under attack, harden it and prove the gain.

The names below are the whole public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inure.errors import InputError
from inure.version import VERSION

if TYPE_CHECKING:
    from inure.workflows import generator, graph
    from inure.workflows.audit import Audit, audit
    from inure.workflows.demo import demo
    from inure.workflows.guard import guard
    from inure.workflows.harden import harden
    from inure.workflows.hardening import Hardening
    from inure.workflows.list import list as list
    from inure.workflows.model import Model, load
    from inure.workflows.perturb import perturb
    from inure.workflows.predict import predict
    from inure.workflows.pretrain import pretrain
    from inure.workflows.report import report
    from inure.workflows.rescore import rescore
    from inure.workflows.restore import restore
    from inure.workflows.scan import scan
    from inure.workflows.study import Study, study

__version__ = VERSION

# `list` is public too, but a star import must not shadow the built-in.
__all__ = [
    "Audit",
    "Hardening",
    "InputError",
    "Model",
    "Study",
    "audit",
    "demo",
    "generator",
    "graph",
    "guard",
    "harden",
    "load",
    "perturb",
    "predict",
    "pretrain",
    "report",
    "rescore",
    "restore",
    "scan",
    "study",
]

_HOME_OF = {"Audit": "audit", "Hardening": "hardening", "Model": "model", "load": "model"}
_HOME_OF["Study"] = "study"


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import inure` and `inure --help` never load torch.
    if name not in (*__all__, "list"):
        raise AttributeError(f"module 'inure' has no attribute {name!r}")
    module = import_module(f"inure.workflows.{_HOME_OF.get(name, name)}")
    return module if name in ("generator", "graph") else getattr(module, name)
