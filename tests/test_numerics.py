"""What stands in for scipy gives scipy's values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from inure import numerics


@given(st.integers(0, 3000), st.integers(1, 3000), st.booleans())
def test_the_interval_and_the_sign_test(won, lost, is_swapped):
    won, lost = (lost, won) if is_swapped else (won, lost)
    test = stats.binomtest(won, won + lost)
    interval = list(test.proportion_ci(0.95, method="wilson"))
    assert numerics.wilson_bounds(won, won + lost) == pytest.approx(interval, abs=1e-12)
    assert numerics.sign_test(won, lost) == pytest.approx(test.pvalue, rel=1e-8, abs=1e-200)


@pytest.mark.filterwarnings("error")
def test_scores_do_not_overflow():
    logits = np.array([[-900.0, 0.5, 900.0], [1.0, 2.0, -3.0]])
    assert numerics.softmax(logits) == pytest.approx(special.softmax(logits, axis=-1))
    assert numerics.expit(logits) == pytest.approx(special.expit(logits))
    assert numerics.logit(0.2) == pytest.approx(special.logit(0.2))


def test_a_permuted_confusion_matrix_is_matched():
    confusion = np.array([[1, 9, 0, 2], [3, 1, 1, 5], [7, 6, 0, 1]])
    best = zip(*optimize.linear_sum_assignment(confusion, maximize=True), strict=True)
    assert numerics.greedy_matching(confusion) == list(best)
