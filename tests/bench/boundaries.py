import gzip
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import kaldiio
import numpy as np

from bench.common import CORPORA


def words(text):
    found = defaultdict(list)
    for utt, _, start, duration, word, *_ in map(str.split, text.splitlines()):
        found[utt.removesuffix("-stella")].append((word.lower(), float(start), float(start) + float(duration)))
    return found


def quiet_in_words(timed, energies):
    """The share of each utterance's quietest tenth that lies within words. It tells which aligner finds the pauses."""
    inside = []
    for utt, energy in energies.items():
        times = (np.argsort(energy)[: len(energy) // 10] + 0.5) / 100
        inside.extend(np.any([(start < times) & (times < end) for _, start, end in timed[utt]], axis=0))
    return np.mean(inside)


def main(_, corpus, ctm):
    kaldi = words(gzip.decompress((CORPORA / corpus / "kaldi/data/test/word.ctm.gz").read_bytes()).decode())
    ours = words(Path(ctm).read_text())
    same = [utt for utt in kaldi if [w[0] for w in kaldi[utt]] == [w[0] for w in ours[utt]]]
    gaps = np.abs([np.subtract(a[1:], b[1:]) for utt in same for a, b in zip(kaldi[utt], ours[utt], strict=True)])
    shares = ", ".join(f"{np.mean(gaps <= ms / 1000 + 1e-6):.1%} within {ms} ms" for ms in (20, 50, 100))
    print(f"{len(same)} of {len(kaldi)} utterances have the same words; boundaries: {shares}")
    with chdir(CORPORA / corpus / "kaldi"):
        feats = {utt.removesuffix("-stella"): m for utt, m in kaldiio.load_scp("data/test/feats.scp").items()}
    for name, timed in {"Kaldi": kaldi, "phonedist": ours}.items():
        print(f"{name}: {quiet_in_words(timed, {utt: feats[utt][:, 0] for utt in same}):.1%} of quiet frames in words")
