"""Pronunciations: the CMU dictionary that pocketsphinx ships, a user's additions, and guesses from spelling."""

import re
from functools import cache
from pathlib import Path

from pocketsphinx import get_model_path

from phonedist.kaldi.phones import split_symbol
from phonedist.runtime.errors import UserError
from phonedist.runtime.files import read_text
from phonedist.runtime.settings import RECIPE

NOISE_PHONE = "+SPN+"
_LEAST_PIECE = 4  # letters of a dictionary word that is trusted inside an unknown one

# Spelling patterns and their sounds. The first that matches wins.
_RULES = [
    (re.compile(pattern), sounds.replace("_", " "))
    for pattern, _, sounds in (
        rule.partition(">")
        for rule in [r"tion>SH_AH_N", r"sion>ZH_AH_N", r"ture>CH_ER", r"ough>AO", r"igh>AY", r"tch>CH", r"sch>S_K", r"ch>CH", r"sh>SH", r"th>TH", r"ph>F", r"wh>W", r"ck>K", r"zh>ZH", r"ng>NG", r"qu>K_W", r"^kn>N", r"^wr>R", r"gh>G", r"ee>IY", r"ea>IY", r"ie>IY", r"oo>UW", r"ou>AW", r"ow>OW", r"oa>OW", r"oi>OY", r"oy>OY", r"ai>EY", r"ay>EY", r"ei>EY", r"ey>IY", r"au>AO", r"aw>AO", r"ao>AW", r"ew>UW", r"ue>UW", r"ar>AA_R", r"or>AO_R", r"[eiu]r>ER", r"(?<=[^aeiou])le$>AH_L", r"(?<=[td])ed$>IH_D", r"(?<=...)ed$>D", r"(?<=[sxzh])e?'?s$>IH_Z", r"(?<=[ptkf])'?s$>S", r"'?s$>Z", r"a(?=[^aeiou]e$)>EY", r"i(?=[^aeiou]e$)>AY", r"o(?=[^aeiou]e$)>OW", r"u(?=[^aeiou]e$)>UW", r"(?<=...)e$>", r"a$>AH", r"o$>OW", r"[iy]$>IY", r"u$>UW", r"c(?=[eiy])>S", r"^y>Y", r"^x>Z", r"([^aeiou])(?=\1)>", r"a>AE", r"e>EH", r"i>IH", r"o>AA", r"u>AH", r"y>IH", r"c>K", r"h>HH", r"j>JH", r"q>K", r"x>K_S", r"b>B", r"d>D", r"f>F", r"g>G", r"k>K", r"l>L", r"m>M", r"n>N", r"p>P", r"r>R", r"s>S", r"t>T", r"v>V", r"w>W", r"z>Z", r".>"]
    )
]


@cache
def _cmu_dictionary() -> dict[str, str]:
    lines = read_text(Path(get_model_path("en-us/cmudict-en-us.dict"))).splitlines()
    return dict(line.split(" ", 1) for line in lines)


class Lexicon:
    """`additions` is a file of `word PHONE PHONE ...` lines, which take the place of the dictionary's."""

    def __init__(self, additions: Path | None = None) -> None:
        self._added: dict[str, list[str]] = {}
        self.guessed: dict[str, str] = {}
        known = set(read_text(RECIPE / "conf" / "phones" / "cmu39.txt").split())
        for number, line in enumerate(read_text(additions).split("\n") if additions else [], 1):
            if fields := line.split():
                phones = [split_symbol(phone.upper())[0] for phone in fields[1:]]
                if not phones or not known.issuperset(phones):
                    raise UserError(
                        f"{additions}:{number}: write a word, then phones of conf/phones/cmu39.txt."
                    )
                self._added.setdefault(fields[0].casefold(), []).append(" ".join(phones))

    def pronunciations(self, word: str) -> list[str]:
        """At least one. A word with no Latin letters is spoken noise."""
        word, cmu = word.removesuffix("-"), _cmu_dictionary()
        listed = [cmu[key] for key in (word, *(f"{word}({k})" for k in range(2, 5))) if key in cmu]
        return self._added.get(word) or listed or [self.guessed.setdefault(word, guess(word) or NOISE_PHONE)]


def guess(word: str) -> str:
    """Dictionary words within the word, and spelling rules for the rest."""
    cmu, sounds, at = _cmu_dictionary(), [], 0
    while at < len(word):
        ends = range(min(len(word), at + 20), at + _LEAST_PIECE - 1, -1)
        if end := next((end for end in ends if word[at:end] in cmu), 0):
            sounds.append(cmu[word[at:end]])
            at = end
        else:
            at, sound = next(
                (found.end(), sound) for rule, sound in _RULES if (found := rule.match(word, at))
            )
            sounds.append(sound)
    return " ".join(filter(None, sounds))
