"""The job of compute-plp-feats and no more, for timing: WAV_SCP ARK."""

import sys
from pathlib import Path

import soundfile

from phonedist.kaldi.ark_writer import open_ark
from phonedist.speech.plp import Plp
from phonedist.speech.plp_options import PlpOptions

plp = Plp(PlpOptions(dither=0))
with open_ark(Path(sys.argv[2])) as ark:
    for utt, path in map(str.split, Path(sys.argv[1]).read_text().splitlines()):
        ark.add(utt, plp(soundfile.read(path, dtype="int16")[0]))
