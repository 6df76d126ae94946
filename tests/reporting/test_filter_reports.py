"""What a report says of a filter, and the commands that it ends with."""

import html
import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from toys import write_rows

import inure
from inure.reporting.commands import Commands, shell_line
from inure.reporting.curve import curves_of
from inure.reporting.exact import guarantees
from inure.reporting.families import Survival
from inure.reporting.labels import by_label
from inure.reporting.next_steps import next_steps
from inure.reporting.tables import tables_of
from inure.results.summary import Call
from inure.workflows.audit import compare
from inure.workflows.call import call_of
from inure.workflows.options import AuditOptions

SCORES = {"prize": 0.9, "cash": 0.8, "offer": 0.6, "lunch": 0.3, "today": 0.2}
SPAM = ["prize", "cash today", "offer", "today"]
HAM = ["offer accepted", "lunch", "hello there", "good night", "thank you"]
MAIL = [{"text": text, "label": "spam"} for text in SPAM]
MAIL += [{"text": text, "label": "ham"} for text in HAM]


def by_words(texts):
    found = (max(SCORES.get(word, 0.1) for word in text.split()) for text in texts)
    return [{"ham": 1 - score, "spam": score} for score in found]


def blind_to_case(texts):
    return by_words([text.lower() for text in texts])


def shout(word, rng):
    return [] if word == "prize" else word.upper()


def shout_all(word, rng):
    return word.upper()


def audited(model=by_words, rows=MAIL, attacks=shout_all, **options):
    return inure.audit(model, rows, attacks=attacks, evade="spam", **options)


def cells(comparison):
    return {row.cells[0].strip(): row.cells[1:] for table in tables_of(comparison) for row in table}


def commands(**audits):
    return [step.command for step in next_steps(compare(audits))]


def test_every_figure_of_a_filter_is_recall_at_its_false_positive_rate(tmp_path):
    result = audited(out=tmp_path)
    assert str(result) == (
        "At a false-positive rate of 20.0% (3.6–62.4%), the filter catches 75% of 4 rows of “spam” "
        "when clean, and 0% under test_filter_reports:shout_all (95% interval 0% to 49%)."
    )
    table = cells(compare({"model": result}))
    assert table["clean"][0] == "75.0% (30-95)"
    assert table["false positives"][0] == "20.0% (3.6-62.4)"
    assert table["disguises"] == ["breaks: 0 of 3 survive (0%)"]
    assert table["padding"] == table["rewordings"] == ["not tested"]
    page = (tmp_path / "report.html").read_text()
    assert page.count("77.8%") == page.count("55.6%") == 1  # Clean accuracy and the majority line.
    assert "44.4%" not in page  # Robust accuracy, all of it from benign rows.
    assert "upper bound" in page and page.rindex("<h2>") == page.index("<h2>What to do next")


def test_the_paired_test_is_over_the_rows_to_catch():
    both = compare({"a": audited(rows=MAIL * 2), "b": audited(blind_to_case, MAIL * 2)})
    change = both.robust.figures[1].change
    assert (change.points, change.p_value) == pytest.approx((75, 2 / 2**6))
    assert "recall under test_filter_reports:shout_all rises from 0% to 75%" in both.findings()


def test_recall_that_was_bought_with_false_positives_is_flagged():
    strict, lax = (audited(rows=MAIL * 2, threshold=bar) for bar in (0.7, 0.05))
    assert "“b” flags more benign rows" in compare({"a": strict, "b": lax}).flags()[0]
    assert "unequal_rates" not in str(compare({"a": strict, "b": strict}).flags())


def test_the_curve_of_a_worked_case():
    curve = curves_of(compare({"model": audited()})).of_run["model"]
    # Benign rows score 0.6, 0.3 and three times 0.1. Spam scores 0.9, 0.8, 0.6 and 0.2.
    assert curve.clean == [(0, 0), (0, 0.5), (0.2, 0.5), (0.2, 0.75), (0.4, 0.75), (0.4, 1), (1, 1)]
    # Under attack it scores 0.1, 0.2, 0.1 and, never attacked, 0.2.
    assert curve.attacked == [(0, 0), (0.4, 0), (0.4, 0.5), (1, 0.5), (1, 1), (1, 1)]


