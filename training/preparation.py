"""The form of a page that models read."""

import re
import unicodedata
from collections.abc import Iterator

from language.normalise import unify
from training.jobs import Page

_NOT_A_WORD = re.compile(r"[^\w\s]")
# By Unicode category. Pictures and ornaments part words; loose and invisible marks do not.
# Currency and mathematical signs carry meaning, and stay.
_SYMBOLS = {"So": " ", "Sk": " ", "Cc": " ", "Co": " ", "Cf": "", "Mn": ""}


def prepare(text: str) -> str:
    """Without diacritics, tatweel and symbols, and with one form for each letter."""
    return " ".join(_NOT_A_WORD.sub(_unless_symbol, unify(text)).split())


def _unless_symbol(match: re.Match[str]) -> str:
    return _SYMBOLS.get(unicodedata.category(match[0]), match[0])


def full_text(page: Page) -> str:
    return f"{page.title}\n{page.text}" if page.title else page.text


def passages(text: str, most_words: int) -> Iterator[str]:
    """The text in pieces of about equal length, none over `most_words`."""
    words = text.split()
    count = -(-len(words) // most_words)
    for index in range(count):
        yield " ".join(words[len(words) * index // count : len(words) * (index + 1) // count])
