import gzip
import shutil
import sys
from pathlib import Path

import numpy as np

from bench.common import OCEAN, timed
from support import ROOT, arks

HOME, HOURS_A_COPY, COPIES_A_SPEAKER = OCEAN / "kaldi", 2.88, 2


def replicate(data, hours):
    """Copies of the training set in distinct files, with 22 speakers an hour as in the 2017 paper."""
    source, speakers = HOME / "data/train", {}
    ctm = gzip.decompress((source / "phone.ctm.gz").read_bytes()).decode().splitlines(True)
    owners = dict(map(str.split, (source / "utt2spk").read_text().splitlines()))
    entries = [line.split() for line in (source / "feats.scp").read_text().splitlines()]
    data.mkdir()
    with (data / "feats.scp").open("w") as scp, (data / "phone.ctm").open("w") as phones:
        for copy in range(round(hours / HOURS_A_COPY)):
            for ark in HOME.glob("plp/*train*"):
                shutil.copyfile(ark, data / f"{copy}.{ark.name}")
            scp.writelines(f"{copy:04}-{utt} {data}/{copy}.{Path(place).name}\n" for utt, place in entries)
            phones.write(f"{copy:04}-".join(["", *ctm]))
            for utt, speaker in owners.items():
                speakers.setdefault(f"{copy // COPIES_A_SPEAKER:04}-{speaker}", []).append(f"{copy:04}-{utt}")
    (data / "spk2utt").write_text("".join(f"{s} {' '.join(utts)}\n" for s, utts in sorted(speakers.items())))
    (data / "utt2spk").write_text("".join(sorted(f"{u} {s}\n" for s, utts in speakers.items() for u in utts)))
    return len(speakers)


def main(scratch, hours="100"):
    data, lang = scratch / "data", HOME / "data/lang"
    print(f"{hours} hours, {replicate(data, float(hours))} speakers")
    ours = [ROOT / "steps/extract_phone_distances.sh", "--lang", lang, "--nj"]
    timed(*ours, 1, "data/test", "data/test", scratch / "compiled", cwd=HOME)
    found = {
        "phonedist, 1 job, 1 core": timed(*ours, 1, data, data, scratch / "one"),
        "phonedist, 2 jobs, 2 cores": timed(*ours, 2, data, data, scratch / "two", cores=2),
        "phonedist, nothing to do": timed(*ours, 1, data, data, scratch / "one"),
    }
    if shutil.which("compute-cmvn-stats"):
        cmvn = f"--spk2utt=ark:{data}/spk2utt", f"scp:{data}/feats.scp", "ark:/dev/null"
        found["compute-cmvn-stats, 1 core"] = timed("compute-cmvn-stats", *cmvn)
    if float(hours) <= 150:
        plain = Path(__file__).with_name("plain_kaldiio.py")
        found["plain kaldiio, 1 core"] = timed(sys.executable, plain, data, lang, scratch / "plain.ark")
        theirs = arks(scratch / "plain.ark")
        for speaker, distances in arks(scratch / "one/distances.ark").items():
            np.testing.assert_allclose(distances, theirs[speaker], rtol=1e-3)
    for name, (seconds, megabytes) in found.items():
        ratio = seconds / found["phonedist, 1 job, 1 core"][0]
        print(f"{name:28} {seconds:7.2f} s {megabytes:6.0f} MB {ratio:6.2f} x")