def test_a_run_without_scores_or_a_call_still_gets_its_page(tmp_path):
    audited(out=tmp_path / "run", attacks="spacing")
    path, later_keys = tmp_path / "run/results.jsonl", "score|adversarial_score|candidates|id"
    path.write_text(re.sub(rf', "({later_keys})": [^,}}]+', "", path.read_text()))
    summary = json.loads((tmp_path / "run/summary.json").read_text())
    del summary["call"], summary["filter"]
    (tmp_path / "run/summary.json").write_text(json.dumps(summary))
    page = inure.report(tmp_path / "run", out=tmp_path / "page.html").read_text()
    assert "There is no curve" in page and "catches 75% of 4 rows" in page
    assert "inure guard MODEL DATA --evade spam --attack spacing" in page


def test_a_row_that_a_family_did_not_try_is_no_survivor():
    result = audited(blind_to_case, attacks=[shout, "paste"])
    table = cells(compare({"model": result}))
    assert table["test_filter_reports:shout"][0] == "50.0% (15-85), up to 75%"
    assert table["disguises"] == ["not shown: 2 of 3 survive (67%),\n1 undecided"]


def test_an_attack_that_tried_nothing_has_no_figure(tmp_path):
    result = audited(attacks="graph", out=tmp_path)
    table = cells(compare({"model": result}))
    assert table["graph"] == ["nothing tried", "", ""] and table["disguises"] == ["nothing tried"]
    assert curves_of(compare({"model": result})).of_run["model"].attacked == []
    assert "against edit budget" not in (tmp_path / "report.html").read_text()
    assert commands(model=result) == ["inure list"]


@pytest.mark.parametrize(
    ("counts", "verdict"),
    [
        ({"held": 90, "broken": 10}, "holds"),
        ({"held": 89, "broken": 11}, "partly holds"),
        ({"held": 49, "broken": 51}, "breaks"),
        ({"held": 100, "cut_short": 11}, "not shown"),
        ({"held": 10, "broken": 20, "undecided": 70}, "not shown"),
        ({"held": 50}, "not shown"),
        ({"rows": 5, "held": 5}, "not shown"),
    ],
)
def test_a_family_holds_only_where_that_was_shown(counts, verdict):
    assert Survival(True, was_tried=True, **{"rows": 100} | counts).verdict == verdict


def test_exhaustive_is_called_exact_only_where_it_finished():
    rows = [{"text": text, "label": "spam"} for text in ("prize cash", "your prize is here")]
    (whole,) = guarantees(compare({"model": audited(rows=rows, attacks="exhaustive")}))
    assert "is exact for one typo in one word: 1 of 2 attacked rows withstand" in whole
    (cut,) = guarantees(compare({"m": audited(rows=rows, attacks="exhaustive", max_queries=20)}))
    assert "0 of 2 attacked rows" in cut and cut.endswith("Not settled: 1 out of queries.")


def test_the_table_by_label(tmp_path):
    def tags(texts):
        return [{"money": 0.9 * ("cash" in t), "food": 0.9 * ("lunch" in t.lower())} for t in texts]

    marks = {"cash": (1, 0), "coins": (1, 0), "lunch": (0, 1), "cash desk": (0, 0), "hi": (0, None)}
    rows = [{"text": text, "money": a, "food": b} for text, (a, b) in marks.items()]
    result = inure.audit(tags, rows, labels="money,food", attacks=shout_all, out=tmp_path)
    assert [
        (one.label, one.rows, one.false_positives.share, one.clean.share, one.robust.share)
        for one in by_label(compare({"model": result}))
    ] == [("money", 2, 1 / 3, 0.5, 0), ("food", 1, 0, 1, 1)]
    assert "Results by label" in (tmp_path / "report.html").read_text()
    assert "--labels money,food" in (first := commands(model=result)[0])
    assert first.startswith("inure guard") and "--evade money" in first


def test_no_guard_is_advised_around_a_benign_label():
    def spam_unless_plain(texts):
        return [
            {"ham": 0.9, "spam": 0.1} if t == "see you" else {"ham": 0.1, "spam": 0.9}
            for t in texts
        ]

    rows = [{"text": "see you", "label": "ham"}, {"text": "free cash", "label": "spam"}]
    result = inure.audit(spam_unless_plain, rows, attacks=shout_all)
    assert [line["outcome"] for line in result.results] == ["broken", "held"]
    assert "--evade spam" in commands(model=result)[0]


