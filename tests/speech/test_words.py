import shutil

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from phonedist.evaluation.error_rates import count_errors
from phonedist.pipeline.corpora.demo_speakers import make_speaker
from phonedist.speech import whisper_encoder
from phonedist.speech.aligner import Aligner
from phonedist.speech.audio import read_audio
from phonedist.speech.lexicon import Lexicon, guess
from phonedist.speech.recognizer import load_recognizer
from phonedist.speech.text import spoken_words
from support import ROOT, shell


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("“Don’t go,” she said—twice!", "don't go she said twice"),
        ("Mr. O'Neil's CAFÉ & bar", "mister o'neil's cafe and bar"),
        ("the 21st of May 1984", "the twenty first of may nineteen eighty four"),
        ("$1,200 or 3.5% at 7:05", "one thousand two hundred dollars or three point five percent at seven oh five"),
        ("a well-known [cough] pro- problem", "a well known pro- problem"),
    ],
)
def test_text_as_people_type_it(typed, said):
    assert spoken_words(typed) == said.split()


@given(st.text(max_size=30))
def test_any_text_can_be_pronounced(text):
    known = {"+SPN+", *(ROOT / "conf/phones/cmu39.txt").read_text().split()}
    lexicon = Lexicon()
    assert all(set(lexicon.pronunciations(word)[0].split()) <= known for word in spoken_words(text))


def test_guesses():
    assert [guess(word) for word in ("blick", "snowfrogs")] == ["B L IH K", "S N OW F R AA G Z"]


def test_error_counts():
    assert count_errors(["the", "cat", "sat"], ["the", "bat"], Lexicon()) == (2, 3, 4, 8)


def test_a_long_answer_aligns_where_its_words_were_planted():
    utterances = list(make_speaker(0, 0).utterances(16))
    symbols, lengths = zip(*(phone for utterance in utterances for phone in utterance.phones), strict=True)
    onsets = (np.cumsum(lengths) - lengths)[[symbol.endswith("_B") for symbol in symbols]]
    samples = np.concatenate([utterance.samples for utterance in utterances]).astype(np.float32)
    assert len(samples) > 75 * 16000
    _, words = Aligner(Lexicon())(samples, [word.lower() for utterance in utterances for word in utterance.words])
    assert np.mean(np.abs([word.start for word in words] - onsets) <= 10) > 0.8


def test_encoder_equals_transformers(whisper, monkeypatch):
    import transformers

    monkeypatch.setattr(whisper_encoder, "fast_format", lambda: (torch.device("cpu"), torch.float32))
    samples = np.resize(next(make_speaker(0, 0).utterances(1)).samples, 30 * 16000).astype(np.float32)
    mels = transformers.WhisperFeatureExtractor()(samples, sampling_rate=16000, return_tensors="pt").input_features
    ours = whisper_encoder.WhisperEncoder(whisper)
    with torch.inference_mode():
        theirs = transformers.WhisperModel.from_pretrained(whisper, dtype=torch.float32).encoder(mels)[0][0]
        torch.testing.assert_close(ours.normalised(list(ours.layers(samples))[-1]), theirs, atol=0.02, rtol=0.01)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="espeak-ng is not installed")
def test_recognition_keeps_repeats_and_invents_nothing(whisper, tmp_path):
    recognize = load_recognizer(str(whisper))
    shell("espeak-ng -v en-us -s 130 -w a.wav 'I think, I think that the weather is very good today'", tmp_path)
    assert " ".join(spoken_words(recognize(read_audio(str(tmp_path / "a.wav"), 16000)))).count("i think") == 2
    noise = np.random.default_rng(0).normal(0, 0.1, 80000).astype(np.float32)
    assert [recognize(noise * gain) for gain in (0, 0.001, 1)] == ["", "", ""]
