"""`inure.list`."""

from inure.attacks import ATTACKS
from inure.attacks.suites import SUITES
from inure.perturbations.edits import EDITS
from inure.training import METHODS

Names = dict[str, list[str]]


def descriptions() -> dict[str, dict[str, str]]:
    return {
        "methods": {name: METHODS.summary(name) for name in METHODS.names()},
        "attacks": {name: ATTACKS.summary(name) for name in ATTACKS.names()},
        "suites": {name: ", ".join(suite.attacks) for name, suite in SUITES.items()},
        "edits": {name: (edit.__doc__ or "").partition("\n")[0] for name, edit in EDITS.items()},
    }


def list() -> Names:
    """The names of the methods, attacks, suites and edits."""
    return {kind: [*described] for kind, described in descriptions().items()}
