"""The published feature sets, and their scaling by the training speakers."""

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.models.model import Model, Weights

_MOST_DEVIATIONS = 5


def fit_scaling(values: np.ndarray) -> Weights:
    """Standardisation that skips NaN. A column that never varies in training is ignored."""
    known = ~np.isnan(values)
    count = np.maximum(known.sum(axis=0), 1)
    mean = np.nansum(values, axis=0, dtype=np.float64) / count
    spread = np.sqrt(np.nansum((values - mean.astype(values.dtype)) ** 2, axis=0, dtype=np.float64) / count)
    varies = spread > 1e-6 * (np.abs(mean) + 1e-3)
    gain = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
    return {"mean": mean.astype(np.float32), "gain": gain.astype(np.float32)}


def scaled(values: np.ndarray, scaling: Weights) -> np.ndarray:
    """NaN becomes the training mean, and outliers are clipped."""
    standard = ((values - scaling["mean"]) * scaling["gain"]).astype(np.float32, copy=False)
    return np.nan_to_num(standard.clip(-_MOST_DEVIATIONS, _MOST_DEVIATIONS, out=standard), copy=False)


def published_blocks(model: Model, data: Extraction, feature_set: str) -> list[np.ndarray]:
    """Fluency (`base`), distances (`pdf`) or both."""
    blocks = [data.fluency(model.recipe["fluency"])] if "base" in feature_set else []
    return blocks + ([compressed(data.distances)] if "pdf" in feature_set else [])


def compressed(distances: np.ndarray) -> np.ndarray:
    """log(1 + D), which tames the long tail. A missing pair stays -1."""
    return np.where(distances < 0, distances, np.log1p(np.maximum(distances, 0)))


def fit_blocks(model: Model, blocks: list[np.ndarray]) -> None:
    for k, block in enumerate(blocks):
        model.put(f"scaling{k}", fit_scaling(block))


def scaled_blocks(model: Model, blocks: list[np.ndarray]) -> list[np.ndarray]:
    """Each block gets a total variance of one, so that 741 distances do not drown 27 fluency features."""
    scalings = [model.get(f"scaling{k}") for k in range(len(blocks))]
    return [
        scaled(block, scaling) / np.float32(np.sqrt(np.count_nonzero(scaling["gain"]) or 1))
        for block, scaling in zip(blocks, scalings, strict=True)
    ]
