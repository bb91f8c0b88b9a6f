"""Word and phone error rates of recognised text, overall and by group."""

from typing import Any

import numpy as np
lazy from rapidfuzz.distance import Levenshtein

from phonedist.evaluation.metrics import bootstrap
from phonedist.evaluation.scales import Scale
from phonedist.evaluation.truth import Truth
from phonedist.speech.lexicon import Lexicon


def count_errors(reference: list[str], heard: list[str], lexicon: Lexicon) -> tuple[int, ...]:
    """Word errors, reference words, phone errors, reference phones. A word has its first pronunciation."""
    spoken = [" ".join(lexicon.pronunciations(word)[0] for word in words).split() for words in (reference, heard)]
    return (
        Levenshtein.distance(reference, heard),
        len(reference),
        Levenshtein.distance(*spoken),
        len(spoken[0]),
    )


def error_rates(errors: dict[str, list[float]], truth: Truth, scale: Scale | None) -> dict[str, Any]:
    """Proficiency groups are CEFR levels where the scale has them, and thirds of the speakers otherwise."""
    totals: dict[str, np.ndarray] = {}
    for utterance, counts in errors.items():
        speaker = truth.speaker_of[utterance]
        totals[speaker] = totals.get(speaker, 0) + np.array(counts)
    scores = truth.speaker_scores()
    cuts = np.quantile(list(scores.values()) or [0], [1 / 3, 2 / 3])
    thirds = ("lowest third", "middle third", "top third")
    levels = {
        s: (scale and scale.level(scores[s])) or thirds[cuts.searchsorted(scores[s])]
        for s in sorted(scores, key=scores.__getitem__)
    }
    groups = {"all": list(totals)}
    for kind, members in (("l1", truth.classes("spk2l1")), ("proficiency", levels)):
        for speaker in filter(totals.__contains__, members):
            groups.setdefault(f"{kind}: {members[speaker]}", []).append(speaker)
    return {
        name: {"speakers": len(speakers)}
        | bootstrap(np.array([totals[s] for s in speakers]), lambda t: {"wer": t[0] / t[1], "per": t[2] / t[3]})
        for name, speakers in groups.items()
    }
