import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile

from bench.common import OCEAN, fastest, show, timed
from support import ROOT, table, write_table


def data_dir(folder, utterances, texts, owners, repeats=1):
    folder.mkdir()
    keys = {f"{utt}-{k}": utt for utt in utterances for k in range(repeats)}
    write_table(folder / "wav.scp", {key: folder.parent / f"{utt}.wav" for key, utt in keys.items()})
    write_table(folder / "text", {key: texts[utt] for key, utt in keys.items()})
    write_table(folder / "utt2spk", {key: owners[utt] for key, utt in keys.items()})
    return folder


def main(scratch):
    texts, owners = (table(OCEAN / "kaldi/data/test" / name) for name in ("text", "utt2spk"))
    sounds = {utt: soundfile.read(OCEAN / "audio" / owners[utt] / f"{utt}.opus")[0] for utt in list(texts)[::10]}
    for utt, samples in sounds.items():
        soundfile.write(scratch / f"{utt}.wav", samples.clip(-1, 1), 16000)
    seconds = sum(map(len, sounds.values())) / 16000
    small, large = (data_dir(scratch / n, sounds, texts, owners, k) for n, k in (("small", 1), ("large", 36)))

    def step(name, *arguments):
        return timed(ROOT / f"steps/{name}.sh", "--nj", 1, *arguments, cwd=scratch)

    def make_plp(data):
        shutil.rmtree(scratch / "plp", ignore_errors=True)
        return step("make_plp", data, "plp")

    def kaldi(program, data, *options):
        return timed(program, *options, f"scp:{data}/wav.scp", f"ark:{scratch}/kaldi.ark")

    alone = sys.executable, Path(__file__).with_name("plp_alone.py")
    rivals = {
        "PLP alone": lambda: timed(*alone, large / "wav.scp", scratch / "ours.ark"),
        "compute-plp-feats": lambda: kaldi("compute-plp-feats", large, "--dither=0"),
        "make_plp.sh: PLP, pitch and bandwidth": lambda: make_plp(large),
    }
    show(f"{seconds / 100:.1f} hours of audio", fastest(rivals))
    stages = {
        "compute-kaldi-pitch-feats": kaldi("compute-kaldi-pitch-feats", small),
        "make_plp.sh": make_plp(small),
        "align.sh": step("align", "plp", "ali"),
        "extract_phone_distances.sh": step("extract_phone_distances", "plp", "ali", "distances"),
        "recognize.sh": step("recognize", "--ignore-text", "true", "plp", "text"),
        "extract_embeddings.sh": step("extract_embeddings", "plp", "distances", "embeddings"),
    }
    taken, megabytes = np.array(list(stages.values())).T
    for name, stop in {"audio to arks, with text": 4, "audio to arks, without text": 5}.items():
        stages[name] = taken[1:stop].sum(), megabytes[1:stop].max()
    for name, cost in stages.items():
        show(f"{seconds / 60:.0f} minutes of audio", {f"{name}, {seconds / cost[0]:.1f} x real time": cost})

    minute = list(sounds)[: int(np.searchsorted(np.cumsum([*map(len, sounds.values())]), 60 * 16000)) + 1]
    soundfile.write(scratch / "minute.wav", np.concatenate([sounds[utt] for utt in minute]), 16000)
    (scratch / "minute.txt").write_text(" ".join(texts[utt] for utt in minute))
    grade = sys.executable, "-m", "phonedist", "grade", "minute.wav"
    show("a minute with its text", fastest({"phonedist grade, 2 cores": lambda: timed(*grade, cores=2, cwd=scratch)}))
