"""Whether features were made as a model's training features were."""

from typing import Any

from phonedist.features.extraction import Extraction
from phonedist.runtime.errors import UserError


def check_compatible(trained: dict[str, Any], data: Extraction) -> None:
    given = data.recipe

    def refuse(problem: str) -> None:
        raise UserError(f"{data.folder} does not suit the model: {problem}.")

    if given["phones"] != trained["phones"]:
        refuse("its phone inventory differs. Extract it with --phones MODEL/phones.txt")
    if given["width"] != trained["width"]:
        first = data.utterances(0)[0]
        refuse(
            f"'{first}' has {given['width']} columns, not {trained['width']}. Use the same kind of features"
        )
    for name in ("min_frames", "frame_shift"):
        if given[name] != trained[name]:
            refuse(f"its {name} is {given[name]}, not {trained[name]}. Make its features in the same way")
    if (given["words_from"] == "pauses") != (trained["words_from"] == "pauses"):
        sources = f"its words come from {given['words_from']}, and the model's from {trained['words_from']}"
        refuse(f"{sources}. Put a word.ctm beside both phone CTMs")
    if not set(trained["fluency"]) <= set(given["fluency"]):
        refuse(
            "the model learnt from recordings, and needs them. Give a data dir with wav.scp and no feats.scp"
        )
