"""Figures with 95% bootstrap intervals over speakers.

Each figure is a function of sums over speakers, so one matrix product resamples them all.
"""

from collections.abc import Callable

import numpy as np

RESAMPLES = 1000

Estimate = dict[str, float | None]
Formulas = Callable[[np.ndarray], dict[str, np.ndarray]]


def bootstrap(terms: np.ndarray, formulas: Formulas) -> dict[str, Estimate]:
    """`terms` has a row for each speaker; `formulas` gets one row for each column's sums."""
    random, count = np.random.default_rng(0), len(terms)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(RESAMPLES))
    sums = np.stack([terms.sum(axis=0), *(draw @ terms for draw in draws)], axis=1)
    with np.errstate(all="ignore"):
        return {name: _estimate(values) for name, values in formulas(sums).items()}


def _estimate(values: np.ndarray) -> Estimate:
    resampled = values[1:][np.isfinite(values[1:])]
    if not np.isfinite(values[0]) or not len(resampled):
        return {"value": None, "low": None, "high": None}
    low, high = np.quantile(resampled, [0.025, 0.975])
    return {"value": round(float(values[0]), 4), "low": round(float(low), 4), "high": round(float(high), 4)}


def _by_speaker(columns: list[np.ndarray], speakers: np.ndarray | None) -> np.ndarray:
    if speakers is not None:
        owners = np.unique(speakers, return_inverse=True)[1]
        columns = [np.bincount(owners, column) for column in columns]
    return np.stack(columns, axis=1)


def mean_estimate(values: np.ndarray, speakers: np.ndarray | None = None) -> Estimate:
    terms = _by_speaker([np.ones(len(values)), values], speakers)
    return bootstrap(terms, lambda sums: {"mean": sums[1] / sums[0]})["mean"]


def agreement(
    truth: np.ndarray, predicted: np.ndarray, grade: float, speakers: np.ndarray | None = None
) -> dict[str, Estimate]:
    """How scores agree. With `speakers`, the scores are utterances', which are resampled by speaker.

    Kappa is quadratic and on scores rounded to whole grades. SMD is the mean error over truth's deviation.
    """
    error, offset = predicted - truth, truth.mean()
    rounded = [np.floor(scores / grade + 0.5) for scores in (truth, predicted)]
    columns = [np.ones(len(truth)), np.abs(error) <= grade / 2 + 1e-9, np.abs(error) <= grade + 1e-9]
    for a, b in ((truth - offset, predicted - offset), rounded):
        columns += [a, b, a * a, b * b, a * b]

    def formulas(sums: np.ndarray) -> dict[str, np.ndarray]:
        _, half, whole, a, b, aa, bb, ab, r, s, rr, ss, rs = sums / sums[0]
        spread_a, spread_b = (np.sqrt(np.where(v > 1e-10, v, np.nan)) for v in (aa - a * a, bb - b * b))
        return {
            "pcc": (ab - a * b) / (spread_a * spread_b),
            "mse": aa + bb - 2 * ab,
            "kappa": 1 - (rr + ss - 2 * rs) / (rr + ss - 2 * r * s),
            "within_half_grade": half,
            "within_one_grade": whole,
            "smd": (b - a) / spread_a,
        }

    return bootstrap(_by_speaker(columns, speakers), formulas)


def accuracies(truth: np.ndarray, predicted: np.ndarray) -> dict[str, Estimate]:
    """Accuracy, and balanced accuracy: the mean recall of the classes that occur."""
    members = truth[:, None] == np.unique(truth)

    def formulas(sums: np.ndarray) -> dict[str, np.ndarray]:
        counts, hits = np.split(sums, 2)
        balanced = np.nansum(hits / counts, axis=0) / (counts > 0).sum(axis=0)
        return {"accuracy": hits.sum(axis=0) / counts.sum(axis=0), "balanced_accuracy": balanced}

    return bootstrap(np.hstack([members, members & (truth == predicted)[:, None]]).astype(float), formulas)


def calibration_error(confidence: np.ndarray, is_right: np.ndarray, bins: int = 5) -> float:
    """The mean gap between confidence and accuracy, over groups of like confidence."""
    groups = np.array_split(np.argsort(confidence, kind="stable"), bins)
    return round(sum(abs(float((confidence[g] - is_right[g]).sum())) for g in groups) / len(confidence), 4)
