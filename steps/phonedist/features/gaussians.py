"""One diagonal Gaussian for each speaker and phone, and the distances between them."""

import numpy as np

from phonedist.features.groups import group_means
from phonedist.runtime.kernels import kernel, loop

MISSING = -1.0
VARIANCE_FLOOR = 1e-4  # a share of the speaker's own variance, so that scaling the features changes nothing


def empty_stats(owners: int, phones: int, width: int) -> np.ndarray:
    """For each owner and phone: the count of frames, their sums, and their sums of squares."""
    return np.zeros((owners, phones, 1 + 2 * width))


@loop
def accumulate(
    frames: np.ndarray, bounds: np.ndarray, phones: np.ndarray, owners: np.ndarray, stats: np.ndarray
) -> None:
    """Add the frames of each phone to the statistics of its utterance's owner."""
    width = frames.shape[1]
    for phone in phones:
        if phone["label"] >= 0:
            row = stats[owners[phone["utterance"]], phone["label"]]
            offset = bounds[phone["utterance"]]
            row[0] += phone["end"] - phone["start"]
            for column in range(width):
                total = squares = 0.0
                for frame in range(offset + phone["start"], offset + phone["end"]):
                    value = np.float64(frames[np.uint64(frame), np.uint64(column)])
                    total += value
                    squares += value * value
                row[1 + column] += total
                row[1 + width + column] += squares


def moments(stats: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Maximum-likelihood means and variances; zero where there are no frames."""
    sums, squares = np.split(stats[..., 1:] / np.maximum(stats[..., :1], 1), 2, axis=-1)
    return sums, np.maximum(squares - sums**2, 0)


def phone_distances(stats: np.ndarray, min_frames: int) -> np.ndarray:
    """The published distances of each speaker, in the order of `pair_names`."""
    means, variances = moments(stats)
    centre, spread = moments(stats.sum(axis=1, keepdims=True))
    constant = spread <= 1e-12 * centre**2  # such a column tells no phones apart
    variances = np.where(constant, 1.0, np.maximum(variances, VARIANCE_FLOOR * spread))
    return symmetric_kl(np.where(constant, 0.0, means), variances, stats[..., 0] >= min_frames)


@kernel
def symmetric_kl(means: np.ndarray, variances: np.ndarray, present: np.ndarray) -> np.ndarray:
    """(KL(i||j) + KL(j||i)) / 2 for each speaker and each pair of phones i < j."""
    speakers, phones, width = means.shape
    distances = np.full((speakers, phones * (phones - 1) // 2), MISSING, np.float32)
    precision = np.empty((phones, width))
    for s in range(speakers):
        mean, variance, pair = means[s], variances[s], 0
        for i in range(phones):
            for d in range(width):
                precision[i, d] = 1 / variance[i, d]
        for i in range(phones):
            for j in range(i + 1, phones):
                if present[s, i] and present[s, j]:
                    total = 0.0
                    for d in range(width):
                        total += (variance[i, d] - variance[j, d]) ** 2 * precision[i, d] * precision[j, d]
                        total += (mean[i, d] - mean[j, d]) ** 2 * (precision[i, d] + precision[j, d])
                    distances[s, pair] = total / 4
                pair += 1
    return distances


def row_stats(rows: np.ndarray, groups: np.ndarray, count: int) -> np.ndarray:
    """The same statistics for any grouping of rows."""
    sizes = np.bincount(groups, minlength=count)[:, None]
    return np.hstack([sizes, sizes * group_means(np.hstack([rows, rows * rows]), groups, count)])


def population(stats: np.ndarray) -> np.ndarray:
    """Pooled statistics of standardised frames, as those of one frame. A phone never said is standard normal."""
    width = stats.shape[-1] // 2
    seeded = stats + np.repeat([1, 0, 1], [1, width, width])
    return seeded / seeded[..., :1]


def shrunk_log_distances(stats: np.ndarray, prior: np.ndarray, frames: float) -> tuple[np.ndarray, np.ndarray]:
    """The means and log distances of Gaussians that also hold that many frames of the population's."""
    means, variances = moments(stats + frames * prior)
    distances = symmetric_kl(means, variances + VARIANCE_FLOOR, np.ones(stats.shape[:2], bool))
    return means, np.log(distances + 0.01)
