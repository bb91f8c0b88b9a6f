"""A speaker's diagnosis as a teacher reads it: IPA, example words, and a map of their vowels."""

from typing import Any

import numpy as np

from phonedist.features.sounds import contrast_of, sound_of
from phonedist.kaldi.phones import is_vowel

_GAP_CODES = np.array([*"abcdefghi", "."])  # from -4 to 4 standard deviations; the dot is "too few instances"


class Feedback:
    """`proficient` has the mean log distances of the model's proficient speakers."""

    def __init__(self, phones: list[str], proficient: np.ndarray) -> None:
        self._phones = phones
        self._sounds = {phone: sound_of(phone) for phone in phones}
        charted = [k for k, phone in enumerate(phones) if "place" in self._sounds[phone]]
        self._vowels = charted if len(charted) > 2 else [k for k, phone in enumerate(phones) if is_vowel(phone)]
        self._reference = self._layout(proficient)
        if len(charted) > 2:
            self._reference = _turned(self._reference, np.array([self._sounds[phones[k]]["place"] for k in charted]))

    def legend(self) -> dict[str, Any]:
        """What all speakers' pictures share."""
        return {
            "sounds": [{"ipa": sound["ipa"], "is_vowel": is_vowel(phone)} for phone, sound in self._sounds.items()],
            "vowels": self._vowels,
            "reference": self._reference.round(2).tolist(),
        }

    def __call__(self, diagnosis: dict[str, Any]) -> dict[str, Any]:
        def worded(item: dict[str, Any]) -> dict[str, Any]:
            pair = contrast_of(item["phones"])
            sounds = [self._sounds[phone] for phone in item["phones"]]
            return item | {
                "ipa": [sound["ipa"] for sound in sounds],
                "example": pair or sounds[0].get("example", ""),
            }

        codes = np.nan_to_num(diagnosis["gaps"].clip(-4, 4).round() + 4, nan=9).astype(int)
        return {
            "practise": [*map(worded, diagnosis["practise"])],
            "merged": [*map(worded, diagnosis["merged"])],
            "gaps": "".join(_GAP_CODES[codes]),
            "vowels": _turned(self._layout(diagnosis["distances"]), self._reference).round(2).tolist(),
        }

    def _layout(self, log_distances: np.ndarray) -> np.ndarray:
        """Classical scaling into a plane. A KL distance already behaves like a squared length."""
        if len(self._vowels) < 3:
            return np.zeros((0, 2))
        square = np.zeros((len(self._phones),) * 2)
        square[np.triu_indices(len(square), 1)] = np.exp(log_distances)
        centring = np.eye(len(self._vowels)) - 1 / len(self._vowels)
        values, vectors = np.linalg.eigh(
            -centring @ (square + square.T)[np.ix_(self._vowels, self._vowels)] @ centring / 2
        )
        return vectors[:, -2:] * np.sqrt(values[-2:].clip(min=0))


def _turned(points: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Centred points, rotated or mirrored to lie as near the target as they can."""
    left, _, right = np.linalg.svd(points.T @ target)
    return points @ left @ right
