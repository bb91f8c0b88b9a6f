"""Whether features were made as a model's training features were."""

from typing import Any

import numpy as np

from phonedist.features.extraction import Extraction
from phonedist.runtime.errors import UserError

_FAMILIAR_SHARE = 0.1  # of the training utterances, for a bandwidth to count as learnt


def check_compatible(trained: dict[str, Any], data: Extraction) -> dict[int, str]:
    """Refuse what would give wrong results throughout, and return a flag for each speaker in doubt."""
    given = data.recipe

    def refuse(problem: str) -> None:
        raise UserError(f"{data.folder} does not suit the model: {problem}.")

    if given["phones"] != trained["phones"]:
        refuse("its phone inventory differs. Extract it with --phones MODEL/phones.txt")
    if given["width"] != trained["width"]:
        first = data.utterances(0)[0]
        refuse(f"'{first}' has {given['width']} columns, not {trained['width']}. Use the same kind of features")
    for name in ("min_frames", "frame_shift"):
        if given[name] != trained[name]:
            refuse(f"its {name} is {given[name]}, not {trained[name]}. Make its features in the same way")
    if (given["words_from"] == "pauses") != (trained["words_from"] == "pauses"):
        sources = f"its words come from {given['words_from']}, and the model's from {trained['words_from']}"
        refuse(f"{sources}. Put a word.ctm beside both phone CTMs")
    if not set(trained["fluency"]) <= set(given["fluency"]):
        refuse("the model learnt from recordings, and needs them. Give a data dir with wav.scp and no feats.scp")
    options, others = (recipe["audio"].get("plp") for recipe in (trained, given))
    for name in (name for name in options or {} if others and name != "dither" and options[name] != others[name]):
        refuse(f"its PLP {name} is {others[name]}, not {options[name]}. Use one conf/plp.conf for both")
    narrow = data.table["narrow_share"].to_numpy()
    learnt = trained["audio"].get("narrow_share", options and float(options["sample_frequency"] < 12000))
    odd = np.zeros(len(narrow), bool)
    if learnt is not None:
        odd = (narrow > 0.5) & (learnt < _FAMILIAR_SHARE) | (narrow < 0.5) & (learnt > 1 - _FAMILIAR_SHARE)
    if odd.mean() > 0.5:
        kinds = ("narrowband (8 kHz)", "wideband")[:: 1 if learnt < 0.5 else -1]
        refuse(
            f"its bandwidth differs: the recordings are {kinds[0]}, and the model's were {kinds[1]}. "
            "Train again with --sample-frequency=8000 in conf/plp.conf"
        )
    if given["our_aligner"] != trained["our_aligner"]:
        return dict.fromkeys(range(len(narrow)), "aligned by another aligner than the training speakers")
    return dict.fromkeys(np.flatnonzero(odd).tolist(), "another bandwidth than the training speakers")
