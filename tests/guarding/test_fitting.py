"""Rates, lessons, queries and resuming."""

import itertools
from random import Random

import pytest
from guard_tools import ABUSE, FILLER, KIND, MESSAGES, fit, keyword_labels, labels, share_of_abuse
from toys import write_rows

import inure
from inure.guarding.fit import planned_queries
from inure.guarding.settings import GuardSettings


def test_the_audits_count_what_the_guard_changes(tmp_path):
    strong = "so, stupid moron trash idiot!"
    abuse = [strong, "moron", "my 1d10t said so", "you are a pest"]
    fine = ["my friend said hello", "good night", f"{FILLER[:400]} {strong}"]
    held = [{"text": text, "label": "abuse" if text in abuse else "fine"} for text in abuse + fine]
    result = fit(share_of_abuse, tmp_path, eval=held, eval_rows=None)
    figures = result.after.summary["guard"]
    keys = ("lost", "added", "catches", "certified", "benign_rows", "added_benign")
    assert [figures[key] for key in keys] == [0, 2, 2, 0.5, 3, 1]
    recalls = [audit.summary["filter"]["clean_recall"] for audit in (result.before, result.after)]
    assert recalls == [0.5, 0.75] and not result.before.summary.get("guard")


def test_the_audits_show_the_gain(fitted):
    before, after = (audit.summary["filter"] for audit in (fitted.before, fitted.after))
    keys = ("clean_recall", "robust_recall", "false_positive_rate")
    assert [[one[key] for key in keys] for one in (before, after)] == [[1, 0, 0], [1, 1, 0]]


RUDE = ("silly", "lazy", "loud", "rude", "dull", "vain", "mean", "nasty", "greedy", "smelly")


def rudeness(texts):
    """Of the first six words. Honest rows hold the same words, so every threshold flags some."""
    return [
        min(
            0.02
            + 0.17 * sum(word in RUDE for word in text.split()[:6])
            + sum(text.encode()) % 997 / 7000,
            0.99,
        )
        for text in texts
    ]


def rude_rows(seed, benign, positive):
    rng = Random(seed)

    def text(share):
        return " ".join(rng.choice(RUDE if rng.random() < share else KIND) for _ in range(12))

    return [
        {"text": text(0.25 + 0.4 * label), "label": label}
        for label in [0] * benign + [1] * positive
    ]


def flagged_shares(folder, **options):
    """Of new benign rows: what the model flags by the guard's account, and what the guard adds."""
    fit(rudeness, folder, rude_rows(0, 800, 150), evade=1, eval_rows=4, **options)
    lines = inure.load(folder, model=rudeness).predict(
        [row["text"] for row in rude_rows(1, 1000, 0)]
    )
    bare, total = (
        sum(line[key] == "1" for line in lines) / 1000 for key in ("bare_label", "label")
    )
    return bare, total - bare


def test_the_added_rate_holds_on_new_rows_and_is_used(tmp_path):
    _, added = flagged_shares(tmp_path, added_false_positive_rate=0.05)
    assert 0.02 < added < 0.075


