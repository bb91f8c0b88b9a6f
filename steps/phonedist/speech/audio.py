"""Reading a wav.scp entry, whatever its format, rate, depth and channels."""

import io
import os
import re
import shlex
import shutil
from pathlib import Path
from typing import IO

import numpy as np
import soundfile
import soxr

from phonedist.kaldi.pipes import read_pipe
from phonedist.runtime.errors import UserError

MAX_RECORDING_HOURS = 5
_BLOCK = 1 << 18
_STREAMED_LENGTH = 0x7FFF0000  # a program that writes to a pipe claims about this much, or more
_FFMPEG_FORMATS = "mov,matroska,aac,asf,amr"
_FFMPEG_SUFFIXES = {".m4a", ".mp4", ".mov", ".3gp", ".webm", ".mkv", ".aac", ".wma", ".amr"}
AUDIO_SUFFIXES = {
    ".wav",
    ".flac",
    ".mp3",
    ".ogg",
    ".oga",
    ".opus",
    ".aif",
    ".aiff",
    ".sph",
    ".au",
    *_FFMPEG_SUFFIXES,
}


class UnusableError(Exception):
    """One recording or utterance cannot be used. It is reported as lost, and the others go on."""


def read_audio(entry: str, rate: int, channel: int | None = None, folder: Path = Path()) -> np.ndarray:
    """Samples from -1 to 1 at that rate. Without `channel`, the channels are averaged."""
    try:
        if entry.endswith("|"):
            return _decode(io.BytesIO(read_pipe(entry, folder)), rate, channel, piped=True)
        with (folder / entry).open("rb", buffering=0) as file:
            head = file.read(12)
            file.seek(0)
            if not head:
                raise UnusableError("the file is empty")
            in_container = head[4:8] == b"ftyp" or head.startswith(b"\x1aE\xdf\xa3")
            if in_container or (Path(entry).suffix.lower() in _FFMPEG_SUFFIXES and head[:4] not in b"RIFF OggS fLaC"):
                return _decode(_through_ffmpeg(folder / entry), rate, channel, piped=True)
            return _decode(file, rate, channel, piped=False)
    except (UserError, UnusableError) as error:
        raise UnusableError(f"{entry}: {error}") from None
    except OSError as error:
        raise UnusableError(f"{entry}: {error.strerror}") from None


def _through_ffmpeg(path: Path) -> IO[bytes]:
    if not shutil.which("ffmpeg"):
        raise UnusableError("this format needs ffmpeg. Install ffmpeg, or convert the file to WAV")
    source = f"-protocol_whitelist file -format_whitelist {_FFMPEG_FORMATS} -i {shlex.quote(f'file:{path}')}"
    limit = f"-t {MAX_RECORDING_HOURS * 3600 + 1}"
    try:
        return io.BytesIO(read_pipe(f"ffmpeg -v error -xerror -threads 1 {source} -vn {limit} -f au -"))
    except UserError:
        raise UnusableError("ffmpeg finds it cut off, or not audio") from None


def _decode(source: IO[bytes], rate: int, channel: int | None, piped: bool) -> np.ndarray:
    try:
        sound = soundfile.SoundFile(source if piped else os.dup(source.fileno()))
    except soundfile.LibsndfileError:
        raise UnusableError("it is not audio, or its header is cut off") from None
    with sound:
        lengths = re.search(r"(?:data|SSND) : (\d+) \(should be (\d+)\)", sound.extra_info)
        is_short = lengths and int(lengths[2]) + 8 < int(lengths[1]) < _STREAMED_LENGTH
        if (is_short and not piped) or re.search(r"lacks an end-of-stream|ended unexpectedly", sound.extra_info):
            raise UnusableError("it is cut off")
        if sound.samplerate < 4000 or sound.frames > MAX_RECORDING_HOURS * 3600 * sound.samplerate:
            raise UnusableError(f"it is past the limits of {MAX_RECORDING_HOURS} hours and at least 4 kHz")
        if (channel or 0) >= sound.channels:
            raise UnusableError(f"it has no channel {channel}")
        resampler = soxr.ResampleStream(sound.samplerate, rate, 1) if sound.samplerate != rate else None
        parts, count, is_last = [], 0, False
        while not is_last:
            try:
                block = sound.read(min(_BLOCK, sound.frames + 1), "float32", always_2d=True)
            except soundfile.LibsndfileError:
                raise UnusableError("it is cut off or damaged") from None
            count, is_last = count + len(block), len(block) < _BLOCK
            mono = block.mean(axis=1) if channel is None and sound.channels > 1 else block[:, channel or 0]
            mono = np.ascontiguousarray(mono)
            parts.append(resampler.resample_chunk(mono, is_last) if resampler else mono)
        is_estimate = sound.format == "MP3" and not _states_its_length(source)
        if count < sound.frames - sound.samplerate // 10 and not is_estimate:
            raise UnusableError("it is cut off")
    samples = np.concatenate(parts)
    if not np.isfinite(samples).all():
        raise UnusableError("it holds NaN or infinity")
    return samples


def _states_its_length(mp3: IO[bytes]) -> bool:
    mp3.seek(0)
    return bool(re.search(b"Xing|Info", mp3.read(4096)))


def resampled(samples: np.ndarray, rate: int, new_rate: int) -> np.ndarray:
    return samples if rate == new_rate else soxr.resample(samples, rate, new_rate)
