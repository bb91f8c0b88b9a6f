"""Kernel ridge regression on named blocks of features, with out-of-fold predictions at almost no cost.

The kernel is a sum: a Gaussian kernel on the few summary features, which may interact, and a linear one
on the wide blocks. Only the summaries of the training examples have to be kept.
"""

from typing import NamedTuple

import numpy as np
lazy from scipy.linalg import inv

from phonedist.models.gp import rbf
from phonedist.models.inputs import fit_scaling, scaled
from phonedist.models.model import Weights

Blocks = dict[str, np.ndarray]


class Kernel(NamedTuple):
    """The weight of each block in the Gaussian and in the linear part, and the noise levels to choose among."""

    curved: dict[str, float]
    straight: dict[str, float]
    noises: tuple[float, ...]


def fit_ridge(
    blocks: Blocks,
    kernel: Kernel,
    targets: np.ndarray,
    folds: np.ndarray,
    importance: np.ndarray | None = None,
) -> tuple[Weights, np.ndarray]:
    """The weights, and each example's prediction by the model without its fold. `targets` has columns."""
    weights: Weights = {}
    for part, shares in (("curved", kernel.curved), ("straight", kernel.straight)):
        for name in shares.keys() & blocks.keys():
            scaling = fit_scaling(blocks[name])
            if part == "straight":  # their columns share one unit, and the rare ones must stay small
                scaling["gain"] = np.full_like(scaling["gain"], 1 / max(np.sqrt(blocks[name].var(axis=0).mean()), 1e-9))
            size = np.array(np.sqrt(shares[name] / (np.count_nonzero(scaling["gain"]) or 1)), np.float32)
            weights |= {f"{part}.{name}.{key}": value for key, value in (scaling | {"size": size}).items()}
    curved, straight = _inputs(weights, blocks, "curved"), _inputs(weights, blocks, "straight")
    weights["points"] = curved.astype(np.float16)
    gram = (straight @ straight.T).astype(np.float64) + 1
    if curved.size:
        gram += rbf(weights["points"], weights["points"])
    importance = np.ones(len(targets)) if importance is None else importance
    centre = np.average(targets, axis=0, weights=importance)
    tried = (_solve(gram, noise / importance, targets - centre, folds) for noise in kernel.noises)
    dual, errors = min(tried, key=lambda solution: float(importance @ (solution[1] ** 2).sum(axis=1)))
    weights |= {
        "dual": dual,
        "slopes": straight.T @ dual.astype(np.float32),
        "offset": centre + dual.sum(axis=0),
    }
    return weights, targets - errors


def _solve(
    gram: np.ndarray, noise: np.ndarray, targets: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The dual weights, and the errors on held-out folds, which follow from blocks of the one inverse."""
    noisy = gram.copy()
    noisy.flat[:: len(gram) + 1] += noise
    inverse = inv(noisy.T, overwrite_a=True, check_finite=False, assume_a="pos")
    dual, errors = inverse @ targets, np.empty_like(targets)
    for fold in np.unique(folds):
        members = np.flatnonzero(folds == fold)
        errors[members] = np.linalg.solve(inverse[np.ix_(members, members)], dual[members])
    return dual, errors


class Ridge:
    def __init__(self, weights: Weights) -> None:
        self._weights, self._points = weights, weights["points"].astype(np.float64)

    def __call__(self, blocks: Blocks) -> np.ndarray:
        w = self._weights
        outputs = _inputs(w, blocks, "straight").astype(np.float64) @ w["slopes"] + w["offset"]
        return outputs + (rbf(_inputs(w, blocks, "curved"), self._points) @ w["dual"] if self._points.size else 0)


def _inputs(weights: Weights, blocks: Blocks, part: str) -> np.ndarray:
    names = sorted(key.split(".")[1] for key in weights if key.startswith(f"{part}.") and key.endswith(".size"))
    columns = [
        scaled(blocks[name], {key: weights[f"{part}.{name}.{key}"] for key in ("mean", "gain")})
        * weights[f"{part}.{name}.size"]
        for name in names
    ]
    return np.hstack([np.empty((len(next(iter(blocks.values()))), 0), np.float32), *columns])


def stacked(parts: list[Blocks]) -> Blocks:
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
