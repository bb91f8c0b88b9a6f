import shutil

import numpy as np
import pytest
import soundfile

from phonedist.speech.audio import UnusableError, read_audio, resampled
from phonedist.speech.plp import Plp
from phonedist.speech.plp_options import PlpOptions, read_plp_options
from phonedist.speech.signal import cut_at_pauses, is_narrowband, pitch
from support import arks, shell


def tone(rate, hertz=220, seconds=3):
    return (0.3 * np.sin(2 * np.pi * hertz * np.arange(seconds * rate) / rate)).astype(np.float32)


@pytest.mark.parametrize(
    ("name", "rate", "channels", "subtype"),
    [
        ("a.wav", 8000, 1, "PCM_16"),
        ("a.wav", 44100, 2, "PCM_24"),
        ("a.wav", 48000, 6, "FLOAT"),
        ("a.flac", 22050, 2, "PCM_24"),
        ("a.mp3", 44100, 2, None),
        ("a.ogg", 16000, 1, "VORBIS"),
        ("b.ogg", 48000, 1, "OPUS"),
    ],
)
def test_every_format_comes_at_one_level_and_is_missed_when_cut_off(tmp_path, name, rate, channels, subtype):
    sound = tone(rate, seconds=10) + np.random.default_rng(0).normal(0, 0.003, 10 * rate)
    soundfile.write(path := tmp_path / name, np.tile(sound[:, None], channels), rate, subtype)
    for entry in (str(path), f"cat {path} |"):
        samples = read_audio(entry, 16000)
        assert (len(samples), samples.std()) == pytest.approx((160000, 0.3 / np.sqrt(2)), rel=0.05)
    path.write_bytes(path.read_bytes()[: 4 * path.stat().st_size // 5])
    with pytest.raises(UnusableError, match="cut off"):
        read_audio(str(path), 16000)


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="ffmpeg is not installed")
@pytest.mark.parametrize("name", ["it's a.m4a", "a.webm"])
def test_phone_recordings(tmp_path, monkeypatch, name):
    soundfile.write(tmp_path / "a.wav", tone(48000), 48000)
    shell(f'ffmpeg -v error -i a.wav "{name}"', tmp_path)
    assert read_audio(str(tmp_path / name), 16000).std() == pytest.approx(0.3 / np.sqrt(2), rel=0.05)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(UnusableError, match="Install ffmpeg"):
        read_audio(str(tmp_path / name), 16000)


@pytest.mark.parametrize(
    ("recording", "rate", "more"),
    [
        ("accents/audio/s002.opus", 8000, ""),
        ("speechocean762/audio/0001/000010011.opus", 16000, ""),
        ("speechocean762/audio/0001/000010035.opus", 16000, "--snip-edges=false --window-type=hamming --low-freq=64"),
        ("speechocean762/audio/0001/000010053.opus", 16000, "--use-energy=false --num-ceps=9 --high-freq=-400"),
    ],
)
def test_plp_equals_kaldi(kaldi, corpora, tmp_path, recording, rate, more):
    samples = (read_audio(str(corpora / recording), rate) * 32767).astype(np.int16)
    soundfile.write(tmp_path / "a.wav", samples, rate)
    (tmp_path / "plp.conf").write_text(f"--dither=0 --sample-frequency={rate} {more}".replace(" ", " # note\n"))
    shell("echo a a.wav | compute-plp-feats --config=plp.conf scp:- ark:a.ark", tmp_path)
    ours = Plp(read_plp_options(tmp_path / "plp.conf"))(samples)
    np.testing.assert_allclose(ours, arks(tmp_path / "a.ark")["a"], atol=1e-3, rtol=0)


@pytest.mark.parametrize("dither", [0, 1])
def test_digital_silence_gives_no_nan(dither):
    features = Plp(PlpOptions(dither=dither))(np.zeros(1600))
    assert features.shape == (8, 13) and np.isfinite(features).all()


@pytest.mark.parametrize("hertz", [80, 133, 220, 410])
def test_pitch(hertz):
    buzz = sum(tone(16000, k * hertz) / k for k in range(1, 5))
    assert pitch(buzz, 16000, np.arange(0.5, 2, 0.1)) == pytest.approx(hertz, rel=0.02)


def test_bandwidth_is_measured_not_read_from_the_header():
    noise = np.random.default_rng(0).normal(0, 0.1, 16000).astype(np.float32)
    assert not is_narrowband(noise, 16000)
    assert is_narrowband(resampled(resampled(noise, 16000, 8000), 8000, 16000), 16000)


def test_long_audio_is_cut_in_its_pause():
    sound = np.concatenate([tone(16000, seconds=22), np.zeros(16000, np.float32), tone(16000, seconds=20)])
    first, second = cut_at_pauses(sound, 16000, 27)
    assert 22 < len(first) / 16000 < 23 and len(first) + len(second) == len(sound)
