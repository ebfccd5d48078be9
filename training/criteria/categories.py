"""Word categories: Miyar's own small dictionary, or one in the format of LIWC's."""

import tomllib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import charset_normalizer

from language.messages import Refused
from language.normalise import fold

# The categories of each entry. An entry that ends in a star stands for any ending.
Dictionary = dict[str, list[str]]

LARGEST_FILE = 5 * 1024 * 1024
_ARABIC_PREFIXES = ("", "ال", "و", "وال", "ب", "بال", "ل", "لل", "ف", "فال", "كال")
# Without this, many short words would lose their first letter and pass for particles.
_SHORTEST_STEM = 3


@cache
def built_in() -> Dictionary:
    listed = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    entries: Dictionary = defaultdict(list)
    for category, words in listed.items():
        for word in fold(words).split():
            entries[word].append(category)
    return dict(entries)


def read(path: Path) -> Dictionary:
    """Numbered categories between two lines of “%”, then a line for each word with its numbers."""
    if path.stat().st_size > LARGEST_FILE:
        raise Refused("A dictionary may be %(most)s MB at most.", most=LARGEST_FILE // 2**20)
    # A list of word stems is too unlike prose to tell one code page from another.
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16"], threshold=1).best()
    if match is None:
        raise Refused("Save the dictionary as plain text in UTF-8.")
    names: dict[str, str] = {}
    entries: Dictionary = {}
    fences = 0
    for number, line in enumerate(str(match).splitlines(), 1):
        cells = fold(line).split()
        if cells == ["%"]:
            fences += 1
        elif fences == 1 and len(cells) > 1:
            names[cells[0]] = cells[1]
        elif cells:
            first = next((place for place, cell in enumerate(cells) if place and cell in names), 0)
            if fences != 2 or not first or any(c.isdigit() and c not in names for c in cells[1:]):
                raise _not_a_dictionary(number)
            entries[" ".join(cells[:first])] = [names[c] for c in cells[first:] if c in names]
    if not entries:
        raise _not_a_dictionary(1)
    return entries


def _not_a_dictionary(line: int) -> Refused:
    return Refused(
        "Line %(line)s of the dictionary cannot be read. It needs numbered categories between two "
        "lines that hold only a percent sign, then each word with its categories' numbers.",
        line=line,
    )


def of_word(word: str, dictionary: Dictionary) -> list[str]:
    """By the word's own entry, or else the longest starred one."""
    return next((dictionary[entry] for entry in _entries(word) if entry in dictionary), [])


def _entries(word: str) -> Iterator[str]:
    for prefix in _ARABIC_PREFIXES:
        stem = word.removeprefix(prefix)
        if word.startswith(prefix) and (prefix in ("", "و") or len(stem) >= _SHORTEST_STEM):
            yield stem
            yield from (f"{stem[:end]}*" for end in range(len(stem), 0, -1))
