import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonedist.features.phrases import cut_phrases
from phonedist.kaldi.aligned_speech import Speech
from phonedist.kaldi.intervals import INTERVAL
from phonedist.models.best import doubt
from phonedist.models.best.ridge import Kernel, Ridge, fit_ridge
from phonedist.models.gp import rbf


def test_out_of_fold_predictions_equal_refitting():
    random = np.random.default_rng(0)
    x, folds = random.normal(0, 1, (40, 3)).astype(np.float32), np.arange(40) % 4
    y = np.sin(x[:, :1]) + random.normal(0, 0.1, (40, 1))
    weights, held_out = fit_ridge({"x": x}, Kernel({"x": 0.5}, {}, (0.1,)), y, folds)
    gram, rest = 1 + rbf(weights["points"], weights["points"]), folds != 0
    refit = gram[~rest][:, rest] @ np.linalg.solve(gram[rest][:, rest] + 0.1 * np.eye(30), y[rest] - y.mean())
    np.testing.assert_allclose(held_out[~rest], refit + y.mean(), atol=1e-8)
    fitted = gram @ np.linalg.solve(gram + 0.1 * np.eye(40), y - y.mean()) + y.mean()
    np.testing.assert_allclose(Ridge(weights)({"x": x}), fitted, atol=0.01)


def test_intervals_cover_new_speakers_and_widen_with_less_speech():
    random = np.random.default_rng(0)
    scores, sizes = random.uniform(0, 10, 4000), random.choice([30, 400], 4000)
    truth = scores + random.normal(0, 1, 4000) * np.sqrt(0.1 + 20 / sizes)
    judge = doubt.Doubt(doubt.fit_intervals(scores[:2000], truth[:2000], sizes[:2000], 20))
    low, high = np.array([judge.interval(score, size) for score, size in zip(scores, sizes, strict=True)]).T
    for size in (30, 400):
        new = (sizes == size) & (np.arange(4000) >= 2000)
        assert np.mean(((low <= truth) & (truth <= high))[new]) == pytest.approx(0.9, abs=0.03)


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(1, 9)), min_size=1, max_size=150))
def test_phrases_keep_every_spoken_frame_in_order(spans):
    gaps, lengths = np.array(spans).T
    phones = np.zeros(len(spans), INTERVAL)
    phones["end"] = np.cumsum(gaps + lengths)
    phones["start"] = phones["end"] - lengths
    frames = np.arange(phones["end"][-1] + 70, dtype=np.float32)[:, None]
    whole = Speech(np.array([0, len(frames)]), frames, phones, phones[::3].copy(), np.empty(0))
    cut = cut_phrases(whole).speech
    np.testing.assert_array_equal(cut.frames[cut.spoken_rows], frames[whole.spoken_rows])
    assert np.bincount(cut.spoken["utterance"]).max() <= 40
