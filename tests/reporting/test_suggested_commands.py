"""The commands that a report suggests run on the user's files, with the user's settings."""

import csv
import json
import shlex
from dataclasses import replace
from pathlib import Path

import pytest

import inure
from inure.reporting.commands import Commands, blanks_in, with_own_folders
from inure.results.run import read_run
from inure.workflows.audit import run_of
from inure.workflows.call import call_of
from inure.workflows.options import GuardOptions, HardenOptions

MODEL = "test_suggested_commands:by_share"
FILE = "Anna's mail.csv"
READING = ["--text", "the $body", "--encoding", "cp1252"]
OPTIONS = [*READING, "--label", "-état", "--evade", "junk mail", "--threshold", "0.4"]
OPTIONS += ["--attack", "spacing", "--set", "spacing.max_words=2", "--seed", "7"]
OPTIONS += ["--max-queries", "30"]


def by_share(texts):
    scores = (0.05 + 0.9 * ("prize" in text.split()) for text in texts)
    return [{"fine": 1 - score, "junk mail": score} for score in scores]


@pytest.fixture(autouse=True)
def mail(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [(f"claim your prize {at}", "junk mail", "x") for at in range(20)]
    rows += [(f"café at {at} then", "fine", "y") for at in range(60)]
    with Path(FILE).open("w", encoding="cp1252", newline="") as file:
        csv.writer(file).writerows([("the $body", "-état", "text"), *rows])


def suggested(out):
    return [shlex.split(line)[1:] for line in out.splitlines() if line.startswith("  inure")]


def setup_of(folder):
    setup = json.loads(Path(folder, "summary.json").read_text())["setup"]
    return {key: setup[key] for key in ("attacks", "seed", "max_queries", "goal")}


def test_from_an_audit_to_a_guard_and_on(cli):
    guard = suggested(cli("audit", MODEL, FILE, *OPTIONS, "--out", "run").out)[0]
    assert guard[:3] == ["guard", MODEL, FILE]
    own = ["--set", "guard.words=100", "--added-false-positive-rate", "0.03", "--language", "en"]
    guarded = cli(*guard, *own)
    assert guarded.status == 0 and setup_of("guarded/audit/after") == setup_of("run")
    assert setup_of("run")["attacks"]["spacing"]["max_words"] == 2

    # Its audited rows were held out of the file, so only `guard` finds them again.
    again = suggested(guarded.out)[0]
    assert again[:3] == ["guard", MODEL, FILE] and cli(*again).status == 0
    first, second = (Path(one, "guard.json").read_text() for one in ("guarded", "guarded-2"))
    assert json.loads(first)["settings"]["words"] == 100 and first == second

    scan = Commands(read_run(Path("guarded/audit/after"))).of_product("scan", FILE)
    assert shlex.split(scan)[-4:] == READING and cli(*shlex.split(scan)[1:]).status == 0


def test_a_wider_suite_keeps_the_settings(cli):
    cli("audit", MODEL, FILE, *OPTIONS, "--rows", "2", "--out", "run")
    commands = Commands(read_run(Path("run")))
    assert cli(*shlex.split(commands.with_suite("quick"))[1:]).status == 0
    attacks = setup_of("run-2")["attacks"]
    assert list(attacks) == ["disguise", "spacing"] and attacks["spacing"]["max_words"] == 2
    first = cli(*shlex.split(commands.of_product("predict", FILE))[1:]).out.splitlines()[-1]
    assert json.loads(first)["text"] == "café at 59 then"


def test_the_gate_passes_this_model_and_fails_a_worse_one(cli):
    options = [*OPTIONS[: OPTIONS.index("--attack")], "--attack", "paste"]
    out = cli("audit", MODEL, FILE, *options, "--out", "run").out
    gate = suggested(out)[-1]
    assert gate[-6:-2] == ["--min-recall", "0.83", "--max-false-positive-rate", "0.061"]
    assert cli(*gate).status == 0
    assert cli(*gate[:-1], "worse", "--attack", "spacing").status == 1


def test_labels_in_the_wrong_order_get_the_right_map(cli):
    wrong = ["--label-map", "junk mail=fine", "--label-map", "fine=junk mail"]
    out = cli(
        "audit", MODEL, FILE, *READING, "--label=-état", "--attack=spacing", *wrong, "--out=a"
    )
    (command,) = suggested(out.out)
    assert json.loads(cli(*command, "--json").out)["clean_accuracy"] == 1


def commands_after(command, options):
    rows = [{"text": "prize", "label": "junk mail"}, {"text": "tea", "label": "fine"}]
    run = run_of(inure.audit(by_share, rows, attacks="spacing"))
    update = {"call": call_of(command, options), "model": "m"}
    return Commands(replace(run, summary=run.summary.model_copy(update=update)))


def test_an_audit_after_training_takes_only_the_audits_settings():
    settings = {"epochs": 2, "ungat.rate": 1, "max-words": 3, "validity.edit_payload": True}
    options = HardenOptions("m", "train.csv", eval="dev.csv", out="h", settings=settings)
    assert commands_after("harden", options).audit("run") == (
        "inure audit m dev.csv --set max-words=3 --set validity.edit_payload=True --out run"
    )


def test_a_guard_keeps_its_files_and_its_services_settings_but_no_request_body():
    settings = {"http.model": "mod", "http.body": {"key": "sesame"}, "words": 500}
    options = GuardOptions("m", "fit.csv", eval="dev.csv", eval_rows=9, out="g", settings=settings)
    commands = commands_after("guard", options)
    http = "--set http.model=mod --set http.body=BODY"
    assert commands.guard_again() == (
        f"inure guard m fit.csv {http} --set words=500 --eval-rows 9 --eval dev.csv --out guarded"
    )
    assert commands.audit("run") == f"inure audit m dev.csv --rows 9 {http} --out run"
    assert blanks_in(commands.of_product("serve")) == "Replace BODY with your request's body."


def test_a_column_in_capitals_is_no_blank():
    assert blanks_in("inure audit m d.csv --text BODY --label DATA") == ""


def test_suggested_commands_can_run_one_after_another(cli):
    audited = cli("audit", MODEL, FILE, *OPTIONS, "--rows", "20", "--out", "run")
    folders = [words[-1] for words in suggested(audited.out) if words[0] == "audit"]
    assert folders == ["run-2", "run-3"]
    others = ["inure audit m d --out run --resume", "inure serve m"]
    assert list(with_own_folders(others)) == others
