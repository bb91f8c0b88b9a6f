"""Pairs of instances from one speaker: the losses that train on them, and the figures that test them."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional


def kl_matrix(distances: np.ndarray, phones: int) -> np.ndarray:
    """A speaker's Gaussian distances as a square: 0 for the same phone, and -1 where one is missing."""
    square = np.zeros((phones, phones), np.float32)
    square[np.triu_indices(phones, 1)] = distances
    return square + square.T


def binary_loss(distances: Tensor, is_same: Tensor) -> Tensor:
    """Cross-entropy of p(different) = 2 / (1 + exp(-d)) - 1, with same and different pairs weighing half each."""
    softened = functional.softplus(-distances)
    same = distances + softened - np.log(2)
    different = softened - (-torch.expm1(-distances)).log()
    return (_masked_mean(same, is_same) + _masked_mean(different, ~is_same)) / 2


def kl_loss(distances: Tensor, targets: Tensor) -> Tensor:
    return _masked_mean((distances - targets).abs().log1p(), targets >= 0)


def _masked_mean(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)


def random_pairs(count: int, pairs: int, random: np.random.Generator) -> np.ndarray:
    """Two different instances of `count`, in each column."""
    first = random.integers(count, size=pairs)
    return np.stack([first, (first + random.integers(1, count, size=pairs)) % count])


def balanced_pairs(phones: np.ndarray, pairs: int, random: np.random.Generator) -> np.ndarray:
    """As many pairs of one phone as of two, each kind drawn evenly from all such pairs."""
    drawn = random_pairs(len(phones), 200 * pairs, random)
    is_same = phones[drawn[0]] == phones[drawn[1]]
    half = min(pairs // 2, is_same.sum(), (~is_same).sum())
    return np.hstack([drawn[:, is_same][:, :half], drawn[:, ~is_same][:, :half]])


def best_threshold(distances: np.ndarray, is_same: np.ndarray) -> float:
    """The distance below which calling pairs the same makes the fewest mistakes."""
    order = np.argsort(distances)
    return float(distances[order][np.where(is_same[order], 1, -1).cumsum().argmax()]) if len(order) else 0.0
