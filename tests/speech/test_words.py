import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonedist.evaluation.error_rates import count_errors
from phonedist.pipeline.corpora.demo_speakers import make_speaker
from phonedist.speech.aligner import Aligner
from phonedist.speech.lexicon import Lexicon, guess
from phonedist.speech.text import spoken_words
from support import ROOT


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
