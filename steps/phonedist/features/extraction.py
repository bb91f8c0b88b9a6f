"""The output folder of the extraction step, as models read it."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from phonedist.features.embeddings import Embeddings
from phonedist.kaldi.aligned_speech import AlignedSpeech, Speech
from phonedist.kaldi.scp import read_vectors
from phonedist.runtime.files import read_json, read_text


class Extraction:
    """Its speakers, in order, are those with usable speech. `recipe` says how their features were made."""

    def __init__(self, folder: Path, embeddings: Path | None = None) -> None:
        self.folder, self.embeddings = folder, Embeddings(embeddings)
        self.recipe: dict[str, Any] = read_json(folder / "recipe.json")
        self.phones: list[str] = self.recipe["phones"]
        self.table = pl.read_ipc(folder / "aligned" / "speakers.arrow")
        self.speakers: list[str] = self.table["spk"].to_list()
        self._spans = self.table.select("first", "stop").rows()

    @cached_property
    def aligned(self) -> AlignedSpeech:
        return AlignedSpeech(self.folder / "aligned")

    @cached_property
    def distances(self) -> np.ndarray:
        return read_vectors(self.folder / "distances.scp")

    @cached_property
    def spellings(self) -> list[str]:
        """The word that each label stands for. It is empty if the words are unknown, or only numbered."""
        words: list[str] = self.aligned.index["words"]
        return [] if all(map(str.isdecimal, words)) else words

    def fluency(self, names: list[str]) -> np.ndarray:
        stored = read_text(self.folder / "fluency.txt").split()
        return read_vectors(self.folder / "fluency.scp")[:, [stored.index(name) for name in names]]

    def speech(self, speaker: int) -> Speech:
        return self.aligned.read(*self._spans[speaker])

    def utterances(self, speaker: int) -> list[str]:
        """The names of the utterances in `speech(speaker)`, those with no phones included."""
        first, stop = self._spans[speaker]
        return self.aligned.utterances["utt"][first:stop].to_list()
