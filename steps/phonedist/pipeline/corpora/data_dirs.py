"""Writing the data dirs of a corpus."""

from dataclasses import dataclass, field
from pathlib import Path

from phonedist.kaldi.tables import write_pairs, write_speakers
from phonedist.runtime.files import write_lines


@dataclass
class Corpus:
    """`tables` holds Kaldi tables by name. Those named spk2... are keyed by speaker, the rest by utterance."""

    speaker_of: dict[str, str] = field(default_factory=dict)
    tables: dict[str, dict[str, str]] = field(default_factory=dict)
    notes: dict[str, str] = field(default_factory=dict)  # one-line files
    speaker_names: dict[str, str] = field(default_factory=dict)  # as the user spells them
    file_names: dict[str, str] = field(default_factory=dict)  # by utterance

    def set(self, table: str, key: str, value: object) -> None:
        self.tables.setdefault(table, {})[key] = str(value)

    def write(self, folder: Path, speakers: frozenset[str]) -> None:
        """A data dir of those speakers."""
        folder.mkdir(exist_ok=True)
        speaker_of = {utt: spk for utt, spk in self.speaker_of.items() if spk in speakers}
        write_speakers(folder, speaker_of)
        for name, table in self.tables.items():
            keys = speakers if name.startswith("spk2") else speaker_of
            if rows := {key: value for key, value in table.items() if key in keys}:
                write_pairs(folder / name, rows)
        for name, line in self.notes.items():
            write_lines(folder / name, [line])

    def write_split(self, folder: Path, test: frozenset[str]) -> None:
        self.write(folder / "train", frozenset(self.speaker_of.values()) - test)
        self.write(folder / "test", test)
