"""The tables of a folder of predictions."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from phonedist.evaluation.scales import Scale
from phonedist.features.extraction import Extraction
from phonedist.kaldi import losses
from phonedist.kaldi.ark_writer import join_arks, write_ark
from phonedist.kaldi.phones import pair_names
from phonedist.kaldi.tables import read_numbers, read_pairs, write_pairs
from phonedist.models.model import Model, Prediction
from phonedist.report.feedback import Feedback
from phonedist.runtime.files import write_lines, write_text


def write_predictions(
    prediction: Prediction, doubts: dict[int, str], model: Model, data: Extraction, draft: Path, out: Path
) -> None:
    speakers = data.speakers
    if model.classes:
        best = [model.classes[k] for k in prediction.values.argmax(axis=1)]
        write_pairs(draft / f"spk2{model.task}", dict(zip(speakers, best, strict=True)))
        rows = (f"[ {' '.join(f'{p:.6f}' for p in row)} ]" for row in prediction.values)
        write_pairs(draft / "spk2probabilities", dict(zip(speakers, rows, strict=True)))
        write_lines(draft / "classes.txt", model.classes)
    else:
        _write_scores(prediction, Scale(**model.notes["scale"]), speakers, draft)
    flags = read_pairs(data.folder / "spk2flag")
    for row, reason in (*doubts.items(), *prediction.flags.items()):
        flags[speakers[row]] = "; ".join(filter(None, [flags.get(speakers[row]), reason]))
    write_pairs(draft / "spk2flag", flags)
    if prediction.utterances:
        write_pairs(draft / "utt2flag", prediction.utterance_flags)
    if prediction.diagnoses:
        feedback = Feedback(data.phones, model.weights["proficient"][0])
        told = {speakers[row]: feedback(diagnosis) for row, diagnosis in prediction.diagnoses.items()}
        write_text(
            draft / "feedback.json",
            json.dumps({"legend": feedback.legend(), "speakers": told}, ensure_ascii=False),
        )
    lost = losses.read_losses(data.folder)
    unscored = [f"{spk} speaker: {why}" for spk, why in sorted(losses.lost_speakers(lost, speakers).items())]
    write_lines(draft / "unscored", [*unscored, *(f"{utt} utterance: {why}" for utt, (_, why) in lost.items())])
    if prediction.distances is not None:
        write_distances(prediction.distances, data, draft, out)


def _write_scores(prediction: Prediction, scale: Scale, speakers: list[str], draft: Path) -> None:
    def write(name: str, keys: Iterable[str], values: np.ndarray) -> None:
        rows = values.clip(scale.lowest, scale.highest).reshape(len(values), -1).tolist()
        pairs = zip(keys, (" ".join(f"{value:.4f}" for value in row) for row in rows), strict=True)
        write_pairs(draft / name, {key: text for key, text in pairs if "nan" not in text})

    tables = {"score": prediction.values, "interval": prediction.interval, "halves": prediction.halves}
    for name, values in (tables | prediction.aspects).items():
        if values is not None:
            write(f"spk2{name}", speakers, values)
    for aspect, scores in prediction.utterances.items():
        write(f"utt2{aspect}", scores, np.array(list(scores.values())))
    if scale.cefr:
        written = read_numbers(draft / "spk2score")
        write_pairs(draft / "spk2cefr", {spk: scale.level(score) or "" for spk, (score,) in written.items()})


def write_distances(distances: np.ndarray, data: Extraction, draft: Path, out: Path) -> None:
    """Learned distances, in the form of the Gaussian ones."""
    index = write_ark(draft / ".distances", data.speakers, distances.astype(np.float32))
    join_arks([(draft / ".distances", index)], draft / "distances.ark", out)
    write_lines(draft / "phones.txt", data.phones)
    write_lines(draft / "pairs.txt", pair_names(data.phones))
