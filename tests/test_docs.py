"""The manual names what exists, and its examples run."""

import re
from pathlib import Path

import pytest

import inure
from inure.attacks import ATTACKS
from inure.training import METHODS
from inure.training.settings import TrainerSettings

DOCS = Path(__file__).parent.parent / "docs"


def page(name):
    return (DOCS / f"{name}.md").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("registry", "name", "more"),
    [(ATTACKS, "attacks", []), (METHODS, "hardening", list(TrainerSettings.model_fields))],
)
def test_every_component_and_setting_is_documented(registry, name, more):
    keys = [
        key for one in registry.names() for key in registry.load(one).settings_class.model_fields
    ]
    assert [word for word in registry.names() + keys + more if f"`{word}`" not in page(name)] == []


def test_the_library_example_runs():
    names = {}
    exec(re.search(r"```python\n(.*?)```", page("library"), re.DOTALL)[1], names)
    assert (names["result"].clean_accuracy, names["result"].robust_accuracy) == (1, 0.5)


def test_the_restoring_example_is_what_the_restorer_does():
    text, restored = re.search(r'"text": "(.*?)", "restored": "(.*?)"', page("restoring")).groups()
    assert next(inure.restore([text]))["restored"] == restored
