"""The main text as one string, and the blocks in it."""

import copy
from collections.abc import Iterator
from typing import Any

import trafilatura
from lxml import etree
from lxml.html import HtmlElement

from crawler.contract import Block
from crawler.markup import text_of, tidy
from crawler.page.outline import SHORT, Outline
from crawler.page.restoring import Line, with_lists

_KINDS = {"head": "heading", "item": "item", "quote": "quote"}
_CONTAINERS = frozenset({"p", "list", "table", "div", "body", "ab", *_KINDS})
_NO_TEXT = ("style", "img", "link", "meta", "svg", "select", "input", "area", "noscript")
_FORMATTING = ("font", "b", "i", "u", "em", "strong")
_MENU_LINKS = 6
_SHORTEST = 600


def main_lines(page: Outline) -> list[Line]:
    tree = _without_menus(page)
    lines = _extracted(tree, fast=True)
    # trafilatura's slower extractors get a say where its first missed much of the page's prose.
    prose = sum(len(piece.text) for piece in page.pieces if len(piece.text) >= SHORT)
    if sum(len(text) for _, text in lines) < max(0.9 * prose, _SHORTEST):
        lines = _extracted(tree, fast=False)
    return with_lists(lines, page)


def _without_menus(page: Outline) -> HtmlElement:
    """A lighter copy of the tree. Most of a page's tags, and so of the time, are its menus."""
    tree = copy.copy(page.tree)
    etree.strip_elements(tree, *_NO_TEXT, with_tail=False)
    etree.strip_tags(tree, *_FORMATTING)
    for block in list(tree.iter("ul", "table")):
        links = list(block.iter("a"))
        if len(links) < _MENU_LINKS or next(block.iterancestors("article"), None) is not None:
            continue
        if sum(len(text_of(link)) + 1 for link in links) >= 0.9 * len(text_of(block)):
            block.clear(keep_tail=True)
    return tree


def _extracted(tree: HtmlElement, *, fast: bool) -> list[Line]:
    # Asking for XML only skips the library's own flattening.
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


def joined(lines: list[Line]) -> tuple[str, list[Block]]:
    blocks, start = [], 0
    for kind, text in lines:
        blocks.append(Block(kind, start, start + len(text)))
        start += len(text) + 1
    return "\n".join(text for _, text in lines), blocks
