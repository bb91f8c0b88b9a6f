"""The figures by which a grader is judged."""

from typing import Any, NamedTuple

import numpy as np

from phonedist.evaluation.metrics import agreement, mean_estimate
from phonedist.evaluation.scales import Scale
from phonedist.evaluation.truth import Truth
from phonedist.kaldi.file_names import ASPECTS, RATING_TABLES

LEAST_IN_GROUP = 5


class Grades(NamedTuple):
    """A system's predictions. `tables` holds numeric tables by file name, such as spk2score."""

    tables: dict[str, dict[str, list[float]]]
    flags: dict[str, str]

    def column(self, table: str, keys: list[str], place: int = 0) -> np.ndarray:
        return np.array([self.tables[table][key][place] for key in keys])


def judge_grader(grades: Grades, truth: Truth, scale: Scale) -> dict[str, Any]:
    human = truth.speaker_scores()
    speakers = [speaker for speaker in grades.tables["spk2score"] if speaker in human]
    figures: dict[str, Any] = {"speakers": len(speakers), "flagged": len(grades.flags)}
    if not speakers:
        return figures
    y, predicted = np.array([human[speaker] for speaker in speakers]), grades.column("spk2score", speakers)
    figures |= agreement(y, predicted, scale.grade)
    figures["subgroups"] = _subgroups(speakers, (predicted - y) / y.std(), truth) if y.std() else {}
    if "spk2interval" in grades.tables:
        low, high = (grades.column("spk2interval", speakers, place) for place in (0, 1))
        figures["coverage"] = mean_estimate((low <= y) & (y <= high))
        figures["interval_width"] = round(float((high - low).mean()), 4)
        flagged = np.array([speaker in grades.flags for speaker in speakers])
        figures["referral"] = _referral((predicted - y) ** 2, np.lexsort((low - high, ~flagged)))
    if both := list(grades.tables.get("spk2halves", {})):
        odd, even = (grades.column("spk2halves", both, place) for place in (0, 1))
        figures["halves"] = agreement(odd, even, scale.grade)["pcc"]
    figures["aspects"], figures["utterances"] = {}, {}
    for aspect in ("score", *ASPECTS):
        known = truth.numbers(f"utt2{aspect}")
        if keys := [key for key in grades.tables.get(f"utt2{aspect}", {}) if key in known]:
            owners = np.array([truth.speaker_of[key] for key in keys])
            pairs = np.array([known[key] for key in keys]), grades.column(f"utt2{aspect}", keys)
            figures["utterances"][aspect] = {"count": len(keys), **agreement(*pairs, scale.grade, owners)}
        known = truth.speaker_scores(aspect)
        if aspect != "score" and (keys := [key for key in grades.tables.get(f"spk2{aspect}", {}) if key in known]):
            pairs = np.array([known[key] for key in keys]), grades.column(f"spk2{aspect}", keys)
            figures["aspects"][aspect] = {"count": len(keys), **agreement(*pairs, scale.grade)}
    return figures


def _subgroups(speakers: list[str], errors: np.ndarray, truth: Truth) -> dict[str, dict[str, Any]]:
    """The mean error of each group, in standard deviations of all the human scores."""
    found = {}
    for kind, members in truth.groups.items():
        names = np.array([members.get(speaker, "") for speaker in speakers])
        for name in sorted(set(names) - {""}):
            if (count := int((names == name).sum())) >= LEAST_IN_GROUP:
                found[f"{kind}: {name}"] = {"speakers": count, "smd": mean_estimate(errors[names == name])}
    return found


def _referral(squared_errors: np.ndarray, most_doubtful_first: np.ndarray) -> list[dict[str, float]]:
    """The error among those who remain when the flagged, then the least certain, go to a human."""
    ordered = squared_errors[most_doubtful_first]
    shares = [0.0, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5]
    return [{"referred": s, "mse": round(float(ordered[int(s * len(ordered)) :].mean()), 4)} for s in shares]


def rater_agreement(truth: Truth, scale: Scale) -> dict[str, Any]:
    """Each rater against the mean of the others, pooled over raters."""
    found = {}
    for table in RATING_TABLES:
        rated = {key: scores for key, scores in truth.ratings(table).items() if len(scores) > 1}
        rows = [
            ((sum(scores) - own) / (len(scores) - 1), own, truth.speaker_of[key] if table[0] == "u" else key)
            for key, scores in rated.items()
            for own in scores
        ]
        if rows:
            others, single, owners = map(np.array, zip(*rows, strict=True))
            level = "utterances" if table[0] == "u" else "speakers"
            found[level] = {"count": len(rated), **agreement(others, single, scale.grade, owners)}
    return found
