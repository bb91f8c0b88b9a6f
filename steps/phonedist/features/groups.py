"""Statistics of rows: means by group, and standard scores."""

import numpy as np

from phonedist.runtime.kernels import loop


@loop
def _add_rows(values: np.ndarray, groups: np.ndarray, sums: np.ndarray) -> None:
    for row, group in enumerate(groups):
        for column in range(values.shape[1]):
            sums[group, column] += values[row, column]


def group_means(values: np.ndarray, groups: np.ndarray, count: int, shrinkage: float = 0) -> np.ndarray:
    """The mean row of each group, as if it also had `shrinkage` rows of zeros. An empty group has zeros."""
    rows = np.ascontiguousarray(values, np.float32).reshape(len(groups), int(np.prod(values.shape[1:])))
    sums = np.zeros((count, rows.shape[1]))
    _add_rows(rows, groups.astype(np.int64), sums)
    sizes = np.maximum(np.bincount(groups, minlength=count) + shrinkage, 1)
    return (sums / sizes[:, None]).astype(np.float32).reshape(count, *values.shape[1:])


def standardised(values: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Columns shifted and scaled so that those of `reference` would have mean 0 and variance 1."""
    spread = reference.std(axis=0, dtype=np.float64)
    gain = 1 / np.where(spread > 1e-9, spread, np.inf)
    return (values - reference.mean(axis=0, dtype=np.float64).astype(np.float32)) * gain.astype(np.float32)


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(axis=1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis=1, keepdims=True))
