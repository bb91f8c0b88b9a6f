"""The job of stage 1."""

from pathlib import Path
from typing import Any

import numpy as np

from phonedist.kaldi.ark_writer import open_ark
from phonedist.pipeline.jobs.listening import each_usable
from phonedist.speech.plp import Plp
from phonedist.speech.plp_options import PlpOptions
from phonedist.speech.recordings import Listener
from phonedist.speech.signal import is_narrowband, pitch


def make_plp(todo: Path, options: dict[str, Any]) -> dict[str, Any]:
    o = PlpOptions(**options)
    plp, tables = Plp(o), dict[str, dict[str, str]](utt2dur={}, utt2num_frames={}, utt2band={})
    first_centre = (o.window_samples if o.snip_edges else o.shift_samples) / 2
    with open_ark(todo.with_suffix(".feats")) as feats, open_ark(todo.with_suffix(".f0")) as f0:
        for utt, samples in each_usable(todo, "making features", Listener(o.rate)):
            features = plp(samples * np.float32(32768))
            centres = (first_centre + o.shift_samples * np.arange(len(features))) / o.rate
            feats.add(utt, features)
            f0.add(utt, pitch(samples, o.rate, centres)[:, None])
            tables["utt2dur"][utt], tables["utt2num_frames"][utt] = (
                f"{len(samples) / o.rate:.3f}",
                str(len(features)),
            )
            tables["utt2band"][utt] = "narrow" if is_narrowband(samples, o.rate) else "wide"
    return {"feats": feats.index, "f0": f0.index, **tables}
