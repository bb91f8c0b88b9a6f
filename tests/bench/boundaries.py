import gzip
from collections import defaultdict
from pathlib import Path

import numpy as np

from bench.common import CORPORA


def words(text):
    found = defaultdict(list)
    for utt, _, start, duration, word, *_ in map(str.split, text.splitlines()):
        found[utt.removesuffix("-stella")].append((word.lower(), float(start), float(start) + float(duration)))
    return found


def main(_, corpus, ctm):
    kaldi = words(gzip.decompress((CORPORA / corpus / "kaldi/data/test/word.ctm.gz").read_bytes()).decode())
    ours = words(Path(ctm).read_text())
    same = [utt for utt in kaldi if [w[0] for w in kaldi[utt]] == [w[0] for w in ours[utt]]]
    gaps = np.abs([np.subtract(a[1:], b[1:]) for utt in same for a, b in zip(kaldi[utt], ours[utt], strict=True)])
    shares = ", ".join(f"{np.mean(gaps <= ms / 1000 + 1e-6):.1%} within {ms} ms" for ms in (20, 50, 100))
    print(f"{len(same)} of {len(kaldi)} utterances have the same words; boundaries: {shares}")
