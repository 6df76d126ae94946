"""The guard's formulas, against definitions and worked cases."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inure.guarding.calibration import allowed, threshold_for
from inure.guarding.floor import Floor, band_of, best_window
from inure.guarding.regression import Example, fit_weights
from inure.guarding.rereading import Rereader
from inure.guarding.rule import Rule, Second
from inure.guarding.terms import terms_in, units_of
from inure.runtime.decision import Decision
from inure.runtime.scale import Scale
from inure.runtime.stages import Reading

WORDS = ("a", "b", "c", "77", "abc7")
TERMS = ("a", "b", "c", "a a", "a b", "b a", "c <2>", "<2>", "77", "abc", "<a0>", "<a0> a")


@settings(max_examples=200)
@given(
    st.lists(st.sampled_from(WORDS), max_size=14),
    st.dictionaries(st.sampled_from(TERMS), st.integers(0, 9).map(float)),
    st.integers(2, 6),
)
def test_the_best_window_is_the_heaviest_of_all(words, weights, width):
    units = units_of(" ".join(words))

    def weight(first, last):
        return sum(weights.get(term, 0) for term in set(terms_in(units[first:last])))

    score, first, last = best_window(units, weights, width)
    assert score == max(weight(start, start + width) for start in range(len(units) + 1))
    assert score == weight(first, last) and last - first <= width


def test_a_doubtful_word_weighs_by_its_share():
    weights = {"a": 4.0, "b": 2.0, "a b": 8.0}
    assert best_window(units_of("a b"), weights, 2, [0.25, 1]).score == 1 + 2 + 2


def test_a_doubtful_copy_of_a_word_does_not_hide_a_sure_one():
    assert best_window(units_of("a a"), {"a": 4.0}, 8, [0.25, 1]).score == 4


def test_each_length_has_its_band():
    assert list(map(band_of, (0, 32, 33, 128, 129, 512, 513))) == [0, 0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("rows", "rate", "most"),
    [
        (999, 0.005, 4),
        (998, 0.005, 3),
        (399, 0.005, 1),
        (199, 0.005, 0),
        (0, 0.5, 0),
        (99, 0.29, 28),
    ],
)
def test_the_flags_allowed_keep_the_conformal_bound(rows, rate, most):
    """The greatest k with (k + 1) / (rows + 1) at or below the rate, or else none."""
    assert allowed(rows, rate) == most


@pytest.mark.parametrize(("past", "first_passed"), [(0, 20), (1, 18), (4, 12), (9, 2), (10, None)])
def test_a_threshold_counts_only_flags_that_the_model_lacks(past, first_passed):
    texts = [(str(score),) for score in range(21)]
    found = threshold_for(
        range(21), texts, past, lambda inputs: [int(text) % 2 == 0 for (text,) in inputs]
    )
    assert first_passed < found < first_passed + 1 if first_passed else found == 0


def test_a_threshold_lies_above_ties():
    texts = [(text,) for text in "abc"]
    assert 2.004 < threshold_for([2.004] * 3, texts, 1, lambda inputs: [True] * len(inputs)) < 2.1


@pytest.mark.parametrize(
    ("lead", "promise"), [(-12, 0.6), (-6, 0.6), (-3, 1.2), (-0.9, 4.0), (-0.1, 4.0)]
)
def test_a_reading_promises_more_near_the_threshold(lead, promise):
    """With a unit of 2, a text is far at a lead of -6, and as near as counts at -0.9."""
    rule = Rule({}, Rereader(None, {}, 0.5), unit=2)
    assert rule.promise(Second(Reading(("",)), 0.6, False), lead) == pytest.approx(promise)


@pytest.mark.parametrize(
    ("recovered", "is_decoration", "written", "reread", "raised"),
    [
        (0.1, False, -5, 0.01, True),
        (1.25, False, -5, -0.4, True),
        (1.25, False, -0.4, -5, True),
        (1.25, False, -5, -0.6, False),
        (9, False, -5, -0.9, True),
        (9, False, -5, -1.1, False),
        (9, True, -0.1, 1.9, False),
        (9, True, -5, 2.1, True),
    ],
)
def test_slack_is_for_disguises_and_decoration_needs_a_margin(
    recovered, is_decoration, written, reread, raised
):
    """A slack of 1 is whole at 2.5 recovered, and so half at 1.25. The margin is one unit."""
    rule = Rule({}, Rereader(None, {}, 0.5), unit=2, slack=1)
    second = Second(Reading(("",)), recovered, is_decoration)
    assert rule.raises(second, written, reread, reread > 0) == raised


def test_the_regression_finds_the_log_odds_and_no_negative_weight():
    # Without a term the odds are 1 to 9, with "up" 4 to 1, and with "down" 1 to 99.
    shares = {"": 0.1, "up": 0.8}
    examples = [Example(term.split(), share, 100) for term, share in shares.items()]
    weights, even_odds = fit_weights(examples, {"up": 0}, 0, 0)
    assert (weights["up"], even_odds) == pytest.approx((math.log(36), math.log(9)), abs=0.05)
    weights, _ = fit_weights([*examples, Example(["down"], 0.01, 100)], {"up": 0, "down": 2}, 0, 0)
    assert weights["down"] == 0


def test_a_term_without_examples_keeps_its_prior_less_the_penalty():
    # l2 * (weight - prior) + l1 = 0, and a pair pays l1 twice.
    weights, _ = fit_weights([Example([], 0.5)], {"a": 3, "a b": 3}, 2, 1)
    assert weights == pytest.approx({"a": 2.5, "a b": 2}, abs=0.02)


@st.composite
def decisions(draw, scale):
    """A decision, outputs on its scale, and the class that a guard watches."""
    width = draw(st.integers(2, 4))
    at = draw(st.integers(0, width - 1))
    is_multi = scale not in (Scale.SOFTMAX, Scale.LOG) and draw(st.booleans())
    values = st.sampled_from(
        [0, 1e-9, 0.3, 0.5, 0.9, 1] if scale is Scale.PROBABILITY else [-60, -2, 0, 0.5, 60]
    )
    outputs = np.array([draw(values) for _ in range(width)], float)
    if scale is Scale.LOG:
        outputs -= np.logaddexp.reduce(outputs)
    threshold = draw(st.sampled_from([None, 0, 0.2, 0.99, 1]))
    if follows := draw(st.booleans()):
        chosen = draw(
            st.sets(st.integers(0, width - 1), min_size=1, max_size=width if is_multi else 1)
        )
        outputs = np.append(outputs, [index in chosen for index in range(width)])
    thresholds = {} if threshold is None else {at: threshold}
    decision = Decision(
        scale=scale, multi_label=is_multi, thresholds=thresholds, follows_model=follows
    )
    return decision, outputs, at


@pytest.mark.parametrize("scale", Scale)
@settings(max_examples=80)
@given(data=st.data(), lead=st.sampled_from([0.001, 1, 30]))
def test_raising_gives_the_label_and_takes_no_other(scale, data, lead):
    decision, outputs, at = data.draw(decisions(scale))
    before = outputs.copy()
    raised = decision.raising(outputs, at, lead)
    kept = decision.raised(outputs) if decision.multi_label else ()
    assert set(decision.raised(raised)) == {at, *kept}
    assert decision.scores(raised)[at] >= decision.scores(outputs)[at] - 1e-12
    assert np.isfinite(raised).all() and (outputs == before).all()


@pytest.mark.parametrize(
    ("scale", "outputs", "thresholds", "scores"),
    [
        (Scale.SOFTMAX, np.log([8, 2]), {}, [0.25, 0.75]),
        (Scale.LOG, np.log([0.6, 0.1, 0.3]), {}, [2 / 9, 2 / 3, 1 / 9]),
        (Scale.LOG, np.log([0.9, 0.1]), {1: 0.25}, [0.5, 0.5]),
        (Scale.SIGMOID, [0, -3], {}, [0.5, 0.75]),
        (Scale.PROBABILITY, [0.5, 0.1], {}, [0.5, 0.75]),
        (Scale.RAW, [7, -2], {}, [7, 7 + math.log(3)]),
    ],
)
def test_raising_triples_the_odds_of_a_tie(scale, outputs, thresholds, scores):
    decision = Decision(scale=scale, thresholds=thresholds)
    raised = decision.raising(np.array(outputs, float), 1, math.log(3))
    assert decision.scores(raised) == pytest.approx(scores)


def test_style_counts_unless_it_is_decoration_and_never_certifies():
    weights, thresholds = {"styled <A0>": 5}, [4, 4, 4, 4]
    floor = Floor(weights=weights, width=32, thresholds=thresholds, reread_thresholds=thresholds)
    rule = Rule({0: floor}, Rereader(None, {}, 0.5), unit=1)
    picked, whole = (
        rule.assess((text,)) for text in ("play at 𝐖𝐈𝐍𝟕𝟕 today", "𝐩𝐥𝐚𝐲 𝐚𝐭 𝐖𝐈𝐍𝟕𝟕 𝐭𝐨𝐝𝐚𝐲")
    )
    assert (rule.highest(picked, 0)[0], rule.highest(whole, 0)[0]) == (1.25, 0)
    assert not rule.certifies(picked, 0)
