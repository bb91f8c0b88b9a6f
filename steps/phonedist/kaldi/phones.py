"""The phone inventory, and what the symbols of an alignment mean."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from phonedist.runtime.errors import UserError, listing
from phonedist.runtime.files import read_text

SILENCE, NOISE, UNLISTED = -1, -2, -3  # labels of segments that are not phones of the inventory
NO_MARK, BEGIN, INSIDE, END, SINGLE = range(5)
MAX_PHONES = 400
MAX_UNLISTED_SHARE = 0.2

_MARKS = {"_B": BEGIN, "_I": INSIDE, "_E": END, "_S": SINGLE}
_ARPABET_VOWEL = re.compile(r"A[AEHOWXY]|AXR|E[AHRY]|I[AHXY]|O[HWY]|U[AHWX]", re.IGNORECASE)
_VOWEL_LETTERS = "aeiouæɐɑɒɔəɘɚɛɜɝɞɤɨɪɯɵøœɶʉʊʌʏ@"
_SILENCES = {"sil", "sp", "pau", "h#", "epi", "eps", "silence"}
_NOISES = {"spn", "nsn", "lau", "brh", "cgh", "smk", "noi", "unk", "oov", "noise", "laughter", "gbg"}


def split_symbol(symbol: str) -> tuple[str, int]:
    """The phone's name without position mark and stress, and the mark."""
    mark = _MARKS.get(symbol[-2:], NO_MARK) if len(symbol) > 2 else NO_MARK
    name = symbol[:-2] if mark else symbol
    return (name[:-1] if name[-1] in "012" and _ARPABET_VOWEL.fullmatch(name[:-1]) else name), mark


def is_vowel(name: str) -> bool:
    return name[0].lower() in _VOWEL_LETTERS and name.upper() not in ("EL", "EM", "EN", "ENG")


@dataclass
class SymbolTable:
    """What a lang or alignment dir says of its phones. An empty one knows the usual silences only."""

    path: Path | None = None
    by_number: dict[str, str] = field(default_factory=dict)
    silences: set[str] = field(default_factory=set)

    @classmethod
    def read(cls, phones_txt: Path | None, lang: Path | None) -> SymbolTable:
        table = cls(phones_txt)
        for number, line in enumerate(read_text(phones_txt).split("\n") if phones_txt else [], 1):
            if not (fields := line.split()):
                continue
            if len(fields) != 2 or not fields[1].isdecimal() or fields[1] in table.by_number:
                raise UserError(f"{phones_txt}:{number}: write `symbol number`, and use each number once.")
            table.by_number[fields[1]] = fields[0]
        if lang and (path := lang / "phones" / "silence.txt").exists():
            table.silences = {split_symbol(symbol)[0] for symbol in read_text(path).split()}
        return table

    def spell(self, symbols: list[str], source: Path) -> list[str]:
        """Turn integer phones into their symbols."""
        numbers = [symbol for symbol in symbols if symbol.isdecimal()]
        if len(numbers) < len(symbols):  # some phone sets, such as X-SAMPA, have digits among their names
            return symbols
        if not self.path:
            raise UserError(f"{source} has integer phones. Pass --lang, a folder with the model's phones.txt.")
        if unknown := [number for number in numbers if int(number) == 0 or number not in self.by_number]:
            raise UserError(
                f"{source} has phones {listing(unknown)}, which {self.path} lacks. Use the aligner's phones.txt."
            )
        return [self.by_number[number] for number in numbers]

    def pause_label(self, name: str) -> int | None:
        """SILENCE or NOISE for a name that is no phone."""
        plain = name.lower().strip("<[]+!*").removesuffix(">") if name not in ("<s>", "</s>") else "sil"
        if self.silences and name not in self.silences and name in self.names:
            return None
        if plain in _SILENCES:
            return SILENCE
        return NOISE if plain in _NOISES or name in self.silences else None

    @cached_property
    def names(self) -> list[str]:
        ordered = (self.by_number[number] for number in sorted(self.by_number, key=int))
        return list(dict.fromkeys(split_symbol(s)[0] for s in ordered if s != "<eps>" and s[0] != "#"))

    def phones_among(self, symbols: Iterable[str]) -> list[str]:
        names = dict.fromkeys(split_symbol(symbol)[0] for symbol in symbols)
        return [name for name in names if self.pause_label(name) is None]


def read_inventory(path: Path, table: SymbolTable) -> list[str]:
    """A list of phones, a line each; Kaldi's phones.txt will do too."""
    symbols = [line.split()[0] for line in read_text(path).split("\n") if line.strip()]
    return table.phones_among(symbol for symbol in symbols if symbol != "<eps>" and symbol[0] != "#")


def label_symbols(
    counts: dict[str, int], inventory: list[str], table: SymbolTable, source: Path
) -> tuple[dict[str, tuple[int, int]], list[str]]:
    """Each symbol's (label, mark), and the phones that the inventory lacks.

    Phones are matched by name, in any letter case where neither side tells two phones apart by case.
    """
    if not 2 <= len(inventory) <= MAX_PHONES:
        raise UserError(
            f"{source}: found {len(inventory)} phones ({listing(inventory)}), but 2 to {MAX_PHONES} are needed. "
            "Give an alignment of phones, not of words or states."
        )
    spoken = table.phones_among(counts)
    caseless = all(len({name.lower() for name in names}) == len(names) for names in (inventory, spoken))
    fold = str.lower if caseless else str
    index = {fold(name): label for label, name in enumerate(inventory)}
    labels, unlisted = {}, Counter[str]()
    for symbol, count in counts.items():
        name, mark = split_symbol(symbol)
        labels[symbol] = table.pause_label(name) or index.get(fold(name), UNLISTED), mark
        if labels[symbol][0] == UNLISTED:
            unlisted[name] += count
    listed = sum(count for symbol, count in counts.items() if labels[symbol][0] >= 0)
    if unlisted.total() > MAX_UNLISTED_SHARE * (listed + unlisted.total()):
        raise UserError(
            f"{source} uses another phone set: {listing(sorted(unlisted))} are not in the inventory "
            f"({listing(inventory)}). Align with the same phone set, or pass the right --phones or --lang."
        )
    return labels, sorted(unlisted)


def pair_names(phones: list[str]) -> list[str]:
    return [f"{a} {b}" for i, a in enumerate(phones) for b in phones[i + 1 :]]
