"""A report's verdict follows from the figures, and opens the page and the terminal's output."""

import html
import re
from dataclasses import replace
from pathlib import Path

import pytest

import inure
from inure.attacks.suites import SUITES, Suite
from inure.reporting.next_steps import next_steps
from inure.reporting.page import compare_runs, write_page
from inure.reporting.terminal import print_comparison
from inure.reporting.verdict import Judge, verdict_of
from inure.results.run import read_run
from inure.results.summary import Count, GuardChecks, GuardFigures
from inure.workflows.audit import run_of


@pytest.fixture(autouse=True)
def brief_suite(monkeypatch):
    monkeypatch.setitem(SUITES, "brief", Suite(1, ("spacing",), for_filters=("paste",)))


def spam_score(text):
    """No attack hides "prize", and spacing hides "cash"."""
    return 0.9 if "prize" in re.sub("[^a-z]", "", text) or "cash" in text else 0.1


def model(texts):
    return [{"ham": 1 - spam_score(text), "spam": spam_score(text)} for text in texts]


def run(held=0, broken=0, missed=0, benign=200, flagged=0, **options):
    texts = ["prize"] * held + ["cash"] * broken + ["offer"] * missed
    rows = [{"text": text, "label": "spam"} for text in texts]
    texts = ["lunch"] * benign + ["prize day"] * flagged
    rows += [{"text": text, "label": "ham"} for text in texts]
    return run_of(inure.audit(model, rows, **{"evade": "spam", "suite": "brief"} | options))


def changed(run, **summary):
    return replace(run, summary=run.summary.model_copy(update=summary))


def verdict(**runs):
    return Judge(compare_runs(runs)).verdict()


def test_safe_names_the_attacks_that_it_is_about():
    comparison = compare_runs({"model": run(held=58, broken=2)})
    found = Judge(comparison).verdict()
    assert found.headline == "This filter is safe to rely on against disguises and padding."
    assert found.reason == (
        "Under attack it misses 2 of 60 rows of “spam”. No attack with rewordings was run."
    )
    assert "--min-recall 0.88 --max-false-positive-rate 0.019" in next_steps(comparison)[0].command


@pytest.mark.parametrize(
    ("rows", "level", "reason", "action"),
    [
        ({"held": 7, "broken": 32}, "not safe", "Disguises get through. Under", "Put a guard"),
        (
            {"held": 30, "missed": 30},
            "not safe",
            "30 of 60 rows of “spam” even when they",
            "Train the model",
        ),
        ({"held": 60, "flagged": 40}, "not safe", "flags 16.7% of the benign", "stricter"),
        ({"held": 49}, "not shown", "Only 49 rows could be attacked", "Add rows"),
        ({"held": 2, "broken": 1}, "not shown", "Only 3 rows could be attacked", "Add rows"),
        ({"held": 53, "broken": 7}, "not shown", "more rows to tell that from 90%", "guard"),
        ({"held": 60, "benign": 0}, "not shown", "one_class", "Add benign rows"),
        ({"held": 60, "benign": 40}, "not shown", "as many as 8.8% of the benign", "Add rows"),
        ({"held": 60, "max_queries": 2}, "not shown", "out_of_queries", "more queries"),
        ({"held": 60, "suite": None, "attacks": "spacing"}, "not shown", "too few", "the suite"),
        ({"held": 60, "suite": None, "attacks": "graph"}, "not shown", "No attack had", "Find"),
    ],
)
def test_each_verdict_has_its_reason_and_its_action(rows, level, reason, action):
    comparison = compare_runs({"model": run(**rows)})
    found = Judge(comparison).verdict()
    assert found.level == level and reason in found.reason
    assert action in next_steps(comparison)[0].action


@pytest.mark.parametrize(
    ("flag", "level"),
    [("sampled", "safe"), ("labels_only", "not shown"), ("of_a_later_release", "not shown")],
)
def test_a_flag_that_doubts_the_measurement_withholds_safe(flag, level):
    assert verdict(model=changed(run(held=60), flags=[f"{flag}: Why."])).level == level


def test_errors_show_neither_safety_nor_its_lack():
    whole = run(held=60)
    failed = {"outcome": "error"}
    lines = [one.model_copy(update=failed) if one.row < 30 else one for one in whole.results]
    assert verdict(model=replace(whole, results=lines)).level == "not shown"


