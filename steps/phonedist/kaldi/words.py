"""What the symbols of a word CTM mean for fluency."""

import re

NOT_A_WORD, WORD, FILLER, PARTIAL = range(-1, 3)

_FILLER = re.compile(r"u+[hm]+|a+h+|e+[hr]+m*|h?m+|huh|hesitation")
_NON_SPEECH = re.compile(r"<.*>|\[.*\]|\+.*\+|!.*|sil|sp")


def word_kind(symbol: str) -> int:
    word = symbol.lower()
    if _FILLER.fullmatch(word.strip("%<>[]+")):
        return FILLER
    if word in ("<unk>", "[unk]", "<oov>"):
        return WORD
    if _NON_SPEECH.fullmatch(word):
        return NOT_A_WORD
    return PARTIAL if word.endswith(("-", "%partial%")) or word.startswith("-") else WORD


def plain_word(symbol: str) -> str:
    """In lower case, and without the number of a pronunciation variant."""
    return re.sub(r"\(\d+\)$", "", symbol.lower())
