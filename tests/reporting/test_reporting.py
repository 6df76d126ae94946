import re

import pytest
from toys import ROWS, named_scores

import inure
from inure.reporting import breakdown
from inure.reporting.terminal import print_comparison
from inure.workflows.audit import compare, run_of

TEXTS = ["great film", "great lovely film", "great lovely wonderful film", "awful film"]
POSITIVE_ROWS = [{"text": text, "label": "positive"} for text in TEXTS]


def test_breakdowns_of_a_worked_case():
    result = inure.audit(named_scores, POSITIVE_ROWS, attacks="homoglyph")
    run = run_of(result)
    assert breakdown.share_by_budget(run, ["homoglyph"], {0, 1, 2, 3})[:4] == [0.75, 0.5, 0.25, 0]
    assert breakdown.fragile_words(run) == [("great", 2), ("lovely", 1)]
    assert list(breakdown.by_class(compare({"model": result}))) == [("positive", 4, [(0.75, 0)])]


def test_the_verdict_tells_a_gain_from_chance():
    def sturdy(texts):
        return [{"negative": 0.1, "positive": 0.9} for _ in texts]

    def verdict(rows):
        audits = {
            name: inure.audit(model, rows, attacks="homoglyph")
            for name, model in (("before", named_scores), ("after", sturdy))
        }
        return compare(audits).findings()

    assert "goes from 0% to 100%, which may be chance" in verdict(POSITIVE_ROWS)
    assert "rises from 0% to 100%, while clean accuracy goes from 75.0%" in verdict(
        POSITIVE_ROWS * 3
    )


def test_users_text_stays_text(tmp_path, capsys):
    hostile = "<script>alert(1)</script> \x1b[31m [bold]"
    rows = [{"text": f"great {hostile}", "label": hostile}]

    def model(texts):
        return [{"other": row["negative"], hostile: row["positive"]} for row in named_scores(texts)]

    result = inure.audit(model, rows, attacks="invisible", out=tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "<script" not in page and "\x1b" not in page and "\u200b" not in page
    assert "&lt;script&gt;" in page
    assert re.search(r'<del>great</del><ins[^>]*>\w+<span class="hidden-character">U\+200B', page)
    assert not re.search(r"(src|href)=", page)
    print_comparison(compare({hostile: result, "b": result}))
    printed = capsys.readouterr().out
    assert "\x1b" not in printed and "[bold]" in printed


def test_a_hardened_folder_stands_for_its_audits(tmp_path, hardened):
    page = inure.report(hardened.folder, out=tmp_path / "page.html").read_text()
    assert page == (hardened.folder / "report.html").read_text()
    assert str(hardened) in page and "<h1>The hardened model " in page


def test_runs_on_other_rows_are_not_compared_and_other_files_are_kept(tmp_path):
    for name, rows in (("a", ROWS[:5]), ("b", ROWS[1:6])):
        inure.audit(named_scores, rows, attacks="homoglyph", out=tmp_path / name)
    with pytest.raises(inure.InputError, match="different rows"):
        inure.report([tmp_path / "a", tmp_path / "b"], out=tmp_path / "page.html")
    with pytest.raises(inure.InputError, match="not an inure report"):
        inure.report(tmp_path / "a", out=tmp_path / "b" / "summary.json")


def test_runs_are_compared_on_the_attacks_that_they_share(tmp_path):
    for name, attacks in (("a", ["homoglyph"]), ("b", ["homoglyph", "spacing"])):
        inure.audit(named_scores, ROWS[:5], attacks=attacks, out=tmp_path / name)
    page = inure.report([tmp_path / "a", tmp_path / "b"], out=tmp_path / "page.html").read_text()
    assert "accuracy under homoglyph stays at" in page and "not run" in page