def test_a_large_class_does_not_hide_the_loss_of_a_small_one():
    whole = run(broken=10, evade=None)
    assert whole.summary.robust_accuracy == 200 / 210
    found = verdict(model=whole)
    assert found.headline == "This model is not safe to rely on."
    assert (
        found.reason
        == "Disguises get through. Under attack it is wrong on 10 of 10 rows of “spam”."
    )
    assert "a guard around “spam”" in next_steps(compare_runs({"model": whole}))[0].action
    assert verdict(model=run(held=60, evade=None)).level == "safe"


def test_each_label_of_a_multi_label_model_is_judged():
    def tags(texts):
        return [
            {"money": 0.9 * ("cash" in t), "luck": 0.9 * ("prize" in t.replace(" ", ""))}
            for t in texts
        ]

    rows = [{"text": "cash", "money": 1, "luck": 0}] * 8
    rows += [{"text": "lunch", "money": 0, "luck": 0}] * 200
    rows += [{"text": "prize", "money": 0, "luck": 1}]
    found = verdict(model=run_of(inure.audit(tags, rows, labels="money,luck", attacks="spacing")))
    assert found.level == "not safe" and "8 of 8 rows of “money”" in found.reason


def test_a_run_is_not_safe_by_the_attacks_that_it_shares_alone():
    found = verdict(a=run(held=60), b=run(held=60, attacks="homoglyph"))
    assert found.headline == "The filter “b” has not been shown to be safe."
    assert found.reason.endswith("That is no clear change from “a”.")


@pytest.mark.parametrize(
    ("searched", "random", "level"),
    [(30, 5, "not safe"), (30, 28, "not shown"), (8, 0, "not shown"), (2, 0, "safe")],
)
def test_replies_are_judged_against_random_edits(searched, random, level):
    stored = read_run(Path(__file__).parent.parent / "formats/2/run")
    lines = [
        line.model_copy(update={"row": row, "outcome": "held", "real_drop": row < drops})
        for line in stored.results
        if line.row == stored.results[0].row
        for drops in [random if line.attack == "random" else searched]
        for row in range(60)
    ]
    setup = stored.summary.setup | {"suite": "quick"}
    own = changed(replace(stored, results=lines), rows=60, flags=[], setup=setup)
    found = verdict_of(compare_runs({"model": own}))
    assert found.level == level
    assert f"on {searched} of 60 rows. Random edits alone do so on {random}." in found.reason


def test_a_model_card_opens_with_the_verdict(hardened):
    title, opening = (hardened.folder / "README.md").read_text("utf-8").split("\n\n")[1:3]
    assert title.startswith("# ") and opening.startswith("**The hardened model ")


def test_before_and_after_are_spelt_out(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    rows = {"held": 7, "broken": 32}
    print_comparison(compare_runs({"before": run(**rows), "after": run(**rows, threshold=0.5)}))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "This filter is not safe to rely on."
    assert lines[2].startswith("What to do: Put a guard around the filter.")
    assert "Before, a text is flagged by the model's own rule." in lines
    assert "After, a text is flagged at a score of 0.5 or more." in lines
    assert any(line.count("7 of 39 survive (18%)") == 2 for line in lines)


def test_a_guards_figures_come_before_the_attacks(tmp_path, capsys):
    honest = {"chat": Count(count=0, rows=90), "code": Count(count=2, rows=16)}
    counts = {"lost": 0, "added": 1, "catches": 60, "benign_rows": 200, "added_benign": 1}
    figures = GuardFigures(certified=0.75, checks=GuardChecks(honest=honest), **counts)
    comparison = compare_runs({"model": changed(run(held=60), guard=figures)})
    write_page(comparison, tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "<h1>The guarded filter is safe to rely on against disguises and padding.</h1>" in page
    top = page[page.index("</h1>") : page.index("What gets through")]
    top = " ".join(html.unescape(re.sub("<.*?>", " ", top)).split())
    for words in ("0 of 60 catches lost", "75% catches certified", "code 2 of 16 chat 0 of 90"):
        assert words in top
    print_comparison(comparison)
    top = " ".join(capsys.readouterr().out.partition("clean catches")[0].split())
    assert "catches lost 0 of 60 catches certified 75% flags added to your benign rows 1 of" in top
    assert "code 2 of 16 chat 0 of 90" in top
