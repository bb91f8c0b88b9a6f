"""A small formant synthesiser, for speech whose alignment and accent are known."""

from typing import NamedTuple

import numpy as np

from phonedist.runtime.kernels import kernel

RATE = 16000
_HOP = RATE // 100


class Sound(NamedTuple):
    f1: float
    f2: float
    f3: float
    voice: float
    hiss: float = 0.0
    hiss_frequency: float = 4000.0
    frames: float = 8.0
    closure: float = 0.0  # the share of a stop that is silent


def _vowel(f1: float, f2: float, f3: float, frames: float = 11) -> Sound:
    return Sound(f1, f2, f3, 1.0, frames=frames)


SOUNDS = {
    "IY": _vowel(280, 2250, 2950),
    "IH": _vowel(400, 1900, 2550, 8),
    "EH": _vowel(550, 1750, 2500),
    "AE": _vowel(690, 1650, 2450, 14),
    "AA": _vowel(720, 1100, 2500, 14),
    "AO": _vowel(580, 850, 2450, 14),
    "AH": _vowel(600, 1250, 2450, 8),
    "UH": _vowel(450, 1100, 2300, 8),
    "UW": _vowel(310, 950, 2250),
    "ER": _vowel(470, 1350, 1650),
    "L": Sound(360, 950, 2800, 0.5),
    "R": Sound(340, 1100, 1450, 0.5),
    "W": Sound(300, 650, 2200, 0.4),
    "M": Sound(250, 1000, 2200, 0.2),
    "N": Sound(250, 1500, 2600, 0.2),
    "S": Sound(320, 1500, 2600, 0, 0.5, 6200, 11),
    "Z": Sound(250, 1500, 2600, 0.1, 0.3, 6200),
    "SH": Sound(300, 1900, 2700, 0, 0.6, 3000, 11),
    "F": Sound(340, 1100, 2100, 0, 0.05, 4500, 10),
    "V": Sound(230, 1100, 2100, 0.12, 0.03, 4500, 6),
    "TH": Sound(320, 1400, 2600, 0, 0.04, 6800, 10),
    "P": Sound(350, 1000, 2150, 0, 0.15, 1000, 10, 0.6),
    "B": Sound(200, 1000, 2150, 0.05, 0.1, 1000, 7, 0.8),
    "T": Sound(350, 1700, 2600, 0, 0.35, 4300, 10, 0.5),
    "D": Sound(200, 1700, 2600, 0.05, 0.2, 4000, 7, 0.75),
    "K": Sound(300, 1900, 2300, 0, 0.35, 2000, 11, 0.55),
    "SIL": Sound(500, 1500, 2500, 0, frames=20),
}


def blend(a: str, b: str, share: float) -> Sound:
    """The sound `a`, moved that share of the way to `b`."""
    return Sound(*((1 - share) * np.array(SOUNDS[a]) + share * np.array(SOUNDS[b])))


def synthesise(sounds: list[tuple[Sound, int]], pitch: float, size: float, random: np.random.Generator) -> np.ndarray:
    """Samples from -1 to 1 for sounds with their lengths in frames. `size` scales all frequencies."""
    tracks = []
    for sound, frames in sounds:
        track = np.tile([*sound[:6]], (frames, 1)) * random.normal(1, 0.03, 6)
        track[: round(sound.closure * frames), 4] = 0
        tracks.append(track)
    frames_of = np.concatenate(tracks) * [size, size, size, 1, 1, 1]
    padded = np.pad(frames_of[:, :3], ((2, 2), (0, 0)), "edge")
    frames_of[:, :3] = sum(padded[k : k + len(frames_of)] for k in range(5)) / 5
    time = np.linspace(0, 1, len(frames_of))
    melody = pitch * (1.1 - 0.2 * time + 0.05 * np.sin(14 * time + random.uniform(0, 6)))
    voice, hiss = _render(frames_of, melody, random.standard_normal(len(frames_of) * _HOP))
    samples = 0.06 * voice / voice.std() + 0.08 * hiss
    return (samples + 3e-4 * random.standard_normal(len(samples))).clip(-1, 1)


@kernel
def _resonate(value: float, frequency: float, bandwidth: float, state: np.ndarray) -> float:
    """One sample through a two-pole filter whose gain at 0 Hz is one."""
    radius = 1 - np.pi * bandwidth / RATE
    b, c = 2 * radius * np.cos(2 * np.pi * frequency / RATE), -radius * radius
    state[0], state[1] = (1 - b - c) * value + b * state[0] + c * state[1], state[0]
    return float(state[0])


@kernel
def _render(tracks: np.ndarray, melody: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    voice, hiss, states = np.zeros(len(noise)), np.zeros(len(noise)), np.zeros((6, 2))
    phase = voiced = hissed = 0.0
    for i in range(1, len(noise)):
        track = tracks[i // _HOP]
        voiced, hissed = voiced + 0.02 * (track[3] - voiced), hissed + 0.03 * (track[4] - hissed)
        phase = (phase + melody[i // _HOP] / RATE) % 1
        opening = phase / 0.6
        value = voiced * ((2 * opening - 3 * opening**2 if opening < 1 else 0.0) + 0.02 * noise[i])
        for k in range(3):
            value = _resonate(value, track[k], 70.0 + 40 * k, states[k])
        voice[i] = _resonate(_resonate(value, 3500.0, 250.0, states[3]), 4500.0, 300.0, states[4])
        sharpness = 2 - 2 * np.cos(2 * np.pi * track[5] / RATE)
        hiss[i] = hissed * _resonate(noise[i] - noise[i - 1], track[5], 1000.0, states[5]) * 0.5 / sharpness
    return voice, hiss
