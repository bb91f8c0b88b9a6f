"""The system `best`: it learns from whatever the training set offers, and then asks the same of other sets."""

from phonedist.features.extraction import Extraction
from phonedist.models.best import accent, grader
from phonedist.models.model import Model, Prediction, Target, Workshop
from phonedist.runtime.errors import UserError
lazy from phonedist.models.best import grader_training  # it needs torch, and grading does not


def fit(model: Model, data: Extraction, target: Target, workshop: Workshop) -> None:
    model.notes["encoder"] = data.embeddings.encoder
    if target.classes:
        accent.fit(model, data, target, workshop)
    else:
        model.notes["phrase_features"] = list(data.embeddings.phrase_widths)
        grader_training.fit(model, data, target, workshop)


def predict(model: Model, data: Extraction) -> Prediction:
    check_evidence(model, data)
    return (accent if model.classes else grader).predict(model, data)


def check_evidence(model: Model, data: Extraction) -> None:
    if model.notes["encoder"] and not data.embeddings.encoder:
        raise UserError(
            f"the model needs embeddings from {model.notes['encoder']}, but {data.embeddings.why_none.rstrip('.')}. "
            "Mend that, or train with --set encoder.model=none."
        )
    if model.notes["encoder"] not in (None, data.embeddings.encoder):
        raise UserError(
            f"the model needs embeddings from {model.notes['encoder']}, not {data.embeddings.encoder}. Make them again."
        )
    if not {*model.notes.get("phrase_features", [])} <= {*data.embeddings.phrase_widths}:
        raise UserError(
            f"the model needs the words of {data.folder}. Put a word.ctm that spells them out beside the phone "
            "CTM, and run stage 3 again."
        )
