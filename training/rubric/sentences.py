"""A page as the sentences that the recipe reads and can cite."""

import re
from typing import NamedTuple

from language.sentences import sentence_spans
from training.preparation import prepare

# Text with no full stops is read, and cited, in pieces of at most this many words.
MOST_WORDS = 80

_WORD = re.compile(r"\S+")
_LETTER_OR_DIGIT = re.compile(r"\w")


class Sentence(NamedTuple):
    """`text` is prepared. The offsets count code points in the original."""

    text: str
    start: int
    end: int


def split(text: str) -> list[Sentence]:
    found = []
    for span in sentence_spans(text):
        words = [word.span() for word in _WORD.finditer(text, *span)]
        pieces = -(-len(words) // MOST_WORDS)
        for index in range(pieces):
            start = words[len(words) * index // pieces][0]
            end = words[len(words) * (index + 1) // pieces - 1][1]
            if _LETTER_OR_DIGIT.search(prepared := prepare(text[start:end])):
                found.append(Sentence(prepared, start, end))
    return found
