"""The main text as one string, and the blocks in it."""

import re
from collections.abc import Iterator
from typing import Any

import trafilatura
from lxml.html import HtmlElement

from crawler.contract import Block, Reference
from crawler.markup import tidy

Line = tuple[Any, str]

_KINDS = {"head": "heading", "item": "item", "quote": "quote"}
_CONTAINERS = frozenset({"p", "list", "table", "div", "body", "ab", *_KINDS})
# The quick extractor stands if it finds this much. Below it, trafilatura's others get a say.
_ENOUGH = 1000


def main_lines(tree: HtmlElement) -> list[Line]:
    lines = _extracted(tree, fast=True)
    if sum(len(text) for _, text in lines) < _ENOUGH:
        return _extracted(tree, fast=False)
    return lines


def _extracted(tree: HtmlElement, *, fast: bool) -> list[Line]:
    # Asking for XML only skips the library's own flattening. It works on a copy of the tree.
    found: Any = trafilatura.bare_extraction(
        tree, fast=fast, include_comments=False, output_format="xml"
    )
    return [] if found is None else list(_lines(found.body, "paragraph"))


def _lines(element: Any, kind: str) -> Iterator[Line]:
    if element.tag == "row":
        cells = [" ".join(text for _, text in _lines(cell, kind)) for cell in element]
        # Older sites lay whole pages out in tables. Those cells hold paragraphs, not values.
        if max(map(len, cells), default=0) < 400:
            if any(cells):
                yield "row", " | ".join(cells).strip(" |")
            return
    kind = _KINDS.get(element.tag, kind)
    run = [element.text or ""]
    for child in element:
        if child.tag in _CONTAINERS or child.tag in ("lb", "row", "cell"):
            if text := tidy("".join(run)):
                yield kind, text
            run = []
            yield from _lines(child, kind)
        else:
            run += child.itertext()
        run.append(child.tail or "")
    if text := tidy("".join(run)):
        yield kind, text


def with_references(lines: list[Line], heading: str, references: list[Reference]) -> list[Line]:
    """Put back the sources that the extractor took for a menu: reviewers score them."""
    present = _letters(" ".join(text for _, text in lines))
    missing = [one.text for one in references if _letters(one.text)[:60] not in present]
    if not missing:
        return lines
    is_headed = not heading or any(text == heading for _, text in lines)
    return lines + [("heading", heading)] * (not is_headed) + [("item", text) for text in missing]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def joined(lines: list[Line]) -> tuple[str, list[Block]]:
    blocks, start = [], 0
    for kind, text in lines:
        blocks.append(Block(kind, start, start + len(text)))
        start += len(text) + 1
    return "\n".join(text for _, text in lines), blocks
