"""The obvious way to get the same distances: kaldiio, and NumPy on each segment."""

import sys
from collections import defaultdict
from pathlib import Path

import kaldiio
import numpy as np

data, lang, out = map(Path, sys.argv[1:])
speaker_of = dict(map(str.split, (data / "utt2spk").read_text().splitlines()))
names = {n: p.split("_")[0].rstrip("012") for p, n in map(str.split, (lang / "phones.txt").read_text().splitlines())}
phones = sorted(name for name in set(names.values()) - {"SIL", "SPN"} if name.isalpha())
index = {number: phones.index(name) for number, name in names.items() if name in phones}
segments, stats = defaultdict(list), defaultdict(lambda: np.zeros((len(phones), 27)))
with (data / "phone.ctm").open() as ctm:
    for utt, _, start, duration, phone in map(str.split, ctm):
        if phone in index:
            segments[utt].append((round(float(start) * 100), round(float(duration) * 100), index[phone]))
for utt, matrix in kaldiio.load_scp_sequential(str(data / "feats.scp")):
    matrix, mine = matrix.astype(float), stats[speaker_of[utt]]
    for start, length, phone in segments[utt]:
        frames = matrix[start : start + length]
        mine[phone, 0] += len(frames)
        mine[phone, 1:14] += frames.sum(0)
        mine[phone, 14:] += (frames * frames).sum(0)
i, j = np.triu_indices(len(phones), 1)
with kaldiio.WriteHelper(f"ark:{out}") as write, np.errstate(all="ignore"):
    for speaker, s in stats.items():
        m = s[:, 1:14] / s[:, :1]
        v = s[:, 14:] / s[:, :1] - m * m
        d = (v[i] / v[j] + v[j] / v[i] - 2 + (m[i] - m[j]) ** 2 * (1 / v[i] + 1 / v[j])).sum(1) / 4
        write(speaker, np.where(np.minimum(s[i, 0], s[j, 0]) >= 10, d, -1).astype(np.float32))
