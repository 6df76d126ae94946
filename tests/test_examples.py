"""The examples and the manual's gate, run as they are written."""

import re
import runpy
import shlex
import sys
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from toys import ROWS, named_scores, read_lines, weights
from training_tools import harden

import inure
from inure.models.loading import load_classifier

ROOT = Path(__file__).parent.parent


def commands_in(path):
    lines = re.findall(r"^(?:cd examples && )?inure .*", path.read_text(), re.MULTILINE)
    return [shlex.split(line.partition("inure ")[2], comments=True) for line in lines]


@pytest.fixture
def workplace(tmp_path, monkeypatch, classifier):
    """MODEL and the files that the commands name."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT / "examples")
    Path("MODEL").symlink_to(classifier)
    pd.DataFrame(ROWS[:20]).to_csv("messages.csv")
    pd.DataFrame(ROWS[:20]).to_csv("DATA", sep="\t")


@pytest.mark.parametrize(
    ("rule", "failure"),
    [
        ("len(text) > 50", None),
        ("'prize' in text", "--min-recall"),
        ("len(text) > 50 or text == 'see you at 1'", "--max-false-positive-rate"),
    ],
)
def test_the_command_that_gates_a_build(cli, tmp_path, monkeypatch, rule, failure):
    """No disguise shortens a long text, one hides a keyword, and 1 alarm in 10 is too many."""
    monkeypatch.chdir(tmp_path)
    rows = [(f"win a prize {'9' * 90}{at}", "spam") for at in range(3)]
    rows += [(f"see you at {at}", "ham") for at in range(10)]
    pd.DataFrame(rows, columns=["text", "label"]).to_csv("messages.csv")
    model = eval(f"lambda texts: [{{'spam': 0.1 + 0.8 * ({rule})}} for text in texts]")
    monkeypatch.setitem(sys.modules, "gated", SimpleNamespace(model=model))
    gate = [one.replace("MODEL", "gated:model") for one in commands_in(ROOT / "docs/ci.md")[0]]
    result = cli(*gate, "--attack=homoglyph")
    assert result.status == bool(failure)
    named = re.findall(r"--min-recall|--max-false-positive-rate", result.err)
    assert named == [failure] * bool(failure)


def test_the_spam_filter_catches_more_behind_its_guard(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["spam_filter.py"])
    monkeypatch.setattr("inure.defaults.MAX_QUERIES", 30)
    result = runpy.run_path(str(ROOT / "examples/spam_filter.py"))["result"]
    before, after = (one.summary["filter"] for one in (result.before, result.after))
    assert after["robust_recall"] > before["robust_recall"] + 0.2


def test_the_bogofilter_example_hands_over_each_message(tmp_path, monkeypatch):
    """The stand-in answers as `bogofilter -TT -b` does: a line for each file that is named."""
    script = 'while read -r file; do echo "$file 0.$(grep -c café "$file")"; done'
    (tmp_path / "bogofilter").write_text(f"#!/bin/sh\n{script}\n", "utf-8")
    (tmp_path / "bogofilter").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    spamicity = runpy.run_path(ROOT / "examples/bogofilter.py")["spamicity"]
    assert spamicity(["To: a\n\ncafé\ncafé", "To: a\n\ntea"]) == [{"spam": 0.2}, {"spam": 0}]


def test_an_own_attack(cli, workplace):
    (command,) = commands_in(ROOT / "examples/own_attack.py")
    assert cli(*command).status == 0
    lines = read_lines(Path("run/results.jsonl").read_text())
    edits = [edit for line in lines for edit in line["edits"]]
    assert {edit["kind"] for edit in edits} == {"own_attack:drop_vowels"}
    assert all(set(edit["replacement"]) <= {*edit["original"], "*"} for edit in edits)


def test_an_own_method(cli, workplace, tmp_path):
    (command,) = commands_in(ROOT / "examples/own_method.py")
    assert cli(*command, "--attack=spacing", "--set=epochs=1").status == 0
    assert "respell+own_method:token_dropout" in Path("hardened/README.md").read_text()


def test_own_functions_may_be_passed_themselves(tmp_path, classifier):
    def shout(word, rng):
        return word.upper()

    def idle(model, inputs, labels):
        return 0 * model(**inputs).logits.sum()

    (line,) = inure.audit(
        named_scores, [{"text": "a great film", "label": 1}], attacks=shout
    ).results
    assert line["adversarial"] == "a GREAT film"
    settings = {"epochs": 1, "weight_decay": 0}
    result = inure.harden(
        classifier, ROWS[:20], out=tmp_path, method=idle, attacks=shout, settings=settings
    )
    old, new = (load_classifier(name, None, "cpu").model for name in (classifier, result.folder))
    assert weights(old).equal(weights(new))


@pytest.mark.parametrize("file", ["rules.py", "my filters/email.py", "./a.b/spam-2.py"])
def test_a_function_may_be_named_by_its_file(tmp_path, monkeypatch, file):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / file
    path.parent.mkdir(exist_ok=True)
    path.with_name("beside_it.py").write_text("WORD = 'prize'")
    path.write_text(
        "from __future__ import annotations\n"
        "import dataclasses, beside_it\n"
        "@dataclasses.dataclass\nclass Rule:\n    word: str\n"
        "RULE = Rule(beside_it.WORD)\n"
        "def score(texts): return ['spam' if RULE.word in text else 'ham' for text in texts]\n"
        "def shout(word, rng): return word.upper()\n"
    )
    rows = [{"text": "a prize", "label": "spam"}, {"text": "a call", "label": "ham"}]
    run = inure.audit(f"{file}:score", rows, attacks=f"{file}:shout", out="run")
    assert [line["adversarial"] for line in run.results] == ["a PRIZE", "a call"]
    with pytest.raises(inure.InputError, match=r"Cannot import the function .*No such file"):
        inure.audit("other/rules.py:score", rows)
    with pytest.raises(inure.InputError, match=r"no such folder.* file\.py:function"):
        inure.audit("other/rules:score", rows)


def test_a_faulty_own_function_is_named(tmp_path, classifier):
    with pytest.raises(inure.InputError, match=r"<lambda> failed on .* TypeError"):
        inure.audit(named_scores, ROWS[:4], attacks=lambda word: [word])
    with pytest.raises(inure.InputError, match="Cannot import the function no_such:attack"):
        inure.audit(named_scores, ROWS[:4], attacks="no_such:attack")
    with pytest.raises(inure.InputError, match="builtins:print must return the batch's mean loss"):
        harden(classifier, tmp_path, "builtins:print")


def test_the_shell_completes_commands_and_names(cli, monkeypatch):
    monkeypatch.setenv("_INURE_COMPLETE", "complete_bash")
    for typed, expected in {"inure ha": "harden", "inure harden --method ung": "ungat"}.items():
        monkeypatch.setenv("COMP_WORDS", typed)
        monkeypatch.setenv("COMP_CWORD", str(typed.count(" ")))
        assert cli().out.split() == [expected]
