"""Kaldi's conf/plp.conf."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_text

WINDOWS = ("povey", "hamming", "hanning", "sine", "rectangular", "blackman")
_WITHOUT_EFFECT = {
    "allow_downsample",
    "allow_upsample",
    "vtln_low",
    "vtln_high",
    "max_feature_vectors",
    "verbose",
}


@dataclass(frozen=True)
class PlpOptions:
    """The options of compute-plp-feats, with its defaults."""

    sample_frequency: float = 16000.0
    frame_length: float = 25.0
    frame_shift: float = 10.0
    dither: float = 1.0
    preemphasis_coefficient: float = 0.97
    remove_dc_offset: bool = True
    window_type: str = "povey"
    blackman_coeff: float = 0.42
    round_to_power_of_two: bool = True
    snip_edges: bool = True
    num_mel_bins: int = 23
    low_freq: float = 20.0
    high_freq: float = 0.0
    lpc_order: int = 12
    num_ceps: int = 13
    use_energy: bool = True
    energy_floor: float = 0.0
    raw_energy: bool = True
    compress_factor: float = 0.33333
    cepstral_lifter: float = 22.0
    cepstral_scale: float = 1.0

    @property
    def rate(self) -> int:
        return int(self.sample_frequency)

    @property
    def window_samples(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_length)

    @property
    def shift_samples(self) -> int:
        return int(self.sample_frequency * 0.001 * self.frame_shift)

    @property
    def top_frequency(self) -> float:
        return self.high_freq if self.high_freq > 0 else self.sample_frequency / 2 + self.high_freq


def read_plp_options(path: Path) -> PlpOptions:
    kinds: dict[str, Any] = {field.name: type(field.default) for field in fields(PlpOptions)}
    values: dict[str, Any] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        option, _, text = (part.strip() for part in line.partition("#")[0].partition("="))
        name = option.removeprefix("--").replace("-", "_").lower()
        if not option or name in _WITHOUT_EFFECT or (name, text) == ("htk_compat", "false"):
            continue
        if name not in kinds or not option.startswith("--"):
            raise UserError(
                f"{path}:{number}: '{option}' is not a supported PLP option. Write --name=value, or remove it."
            )
        truths = {"true": True, "t": True, "1": True, "": True, "false": False, "f": False, "0": False}
        try:
            values[name] = truths[text.lower()] if kinds[name] is bool else kinds[name](text)
        except KeyError, ValueError:
            raise UserError(f"{path}:{number}: {option} takes a {kinds[name].__name__}, not '{text}'.") from None
    o = PlpOptions(**values)
    rules = {
        "--sample-frequency must be from 4000 to 192000": 4000 <= o.sample_frequency <= 192_000,
        "--frame-shift and --frame-length must be from 1 to 200 ms": 1 <= o.frame_shift <= 200
        and 1 <= o.frame_length <= 200,
        f"--window-type must be one of {', '.join(WINDOWS)}": o.window_type in WINDOWS,
        "--low-freq must lie below --high-freq, within the bandwidth": 0
        <= o.low_freq
        < o.top_frequency
        <= o.sample_frequency / 2,
        "--num-ceps may pass --lpc-order by one at most": 2 <= o.num_ceps <= o.lpc_order + 1,
        "--num-mel-bins must be from --lpc-order to 256": o.lpc_order <= o.num_mel_bins <= 256,
    }
    for rule in (rule for rule, holds in rules.items() if not holds):
        raise UserError(f"{path}: {rule}.")
    return o
