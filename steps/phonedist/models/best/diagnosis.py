"""Which sounds a speaker should practise, and which contrasts they merge."""

from typing import Any

import numpy as np

from phonedist.features.groups import group_means
from phonedist.features.sounds import contrast_of
from phonedist.models.best.evidence import Evidence
from phonedist.models.model import Model, Weights

LEAST_INSTANCES = 4
_MOST_SOUNDS, _MOST_INSTANCES = 3, 3
_WEAK = -0.35  # a sound's shrunk mean quality, in standard deviations
_MERGED = -2.0  # a distance, in standard deviations of proficient speakers'
_RIDGE = 30


def phone_lesson(evidence: Evidence, phones: list[str], scores: dict[str, dict[str, float]]) -> np.ndarray:
    """Cross-products of [inputs, 1, human score] over the speaker's phones that have a score."""
    sample = evidence.sample
    names = [sample.utterance_names[k] for k in sample.phrases.utterances[sample.phrase]]
    y = np.array([scores.get(name, {}).get(phones[k], np.nan) for name, k in zip(names, sample.labels, strict=True)])
    rows = np.column_stack([_inputs(evidence, len(phones)), y])[~np.isnan(y)]
    return rows.T @ rows


def fit_quality(products: np.ndarray) -> Weights:
    """Ridge regression onto standardised phone scores; nothing where the corpus has none."""
    count = products[-2, -2]
    mean = products[-2, -1] / max(count, 1)
    variance = products[-1, -1] / max(count, 1) - mean**2
    if variance < 1e-9:
        return {}
    ridge = _RIDGE * np.eye(len(products) - 1)
    slopes = np.linalg.solve(products[:-1, :-1] + ridge, products[:-1, -1] - mean * products[:-1, -2])
    return {"slopes": slopes / np.sqrt(variance)}


def _inputs(evidence: Evidence, phones: int) -> np.ndarray:
    which = np.eye(phones)[evidence.sample.labels]
    measures = np.stack([evidence.measures[name] for name in sorted(evidence.measures)], axis=1).clip(-5, 5)
    return np.column_stack([measures, which, which * evidence.match.clip(-5, 5)[:, None], np.ones(len(which))])


def diagnose(model: Model, evidence: Evidence, distances: np.ndarray) -> dict[str, Any]:
    """A sound is named only if it is said often enough, and worse than proficient speakers say it."""
    sample, phones = evidence.sample, model.recipe["phones"]
    labels, trained = sample.labels, model.get("quality")
    quality = _inputs(evidence, len(phones)) @ trained["slopes"] if trained else evidence.match / 2
    is_known = np.bincount(labels, minlength=len(phones)) >= LEAST_INSTANCES
    mean_quality, mean_match = (group_means(values, labels, len(phones), 2) for values in (quality, evidence.match))
    weak = [k for k in np.argsort(mean_quality) if is_known[k] and mean_quality[k] < _WEAK and mean_match[k] < 0]

    i, j = np.triu_indices(len(phones), 1)
    centre, spread = model.weights["proficient"]
    gaps = np.where(is_known[i] & is_known[j], (distances - centre) / (spread + 0.05), np.nan)
    # Against the speaker's other pairs, so that a dull microphone merges nothing.
    own = gaps - min(0, np.nanmedian(gaps)) if is_known.sum() > 1 else gaps
    merged = [k for k in np.argsort(own) if own[k] < _MERGED and contrast_of([phones[i[k]], phones[j[k]]])]

    def described(*sounds: int) -> dict[str, Any]:
        members = np.flatnonzero(np.isin(labels, sounds))
        worst = members[np.argsort(quality[members], kind="stable")[:_MOST_INSTANCES]]
        places = [sample.place_of(k) for k in sorted(worst)]
        return {"phones": [phones[k] for k in sounds], "count": len(members), "instances": places}

    return {
        "practise": [described(k) for k in weak[:_MOST_SOUNDS]],
        "merged": [described(i[k], j[k]) for k in merged[:_MOST_SOUNDS]],
        "gaps": gaps.astype(np.float32),
        "distances": distances,
    }
