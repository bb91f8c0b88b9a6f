"""Data dirs of any size and shape, made of the training set of speechocean762."""

import gzip
import random
import shutil
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

import kaldiio
import numpy as np

from bench.common import OCEAN
from support import table, write_table

HOME, HOURS_A_COPY, L1S = OCEAN / "kaldi", 2.88, 21
SOURCE, LANG = HOME / "data/train", HOME / "data/lang"


def replicate(data, hours, name="", archives=HOME / "plp", scp=SOURCE / "feats.scp"):
    """Copies in distinct files. There are 22 speakers an hour, as in the 2017 paper: each joins two real ones."""
    ctm = gzip.decompress((SOURCE / "phone.ctm.gz").read_bytes()).decode().splitlines(True)
    scores, places = table(SOURCE / "spk2score"), {utt: Path(place).name for utt, place in table(scp).items()}
    numbers, owners, marks = {speaker: k for k, speaker in enumerate(scores)}, {}, defaultdict(list)
    data.mkdir(parents=True)
    with (data / "feats.scp").open("w") as entries, (data / "phone.ctm").open("w") as phones:
        for copy in range(max(1, round(hours / HOURS_A_COPY))):
            for ark in {place.partition(":")[0] for place in places.values()}:
                shutil.copyfile(archives / ark, data / f"{copy}.{ark}")
            entries.writelines(f"{copy:04}-{utt} {data}/{copy}.{place}\n" for utt, place in places.items())
            phones.write(f"{copy:04}-".join(["", *ctm]))
            for utt, real in table(SOURCE / "utt2spk").items():
                number = (numbers[real] + copy % 2 * copy) % len(numbers)
                owners[f"{copy:04}-{utt}"] = speaker = f"{name}{copy // 2:04}-{number:03}"
                marks[speaker].append(float(scores[real]))
    write_speakers(data, owners)
    write_table(data / "spk2score", {speaker: round(np.mean(marks[speaker]), 2) for speaker in sorted(marks)})
    write_table(data / "spk2l1", {speaker: f"l{int(speaker[-3:]) % L1S}" for speaker in sorted(marks)})
    write_table(data / "spk2country", {speaker: f"c{int(speaker[-3:]) % 2}" for speaker in sorted(marks)})
    return data


def write_speakers(data, owners):
    lists = defaultdict(list)
    for utt, speaker in sorted(owners.items()):
        lists[speaker].append(utt)
    write_table(data / "utt2spk", dict(sorted(owners.items())))
    write_table(data / "spk2utt", {speaker: " ".join(lists[speaker]) for speaker in sorted(lists)})


def _matrices():
    with chdir(HOME):
        return dict(kaldiio.load_scp(str(SOURCE / "feats.scp")))


def float_arks(data, hours, columns=13):
    plain = {utt: matrix[:, np.arange(columns) % 13] for utt, matrix in _matrices().items()}
    kaldiio.save_ark(str(data.with_suffix(".ark")), plain, scp=str(data.with_suffix(".scp")))
    return replicate(data, hours, archives=data.parent, scp=data.with_suffix(".scp"))


def forty_columns(data, hours):
    return float_arks(data, hours, 40)


def piped_arks(data, hours):
    """A process for each utterance is slow, so there is a tenth as much."""
    replicate(data, hours / 10)
    for utt, matrix in _matrices().items():
        kaldiio.save_mat(str(data / f"{utt}.mat"), matrix)
    write_table(data / "feats.scp", {utt: f"cat {data}/{utt[5:]}.mat |" for utt in table(data / "feats.scp")})
    return data


def gzipped_ctm(data, hours):
    ctm = replicate(data, hours) / "phone.ctm"
    (data / "phone.ctm.gz").write_bytes(gzip.compress(ctm.read_bytes(), 6))
    ctm.unlink()
    return data


def unsorted_ctm(data, hours):
    lines = (replicate(data, hours) / "phone.ctm").read_text().splitlines(True)
    random.Random(0).shuffle(lines)
    (data / "phone.ctm").write_text("".join(lines))
    return data


def hour_long_recordings(data, hours):
    """With `segments`, and a CTM in the recordings' times."""
    seconds, segments, at = {utt: len(matrix) / 100 for utt, matrix in _matrices().items()}, {}, 0
    for utt in table(replicate(data, hours) / "feats.scp"):
        segments[utt] = f"r{at // 3600:04}", at % 3600, at % 3600 + seconds[utt[5:]]
        at += int(seconds[utt[5:]]) + 1
    write_table(data / "segments", {utt: f"{reco} {start} {end:.2f}" for utt, (reco, start, end) in segments.items()})
    lines = (line.split(" ", 3) for line in (data / "phone.ctm").read_text().splitlines(True))
    moved = (f"{segments[utt][0]} 1 {segments[utt][1] + float(start):.2f} {rest}" for utt, _, start, rest in lines)
    (data / "phone.ctm").write_text("".join(moved))
    return data


def many_speakers(data, _):
    """100,000, with one utterance each."""
    write_speakers(data, {utt: utt for utt in table(replicate(data, 40 * HOURS_A_COPY) / "utt2spk")})
    return data


SHAPES = [hour_long_recordings, float_arks, forty_columns, piped_arks, gzipped_ctm, unsorted_ctm, many_speakers]
