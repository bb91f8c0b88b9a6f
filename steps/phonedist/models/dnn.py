"""The published DNN, for the systems `base`, `pdf` and `base_pdf`. Only training needs torch."""

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.features.groups import log_softmax
from phonedist.models.inputs import fit_blocks, published_blocks, scaled_blocks
from phonedist.models.model import Model, Prediction, Target, Workshop
lazy from phonedist.models.dnn_training import train


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    blocks = published_blocks(model, data, model.system)
    fit_on(model, [block[target.speakers] for block in blocks], target, workshop)


def predict(model: Model, data: Extraction) -> Prediction:
    return Prediction(predict_from(model, published_blocks(model, data, model.system)))


def fit_on(model: Model, blocks: list[np.ndarray], target: Target, workshop: Workshop) -> None:
    fit_blocks(model, blocks)
    inputs = _joined(model, blocks)
    is_distance = np.arange(inputs.shape[1]) >= (blocks[0].shape[1] if "base" in model.system else 0)
    weights, model.notes["curve"] = train(inputs, is_distance, target, model.settings["dnn"], workshop.seed)
    model.put("dnn", weights)


def predict_from(model: Model, blocks: list[np.ndarray]) -> np.ndarray:
    """In double precision, so that a speaker's result does not depend on the rest of the batch."""
    weights, inputs = model.get("dnn"), _joined(model, blocks)
    outputs = []
    for x in np.array_split(inputs, -(-len(inputs) // 4096)):
        for layer in range(len(weights) // 2):
            x = np.maximum(x, 0) if layer else x.astype(np.float64)
            x = x @ weights[f"{layer}.weight"].T.astype(np.float64) + weights[f"{layer}.bias"]
        outputs.append(x)
    return np.exp(log_softmax(np.concatenate(outputs))) if model.classes else np.concatenate(outputs)[:, 0]


def _joined(model: Model, blocks: list[np.ndarray]) -> np.ndarray:
    inputs = np.hstack(scaled_blocks(model, blocks))
    return inputs * np.float32(np.sqrt(inputs.shape[1] / len(blocks)))
