"""Whether a rewritten sentence still says what the original said, as far as can be checked."""

import re
from collections import Counter

from language.normalise import fold

_ARABIC = re.compile("[\u0621-\u064a]")
_LATIN = re.compile("[A-Za-z]")
_NUMBER = re.compile(r"\d+(?:\.\d+)*")
_THOUSANDS = re.compile(r"(?<=\d)[,٬](?=\d{3}(?!\d))")
_DECIMAL_COMMA = re.compile(r"(?<=\d),(?=\d)")
_NEGATION = re.compile(
    r"\b(?:no|not|never|none|nor|neither|nothing|nobody|without|cannot)\b|n['’]t\b"
    r"|\b[وف]?(?:لا|لم|لن|ليس|ليست|ليسوا|[بل]?غير|ب?دون|بلا|[بل]?عدم)\b"
)


def language_of(text: str) -> str:
    """By script: "ar", "en" for any Latin text, or "" for a text with the letters of neither."""
    arabic, latin = len(_ARABIC.findall(text)), len(_LATIN.findall(text))
    if not arabic and not latin:
        return ""
    return "ar" if arabic >= latin else "en"


def is_garbled(original: str, rewritten: str) -> bool:
    """Empty, or far from the original's length, as when a model stops early or loops."""
    return not rewritten.strip() or not (
        len(original) / 2 - 10 <= len(rewritten) <= len(original) * 2 + 20
    )


def fault(original: str, rewritten: str) -> str | None:
    """The key in DISCARDS of what is wrong with a copy, or None."""
    if is_garbled(original, rewritten) or language_of(original) != language_of(rewritten):
        return "garbled"
    before, after = fold(original), fold(rewritten)
    if _numbers(before) != _numbers(after):
        return "number"
    if len(_NEGATION.findall(before)) != len(_NEGATION.findall(after)):
        return "negation"
    return "unchanged" if before == after else None


def _numbers(text: str) -> Counter[str]:
    return Counter(_NUMBER.findall(_DECIMAL_COMMA.sub(".", _THOUSANDS.sub("", text))))
