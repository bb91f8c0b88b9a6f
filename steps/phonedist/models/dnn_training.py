"""Training the published DNN, with early stopping on speakers held out of the training set."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from phonedist.evaluation.folds import hold_out
from phonedist.models.model import Target, Weights
from phonedist.runtime.progress import track
from phonedist.runtime.settings import Settings

_GAINS = np.geomspace(0.05, 2, 24).tolist()


class Dnn(nn.ModuleList):
    """The inner layers start as the identity, so that a few hundred speakers can train all six."""

    def __init__(self, sizes: list[int], input_dropout: torch.Tensor, dropout: float) -> None:
        super().__init__(nn.Linear(inputs, outputs) for inputs, outputs in pairwise(sizes))
        self.dropouts = [input_dropout, *[torch.tensor(dropout)] * (len(self) - 1)]
        for depth, layer in enumerate(self):
            assert isinstance(layer, nn.Linear)
            nn.init.zeros_(layer.bias)
            if 0 < depth < len(self) - 1:
                nn.init.eye_(layer.weight)
            else:
                layer.weight.data *= 0.1

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for depth, layer in enumerate(self):
            x, share = x.relu() if depth else x, self.dropouts[depth]
            if self.training:  # several times as fast as torch's own dropout on a CPU
                x = x * torch.rand_like(x).ge_(share).div_(1 - share)
            x = layer(x)
        return x


class _Trainer:
    def __init__(
        self, inputs: np.ndarray, is_distance: np.ndarray, target: Target, settings: Settings, seed: int
    ) -> None:
        self.settings, self.seed, self.classes = settings, seed, len(target.classes)
        self.centre, self.scale = (
            (0.0, 1.0) if self.classes else (float(target.values.mean()), float(target.values.std()))
        )
        labels = target.values if self.classes else ((target.values - self.centre) / self.scale).astype(np.float32)
        self.x, self.y = torch.from_numpy(inputs), torch.from_numpy(labels)
        self.input_dropout = torch.from_numpy(is_distance) * settings["distance_dropout"]

    def loss(self, outputs: torch.Tensor, rows: torch.Tensor) -> torch.Tensor:
        """Every class weighs the same, however few its speakers."""
        if self.classes:
            return functional.cross_entropy(outputs, self.y[rows], 1 / torch.bincount(self.y))
        return functional.mse_loss(outputs[:, 0], self.y[rows])

    def passes(self, rows: torch.Tensor, count: int) -> Iterator[tuple[Dnn, list[float]]]:
        """Train a new network, and yield it after each pass, with the loss of each update."""
        s = self.settings
        torch.manual_seed(self.seed)
        network = Dnn(
            [self.x.shape[1], *[s["units"]] * s["layers"], self.classes or 1],
            self.input_dropout,
            s["dropout"],
        )
        optimiser = torch.optim.AdamW(
            network.parameters(), s["learning_rate"], weight_decay=s["weight_decay"], fused=True
        )
        for _ in track(range(count), "training"):
            network.train()
            losses = []
            for batch in rows[torch.randperm(len(rows))].chunk(-(-len(rows) // s["batch"])):
                optimiser.zero_grad()
                loss = self.loss(network(self.x[batch]), batch)
                loss.backward()
                optimiser.step()
                losses.append(loss.item())
            yield network.eval(), losses


def train(
    inputs: np.ndarray, is_distance: np.ndarray, target: Target, settings: Settings, seed: int
) -> tuple[Weights, list[list[float]]]:
    """The weights, and the training and validation loss of each pass.

    Validation speakers choose the number of passes and, for classes, the gain that calibrates the outputs.
    The network is then trained again on all speakers.
    """
    trainer = _Trainer(inputs, is_distance, target, settings, seed)
    everyone = torch.arange(len(inputs))
    held_out = torch.from_numpy(hold_out(target.values, settings["validation_share"], seed))
    curve, gains, best = [], [], 0
    for network, losses in trainer.passes(everyone[~held_out], settings["iterations"]):
        with torch.no_grad():
            outputs = network(trainer.x[held_out])
        tried = _GAINS if target.classes else [1.0]
        loss, gain = min((trainer.loss(gain * outputs, held_out).item(), gain) for gain in tried)
        curve.append([float(np.mean(losses)), loss])
        gains.append(gain)
        best = len(curve) - 1 if loss < curve[best][1] else best
        if (len(curve) - 1 - best) * len(losses) >= settings["patience"]:
            break
    *_, (network, _) = trainer.passes(everyone, best + 1)
    weights, last = network.state_dict(), settings["layers"]
    weights[f"{last}.weight"] *= gains[best] * trainer.scale
    weights[f"{last}.bias"] = weights[f"{last}.bias"] * gains[best] * trainer.scale + trainer.centre
    return {name: value.numpy() for name, value in weights.items()}, curve
