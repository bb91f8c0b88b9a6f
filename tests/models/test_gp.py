from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel

from phonedist.models import gp
from phonedist.models.model import Model, Target, Workshop

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(0, 1, (260, 3)).astype(np.float32)
Y = 5 + np.sin(X[:, 0]) + X[:, 1] + RANDOM.normal(0, 0.2, len(X))
DATA = SimpleNamespace(fluency=lambda names: X)


def fitted(inducing):
    model = Model("gp", "grade", {"fluency": []}, {"gp": {"features": "base", "inducing_speakers": inducing}})
    gp.fit(model, DATA, Target(np.arange(200), Y[:200]), Workshop(0, None))
    return gp.predict(model, DATA)


def test_equals_scikit_learn():
    standard = (X - X[:200].mean(0)) / X[:200].std(0)
    peer = GaussianProcessRegressor(1.0 * RBF() + WhiteKernel(), normalize_y=True).fit(standard[:200], Y[:200])
    mean, deviation = peer.predict(standard, return_std=True)
    ours = fitted(2000)
    assert ours.values == pytest.approx(mean, abs=2e-3)
    assert ours.interval[:, 1] - ours.values == pytest.approx(1.6449 * deviation, rel=0.01)


def test_inducing_speakers_come_close():
    assert np.abs(fitted(60).values - fitted(2000).values).mean() < 0.01
