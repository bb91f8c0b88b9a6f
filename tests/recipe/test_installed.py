"""The wheel, installed away from the checkout; `phonedist grade`; the Python interface."""

import json
import shutil
import site
import subprocess
import sys

import numpy as np
import pytest
import soundfile

import phonedist
from support import ROOT, formula, run, table


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    """A new environment that holds the wheel. It borrows the dependencies, but not the checkout."""
    home = tmp_path_factory.mktemp("installed")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", home, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", home / "env"], check=True)
    subprocess.run([*pip, "--python", home / "env/bin/python", "install", "--no-deps", *home.glob("*.whl")], check=True)
    next(home.glob("env/lib/*/site-packages")).joinpath("borrowed.pth").write_text("\n".join(site.getsitepackages()))
    return home / "env/bin/phonedist"


def test_init_then_the_demo(command, tmp_path):
    run(command, "init", tmp_path / "recipe")
    assert {p.name for p in tmp_path.glob("recipe/steps/*")} == {p.name for p in ROOT.glob("steps/*.sh")}
    assert "already has" in run(command, "init", tmp_path / "recipe", fails=True)
    how = {"cwd": tmp_path / "recipe", "env": {"PHONEDIST_PYTHON": ""}}
    run(tmp_path / "recipe/local/prepare_demo.sh", "--speakers", 32, "data/demo", **how)
    said = run(tmp_path / "recipe/run.sh", "--stage", 1, "--systems", "best", "--nj", 1, "--num-threads", 1, **how)
    results = json.loads((tmp_path / "recipe/exp/demo/results.json").read_text())
    assert "SYNTHETIC" in said and results["sets"]["train"]["speakers"] == 24
    assert results["grade"]["tests"]["test"]["best"]["pcc"]["value"] > 0.8
    assert results["l1"]["tests"]["test"]["best"]["balanced_accuracy"]["value"] > 0.8
    assert str(command.parent) in (tmp_path / "recipe/exp/demo/log/report.1.log").read_text()


def test_grade_tells_good_from_weak_and_refers_what_is_not_the_prompt(command, corpora, whisper, tmp_path):
    source = corpora / "speechocean762"
    texts, scores = (table(source / "kaldi/data/test" / name) for name in ("text", "spk2score"))
    ranked = sorted(scores, key=lambda speaker: float(scores[speaker]))
    for name, speaker, offset in (("=1+1", ranked[-1], 0), ("<b>x y", ranked[5], 0), ("other text", ranked[-1], 9)):
        (tmp_path / "in" / name).mkdir(parents=True)
        files = sorted((source / "audio" / speaker).iterdir())
        for file, read in zip(files[:6], files[offset:], strict=False):
            shutil.copy(file, tmp_path / "in" / name)
            (tmp_path / "in" / name / f"{file.stem}.txt").write_text(texts[read.stem].capitalize() + ".")
    time = np.arange(64000) / 16000
    tune = np.sin(2 * np.pi * 262 * 2 ** (time * 3 // 1 % 5 / 6) * time) * (1 - time * 3 % 1)
    for name, sound in (("noise", np.random.default_rng(0).normal(0, 1, 64000)), ("silence", 0 * time), ("tune", tune)):
        soundfile.write(tmp_path / "in" / f"{name}.wav", 0.2 * sound, 16000)
    run(command, "grade", "--jobs", 1, "--text", "We call it bear.", "in", cwd=tmp_path)
    found = {one["speaker"]: one for one in json.loads((tmp_path / "grades/scores.json").read_text())}
    assert found["=1+1"]["score"] > 7.5 > 6 > found["<b>x y"]["score"]
    for name in ("other text", "noise", "silence", "tune"):
        assert found[name]["flag"] and (found[name]["score"] or 0) < 5
    assert (tmp_path / "grades/scores.csv").read_text().startswith("speaker,score,")
    (same,) = phonedist.grade(min(tmp_path.glob("in/=1+1/*.opus")))
    assert same.interval[0] < same.score <= same.interval[1] and "too little speech" in same.flag


def test_distances_from_arrays():
    frames = np.random.default_rng(0).normal(0, 1, (75, 3))
    found = phonedist.phone_distances(frames, ["IY1_B"] * 20 + ["SIL"] * 20 + ["S_E"] * 30 + ["Z"] * 5)
    assert found == pytest.approx({("IY", "S"): formula(frames[:20], frames[40:70]), ("IY", "Z"): -1, ("S", "Z"): -1})
