"""Reading what someone wants assessed: an address, a text, a list of addresses or a table."""

import re
from dataclasses import dataclass

from annotator.services.collection import addresses
from annotator.services.collection.pages import address_in
from annotator.tables.pages import read_pages
from annotator.tables.reader import Table
from crawler.contract import clean_address
from language.messages import Message, Refused
from language.normalise import without_direction_marks

MOST_PAGES = 1000
MOST_LETTERS = 500_000
MOST_LETTERS_IN_ALL = 20_000_000

# A line that is an address, perhaps after a number or a bullet.
_ADDRESS_LINE = re.compile(r"(\S{1,6}\s+)?\W?(https?://.*|[\w-]+(\.[\w-]+)+(/\S*)?)", re.I)
# Not the Arabic stretching stroke, which Unicode counts as a letter.
_LETTER = re.compile(r"[^\W\d_\u0640]")


@dataclass(frozen=True)
class Given:
    """A page with no text is fetched. One with a `cause` could not be read, and is only listed."""

    url: str = ""
    text: str = ""
    title: str = ""
    id: str = ""
    cause: Message | None = None


def page(*, url: str = "", text: str = "", title: str = "", id: str = "") -> Given:
    if len(text) > MOST_LETTERS:
        raise Refused("A text may have %(limit)s characters at most.", limit=MOST_LETTERS)
    text, title, id = map(_storable, (text, title, id))
    if not (url or text):
        raise Refused("Give an address or a text.")
    if text and not _LETTER.search(text):
        raise Refused("This text has no words to assess.")
    return Given(clean_address(_storable(url)) if url else "", text, title, id)


def unreadable(id: str, title: str, refusal: Refused) -> Given:
    return Given(title=_storable(title[:80]), id=_storable(id), cause=refusal.message)


def pasted(typed: str, id: str = "") -> list[Given]:
    """A list where most lines are addresses; else one address, or one text."""
    bare = without_direction_marks(typed).strip()
    lines = [line.strip() for line in bare.splitlines() if line.strip()]
    if len(lines) > 1 and 2 * sum(map(_is_address, lines)) > len(lines):
        return _listed(bare)
    has_scheme = bare.lower().startswith(("http://", "https://"))
    if has_scheme and len(lines) == 1 and re.search(r"\shttps?://", bare, re.I):
        return _listed(bare)
    # An address copied from a browser's bar may hold spaces, but never a line break.
    if len(bare.split()) <= 1 or (has_scheme and len(lines) == 1):
        return [page(url=bare, id=id)]
    return [page(text=typed, id=id)]


def in_table(table: Table) -> list[Given]:
    """A row's text is assessed as it stands. A row with only an address is fetched."""
    require_few_enough(len(table.rows))
    if table.holding("url") is None and table.holding("text") is None:
        if len(table.columns) == 1 and _is_address(table.columns[0]):
            return _listed("\n".join([*table.columns, *(row.cells[0] for row in table.rows)]))
        raise table.lacks("url")
    pages = []
    for row in read_pages(table, needs_text=False):
        url, name = address_in(table, row), "" if row.id == row.url else row.id
        try:
            pages.append(page(url=url, text=row.text, title=row.title, id=name))
        except Refused as refusal:
            pages.append(unreadable(row.id, row.title, refusal))
    return pages


def require_few_enough(pages: int, letters: int = 0) -> None:
    if pages > MOST_PAGES or letters > MOST_LETTERS_IN_ALL:
        raise Refused(
            "A list may have %(pages)s pages and %(letters)s characters at most. Split it.",
            pages=f"{MOST_PAGES:,}",
            letters=f"{MOST_LETTERS_IN_ALL:,}",
        )


def _storable(text: str) -> str:
    """JSON can carry NUL and half of a surrogate pair, which no database column takes."""
    return text.encode(errors="replace").decode().replace("\0", "").strip()


def _is_address(line: str) -> bool:
    return bool(_ADDRESS_LINE.fullmatch(line))


def _listed(text: str) -> list[Given]:
    return [Given(url) for url in dict.fromkeys(addresses.read_list(text))]
