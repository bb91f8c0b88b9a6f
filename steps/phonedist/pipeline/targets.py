"""Which training speakers each task can learn from."""

from collections import Counter
from dataclasses import dataclass, field

from phonedist.evaluation.truth import Truth
from phonedist.kaldi.labels import find_labels, fold
from phonedist.runtime.errors import UserError, counted, listing

LEAST_SCORED_SPEAKERS = 5


class NothingToLearnError(UserError):
    """The labels of a task are absent or too few. A step fails on this; run.sh skips the stage."""


@dataclass
class Classes:
    of_speaker: dict[str, str]
    l1: str | None = None
    left_out: dict[str, int] = field(default_factory=dict)


def _refuse_empty(truth: Truth, *names: str) -> None:
    """A training table with no value in it is a failed export, not a wish to skip a stage."""
    for name in names:
        if (path := find_labels(truth.data, name)) and not truth.cells(name):
            raise UserError(f"{path} is empty of labels. Fill it in, or remove it.")


def scores_to_learn(truth: Truth, speakers: list[str]) -> dict[str, float]:
    _refuse_empty(truth, "spk2score", "utt2score")
    known = truth.speaker_scores()
    scores = {speaker: known[speaker] for speaker in speakers if speaker in known}
    if not known:
        raise NothingToLearnError(f"{truth.data} has no scores in spk2score or utt2score.")
    if len(scores) < LEAST_SCORED_SPEAKERS or len(set(scores.values())) < 2:
        raise NothingToLearnError(
            f"{truth.data} has {counted(len(scores), 'scored speaker')}; a grader needs "
            f"{LEAST_SCORED_SPEAKERS} or more, and not all with one score."
        )
    return scores


def classes_to_learn(truth: Truth, speakers: list[str], task: str, l1: str | None, least: int) -> Classes:
    _refuse_empty(truth, f"spk2{task}")
    known = truth.classes(f"spk2{task}")
    if not known:
        raise NothingToLearnError(f"{truth.data} has no labels in spk2{task}.")
    groups: dict[str | None, list[str]] = {None: speakers}
    if task == "country" and (languages := truth.classes("spk2l1")):
        counts = Counter(languages[speaker] for speaker in speakers if speaker in languages)
        names = [name for name, _ in counts.most_common() if not l1 or fold(name) == fold(l1)]
        if l1 and not names:
            raise UserError(f"--country-l1 {l1}: no training speaker has that L1. Choose from {listing(counts, 30)}.")
        groups = {name: [speaker for speaker in speakers if languages.get(speaker) == name] for name in names}
    for name, members in groups.items():
        counts = Counter(known[speaker] for speaker in members if speaker in known)
        rare = {label: count for label, count in sorted(counts.items()) if count < least}
        if len(counts) - len(rare) >= 2:
            return Classes({s: known[s] for s in members if s in known and known[s] not in rare}, name, rare)
    within = f" within {l1 or 'one L1'}" if None not in groups else ""
    raise NothingToLearnError(f"{truth.data}/spk2{task} has no two classes of {least} speakers or more{within}.")