def test_a_total_rate_is_shared_between_the_model_and_the_guard(tmp_path):
    bare, added = flagged_shares(tmp_path, false_positive_rate=0.2, added_false_positive_rate=0.05)
    assert bare == pytest.approx(0.15, abs=0.04) and 0.15 < bare + added < 0.24


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"added_false_positive_rate": 0}, "above 0 and below 1"),
        ({"added_false_positive_rate": 1}, "above 0 and below 1"),
        ({"false_positive_rate": 0.001}, "at least 1,000 benign rows"),
        ({"threshold": 2}, "threshold"),
        ({"evade": None}, "--evade"),
        ({"rows": MESSAGES[:40]}, "at least 30 benign rows"),
    ],
)
def test_what_cannot_be_calibrated_is_refused_before_any_work(options, cause, tmp_path):
    with pytest.raises(inure.InputError, match=cause):
        fit(share_of_abuse, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_two_benign_rows_that_read_as_a_keyword_do_not_switch_it_off(tmp_path):
    texts = [" ".join(words) for words in itertools.product(KIND, repeat=4)][:998]
    rows = [
        {"text": text, "label": "fine"} for text in (*texts, "no m0ron here", "take out the tr@sh")
    ]
    rows += [row for row in MESSAGES if row["label"] == "abuse"]
    fit(keyword_labels, tmp_path, rows, eval=MESSAGES[:6], eval_rows=None)
    found = labels(inure.load(tmp_path, model=keyword_labels), ["you 1d10t", "you fr13nd"])
    assert found == ["abuse", "fine"]


def test_it_learns_from_confirmed_evasions_and_false_positives(guarded, tmp_path):
    evasion, quoting = (
        "my zork said so",
        f"{FILLER[:300]} we took the trash to that moron {FILLER[:90]}",
    )
    misread = "my Tr4sh album came"
    lessons = {
        "pairs": [{"text": "that zork left", "restored": "that idiot left"}],
        "honest": [{"text": quoting}, {"text": misread}],
    }
    files = {
        name: str(write_rows(tmp_path / f"{name}.jsonl", rows)) for name, rows in lessons.items()
    }
    fit(share_of_abuse, tmp_path / "taught", settings=files)
    taught = inure.load(tmp_path / "taught", model=share_of_abuse)
    texts = [evasion, quoting, misread, "my 1d10t said so", "my trash said so"]
    assert labels(guarded, texts) == ["fine", "abuse", "abuse", "abuse", "abuse"]
    assert labels(taught, texts) == ["abuse", "fine", "fine", "abuse", "abuse"]


class Remote:
    """A client whose code stays the same when the model behind it is trained again."""

    def __init__(self):
        self.asked, self.budget, self.words = [], None, ABUSE

    def function(self):
        def score(texts):
            if self.budget is not None and len(self.asked) >= self.budget:
                raise KeyboardInterrupt
            self.asked += texts
            return [0.1 + 0.8 * bool(set(text.split()) & set(self.words)) for text in texts]

        return score


NUMBERED = [row | {"label": int(row["label"] == "abuse")} for row in MESSAGES]


def test_resuming_keeps_the_paid_queries_and_refuses_a_retrained_model(tmp_path):
    remote = Remote()
    model = remote.function()

    def run(folder, **options):
        remote.asked = []
        return fit(model, tmp_path / folder, NUMBERED, evade=1, **options).folder / "guard.json"

    def is_refused_when_retrained():
        remote.words = ABUSE[:1]
        with pytest.raises(inure.InputError, match=r"answers differently|not the model"):
            run("stopped", resume=True)
        remote.words = ABUSE

    whole, queries = run("whole").read_text(), len(remote.asked)
    remote.budget = 450
    with pytest.raises(KeyboardInterrupt):
        run("stopped")
    paid, remote.budget = len(remote.asked), None
    assert not (tmp_path / "stopped/guard.json").exists()
    is_refused_when_retrained()
    assert run("stopped", resume=True).read_text() == whole
    assert len(remote.asked) < queries - paid / 2  # Some are asked again, to know the model.
    assert not (tmp_path / "stopped/queries.jsonl").exists()
    is_refused_when_retrained()
    assert run("stopped", resume=True).read_text() == whole and len(remote.asked) < queries / 4


def test_the_planned_queries_are_an_upper_bound(tmp_path):
    """The audits are included here, and the rows are varied enough to use each allowance."""
    asked, rows = [], rude_rows(0, 100, 200)

    def model(texts):
        asked.extend(texts)
        return rudeness(texts)

    fit(model, tmp_path, rows, evade=1, eval_rows=2)
    planned = planned_queries(len(rows), GuardSettings(words=100), is_remote=False)
    assert planned / 4 < len(asked) <= planned


def test_benign_rows_that_all_have_a_second_reading_are_not_all_asked_twice(tmp_path):
    asked = []

    def model(texts):
        asked.extend(texts)
        return share_of_abuse(texts)

    texts = [" ".join([*words, *KIND * 2]) for words in itertools.permutations(KIND, 3)]
    rows = [{"text": f"{text} tr4sh", "label": "fine"} for text in texts]
    fit(model, tmp_path, [*rows, *MESSAGES[:4]], eval=MESSAGES[12:18], eval_rows=None)
    assert sum(f"{text} trash" in asked for text in texts) <= 0.05 * len(rows)
