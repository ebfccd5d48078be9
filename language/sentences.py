"""Splitting Arabic and English text into sentences, by offsets that count code points."""

import re

from language.normalise import fold

# Words whose full stop never ends a sentence. A single letter, such as د. or J., is one too.
_TITLES = frozenset(
    fold("dr drs prof mr mrs ms st mt vs cf approx ca e.g i.e أ.د ا.د أ.م ص.ب ق.م").split()
)
# Words whose full stop ends a sentence unless a number follows.
_BEFORE_A_NUMBER = frozenset(
    fold("no nos fig figs vol p pp al jan feb mar apr jun jul aug sep sept oct nov dec").split()
)
# Words after which a capital letter names a kind, as in "vitamin D.", and is no initial.
_BEFORE_A_LETTER = frozenset(
    fold("vitamin hepatitis type group influenza فيتامين وفيتامين بفيتامين الكبد النوع").split()
)

_LINE = re.compile(r"[^\n\r\v\f\x85\u2028\u2029]+")
_STOP = re.compile(r"[.!?؟۔…]+[\"'”’»)\]]*")
_NEXT = re.compile(r"\s*(\S?)")
_OPENERS = "\"'“‘«(["
_ARABIC_LETTER = re.compile("[\u0621-\u064a]")
_DOTTED_LETTERS = re.compile(r"(?:\w{1,2}\.)+\w")
_LOOK_BACK = 40


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """Each sentence's start and end, without the white space around it. A line's end is an end."""
    spans = []
    for line in _LINE.finditer(text):
        start = line.start()
        for stop in _STOP.finditer(text, line.start(), line.end()):
            before = text[max(start, stop.start() - _LOOK_BACK) : stop.start()]
            if _is_an_end(before, stop):
                spans.append(_trimmed(text, start, stop.end()))
                start = stop.end()
        spans.append(_trimmed(text, start, line.end()))
    return [(start, end) for start, end in spans if start < end]


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def _is_an_end(before: str, stop: re.Match[str]) -> bool:
    after = _NEXT.match(stop.string, stop.end())
    following = after[1] if after else ""
    spaced = stop.string[stop.end() : stop.end() + 1].isspace()
    # Arabic sentences often run together; 2.5 and who.int do not come apart.
    if following.islower() or not (spaced or _ARABIC_LETTER.match(following)):
        return False
    if stop[0] != ".":
        return True
    words = [word.lstrip(_OPENERS) for word in fold(before).split()]
    if not words or before[-1].isspace():
        return bool(words)
    return not _is_shortened(words, following)


def _is_shortened(words: list[str], following: str) -> bool:
    word = words[-1]
    if word.isdigit():
        return len(words) == 1  # The number of an item in a list.
    if word in _BEFORE_A_NUMBER and following.isdigit():
        return True
    if len(word) == 1 and word.isalpha():
        return len(words) == 1 or not (words[-2] in _BEFORE_A_LETTER or words[-2].isdigit())
    is_dotted = bool(_DOTTED_LETTERS.fullmatch(word)) and word.replace(".", "").isalpha()
    return word in _TITLES or word in ("ود", "لد") or is_dotted


def _trimmed(text: str, start: int, end: int) -> tuple[int, int]:
    piece = text[start:end]
    return end - len(piece.lstrip()), start + len(piece.rstrip())
