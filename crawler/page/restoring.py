"""Putting back what the extractor takes for a menu, but reviewers score.

Health pages list symptoms and sources in a few words each, often as links.
"""

import bisect
import itertools
import re
from collections.abc import Iterator
from typing import Any

from lxml.html import HtmlElement

from crawler.contract import Reference
from crawler.markup import text_of, tidy
from crawler.page.outline import HEADINGS, Outline, fold_short, line_of, pattern

Line = tuple[Any, str]

_PARAGRAPH = 80
_MOST = 300
_WIDGET = re.compile(r"share|social|tags|meta|toc|pag(?:er|ination)|widget", re.IGNORECASE)
_LEADS_AWAY = pattern(
    r"أيضا|ذات صلة|متعلق|مشابه|يهمك|المزيد|محتويات|مقالات|مواضيع|شارك|تابع|وسوم|related|also|more"
    r"|contents|share|links|follow"
)


class _Extracted:
    """Finds the line that holds some text, whatever the white space in either."""

    def __init__(self, lines: list[Line]) -> None:
        packed = [text.replace(" ", "") for _, text in lines]
        self._text = "".join(packed)
        self._ends = list(itertools.accumulate(map(len, packed)))

    def line_ending(self, text: str) -> int | None:
        wanted = text.replace(" ", "")[-_PARAGRAPH:]
        at = self._text.find(wanted) if wanted else -1
        return None if at < 0 else bisect.bisect_left(self._ends, at + len(wanted))


def with_lists(lines: list[Line], page: Outline) -> list[Line]:
    """Add the lists, with their introductions, that follow a paragraph of the main text."""
    extracted = _Extracted(lines)
    added: dict[int, list[Line]] = {}
    paragraphs = [piece for piece in page.pieces if len(piece.text) >= _PARAGRAPH]
    holders = {line_of(piece.element).getparent() for piece in paragraphs}
    lists = (one for one in page.tree.iter("ul", "ol") if one.getparent() in holders)
    for list_ in itertools.islice(lists, _MOST):
        items = [text for item in list_.iter("li") if (text := _own_text(item))]
        if not items or _is_kept(items, extracted) or not _is_content(list_, page):
            continue
        lead: list[Line] = []
        for earlier in itertools.islice(_before(list_), 12):
            text = text_of(earlier)
            if (at := extracted.line_ending(text)) is not None and len(text) > 3:
                added.setdefault(at, []).extend(lead + [("item", item) for item in items])
                break
            if earlier is next(_before(list_)) and len(text) < _PARAGRAPH:
                lead = [("heading" if earlier.tag in HEADINGS else "paragraph", text)]
    return [one for at, line in enumerate(lines) for one in (line, *added.get(at, ()))]


def _is_kept(items: list[str], extracted: _Extracted) -> bool:
    """An item's few words may also stand in a sentence, so two are sought together."""
    longest = max(items, key=len)
    runs = ["".join(items[:2]), "".join(items[-2:]), longest * (len(longest) > _PARAGRAPH / 2)]
    return any(extracted.line_ending(run) is not None for run in runs)


def _is_content(list_: HtmlElement, page: Outline) -> bool:
    if page.is_elsewhere(list_) or _WIDGET.search(list_.get("class", "") + list_.get("id", "")):
        return False
    links = list_.findall(".//a[@href]")
    if 2 * sum(len(text_of(link)) for link in links) < len(text_of(list_)):
        return True
    # A list of links is content only where a sentence introduces it.
    introduction = "".join(map(text_of, itertools.islice(_before(list_), 1)))[-_PARAGRAPH:]
    is_contents = all(link.get("href").startswith("#") for link in links)
    leads_away = is_contents or _LEADS_AWAY.search(fold_short(introduction))
    return introduction.endswith(":") and not leads_away


def _before(element: HtmlElement) -> Iterator[HtmlElement]:
    earlier = element.itersiblings(preceding=True)
    return (one for one in earlier if one.tag not in ("script", "style") and text_of(one))


def _own_text(item: HtmlElement) -> str:
    inner = (one for one in item if one.tag not in ("ul", "ol", "script", "style"))
    parts = [item.text or "", *("".join(one.itertext()) + (one.tail or "") for one in inner)]
    return tidy("".join(parts))


def with_references(lines: list[Line], heading: str, references: list[Reference]) -> list[Line]:
    present = _letters(" ".join(text for _, text in lines))
    missing = [one.text for one in references if _letters(one.text)[:60] not in present]
    if not missing:
        return lines
    is_headed = not heading or any(text == heading for _, text in lines)
    return lines + [("heading", heading)] * (not is_headed) + [("item", text) for text in missing]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
