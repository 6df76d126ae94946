"""Audit a text model under attack, harden it and prove the gain.

The names below are the whole public interface. Every submodule is internal.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inure.errors import InputError
from inure.packages import naming_the_install
from inure.version import VERSION

if TYPE_CHECKING:
    from inure.transformer import TextRestorer as TextRestorer
    from inure.workflows import generator, graph
    from inure.workflows.audit import Audit, audit
    from inure.workflows.demo import demo
    from inure.workflows.export import Export, export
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
    from inure.workflows.serve import serve
    from inure.workflows.study import Study, study

__version__ = VERSION

# `list` and `TextRestorer` are public too. A star import must neither shadow the built-in nor need
# scikit-learn.
__all__ = [
    "Audit",
    "Export",
    "Hardening",
    "InputError",
    "Model",
    "Study",
    "audit",
    "demo",
    "export",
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
    "serve",
    "study",
]

_HOME_OF = {"Audit": "audit", "Hardening": "hardening", "Model": "model", "load": "model"}
_HOME_OF |= {"Study": "study", "Export": "export"}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `import inure` and `inure --help` never load torch.
    if name not in (*__all__, "list", "TextRestorer"):
        raise AttributeError(f"module 'inure' has no attribute {name!r}")
    home = "transformer" if name == "TextRestorer" else f"workflows.{_HOME_OF.get(name, name)}"
    with naming_the_install():
        module = import_module(f"inure.{home}")
    return module if name in ("generator", "graph") else getattr(module, name)
