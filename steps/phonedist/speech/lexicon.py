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
        for rule in r"""
        tion>SH_AH_N sion>ZH_AH_N ture>CH_ER ough>AO igh>AY tch>CH sch>S_K ch>CH sh>SH th>TH ph>F wh>W ck>K zh>ZH
        ng>NG qu>K_W ^kn>N ^wr>R gh>G ee>IY ea>IY ie>IY oo>UW ou>AW ow>OW oa>OW oi>OY oy>OY ai>EY ay>EY ei>EY ey>IY
        au>AO aw>AO ao>AW ew>UW ue>UW ar>AA_R or>AO_R [eiu]r>ER (?<=[^aeiou])le$>AH_L (?<=[td])ed$>IH_D
        (?<=...)ed$>D (?<=[sxzh])e?'?s$>IH_Z (?<=[ptkf])'?s$>S '?s$>Z a(?=[^aeiou]e$)>EY i(?=[^aeiou]e$)>AY
        o(?=[^aeiou]e$)>OW u(?=[^aeiou]e$)>UW (?<=...)e$> a$>AH o$>OW [iy]$>IY u$>UW c(?=[eiy])>S ^y>Y ^x>Z
        ([^aeiou])(?=\1)> a>AE e>EH i>IH o>AA u>AH y>IH c>K h>HH j>JH q>K x>K_S b>B d>D f>F g>G k>K l>L m>M n>N p>P
        r>R s>S t>T v>V w>W z>Z .>
        """.split()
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
                    raise UserError(f"{additions}:{number}: write a word, then phones of conf/phones/cmu39.txt.")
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
            at, sound = next((found.end(), sound) for rule, sound in _RULES if (found := rule.match(word, at)))
            sounds.append(sound)
    return " ".join(filter(None, sounds))
