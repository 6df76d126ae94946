"""Goals, suites, and models that only look robust."""

import numpy as np
import pytest
from scipy.special import softmax
from toys import ROWS, count_words, flag_names, named_scores

import inure
from inure.attacks.suites import SUITES, Suite

STRONG = [{"text": "great lovely story and wonderful music", "label": 1}] * 8


def three_way(texts):
    """A disguised "prize" is junk, and only with a disguised "claim" as well is it ham."""
    found = [("prize" in text.split(), "claim" in text.split()) for text in texts]
    return [{"spam": 3.0 * p, "junk": 1.0 + c, "ham": 1.5} for p, c in found]


def test_a_target_counts_only_that_answer():
    rows = [{"text": "claim prize", "label": "spam"}, {"text": "hello", "label": "ham"}]
    untargeted = inure.audit(three_way, rows, attacks="leetspeak").results[0]
    assert (untargeted["predicted"], len(untargeted["edits"])) == ("junk", 1)
    result = inure.audit(three_way, rows, attacks="leetspeak", target="Ham")
    spam, ham = result.results
    assert (spam["predicted"], len(spam["edits"])) == ("ham", 2)
    assert (ham["outcome"], ham["detail"], ham["queries"]) == ("held", "not_attacked", 1)
    assert result.summary["attacks"]["leetspeak"]["success_rate"] == 1


def test_evasion_gives_recall_and_false_alarms(tmp_path, cli):
    def spam_filter(texts):
        return [{"ham": 0.5, "spam": 2.0 * ("prize" in t.split() or "$" in t[:1])} for t in texts]

    spam = ["a prize", "$ prize", "big prize", "hello there"]
    ham = ["my prize", "see you", "call me", "thanks", "bye now"]
    rows = [{"text": text, "label": "spam" if text in spam else "ham"} for text in spam + ham]
    result = inure.audit(spam_filter, rows, attacks="spacing", evade="spam", out=tmp_path / "a")
    figures = result.summary["filter"]
    shares = [figures[key] for key in ("clean_recall", "robust_recall", "false_positive_rate")]
    assert shares == [3 / 4, 1 / 4, 1 / 5]
    assert "rate of 20.0%" in str(result)
    assert "catches 75% of 4 rows of “spam” when clean, and 25% under spacing" in str(result)
    inure.audit(spam_filter, rows, attacks="spacing", out=tmp_path / "b")
    refused = cli("report", tmp_path / "a", tmp_path / "b", "--out", tmp_path / "page.html")
    assert (refused.status, "different goals" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"evade": "spam"}, "not a label"),
        ({"evade": "negative"}, "no row to attack"),
        ({"target": "positive"}, "no row to attack"),
        ({"target": "negative", "evade": "positive"}, "not both"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(options, cause):
    with pytest.raises(inure.InputError, match=cause):
        inure.audit(named_scores, STRONG, attacks="spacing", **options)


def test_standard_breaks_what_its_attacks_break_alone_in_fewer_queries(
    offline, tmp_path, monkeypatch
):
    rows, settings = ROWS[:6] + STRONG[:1], offline | {"max_words": 2}
    rows = [{"text": r["text"], "label": int(r["label"] in ("positive", 1))} for r in rows]

    def audit(name, **options):
        options |= {"settings": settings, "max_queries": 40, "out": tmp_path / name}
        return inure.audit(named_scores, rows, **options)

    standard = audit("standard", suite="standard")
    with monkeypatch.context() as patch:
        patch.setitem(SUITES, "standard", SUITES["standard"]._replace(cascades=False))
        alone = audit("alone", suite="standard")
    assert standard.summary["families"] == alone.summary["families"]
    assert 0 < standard.robust_accuracy == alone.robust_accuracy < 1
    by_key = {(line["row"], line["attack"]): line for line in alone.results}
    carried = [line for line in standard.results if "broken_by" in line]
    assert carried
    for line in standard.results:
        own = by_key[line["row"], line.get("broken_by", line["attack"])]
        assert line["edits"] == own["edits"]
        assert line["queries"] == (1 if line in carried else own["queries"])

    page = inure.report([tmp_path / "alone", tmp_path / "standard"], out=tmp_path / "page.html")
    assert "with those above" in page.read_text(encoding="utf-8")
    stored = (tmp_path / "standard/results.jsonl").read_bytes()
    (tmp_path / "standard/results.jsonl").write_bytes(stored[: len(stored) // 3])
    assert audit("standard", suite="standard", resume=True) == standard


def test_thorough_starts_random_searches_again(monkeypatch):
    def rarely_fooled(texts):
        return [{"negative": 0.5, "positive": 2.0 * (text != "grat")} for text in texts]

    def accuracy(starts):
        monkeypatch.setitem(SUITES, "thorough", Suite(1, ("deepwordbug",), starts=starts))
        rows = [{"text": "great", "label": "positive"}] * 200
        return inure.audit(rarely_fooled, rows, suite="thorough").robust_accuracy

    # One deletion in five is the one that fools it.
    assert accuracy(1) == pytest.approx(0.8, abs=0.08)
    assert accuracy(3) == pytest.approx(0.8**3, abs=0.08)


def test_saturated_probabilities_are_flagged_and_hide_nothing():
    def saturated(texts):
        return softmax(np.float32(1000 * count_words(texts)), axis=1)

    result = inure.audit(saturated, STRONG, attacks=["hard-label", "homoglyph"])
    assert "saturated" in flag_names(result)
    accuracies = {name: entry["accuracy"] for name, entry in result.summary["attacks"].items()}
    assert (accuracies["hard-label"], accuracies["homoglyph"]) == (0, 0)
    plain = inure.audit(count_words, STRONG, attacks="homoglyph")
    assert "saturated" not in flag_names(plain)
    assert inure.audit(saturated, STRONG, settings={"max_word_share": 1}).robust_accuracy == 0


def test_noise_is_flagged_and_does_not_pass_as_robustness():
    rng = np.random.default_rng(0)

    def noisy(texts):
        return count_words(texts) + rng.normal(size=(len(texts), 2)) / 2

    result = inure.audit(noisy, STRONG, attacks="homoglyph")
    assert "randomised" in flag_names(result)
    assert (result.clean_accuracy, result.robust_accuracy) == (1, 0)
    assert all(count_words([line["adversarial"]]).argmax() == 0 for line in result.results)


def test_a_model_that_errs_at_random_yields_no_example():
    rng = np.random.default_rng(0)

    def careless(texts):
        return ["no" if rng.random() < 0.1 else "yes" for _ in texts]

    rows = [{"text": row["text"], "label": "yes"} for row in ROWS[:20]]
    result = inure.audit(careless, rows, attacks="deepwordbug")
    assert ("randomised" in flag_names(result), result.robust_accuracy) == (True, 1)


def test_a_large_file_is_sampled_unless_rows_are_asked_for(capfd):
    rows = sorted(ROWS * 11, key=lambda row: row["label"])
    options = {"attacks": "spacing", "max_queries": 1}
    result = inure.audit(named_scores, rows, **options)
    assert (result.summary["rows"], result.summary["sampled_from"]) == (500, len(rows))
    assert result.summary["majority_accuracy"] < 0.56
    assert f"--rows {len(rows)} audits all" in capfd.readouterr().err
    assert inure.audit(named_scores, rows, rows=len(rows), **options).summary["rows"] == len(rows)
