import inspect

import pytest

import inure
from inure.cli import app
from inure.workflows.options import AuditOptions


@pytest.mark.parametrize(
    ("workflow", "keywords", "message"),
    [
        ("audit", {"attack": "typo"}, "audit.. has no keyword 'attack'. Did you mean 'attacks'"),
        ("audit", {"method": "plain"}, "no keyword 'method'. It has model, data, out, "),
        ("guard", {"evade": "spam"}, "guard..: missing a required .*'out'"),
        ("harden", {}, "harden..: missing a required .*'out'"),
    ],
)
def test_a_wrong_call_names_the_function_and_the_keyword(workflow, keywords, message):
    with pytest.raises(TypeError, match=message):
        getattr(inure, workflow)("model", "data", **keywords)


@pytest.mark.parametrize("name", ["audit", "guard", "harden"])
def test_every_keyword_but_the_tokenizer_has_a_flag(name):
    (command,) = (one.callback for one in app.registered_commands if one.callback.__name__ == name)
    keywords = inspect.signature(getattr(inure, name)).parameters
    assert set(keywords) - set(inspect.signature(command).parameters) == {"tokenizer"}


def test_printed_options_show_no_header():
    assert "sesame" not in repr(AuditOptions("model", "data", headers={"Key": "sesame"}))
