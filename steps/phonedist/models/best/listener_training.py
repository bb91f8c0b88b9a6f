"""Training one listener for each fold, on the good phrases of the other folds."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from phonedist.models.best import listener
from phonedist.models.best.sample import Sample
from phonedist.models.model import Weights
from phonedist.models.training import optimise, weights_of
from phonedist.runtime.settings import Settings

_MOST_FRAMES, _MOST_PHONES = 400_000, 40_000
_BATCH = 512
_CHANNEL_NOISE = 0.3


def train_listener(
    samples: list[Sample],
    good: list[np.ndarray],
    vowels: np.ndarray,
    gain: np.ndarray,
    settings: Settings,
    seed: int,
    checkpoint: Path,
) -> Weights:
    """`good` marks the phones of each sample that are worth learning from."""
    random = np.random.default_rng(seed)
    pairs = list(zip(samples, good, strict=True))
    frame_share = _MOST_FRAMES / sum(sample.lengths[chosen].sum() for sample, chosen in pairs)
    phone_share = _MOST_PHONES / sum(chosen.sum() for chosen in good)
    inputs, frame_labels, embeddings, phone_labels = [], [], [], []
    for sample, chosen in pairs:
        rows = np.flatnonzero(chosen[sample.phone_of_frame] & (random.random(len(sample.phone_of_frame)) < frame_share))
        inputs.append(listener.classifier_inputs(sample, rows, gain))
        frame_labels.append(sample.labels[sample.phone_of_frame[rows]])
        phones = chosen & (random.random(len(chosen)) < phone_share)
        embeddings.append(sample.embeddings[phones])
        phone_labels.append(sample.labels[phones])
    contexts = np.concatenate([listener.duration_contexts(sample, vowels)[chosen] for sample, chosen in pairs])
    lengths = np.concatenate([sample.lengths[chosen] for sample, chosen in pairs])
    x, y = torch.from_numpy(np.concatenate(inputs)), torch.from_numpy(np.concatenate(frame_labels))
    return _train_classifier(x, y, len(vowels), settings, seed, checkpoint) | {
        "durations": listener.fit_durations(contexts, lengths, len(vowels)),
        "discriminant": listener.fit_discriminant(
            np.concatenate(embeddings), np.concatenate(phone_labels), len(vowels)
        ),
    }


def _train_classifier(x: Tensor, y: Tensor, phones: int, settings: Settings, seed: int, checkpoint: Path) -> Weights:
    torch.manual_seed(seed)
    sizes = [x.shape[1], settings["units"], settings["units"], phones]
    network = nn.ModuleList(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))

    def loss_of(_: np.ndarray, __: np.random.Generator) -> Tensor:
        """Each window is shifted as a whole, as another microphone or voice would shift it."""
        rows = torch.randint(len(x), (_BATCH,))
        windows = x[rows].view(_BATCH, len(listener.OFFSETS), -1)
        hidden = (windows + _CHANNEL_NOISE * torch.randn(_BATCH, 1, windows.shape[2])).flatten(1)
        for depth, layer in enumerate(network):
            hidden = layer(hidden.relu() if depth else hidden)
        return functional.cross_entropy(hidden, y[rows])

    updates = min(settings["updates"], 100 + 4 * len(x) // _BATCH)
    schedule = {"epochs": updates, "batch": 1, "learning_rate": 0.004, "weight_decay": 0.1}
    optimise(network, loss_of, 1, schedule, seed, checkpoint)
    return weights_of(network)
