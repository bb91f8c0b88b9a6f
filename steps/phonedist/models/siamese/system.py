"""The system `siamese`: an end-to-end grader, and the published DNN on learned distances for classes."""

import numpy as np
import torch
from torch import Tensor

from phonedist.features.extraction import Extraction
from phonedist.models import dnn
from phonedist.models.inputs import compressed
from phonedist.models.model import Model, Prediction, Target, Workshop
from phonedist.models.siamese.instances import InstanceReader, Instances
from phonedist.models.siamese.network import Encoder, Grader
from phonedist.models.siamese.pretraining import adopt_encoder, learned_distances, load_encoder
from phonedist.models.training import best_device, load_weights, optimise, weights_of
from phonedist.runtime.progress import track

_SURVEYED_SPEAKERS = 500


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    adopt_encoder(model, workshop)
    if target.classes:
        dnn.fit_on(model, [compressed(learned_distances(model, data)[0][target.speakers])], target, workshop)
    else:
        _fine_tune(model, data, target, workshop)


def predict(model: Model, data: Extraction) -> Prediction:
    if model.classes:
        distances = learned_distances(model, data)[0]
        return Prediction(dnn.predict_from(model, [compressed(distances)]), distances=distances)
    encoder = Encoder(model.recipe["width"], model.settings["siamese"])
    grader = Grader(encoder, len(data.phones), model.settings["siamese_grader"])
    load_weights(grader, model.get("grader"))
    distances, outputs = _apply(
        grader.to(best_device()),
        InstanceReader(data, model.settings["siamese"]),
        list(range(len(data.speakers))),
    )
    return Prediction(np.polyval(model.weights["line"], outputs), distances=distances)


def _fine_tune(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    settings, reader, device = (
        model.settings["siamese_grader"],
        InstanceReader(data, model.settings["siamese"]),
        best_device(),
    )
    encoder = load_encoder(model)
    torch.manual_seed(workshop.seed)
    grader = Grader(encoder, len(data.phones), settings).to(device)
    survey = target.subset(np.random.default_rng(workshop.seed).permutation(len(target.values))[:_SURVEYED_SPEAKERS])
    logs = compressed(_apply(grader, reader, survey.speakers.tolist())[0])
    grader.centres.copy_(torch.from_numpy(logs.clip(min=0).sum(axis=0) / np.maximum((logs >= 0).sum(axis=0), 1)))
    centre, scale = target.values.mean(), target.values.std()

    def loss_of(rows: np.ndarray, random: np.random.Generator) -> Tensor:
        samples = [_sample(reader, target, row, settings["instances"], random) for row in rows.tolist()]
        batch = Instances.join([part for part, _ in samples]).perturbed(settings["perturbation"], random)
        scores = torch.tensor([(score - centre) / scale for _, score in samples], device=device)
        return (grader(grader.distances(batch, len(rows))) - scores).square().mean()

    checkpoint = workshop.scratch / "fine-tuning.safetensors"
    model.notes["curve"] = optimise(grader, loss_of, len(target.values), settings, workshop.seed, checkpoint)
    # Training saw parts of speakers. A line carries the outputs for whole speakers to the scale of the scores.
    outputs = _apply(grader, reader, survey.speakers.tolist())[1]
    slope = np.cov(outputs, survey.values, bias=True)[0, 1] / max(outputs.var(), 1e-9)
    model.weights = {"line": np.array([slope, survey.values.mean() - slope * outputs.mean()])}
    model.put("grader", weights_of(grader))


def _sample(
    reader: InstanceReader, target: Target, row: int, size: int, random: np.random.Generator
) -> tuple[Instances, float]:
    """About `size` instances from random utterances, and their score as far as utterance scores tell it."""
    speaker = int(target.speakers[row])
    whole, names = reader.read(speaker), reader.data.utterances(speaker)
    order = random.permutation(len(names))[whole.utterances].argsort(kind="stable")
    if len(order) > size:
        order = order[random.integers(len(order) - size + 1) :][:size]
    known = np.array([target.aspects.get("score", {}).get(name, np.nan) for name in names])[whole.utterances]
    return whole.pick(order), target.values[row] + np.nan_to_num(known[order].mean() - known.mean())


@torch.no_grad()
def _apply(grader: Grader, reader: InstanceReader, speakers: list[int]) -> tuple[np.ndarray, np.ndarray]:
    grader.eval()
    rows = [grader.distances(reader.read(speaker), 1) for speaker in track(speakers, "measuring distances")]
    return torch.cat(rows).cpu().numpy(), np.array([grader(row).item() for row in rows])
