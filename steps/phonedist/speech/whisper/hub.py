"""Finding a pretrained Whisper model, by its name on huggingface.co or in a folder."""

import logging
from pathlib import Path

lazy import huggingface_hub

from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_json

log = logging.getLogger(__name__)

_FILES = ["config.json", "generation_config.json", "tokenizer.json", "model.safetensors"]


def find_whisper(name: str) -> Path:
    """The model's folder. It is downloaded once; after that, no network is needed."""
    folder = Path(name) if Path(name).is_dir() else _from_hub(name)
    if missing := [file for file in _FILES if not (folder / file).is_file()]:
        raise UserError(f"{name} has no {missing[0]}. Name a Whisper model in the transformers format.")
    if read_json(folder / "config.json").get("model_type") != "whisper":
        raise UserError(f"{name} is not a Whisper model. Name one, such as openai/whisper-base.")
    return folder.absolute()


def _from_hub(name: str) -> Path:
    try:
        cached = [huggingface_hub.try_to_load_from_cache(name, file) for file in _FILES]
        if all(isinstance(path, str) for path in cached):
            return Path(str(cached[0])).parent
        log.info("downloading %s (once)", name)
        return Path(huggingface_hub.snapshot_download(name, allow_patterns=_FILES))
    except Exception as error:  # the hub's client raises many kinds, from several libraries
        cause = str(error).strip().partition("\n")[0][:200]
        raise UserError(
            f"'{name}' is no folder, and cannot be downloaded from huggingface.co ({cause}). "
            "Download it elsewhere, and name its folder instead."
        ) from None
