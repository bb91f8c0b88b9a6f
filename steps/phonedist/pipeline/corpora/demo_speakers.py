"""The demo's synthetic speakers. Each merges the sounds of their L1 and country, less so as they improve."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from phonedist.speech.synthesis import SOUNDS, Sound, blend, synthesise

MERGERS = {
    "alpha": {"IH": "IY", "UH": "UW", "Z": "S"},
    "beta": {"R": "L", "TH": "S", "ER": "AH"},
    "gamma": {"AE": "EH", "V": "W", "SH": "S"},
    "north": {"AO": "AA", "F": "P"},
    "south": {"AH": "AA", "N": "M"},
}
GROUPS = [("alpha", "north"), ("beta", "east"), ("alpha", "south"), ("gamma", "west")]
_LEXICON = """
SHEEP SH IY P, SHIP SH IH P, THREE TH R IY, THIN TH IH N, FULL F UH L, FOOL F UW L,
BOOK B UH K, ZOO Z UW, BED B EH D, BAD B AE D, VAN V AE N, WET W EH T,
BIRD B ER D, WORK W ER K, SUN S AH N, MUD M AH D, TALL T AO L, SHORT SH AO R T,
TOP T AA P, FARM F AA R M, RED R EH D, LEAVES L IY V Z, MATH M AE TH, FISH F IH SH
"""
WORDS = dict(entry.strip().split(" ", 1) for entry in _LEXICON.split(","))


@dataclass
class Utterance:
    words: list[str]
    phones: list[tuple[str, int]]  # with position marks, and lengths in frames
    samples: np.ndarray
    score: float


@dataclass
class Speaker:
    l1: str
    country: str
    skill: float  # from 0 to 1
    random: np.random.Generator

    @property
    def score(self) -> float:
        """On the 0-30 scale."""
        return round(3 + 26 * self.skill, 1)

    def utterances(self, count: int) -> Iterator[Utterance]:
        pitch, size = self.random.uniform(95, 220), self.random.uniform(0.95, 1.1)
        pace, per_utterance = self.random.normal(1.45 - 0.35 * self.skill, 0.05), len(WORDS) // 2
        rounds = [word for _ in range(count // 2 + 1) for word in self.random.permutation(list(WORDS)).tolist()]
        for k in range(count):
            words, phones = rounds[k * per_utterance : (k + 1) * per_utterance], [("SIL", 20)]
            for word in words:
                names = WORDS[word].split()
                for name, mark in zip(names, ["_B", *["_I"] * (len(names) - 2), "_E"], strict=True):
                    phones.append((name + mark, round(SOUNDS[name].frames * pace * self.random.uniform(0.8, 1.2))))
                if word == words[-1] or self.random.random() < 0.5 - 0.4 * self.skill:
                    phones.append(("SIL", int(self.random.uniform(12, 30 + 40 * (1 - self.skill)))))
            sounds = [(self._sound(symbol.partition("_")[0]), frames) for symbol, frames in phones]
            score = float(np.clip(round(self.random.normal(self.score, 2)), 0, 30))
            yield Utterance(words, phones, synthesise(sounds, pitch, size, self.random), score)

    def _sound(self, name: str) -> Sound:
        mergers = MERGERS[self.l1] | MERGERS.get(self.country, {})
        return blend(name, mergers.get(name, name), 1 - 0.65 * self.skill)


def make_speaker(number: int, seed: int) -> Speaker:
    random = np.random.default_rng([seed, number])
    return Speaker(*GROUPS[number % len(GROUPS)], random.uniform(), random)
