"""Measurements on raw samples: pitch, bandwidth, loudness, and where to cut."""

from functools import cache

import numpy as np
import scipy.fft

from phonedist.runtime.kernels import kernel
from phonedist.speech.audio import resampled

_PITCH_RATE = 4000
_LOWEST_PITCH, _HIGHEST_PITCH = 60, 550
_APERIODICITY = 0.25
_LONGEST_LAG, _PITCH_WINDOW = _PITCH_RATE // _LOWEST_PITCH + 1, _PITCH_RATE // 40


def pitch(samples: np.ndarray, rate: int, centres: np.ndarray) -> np.ndarray:
    """F0 in hertz around each time in `centres`, by the YIN method; 0 where unvoiced."""
    margin = np.zeros(_PITCH_WINDOW + _LONGEST_LAG, np.float32)
    low = np.concatenate([margin, resampled(samples, rate, _PITCH_RATE), margin])
    starts = (centres * _PITCH_RATE).astype(np.int64) + len(margin) // 2
    return _yin(low, np.minimum(starts, len(low) - len(margin) - 1))


@kernel
def _yin(samples: np.ndarray, starts: np.ndarray) -> np.ndarray:
    found, gaps = np.zeros(len(starts), np.float32), np.ones(_LONGEST_LAG + 1)
    for k, start in enumerate(starts):
        total = 1e-12
        for lag in range(1, _LONGEST_LAG + 1):
            gap = np.float32(0)
            for i in range(_PITCH_WINDOW):
                step = samples[np.uint64(start + i)] - samples[np.uint64(start + lag + i)]
                gap += step * step
            total += float(gap)
            gaps[lag] = (gap + 1e-12) * lag / total
            before, here, after = gaps[max(lag - 2, 0)], gaps[lag - 1], gaps[lag]
            if lag > _PITCH_RATE // _HIGHEST_PITCH and here < _APERIODICITY and before > here <= after:
                found[k] = _PITCH_RATE / (lag - 1 + (before - after) / (2 * (before - 2 * here + after)))
                break
    return found


def is_narrowband(samples: np.ndarray, rate: int) -> bool:
    """Whether the sound stops near 4 kHz, as it does after a telephone line, whatever its rate is now."""
    size = rate // 50
    if rate < 12000:
        return True
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    spectra = scipy.fft.rfft(frames[:: 1 + len(frames) // 500] * _hanning(size))  # bins of 50 Hz
    high, low = spectra[:, 4400 // 50 : 6000 // 50], spectra[:, 1000 // 50 : 3400 // 50]
    return bool(np.vdot(high, high).real / high.shape[1] < 10**-3.2 * np.vdot(low, low).real / low.shape[1])


@cache
def _hanning(size: int) -> np.ndarray:
    return np.hanning(size).astype(np.float32)


def loudness(samples: np.ndarray, rate: int) -> np.ndarray:
    """The level of each 50 ms, in decibels below full scale."""
    size = rate // 20
    return 10 * np.log10(samples[: len(samples) // size * size].reshape(-1, size).var(axis=1) + 1e-10)


def may_hold_speech(samples: np.ndarray, rate: int) -> bool:
    """Speech rises well above its background; silence, hum and steady noise do not."""
    levels = np.sort(loudness(samples, rate))
    return len(levels) > 3 and levels[-3] > max(-70, levels[len(levels) // 10] + 6)


def cut_at_pauses(samples: np.ndarray, rate: int, most_seconds: int) -> list[np.ndarray]:
    """Pieces of at most that length, each ending at the quietest moment of its last third."""
    levels, most = np.convolve(loudness(samples, rate), np.ones(5), "same"), 20 * most_seconds
    cuts = [0]
    while len(levels) - cuts[-1] >= most:
        earliest = cuts[-1] + 2 * most // 3
        cuts.append(earliest + int(levels[earliest : min(cuts[-1] + most, len(levels) - 10)].argmin()))
    return np.split(samples, [cut * (rate // 20) for cut in cuts[1:]])


def levelled(samples: np.ndarray) -> np.ndarray:
    """The same sound at one loudness, whatever the gain that it was recorded with."""
    return samples * np.float32(0.5 / max(float(np.quantile(np.abs(samples[::7]), 0.999)), 1e-4))
