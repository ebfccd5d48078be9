"""Which script a text is written in."""

import re

_LETTERS = "".join(filter(str.isalpha, map(chr, range(0x600, 0x700))))
_ARABIC = re.compile(f"[{_LETTERS}]+")


def is_mostly_arabic(text: str) -> bool:
    """By its letters, as an Arabic text may open with a drug's Latin name."""
    opening = text[:2000]
    rest = _ARABIC.sub("", opening)
    return len(opening) - len(rest) > sum(map(str.isalpha, rest))
