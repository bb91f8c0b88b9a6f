import shutil

import numpy as np
import pytest
import torch
from safetensors.torch import load_file
lazy import whisper as openai

from phonedist.pipeline.corpora.demo_speakers import make_speaker
from phonedist.speech.audio import read_audio
from phonedist.speech.recognizer import load_recognizer
from phonedist.speech.text import spoken_words
from phonedist.speech.whisper import transformer
from phonedist.speech.whisper.decoder import Decoder
from phonedist.speech.whisper.embedder import Embedder
from phonedist.speech.whisper.encoder import Encoder
from support import shell

SENTENCE = "I think, I think that the weather is very good today"
RENAMED = {
    "model.": "",
    "layers": "blocks",
    "encoder_attn": "cross_attn",
    "self_attn": "attn",
    "final_layer_norm": "mlp_ln",
    "encoder.layer_norm": "encoder.ln_post",
    "layer_norm": "ln",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "embed_positions.weight": "positional_embedding",
    "embed_tokens": "token_embedding",
}


@pytest.fixture(scope="module")
def spoken(tmp_path_factory):
    if not shutil.which("espeak-ng"):
        pytest.skip("espeak-ng is not installed")
    shell(f"espeak-ng -v en-us -s 130 -w a.wav '{SENTENCE}'", folder := tmp_path_factory.mktemp("spoken"))
    return read_audio(str(folder / "a.wav"), 16000)


def compute_in(dtype, monkeypatch):
    monkeypatch.setattr(transformer, "fast_format", lambda _: (torch.device("cpu"), dtype))


def as_openai_names_it(key):
    for ours, theirs in RENAMED.items():
        key = key.replace(ours, theirs)
    return key


@torch.inference_mode()
def test_the_model_equals_openais(whisper, monkeypatch):
    compute_in(torch.float32, monkeypatch)
    samples = np.resize(next(make_speaker(0, 0).utterances(1)).samples, 30 * 16000).astype(np.float32)
    encoder, decoder = Encoder(whisper), Decoder(whisper)
    spelling = openai.tokenizer.get_tokenizer(multilingual=True, language="en", task="transcribe")
    tokens = [*spelling.sot_sequence_including_notimestamps, *spelling.encode(" Please call Stella")]
    assert decoder.opening + decoder.tokens(" Please call Stella") == tokens
    model = openai.Whisper(openai.ModelDimensions(80, 1500, 512, 8, 6, 51865, 448, 512, 8, 6))
    model.load_state_dict({as_openai_names_it(k): v for k, v in load_file(whisper / "model.safetensors").items()})
    theirs = model.encoder(openai.log_mel_spectrogram(samples)[None])
    logits = model.decoder(torch.tensor([tokens]), theirs)[0]
    encoded = encoder.normalised(encoder.layers(samples)[-1])
    torch.testing.assert_close(encoded, theirs[0], atol=0.02, rtol=0.01)
    heard, past = decoder.hear(encoded), {}
    one_by_one = [decoder.layers(part, heard, past)[-1] for part in (tokens[:-2], tokens[-2:-1], tokens[-1:])]
    for states in (decoder.layers(tokens, heard, {})[-1], torch.cat(one_by_one)):
        torch.testing.assert_close(decoder.logits(states), logits, atol=0.02, rtol=0.01)


@pytest.mark.parametrize("dtype", [torch.float32, torch.int8])
def test_recognition_keeps_repeats(whisper, spoken, monkeypatch, dtype):
    compute_in(dtype, monkeypatch)
    heard = " ".join(spoken_words(load_recognizer(str(whisper))(spoken)))
    assert heard.startswith("i think i think that") and heard.endswith("very good today")


def test_recognition_invents_nothing(whisper):
    recognize, noise = load_recognizer(str(whisper)), np.random.default_rng(0).normal(0, 0.1, 80000).astype(np.float32)
    assert [recognize(noise * gain) for gain in (0, 0.001, 1)] == ["", "", ""]


def test_the_decoder_foresees_only_the_words_that_were_said(whisper, spoken):
    embed, texts = Embedder(whisper), (SENTENCE, "My brother has two red bags for the train")
    said, unsaid = (embed(spoken, np.array([[0.0, 1.0]]), spoken_words(text))[1]["foresight"][0] for text in texts)
    assert said > np.log(0.3) and unsaid < np.log(0.02)


def test_plausibility_judges_the_words_without_the_sound(whisper, spoken):
    def plausibility(samples, words):
        return embed(samples, np.array([[0.0, 1.0]]), words)[1]["plausibility"][0]

    embed, words = Embedder(whisper), spoken_words("the weather is very good today")
    assert plausibility(spoken, words) == plausibility(spoken[:16000], words) > plausibility(spoken, words[::-1]) + 1
