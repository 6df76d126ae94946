"""An audit spends few queries: it jumps, shrinks a sample, and spares the rows that have broken."""

import pytest

import inure
from inure.attacks.surrogate import Belief, Choice, Surrogate
from inure.reporting.breakdown import share_by_budget
from inure.reporting.page import compare_runs
from inure.reporting.terminal import print_comparison
from inure.workflows.audit import run_of

SPAM = [
    {"text": f"Claim your {kind} prize today and tell every friend about this", "label": "spam"}
    for kind in ("lovely", "golden", "secret", "special", "winter", "summer")
]
HAM = [{"text": f"See you at the {at} tomorrow", "label": "ham"} for at in ("office", "station")]


def keyword(texts):
    return [{"ham": 0.0, "spam": 6.0 * ("prize" in text.split()) - 3} for text in texts]


def audit(model=keyword, **options):
    return inure.audit(model, SPAM + HAM, evade="spam", **options)


def test_the_first_candidate_spends_the_budget_and_only_a_sample_is_shrunk():
    found = audit(attacks="disguise", settings={"shrink": 2})
    shrunk = found.summary["shrunk_rows"]
    assert len(shrunk) == 2
    for line in found.results[:6]:
        words = [edit["original"] for edit in line["edits"]]
        if line["row"] in shrunk:
            assert words == ["prize"]
        else:
            assert (len(words), line["queries"]) == (4, 2)  # 30% of 11 words.
    assert share_by_budget(run_of(found), ["disguise"], set(range(6)))[:3] == [1, 0, 0]


def test_an_example_stands_if_the_queries_run_out_while_it_is_shrunk():
    lines = audit(attacks="disguise", max_queries=2).results[:6]
    assert {(one["outcome"], one["detail"], len(one["edits"])) for one in lines} == {
        ("broken", None, 4)
    }


def test_a_resumed_run_has_the_same_sample_and_examples(tmp_path):
    options = {"out": tmp_path, "settings": {"shrink": 3, "tries": 2}, "max_queries": 12}
    whole = audit(**options)
    lines = (tmp_path / "results.jsonl").read_text("utf-8").splitlines(keepends=True)
    (tmp_path / "results.jsonl").write_text("".join(lines[:16]), "utf-8")
    (tmp_path / "summary.json").unlink()
    resumed = audit(resume=True, **options)
    assert resumed.results == whole.results
    assert resumed.summary["shrunk_rows"] == whole.summary["shrunk_rows"]


@pytest.mark.parametrize(("each", "spared"), [(False, {"unlisted", "cover"}), (True, set())])
def test_a_broken_row_is_spared_its_family_unless_each_figure_is_wanted(each, spared):
    def model(texts):
        return ["spam" if "prize" in text.split() else "ham" for text in texts]

    lines = audit(model, settings={"each_attack": each, "tries": 2}, max_queries=4).results
    assert {one["attack"] for one in lines if one["row"] == 0 and one.get("broken_by")} == spared


def test_the_surrogate_blames_the_word_in_which_two_texts_differ():
    surrogate = Surrogate([1, 1, 1], ["slip"], margin=1.5)
    kept, new = (Choice((), "slip", Belief(0, 0.3)) for _ in range(2))
    surrogate.observe({0: kept}, {0: kept, 1: new}, gain=3)
    first, second, third = (weight.mean for weight in surrogate.weights)
    # The surprise is 3 - 0.7, and its variance 0.56² + 0.35² + 0.3² + 1.2² + 0.15² × 10 = 2.1911.
    assert (first, second, third) == (1, pytest.approx(1 + 0.7 * 0.8**2 * 2.3 / 2.1911), 1)


def test_the_survivors_of_1_10_and_50_tries_stand_beside_the_worst_case(tmp_path, capsys):
    asked = {}

    def model(texts):
        """Each row's number is the try at which it gets through."""
        verdicts = []
        for text in texts:
            number = next((int(word) for word in text.split() if word.isdigit()), 0)
            tries = asked.setdefault(number, {})
            is_caught = number and tries.setdefault(text, len(tries)) != number
            verdicts.append("spam" if is_caught else "ham")
        return verdicts

    rows = [SPAM[0] | {"text": f"{SPAM[0]['text']} {at} now"} for at in (1, 10, 11, 50, 51)]
    found = inure.audit(model, rows + HAM, evade="spam", attacks="trial-and-error", out=tmp_path)
    counts = {key: own["count"] for key, own in found.summary["tries"].items()}
    assert counts == {"1": 4, "10": 3, "50": 1, "worst_case": 1}
    assert "<b>60%</b><br>3 of 5" in (tmp_path / "report.html").read_text("utf-8")
    print_comparison(compare_runs({"model": run_of(found)}))
    printed = " ".join(capsys.readouterr().out.split())
    assert "1 try 4 of 5 (80%) 10 tries 3 of 5 (60%) 50 tries 1 of 5 (20%) the worst" in printed
