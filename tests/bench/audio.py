import sys

import numpy as np
import soundfile

from bench.common import OCEAN, timed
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
        return timed(ROOT / f"steps/{name}.sh", "--nj", 1, *arguments, cwd=scratch)[0]

    step("make_plp", small, "compiled")
    ours = step("make_plp", large, "large_plp")
    kaldi = timed("compute-plp-feats", "--dither=0", f"scp:{large}/wav.scp", f"ark:{scratch}/kaldi.ark")[0]
    print(f"{seconds / 100:.1f} hours: make_plp.sh, with pitch, {ours:.1f} s; compute-plp-feats {kaldi:.1f} s")
    stages = {
        "make_plp": step("make_plp", small, "plp"),
        "align": step("align", "plp", "ali"),
        "extract_phone_distances": step("extract_phone_distances", "plp", "ali", "distances"),
    }
    stages["audio to arks, with text"] = sum(stages.values())
    for name, taken in stages.items():
        print(f"{name:26} {seconds / taken:6.1f} x real time, on one core and {seconds / 60:.0f} minutes")
    minute = list(sounds)[: int(np.searchsorted(np.cumsum([*map(len, sounds.values())]), 60 * 16000)) + 1]
    soundfile.write(scratch / "minute.wav", np.concatenate([sounds[utt] for utt in minute]), 16000)
    (scratch / "minute.txt").write_text(" ".join(texts[utt] for utt in minute))
    command = [sys.executable, "-m", "phonedist"]
    graded = [timed(*command, "grade", "minute.wav", cores=2, cwd=scratch)[0] for _ in range(2)][-1]
    print(f"phonedist grade, one minute with text: {graded:.1f} s; --help: {timed(*command, '--help')[0]:.2f} s")
    taken = step("recognize", "--ignore-text", "true", "plp", "text")
    total = taken + stages["audio to arks, with text"]
    print(f"recognize {seconds / taken:.1f} x real time; audio to arks without text {seconds / total:.1f} x")
