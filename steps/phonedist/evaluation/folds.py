"""Dividing speakers for validation and cross-validation."""

import numpy as np


def assign_folds(labels: np.ndarray, count: int, seed: int) -> np.ndarray:
    """A fold for each speaker. Every fold gets its share of each class, or of each part of the score range."""
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(labels)), labels))
    rounds = random.permuted(np.tile(np.arange(count), (-(-len(labels) // count), 1)), axis=1)
    if len(labels) < count:
        rounds.sort()
    folds = np.empty(len(labels), int)
    folds[order] = rounds.ravel()[: len(labels)]
    return folds


def hold_out(labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A mask of about `share` of the speakers: at least one, and at most half."""
    return assign_folds(labels, min(max(2, round(1 / max(share, 1e-6))), max(2, len(labels))), seed) == 0
