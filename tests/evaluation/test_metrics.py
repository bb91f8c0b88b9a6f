import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics

from phonedist.evaluation.folds import assign_folds
from phonedist.evaluation.metrics import accuracies, agreement, mean_estimate


@pytest.mark.parametrize("seed", range(5))
def test_figures_equal_scikit_learn(seed):
    random = np.random.default_rng(seed)
    y = random.uniform(0, 10, 50)
    p = y + random.normal(0.3, 1.5, 50)
    a, b = np.round(y).astype(int), np.round(p).astype(int)
    expected = {
        "pcc": stats.pearsonr(y, p).statistic,
        "mse": metrics.mean_squared_error(y, p),
        "kappa": metrics.cohen_kappa_score(a, b, weights="quadratic", labels=range(-9, 20)),
        "within_half_grade": np.mean(abs(y - p) <= 0.5),
        "within_one_grade": np.mean(abs(y - p) <= 1),
        "smd": (p - y).mean() / y.std(),
        "accuracy": metrics.accuracy_score(a % 3, b % 3),
        "balanced_accuracy": metrics.balanced_accuracy_score(a % 3, b % 3),
    }
    found = agreement(y, p, 1) | accuracies(a % 3, b % 3)
    assert {name: figure["value"] for name, figure in found.items()} == pytest.approx(expected, abs=1e-4)


def test_intervals_resample_speakers_not_utterances():
    values = np.random.default_rng(0).normal(0, 1, 400)
    alone, repeated = mean_estimate(values), mean_estimate(values.repeat(20), np.arange(400).repeat(20))
    assert alone == repeated
    assert alone["high"] - alone["low"] == pytest.approx(2 * 1.96 * stats.sem(values), rel=0.1)


def test_a_constant_has_no_correlation():
    assert agreement(np.arange(9.0), np.full(9, 4.3), 1)["pcc"]["value"] is None


@given(st.lists(st.integers(0, 3), min_size=5, max_size=60), st.integers(2, 5), st.integers(0, 99))
def test_folds_are_even_within_each_class(labels, count, seed):
    labels = np.array(labels)
    folds = assign_folds(labels, count, seed)
    assert np.ptp(np.bincount(folds, minlength=count)) <= 1
    assert all(np.ptp(np.bincount(folds[labels == c], minlength=count)) <= 2 for c in range(4))
