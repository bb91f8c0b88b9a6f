"""What a data dir's label tables say of its speakers and utterances."""

from collections import defaultdict
from functools import cached_property
from pathlib import Path
from statistics import fmean

from phonedist.evaluation.scales import Scale, load_scale
from phonedist.kaldi import labels
from phonedist.kaldi.data_dir import read_utterances
from phonedist.kaldi.file_names import ASPECTS
from phonedist.kaldi.phones import split_symbol
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_text

_AGE_GROUPS = {"under 13": 13, "13 to 17": 18, "18 to 39": 40, "40 and over": float("inf")}
_GENDERS = {"f": "female", "m": "male"}


class Truth:
    def __init__(self, data: Path) -> None:
        self.data = data
        self.speaker_of: dict[str, str] = dict(read_utterances(data).rows())
        self.speakers = list(dict.fromkeys(self.speaker_of.values()))
        self._written_as_cefr = False
        self._cells: dict[str, dict[str, labels.Cell]] = {}

    def cells(self, name: str) -> dict[str, labels.Cell]:
        if name not in self._cells:
            ids = self.speakers if name.startswith("spk") else self.speaker_of
            self._cells[name] = labels.read_cells(self.data, name, ids)
        return self._cells[name]

    def numbers(self, name: str) -> dict[str, float]:
        numbers, as_cefr = labels.parse_scores(self.cells(name))
        self._written_as_cefr |= as_cefr and name.endswith("2score")
        return numbers

    def classes(self, name: str) -> dict[str, str]:
        return labels.parse_classes(self.cells(name))

    def speaker_scores(self, aspect: str = "score") -> dict[str, float]:
        """spk2ASPECT or, without that table, the means of utt2ASPECT."""
        by_speaker = defaultdict(list)
        for utterance, score in self.numbers(f"utt2{aspect}").items():
            by_speaker[self.speaker_of[utterance]].append(score)
        return self.numbers(f"spk2{aspect}") or {speaker: fmean(scores) for speaker, scores in by_speaker.items()}

    def utterance_scores(self) -> dict[str, dict[str, float]]:
        """By aspect. An aspect that is only given for speakers holds for each of their utterances."""
        found = {"score": self.numbers("utt2score")}
        for aspect in ASPECTS:
            whole = self.numbers(f"spk2{aspect}")
            shared = {utt: whole[spk] for utt, spk in self.speaker_of.items() if spk in whole}
            found[aspect] = self.numbers(f"utt2{aspect}") or shared
        return {aspect: scores for aspect, scores in found.items() if scores}

    def scale(self, name: str | None) -> Scale:
        """The named scale, else the data dir's, else the range of its scores."""
        scores = [*self.numbers("spk2score").values(), *self.numbers("utt2score").values()]
        stated = read_text(path).strip() if (path := self.data / "score_scale").exists() else None
        if not (name := "cefr" if self._written_as_cefr else name or stated):
            return Scale(min(scores), max(scores))
        scale = load_scale(name)
        self.check_scale(scale)
        return scale

    def check_scale(self, scale: Scale) -> None:
        for table in ("spk2score", "utt2score"):
            for key, score in self.numbers(table).items():
                text, where = self.cells(table)[key]
                if self._written_as_cefr and scale.name != "cefr":
                    raise UserError(f"{where}: '{text}' is a CEFR level, but the model learnt numbers. Use one scale.")
                if scale.name and not scale.lowest <= score <= scale.highest:
                    bounds = f"{scale.lowest:g} to {scale.highest:g}"
                    raise UserError(f"{where}: {text} is off the scale '{scale.name}' ({bounds}). Correct it.")

    @cached_property
    def groups(self) -> dict[str, dict[str, str]]:
        """Each speaker's gender, age group and L1, as far as they are known."""
        ages = self.numbers("spk2age")
        found = {
            "gender": {spk: _GENDERS.get(g.lower(), g.lower()) for spk, g in self.classes("spk2gender").items()},
            "age": {spk: next(g for g, limit in _AGE_GROUPS.items() if age < limit) for spk, age in ages.items()},
            "l1": self.classes("spk2l1"),
        }
        return {kind: members for kind, members in found.items() if members}

    def ratings(self, name: str) -> dict[str, list[float]]:
        """spk2ratings or utt2ratings: the scores of single raters, separated by spaces."""
        return {
            key: list(labels.parse_scores({str(k): (word, where) for k, word in enumerate(text.split())})[0].values())
            for key, (text, where) in self.cells(name).items()
        }

    def phone_scores(self) -> dict[str, dict[str, float]]:
        """utt2phone_scores, `utt PHONE score PHONE score ...`, as the mean score of each phone in each utterance."""
        found = {}
        for utterance, (text, where) in self.cells("utt2phone_scores").items():
            if len(words := text.split()) % 2:
                raise UserError(f"{where}: write a score after each phone.")
            scores = labels.parse_scores({str(k): (word, where) for k, word in enumerate(words[1::2])})[0]
            by_phone = defaultdict(list)
            for symbol, score in zip(words[::2], scores.values(), strict=True):
                by_phone[split_symbol(symbol)[0]].append(score)
            found[utterance] = {phone: fmean(values) for phone, values in by_phone.items()}
        return found
