"""The demo corpus: recordings of synthetic speakers, with their true alignment and labels."""

from pathlib import Path

import soundfile

from phonedist.pipeline.corpora.data_dirs import Corpus
from phonedist.pipeline.corpora.demo_speakers import GROUPS, make_speaker
from phonedist.runtime.files import write_lines
from phonedist.runtime.progress import track
from phonedist.speech.synthesis import RATE

UTTERANCES = 4


def write_demo(draft: Path, out: Path, speakers: int, seed: int) -> None:
    """Every fourth speaker of each group is a test speaker."""
    corpus, truth = Corpus(notes={"score_scale": "bulats", "synthetic": "This speech is synthetic."}), []
    (draft / "audio").mkdir(exist_ok=True)
    for number in track(range(speakers), "synthesising speakers"):
        name, speaker = f"s{number:03}", make_speaker(number, seed)
        for table, label in (("score", speaker.score), ("l1", speaker.l1), ("country", speaker.country)):
            corpus.set(f"spk2{table}", name, label)
        for k, utterance in enumerate(speaker.utterances(UTTERANCES), 1):
            utt, start = f"{name}-{k}", 0
            soundfile.write(draft / "audio" / f"{utt}.wav", utterance.samples, RATE)
            corpus.speaker_of[utt] = name
            corpus.set("wav.scp", utt, (out / "audio" / f"{utt}.wav").absolute())
            corpus.set("text", utt, " ".join(utterance.words))
            corpus.set("utt2score", utt, utterance.score)
            for symbol, frames in utterance.phones:
                truth.append(f"{utt} 1 {start / 100:.2f} {frames / 100:.2f} {symbol}")
                start += frames
    write_lines(draft / "true_phones.ctm", truth)
    corpus.write_split(draft, frozenset(f"s{n:03}" for n in range(speakers) if n // len(GROUPS) % 4 == 3))
