"""Measurements on raw samples: pitch, bandwidth, loudness, and where to cut."""

import numpy as np
import scipy.fft

from phonedist.runtime.kernels import kernel
from phonedist.speech.audio import resampled

_PITCH_RATE = 4000
_LOWEST_PITCH, _HIGHEST_PITCH = 60, 550
_APERIODICITY = 0.25


def pitch(samples: np.ndarray, rate: int, centres: np.ndarray) -> np.ndarray:
    """F0 in hertz around each time in `centres`, by the YIN method; 0 where unvoiced."""
    longest, window = _PITCH_RATE // _LOWEST_PITCH + 1, _PITCH_RATE // 40
    margin = window + longest
    low = np.pad(resampled(samples, rate, _PITCH_RATE), margin)
    starts = (centres * _PITCH_RATE).astype(np.int64) + margin // 2
    return _yin(low, starts.clip(0, len(low) - margin - 1), window, longest)


@kernel
def _yin(samples: np.ndarray, starts: np.ndarray, window: int, longest: int) -> np.ndarray:
    found, gaps = np.zeros(len(starts), np.float32), np.ones(longest + 1)
    for k, start in enumerate(starts):
        frame, total = samples[start : start + window], 1e-12
        for lag in range(1, longest + 1):
            later, gap = samples[start + lag :], np.float32(0)
            for i in range(window):
                gap += (frame[i] - later[i]) * (frame[i] - later[i])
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
    frames = frames[:: 1 + len(frames) // 500] * np.hanning(size).astype(np.float32)
    power = (np.abs(scipy.fft.rfft(frames)) ** 2).mean(axis=0)  # bins of 50 Hz
    return bool(power[4400 // 50 : 6000 // 50].mean() < 10**-3.2 * power[1000 // 50 : 3400 // 50].mean())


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
