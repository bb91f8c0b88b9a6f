"""Helpers that share no code with the package: running scripts, Kaldi's formats, and the formula."""

import os
import struct
import subprocess
import sys
from pathlib import Path

import kaldiio
import numpy as np

ROOT = Path(__file__).resolve().parents[1]
ENV = {**os.environ, "PHONEDIST_PYTHON": sys.executable}
PHONES = ["AA", "B", "IH", "IY", "K", "S", "SH", "UW"]
SMALL = "dnn.units=32 dnn.layers=2 dnn.learning_rate=0.01 siamese.epochs=6 siamese.units=16 siamese_grader.epochs=6"


def run(script, *arguments, cwd=None, fails=False, env=None):
    """Run a script of the recipe as a user would. Returns all that it printed."""
    done = subprocess.run(
        [ROOT / script, *map(str, arguments)],
        cwd=cwd,
        env=ENV | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert bool(done.returncode) == fails, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def shell(command, cwd=None):
    words = ["bash", "-o", "pipefail", "-c", command]
    return subprocess.run(words, cwd=cwd, check=True, capture_output=True).stdout


def table(path):
    return dict(line.split(" ", 1) for line in Path(path).read_text().splitlines())


def write_table(path, pairs):
    Path(path).write_text("".join(f"{key} {value}\n" for key, value in pairs.items()))


def arks(path):
    return dict(kaldiio.load_ark(str(path)))


def write_features(data, features, ark="feats.ark", prefix=None):
    lines = {}
    with (data / ark).open("wb") as file:
        for key, matrix in features.items():
            file.write(f"{key} ".encode())
            lines[key] = f"{prefix or data}/{ark}:{file.tell()}"
            file.write(b"\0BFM " + struct.pack("<bibi", 4, len(matrix), 4, matrix.shape[1]))
            file.write(matrix.astype("<f4").tobytes())
    write_table(data / "feats.scp", lines)


def write_data(data, features, ctm, prefix=None):
    """An utterance `a-1` belongs to the speaker `a`."""
    data.mkdir(parents=True, exist_ok=True)
    write_features(data, features, prefix=prefix)
    write_table(data / "utt2spk", {key: key.rpartition("-")[0] for key in features})
    (data / "phone.ctm").write_text(ctm)
    return data


def formula(a, b):
    """The mean of the two Kullback-Leibler divergences between diagonal Gaussians fitted to two sets of frames."""

    def kl(p, q):
        p, q = p.astype(float), q.astype(float)
        return np.sum(np.log(q.var(0) / p.var(0)) + (p.var(0) + (p.mean(0) - q.mean(0)) ** 2) / q.var(0) - 1) / 2

    return (kl(a, b) + kl(b, a)) / 2


def make_set(data, speakers, random, prefix=None, utterances=4, per_utterance=48):
    """Weak speakers merge IH with IY and pause more. L1 and country each move one other phone."""
    centres = np.random.default_rng(0).normal(0, 2, (len(PHONES), 6))
    features, ctm, labels = {}, [], {"spk2score": {}, "spk2l1": {}, "spk2country": {}, "spk2gender": {}}
    for k, speaker in enumerate(speakers):
        skill, l1, country = (
            random.uniform(),
            ["alpha", "beta"][k % 2],
            ["north", "west", "south", "west"][k % 4],
        )
        means = centres.copy()
        means[2] = means[3] + (0.1 + 0.9 * skill) * (means[2] - means[3])
        means[5] = means[6] + (0.2 if l1 == "alpha" else 1) * (means[5] - means[6])
        means[1] = means[4] + (0.2 if country == "north" else 1) * (means[1] - means[4])
        for name, label in zip(labels, (round(30 * skill, 1), l1, country, "fm"[k // 4 % 2]), strict=True):
            labels[name][speaker] = label
        for u in range(utterances):
            parts = []
            for place, phone in enumerate(random.permutation(per_utterance) % len(PHONES)):
                said = [(PHONES[phone] + ["_B", "_I", "_E"][place % 3], means[phone], random.integers(4, 11))]
                if place % 3 == 2:
                    said.append(("SIL", np.full(6, -6), int(random.integers(2, 8) + 25 * (1 - skill))))
                for symbol, mean, length in said:
                    ctm.append(f"{speaker}-{u} 1 {sum(map(len, parts)) / 100:.2f} {length / 100:.2f} {symbol}\n")
                    parts.append(random.normal(mean, 1, (length, 6)))
            features[f"{speaker}-{u}"] = np.concatenate(parts)
    write_data(data, features, "".join(ctm), prefix)
    for name, pairs in labels.items():
        write_table(data / name, pairs)
    return data


def make_recipe_dir(home, train=40, test=16):
    random = np.random.default_rng(1)
    make_set(home / "data/train", [f"a{k:03}" for k in range(train)], random, "data/train")
    make_set(home / "data/test", [f"b{k:03}" for k in range(test)], random, "data/test")
    return home


def predictions(exp):
    """The text of every table of predictions in an experiment."""
    found = (path for task in ("grade", "l1", "country") for path in exp.glob(f"{task}/*/*/spk2*"))
    return {str(path.relative_to(exp)): path.read_text() for path in found}
