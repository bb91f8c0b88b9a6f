"""Stage 4: teaching the encoder to tell phones apart, and measuring how well it does."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from phonedist.evaluation.metrics import agreement, mean_estimate
from phonedist.features.extraction import Extraction
from phonedist.models.model import Model, Workshop
from phonedist.models.siamese import pairs
from phonedist.models.siamese.instances import InstanceReader, Instances
from phonedist.models.siamese.network import Encoder, all_distances, phone_distances
from phonedist.models.training import best_device, load_weights, optimise, weights_of
from phonedist.runtime.errors import UserError
from phonedist.runtime.progress import track

_THRESHOLD_SPEAKERS = 500


def pretrain(model: Model, data: Extraction, workshop: Workshop) -> None:
    settings, reader, device = (
        model.settings["siamese"],
        InstanceReader(data, model.settings["siamese"]),
        best_device(),
    )
    torch.manual_seed(workshop.seed)
    encoder = Encoder(data.recipe["width"], settings).to(device)

    def loss_of(speakers: np.ndarray, random: np.random.Generator) -> Tensor:
        """The instances of M random pairs are encoded, and then every pair among them counts."""
        whole = [reader.read(speaker) for speaker in speakers.tolist()]
        parts = [part.pick(random.permutation(len(part))[: 2 * settings["pairs"]]) for part in whole]
        batch = Instances.join(parts).perturbed(settings["perturbation"], random)
        losses = []
        for speaker, part, vectors in zip(speakers, parts, encoder(batch).split([*map(len, parts)]), strict=True):
            i, j = np.triu_indices(len(part), 1)
            found = all_distances(vectors).flatten().index_select(0, torch.from_numpy(i * len(part) + j).to(device))
            a, b = part.phones[i], part.phones[j]
            if settings["loss"] == "binary":
                losses.append(pairs.binary_loss(found, torch.from_numpy(a == b).to(device)))
            else:
                targets = pairs.kl_matrix(data.distances[speaker], len(data.phones))[a, b]
                losses.append(pairs.kl_loss(found, torch.from_numpy(targets).to(device)))
        return torch.stack(losses).mean()

    checkpoint = workshop.scratch / "pre-training.safetensors"
    model.notes["curve"] = optimise(encoder, loss_of, len(data.speakers), settings, workshop.seed, checkpoint)
    model.put("encoder", weights_of(encoder))
    model.notes["threshold"] = float(np.log(3))  # where p = 1/2
    if settings["loss"] == "kl":
        some = np.random.default_rng(workshop.seed).permutation(len(data.speakers))[:_THRESHOLD_SPEAKERS]
        trial = _measure(model, data, some.tolist())[1]
        model.notes["threshold"] = pairs.best_threshold(trial.balanced, trial.is_same)


def load_encoder(model: Model) -> Encoder:
    encoder = Encoder(model.recipe["width"], model.settings["siamese"])
    load_weights(encoder, model.get("encoder"))
    return encoder.to(best_device()).eval()


class _Trial(NamedTuple):
    """The network's distances for balanced and for random pairs, with their truths and speakers."""

    balanced: np.ndarray
    is_same: np.ndarray
    balanced_speakers: np.ndarray
    random: np.ndarray
    kl: np.ndarray
    random_speakers: np.ndarray


def learned_distances(model: Model, data: Extraction) -> tuple[np.ndarray, dict[str, Any]]:
    """Distances between each speaker's average phone vectors, and the paper's figures on M pairs a speaker."""
    distances, trial = _measure(model, data, list(range(len(data.speakers))))
    figures: dict[str, Any] = {name: model.settings["siamese"][name] for name in ("pooling", "loss")}
    if len(trial.balanced) and len(trial.random):
        is_right = (trial.balanced <= model.notes["threshold"]) == trial.is_same
        figures["binary_accuracy"] = mean_estimate(is_right, trial.balanced_speakers)
        for name, form in (("kl_correlation_raw", np.asarray), ("kl_correlation_log", np.log1p)):
            figures[name] = agreement(form(trial.kl), form(trial.random), 1, trial.random_speakers)["pcc"]
    return distances, figures


@torch.no_grad()
def _measure(model: Model, data: Extraction, speakers: list[int]) -> tuple[np.ndarray, _Trial]:
    """Speakers go through one at a time, so that no result depends on another speaker."""
    encoder, reader, count = (
        load_encoder(model),
        InstanceReader(data, model.settings["siamese"]),
        model.settings["siamese"]["pairs"],
    )
    rows, trials = [], [_Trial(*[np.empty(0, bool)] * 6)]
    for speaker in track(speakers, "measuring distances"):
        part, random = reader.read(speaker), np.random.default_rng(speaker)
        encoded = encoder(part)
        rows.append(phone_distances(encoded, encoded.new_zeros(len(part)), part, 1, len(data.phones)).cpu().numpy())
        if len(part) > 1:
            vectors = encoded.cpu().numpy().astype(np.float64)
            a, b = pairs.balanced_pairs(part.phones, count, random)
            c, d = pairs.random_pairs(len(part), count, random)
            kl = pairs.kl_matrix(data.distances[speaker], len(data.phones))[part.phones[c], part.phones[d]]
            c, d, kl = c[kl >= 0], d[kl >= 0], kl[kl >= 0].astype(np.float64)
            balanced, drawn = (np.linalg.norm(vectors[x] - vectors[y], axis=1) for x, y in ((a, b), (c, d)))
            is_same = part.phones[a] == part.phones[b]
            trials.append(_Trial(balanced, is_same, np.full(len(a), speaker), drawn, kl, np.full(len(c), speaker)))
    return np.concatenate(rows), _Trial(*map(np.concatenate, zip(*trials, strict=True)))


def adopt_encoder(model: Model, workshop: Workshop) -> None:
    """Copy the pre-trained encoder and its settings into a model that builds on it."""
    assert workshop.pretrained
    pretrained = Model.load(workshop.pretrained)
    if pretrained.task != "distances" or pretrained.recipe["width"] != model.recipe["width"]:
        raise UserError(f"{workshop.pretrained} is not steps/train_siamese.sh's output for such features. Run it.")
    model.settings["siamese"], model.notes["threshold"] = (
        pretrained.settings["siamese"],
        pretrained.notes["threshold"],
    )
    model.put("encoder", pretrained.get("encoder"))
