"""From text as people type it to the words that they would say."""

import re
import unicodedata

lazy from num2words import num2words

_ABBREVIATIONS = {
    "mr": "mister",
    "mrs": "missus",
    "dr": "doctor",
    "etc": "et cetera",
    "ok": "okay",
    "vs": "versus",
}
_SIGNS = {"&": "and", "%": "percent", "+": "plus", "=": "equals", "@": "at", "°": "degrees"}
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro"}
_NOTES = re.compile(r"\[[^\]]*\]|<[^>]*>")  # such as [noise]
_NUMBER = re.compile(
    r"([$£€])?([0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.([0-9]+)|:([0-5][0-9])\b|(st|nd|rd|th|'?s)\b)?"
)
_WORD = re.compile(r"[^\W\d_]+(?:'[^\W\d_]+)*(?:-(?=\s|$))?")


def spoken_words(text: str) -> list[str]:
    """Lower-case words without punctuation. A broken-off word keeps its final hyphen."""
    text = re.sub(r"[’‘`´ʼ]", "'", _NOTES.sub(" ", text))
    text = "".join(c for c in unicodedata.normalize("NFKD", text.casefold()) if not unicodedata.combining(c))
    text = _NUMBER.sub(lambda match: f" {_say_number(*match.groups())} ", text)
    text = "".join(f" {_SIGNS[c]} " if c in _SIGNS else c for c in re.sub(r"-+(?=\s*-)|-(?=\S)", " ", text))
    return " ".join(_ABBREVIATIONS.get(word, word) for word in _WORD.findall(text)).split()


def _say_number(currency: str | None, whole: str, decimals: str | None, minutes: str | None, suffix: str | None) -> str:
    def spell(digits: str) -> str:
        return " ".join(num2words(int(digit)) for digit in digits)

    digits = whole.replace(",", "")
    if len(digits) > (15 if "," in whole else 7) or (digits[0] == "0" and len(digits) > 1 and not minutes):
        return spell(digits + (decimals or "") + (minutes or ""))
    is_year = len(whole) == 4 and 1100 <= int(digits) < 2100 and not (currency or decimals)
    is_plural = bool(suffix and suffix[-1] == "s")
    said = num2words(int(digits), to="ordinal" if suffix and not is_plural else "year" if is_year else "cardinal")
    if is_plural:
        said = re.sub("y$", "ie", said) + "s"
    unit = _CURRENCIES[currency] + "s" * (digits != "1") if currency else ""
    if currency and len(decimals or "") == 2:
        return f"{said} {unit} {num2words(int(decimals or 0)) if decimals != '00' else ''}"
    if minutes:
        said += " o'clock" if minutes == "00" else f" {'oh ' * (minutes[0] == '0')}{num2words(int(minutes))}"
    return f"{said} point {spell(decimals)} {unit}" if decimals else f"{said} {unit}"
