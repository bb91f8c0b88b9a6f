"""The training loop of the small networks: seeded update by update, and resumable from a checkpoint."""

import logging
import math
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file, save
from torch import Tensor, nn

from phonedist.models.model import Weights
from phonedist.runtime.files import replacing
from phonedist.runtime.progress import track
from phonedist.runtime.settings import Settings

log = logging.getLogger(__name__)

SECONDS_BETWEEN_CHECKPOINTS = 15


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def weights_of(network: nn.Module) -> Weights:
    return {name: value.detach().cpu().numpy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> None:
    network.load_state_dict({name: torch.tensor(weights[name]) for name in network.state_dict()})


def optimise(
    network: nn.Module,
    loss_of: Callable[[np.ndarray, np.random.Generator], Tensor],
    examples: int,
    settings: Settings,
    seed: int,
    checkpoint: Path,
) -> list[list[float]]:
    """Train on shuffled batches of example numbers, and return the mean loss of each epoch.

    An update's randomness comes from the seed and its number alone, so a resumed run ends as an unbroken one.
    """
    batches = -(-examples // settings["batch"])
    updates = settings["epochs"] * batches
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=settings["weight_decay"], fused=True)
    losses = _resume(network, optimiser, checkpoint)
    log.info("training on %s, from update %d of %d", next(network.parameters()).device, len(losses), updates)
    saved = time.monotonic()
    network.train()
    for update in track(range(updates), checkpoint.stem, len(losses)):
        epoch, batch = divmod(update, batches)
        order = np.random.default_rng([seed, 0, epoch]).permutation(examples)
        random = np.random.default_rng([seed, 1, update])
        torch.manual_seed(int(random.integers(1 << 31)))
        warmth, decay = min(1, 20 * (update + 1) / updates), (1 + math.cos(math.pi * update / updates)) / 2
        optimiser.param_groups[0]["lr"] = settings["learning_rate"] * warmth * decay
        optimiser.zero_grad()
        loss = loss_of(order[batch::batches], random)
        loss.backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.step()
        losses.append(loss.item())
        if time.monotonic() - saved >= SECONDS_BETWEEN_CHECKPOINTS:
            _save(network, optimiser, losses, checkpoint)
            saved = time.monotonic()
    network.eval()
    return np.reshape(losses, (-1, batches)).mean(axis=1, keepdims=True).tolist()


def _save(network: nn.Module, optimiser: torch.optim.Optimizer, losses: list[float], path: Path) -> None:
    tensors = {f"network/{name}": value for name, value in network.state_dict().items()}
    for index, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value for name, value in state.items()}
    tensors["losses/"] = torch.tensor(losses, dtype=torch.float64)
    with replacing(path) as draft:
        draft.write_bytes(save({name: value.cpu().clone() for name, value in tensors.items()}))


def _resume(network: nn.Module, optimiser: torch.optim.Optimizer, path: Path) -> list[float]:
    if not path.exists():
        return []
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in load_file(path).items():
        group, _, name = key.partition("/")
        groups.setdefault(group, {})[name] = value.clone()
    network.load_state_dict(groups["network"])
    state = {int(index): group for index, group in groups.items() if index.isdecimal()}
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    return groups["losses"][""].tolist()