def test_the_next_commands_are_the_runs_own_and_they_run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [{"the body": row["text"], "label": row["label"]} for row in MAIL * 17]
    write_rows(Path("my mail.jsonl"), rows)
    given = ["my mail.jsonl", "--evade", "spam", "--threshold", "0.5", "--text", "the body"]
    given += ["--attack", "test_filter_reports:shout_all"]
    out = cli("audit", "test_filter_reports:by_words", *given, "--out", "run").out
    guard = shell_line("guard", "test_filter_reports:by_words", *given, "--out", "guarded")
    assert f"\n  {guard}\n" in out and guard in html.unescape(Path("run/report.html").read_text())


def test_a_weak_measurement_asks_for_more():
    rows = [{"text": "prize cash", "label": "spam"}] * 9
    result = inure.audit(by_words, rows, evade="spam", attacks="exhaustive", max_queries=20, rows=4)
    queries, more = commands(model=result)[:2]
    assert "--max-queries 100 " in queries and "--rows 200 " in more


@pytest.mark.parametrize(("attack", "method"), [("spacing", []), ("pwws", ["--method", "ungat"])])
def test_a_model_that_can_be_trained_is_sent_to_harden(classifier, data_file, attack, method):
    result = inure.audit(classifier, data_file, attacks=attack, rows=8)
    expected = ["harden", classifier, str(data_file), "--attack", attack, *method]
    assert commands(model=result)[0] == shell_line(*expected, "--out", "hardened")


def test_no_command_audits_the_rows_that_were_trained_on(hardened, data_file):
    found = commands(before=hardened.before, after=hardened.after)
    assert f"inure audit {hardened.folder} DATA " in found[-1] and str(data_file) not in str(found)


def test_after_a_guard_the_commands_name_its_folder_and_its_model(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [row | {"text": f"{row['text']} {'ok ' * at}"} for at in range(24) for row in MAIL]
    write_rows(Path("fit.jsonl"), rows[:36] + [row for row in rows[135:] if row["label"] == "ham"])
    write_rows(Path("dev.jsonl"), [row | {"text": f"my {row['text']}"} for row in MAIL * 6])
    model, attack = "test_filter_reports:blind_to_case", "test_filter_reports:shout_all"
    options = {"evade": "spam", "attacks": attack, "eval": "dev.jsonl", "out": "safe"}
    result = inure.guard(model, "fit.jsonl", **options)
    first = commands(before=result.before, after=result.after)[0]
    assert first.startswith(f"inure audit safe dev.jsonl --model {model} --evade spam ")
    out = cli(*shlex.split(first)[1:]).out
    assert f"inure audit safe dev.jsonl --evade spam --attack {attack} --model {model} " in out
    assert "| recall (95% interval) | before | after |" in Path("safe/README.md").read_text()


def test_no_secret_is_stored_for_a_command():
    given = {"model": "http://127.0.0.1/v1?key=sesame", "data": "-", "headers": {"Key": "sesame"}}
    call = call_of("audit", AuditOptions(**given))
    assert (call.model_has_name, call.data, call.options) == (False, None, {"--header": ["HEADER"]})


@pytest.mark.skipif(not shutil.which("bash"), reason="needs a shell")
@pytest.mark.parametrize(
    "word", ["a b", "$(echo x)`echo y`", "it's; #", "a\nb\x1b[31m'", "\u202eé"]
)
def test_a_shell_reads_each_word_back(word):
    line = shell_line(word)
    script = f'inure() {{ printf "%s|" "$@"; }}; {line}'
    assert subprocess.run(["bash", "-c", script], capture_output=True).stdout.decode() == f"{word}|"
    assert line.isprintable()


def test_the_rows_that_a_guard_was_audited_on_are_never_offered_for_training():
    run = next(iter(compare({"model": audited()}).runs.values()))
    call = Call(command="guard", model_has_name=True, model="m", data="dev.csv", options={})
    run = replace(run, summary=run.summary.model_copy(update={"call": call}))
    assert Commands(run).harden() == "inure harden m TRAIN --eval dev.csv --out hardened"
