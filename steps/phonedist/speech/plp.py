"""Perceptual linear prediction features, equal to those of Kaldi's compute-plp-feats."""

import numpy as np
import scipy.fft

from phonedist.runtime.kernels import kernel
from phonedist.speech.plp_options import PlpOptions

_BLOCK_FRAMES = 1024
_LEAST_ENERGY = float(np.finfo(np.float32).eps)
_NOISE_SAMPLES = 1 << 16


def frame_count(samples: int, options: PlpOptions) -> int:
    if options.snip_edges:
        return max(0, 1 + (samples - options.window_samples) // options.shift_samples)
    return (samples + options.shift_samples // 2) // options.shift_samples


class Plp:
    def __init__(self, options: PlpOptions) -> None:
        self.options = o = options
        self._padded = 1 << (o.window_samples - 1).bit_length() if o.round_to_power_of_two else o.window_samples
        self._frames = np.zeros((_BLOCK_FRAMES, self._padded), np.float32)
        self._window = _window(o).astype(np.float32)
        self._filters = _filters(o, self._padded).astype(np.float32).repeat(2, axis=1)
        self._bands = np.array([[row.argmax(), len(row) - row[::-1].argmax()] for row in self._filters > 0])
        self._to_autocorrelation = _inverse_cosine_transform(o)
        lifter, order = o.cepstral_lifter, np.arange(o.num_ceps)
        self._gains = o.cepstral_scale * (1 + 0.5 * lifter * np.sin(np.pi * order / (lifter or 1)))
        # Fixed noise, so that the same audio always gives the same features.
        self._noise = (o.dither * np.random.default_rng(0).standard_normal(_NOISE_SAMPLES)).astype(np.float32)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """`samples` are on the scale of 16-bit integers, at the options' rate."""
        o, count = self.options, frame_count(len(samples), self.options)
        samples = samples.astype(np.float32, copy=False)
        if o.dither:
            samples = _dithered(samples, self._noise)
        if not o.snip_edges and count:
            before = o.window_samples // 2 - o.shift_samples // 2
            samples = np.pad(samples, (max(before, 0), o.window_samples), "symmetric")[max(-before, 0) :]
        features = np.empty((count, o.num_ceps), np.float32)
        for first in range(0, count, _BLOCK_FRAMES):
            out = features[first : first + _BLOCK_FRAMES]
            block, rest = self._frames[: len(out)], samples[first * o.shift_samples :]
            shaping = o.remove_dc_offset, o.preemphasis_coefficient, o.raw_energy
            energy = _cut_frames(rest, o.shift_samples, self._window, *shaping, block)
            power = _band_power(scipy.fft.rfft(block).view(np.float32), self._filters, self._bands)
            loudness = power ** np.float32(o.compress_factor)
            out[:] = _cepstra(self._to_autocorrelation @ loudness)[: o.num_ceps].T * self._gains
            if o.use_energy:
                out[:, 0] = np.log(np.maximum(energy, max(o.energy_floor, _LEAST_ENERGY)))
        return features


def _window(o: PlpOptions) -> np.ndarray:
    angle = np.linspace(0, 2 * np.pi, o.window_samples)
    hanning = 0.5 - 0.5 * np.cos(angle)
    return {
        "povey": hanning**0.85,
        "hanning": hanning,
        "hamming": 0.54 - 0.46 * np.cos(angle),
        "sine": np.sin(angle / 2),
        "rectangular": np.ones_like(angle),
        "blackman": o.blackman_coeff - 0.5 * np.cos(angle) + (0.5 - o.blackman_coeff) * np.cos(2 * angle),
    }[o.window_type]


def _filters(o: PlpOptions, padded: int) -> np.ndarray:
    """Triangles on the mel scale, each weighted by the ear's sensitivity at its centre."""
    low, high = 1127 * np.log1p(np.array([o.low_freq, o.top_frequency]) / 700)
    edges, step = np.linspace(low, high, o.num_mel_bins + 2, retstep=True)
    mels = 1127 * np.log1p(np.arange(padded // 2) * o.sample_frequency / padded / 700)
    triangles = np.maximum(1 - np.abs(mels - edges[1:-1, None]) / step, 0)
    square = (700 * np.expm1(edges[1:-1, None] / 1127)) ** 2
    return triangles * (square / (square + 1.6e5)) ** 2 * (square + 1.44e6) / (square + 9.61e6)


def _inverse_cosine_transform(o: PlpOptions) -> np.ndarray:
    """From mel bands to autocorrelation. The first and last band also stand for the spectrum's two ends."""
    points = o.num_mel_bins + 1
    cosines = np.cos(np.pi / points * np.outer(np.arange(o.lpc_order + 1), np.arange(points + 1))) / points
    cosines[:, [1, -2]] += cosines[:, [0, -1]] / 2
    return np.ascontiguousarray(cosines[:, 1:-1])


@kernel
def _dithered(samples: np.ndarray, noise: np.ndarray) -> np.ndarray:
    out = np.empty_like(samples)
    for first in range(0, len(samples), len(noise)):
        for i in range(min(len(noise), len(samples) - first)):
            out[np.uint64(first + i)] = samples[np.uint64(first + i)] + noise[i]
    return out


@kernel
def _cut_frames(
    samples: np.ndarray,
    shift: int,
    window: np.ndarray,
    centre: bool,
    emphasis: float,
    raw: bool,
    out: np.ndarray,
) -> np.ndarray:
    """Fill `out` with centred, pre-emphasised, windowed frames, and return their energies."""
    size, energies, keep = len(window), np.empty(len(out), np.float32), np.float32(emphasis)
    for k in range(len(out)):
        frame, row = samples[k * shift : k * shift + size], out[k]
        total = energy = np.float32(0)
        for i in range(size if centre else 0):
            total += frame[i]
        mean = total / np.float32(size)
        row[0] = (frame[0] - mean) * (np.float32(1) - keep) * window[0]
        later, weights, rest = frame[1:], window[1:], row[1:]
        for i in range(size - 1):
            rest[i] = (later[i] - mean - keep * (frame[i] - mean)) * weights[i]
        measured, offset = (frame, mean) if raw else (row[:size], np.float32(0))
        for i in range(size):
            energy += (measured[i] - offset) * (measured[i] - offset)
        energies[k] = energy
    return energies


@kernel
def _band_power(spectra: np.ndarray, filters: np.ndarray, bands: np.ndarray) -> np.ndarray:
    """Bands by frames. Real and imaginary parts alternate, and each filter is zero outside its row of `bands`."""
    power = np.empty((len(filters), len(spectra)), np.float32)
    for band, (low, high) in enumerate(bands):
        for k in range(len(spectra)):
            total = np.float32(1e-20)
            for i in range(np.uint64(low), np.uint64(high)):
                total += filters[band, i] * spectra[k, i] * spectra[k, i]
            power[band, k] = total
    return power


@kernel
def _cepstra(autocorrelation: np.ndarray) -> np.ndarray:
    """Durbin's recursion, then the cepstrum of the all-pole model. Frames run along the last axis."""
    order, count = len(autocorrelation) - 1, autocorrelation.shape[1]
    lpc, previous, cepstra = np.zeros((order, count)), np.zeros((order, count)), np.zeros((order + 1, count))
    error = autocorrelation[0].copy()
    for i in range(order):
        lpc, previous = previous, lpc
        reflection = autocorrelation[i + 1].copy()
        for j in range(i):
            for k in range(count):
                reflection[k] += previous[j, k] * autocorrelation[i - j, k]
        for k in range(count):
            lpc[i, k] = -reflection[k] / error[k]
            error[k] *= max(1 - lpc[i, k] * lpc[i, k], 1e-5)
        for j in range(i):
            for k in range(count):
                lpc[j, k] = previous[j, k] + lpc[i, k] * previous[i - j - 1, k]
    for i in range(order):
        for j in range(i):
            weight = (i - j) / (i + 1)
            for k in range(count):
                cepstra[i + 1, k] -= weight * lpc[j, k] * cepstra[i - j, k]
        for k in range(count):
            cepstra[i + 1, k] -= lpc[i, k]
    for k in range(count):
        cepstra[0, k] = max(np.log(error[k]), 0.0)
    return cepstra
