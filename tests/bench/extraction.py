import shutil
import sys
from pathlib import Path

import numpy as np

from bench.common import fastest, show, timed
from bench.copies import HOME, LANG, SHAPES, replicate
from support import ROOT, arks

EXTRACT = [ROOT / "steps/extract_phone_distances.sh", "--lang", LANG, "--nj"]


def main(scratch, hours="100"):
    data = replicate(scratch / "data", float(hours))
    commands = beside_kaldi(data) | {"2 jobs, 2 cores": lambda: extract(data, 2)}
    timed(*EXTRACT, 1, "data/test", "data/test", scratch / "compiled", cwd=HOME)
    if float(hours) <= 150:
        plain = Path(__file__).with_name("plain_kaldiio.py")
        commands["plain kaldiio"] = lambda: timed(sys.executable, plain, data, LANG, scratch / "plain.ark")
    show(f"stage 3 on {hours} hours", fastest(commands))
    if "plain kaldiio" in commands:
        theirs = arks(scratch / "plain.ark")
        for speaker, distances in arks(data / "out/distances.ark").items():
            np.testing.assert_allclose(distances, theirs[speaker], rtol=1e-3)
    shutil.rmtree(data)


def shapes(scratch, hours=100):
    for shape in SHAPES:
        data = shape(scratch / shape.__name__, hours)
        show(shape.__name__.replace("_", " "), fastest(beside_kaldi(data), 2))
        shutil.rmtree(data)


def extract(data, jobs):
    shutil.rmtree(data / "out", ignore_errors=True)
    return timed(*EXTRACT, jobs, data, data, data / "out", cores=jobs)


def beside_kaldi(data):
    commands = {"1 job": lambda: extract(data, 1)}
    if shutil.which("compute-cmvn-stats"):
        cmvn = f"--spk2utt=ark:{data}/spk2utt", f"scp:{data}/feats.scp", "ark:/dev/null"
        commands["compute-cmvn-stats"] = lambda: timed("compute-cmvn-stats", *cmvn)
    return commands
