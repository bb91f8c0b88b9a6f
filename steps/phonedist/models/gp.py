"""The Gaussian process grader: a squared-exponential kernel with one length scale for each block.

It is exact up to `inducing_speakers` speakers. Past that, it projects onto that many, so that time and
memory grow in step with the number of speakers.
"""

import numpy as np
lazy from scipy.optimize import minimize

from phonedist.features.extraction import Extraction
from phonedist.models.inputs import fit_blocks, published_blocks, scaled_blocks
from phonedist.models.model import Model, Prediction, Target, Workshop

_Z90 = 1.6449
_TUNING_SPEAKERS = 800
_CHUNK = 2048


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    settings = model.settings["gp"]
    raw = [block[target.speakers] for block in published_blocks(model, data, settings["features"])]
    fit_blocks(model, raw)
    blocks, centre, scale = scaled_blocks(model, raw), target.values.mean(), target.values.std()
    y = (target.values - centre) / scale
    order = np.random.default_rng(workshop.seed).permutation(len(y))
    sample = order[:_TUNING_SPEAKERS]
    signal, noise, *rates = tune([block[sample] for block in blocks], y[sample])
    points = _points(blocks, np.array(rates))
    inducing = points[order[: settings["inducing_speakers"]]]

    # With features phi = k(x, inducing) @ whiten, the process is Bayesian linear regression.
    values, vectors = np.linalg.eigh(signal * rbf(inducing, inducing))
    whiten = vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    precision, moment = np.eye(whiten.shape[1]), np.zeros(whiten.shape[1])
    for at in range(0, len(y), _CHUNK):
        phi = signal * rbf(points[at : at + _CHUNK], inducing) @ whiten
        precision += phi.T @ phi / noise
        moment += phi.T @ y[at : at + _CHUNK] / noise
    covariance = np.linalg.inv(precision)
    explained = whiten @ (np.eye(len(covariance)) - covariance) @ whiten.T
    fitted = {"inducing": inducing, "dual": whiten @ covariance @ moment, "explained": explained}
    model.put("gp", fitted | {"rates": np.array(rates), "scalars": np.array([signal, noise, centre, scale])})


def predict(model: Model, data: Extraction) -> Prediction:
    gp = model.get("gp")
    signal, noise, centre, scale = gp["scalars"]
    blocks = scaled_blocks(model, published_blocks(model, data, model.settings["gp"]["features"]))
    points, means, variances = _points(blocks, gp["rates"]), [], []
    for at in range(0, len(points), _CHUNK):
        k = signal * rbf(points[at : at + _CHUNK], gp["inducing"])
        means.append(k @ gp["dual"])
        variances.append(np.maximum(signal - (k @ gp["explained"] * k).sum(axis=1), 0) + noise)
    scores, margin = centre + scale * np.concatenate(means), _Z90 * scale * np.sqrt(np.concatenate(variances))
    return Prediction(scores, interval=np.stack([scores - margin, scores + margin], axis=1))


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    a, b = a.astype(np.float64, copy=False), b.astype(np.float64, copy=False)
    gaps = -2 * a @ b.T  # it may be a gigabyte, so the rest is done in place
    gaps += (a * a).sum(axis=1)[:, None]
    gaps += (b * b).sum(axis=1)
    return np.maximum(gaps, 0, out=gaps)


def rbf(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    gaps = squared_distances(a, b)
    return np.exp(np.negative(gaps, out=gaps), out=gaps)


def _points(blocks: list[np.ndarray], rates: np.ndarray) -> np.ndarray:
    return np.hstack([block * np.float32(np.sqrt(rate)) for block, rate in zip(blocks, rates, strict=True)])


def tune(blocks: list[np.ndarray], y: np.ndarray) -> np.ndarray:
    """The signal variance, the noise variance and each block's rate that make `y` most likely."""
    gaps = np.stack([squared_distances(block, block) for block in blocks])

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        signal, noise, *rates = np.exp(logs)
        kernel = signal * np.exp(-np.tensordot(rates, gaps, 1))
        noisy = kernel + noise * np.eye(len(y))
        inverse = np.linalg.inv(noisy)
        dual = inverse @ y
        slope = (inverse - np.outer(dual, dual)) / 2
        by_rate = -np.array(rates) * (gaps * (slope * kernel)).sum(axis=(1, 2))
        gradient = np.array([(slope * kernel).sum(), noise * slope.trace(), *by_rate])
        return (y @ dual + np.linalg.slogdet(noisy)[1]) / 2, gradient

    start = np.log([1.0, 0.3, *[0.1] * len(blocks)])
    bounds = [(-7, 4), (-5, 1), *[(-9, 1)] * len(blocks)]
    return np.exp(minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds).x)
