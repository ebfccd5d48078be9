"""The sources that a page cites."""

import re
from collections.abc import Iterator

from lxml.html import HtmlElement

from crawler.contract import Reference
from crawler.markup import text_of
from crawler.page.outline import HEADINGS, Outline, line_of, listed, pattern, string_of

_NAME = r"(?:ال)?(?:مراجع|مصادر|مصدر|هوامش)"
_HEADING = pattern(
    rf"^(?:(?:قائمة |أهم |عرض )?{_NAME}(?: و ?{_NAME})?(?: العلمية| الطبية| المقالة?| المعلومات)?"
    r"|(?:selected |article |show |view )?(?:references?|sources?|bibliography|citations|footnotes)"
    r"(?: (?:and|&) \w+(?: \w+)?)?|works cited)(?: ?\(\d+\))? ?(?::|[+-]?$)"
)
_SCHOLARLY = re.compile(r"doi\.org/10\.|pubmed\.ncbi\.|ncbi\.nlm\.nih\.gov/(?:pubmed|pmc|books)")
_MOST = 500
_LONGEST = 1000


def find_references(page: Outline) -> tuple[str, list[Reference]]:
    """The heading of the page's list of sources, if it has one, and the sources."""
    for at in list(page.matching(_HEADING))[-5:][::-1]:
        text, element = page.pieces[at]
        if page.is_elsewhere(element):
            continue
        if found := _distinct(_under_heading(page, text, element)):
            return text.partition(":")[0].strip(), found
    for section in page.marked["references"][:20]:
        entries = (_reference(page, item) for item in section.iter("li"))
        if not page.is_elsewhere(section) and (found := _distinct(entries)):
            return "", found
    return "", _distinct(_declared(page)) or _distinct(_cited_in_passing(page))


def _under_heading(page: Outline, text: str, element: HtmlElement) -> Iterator[Reference]:
    line = line_of(element)
    whole = text_of(line)
    if not whole.startswith(text) or (element.tag == "a" and line.tag == "li"):
        return
    label = text.partition(":")[0]
    if rest := whole[len(label) :].strip(" :+-"):
        # The sources share the heading's block, as in "المصدر: منظمة الصحة العالمية".
        items = list(line.iter("li")) or list(line.iterfind(".//a[@href]"))
        if len(items) > 1 or (items and items[0].tag == "li"):
            yield from (_reference(page, item) for item in items)
        elif ":" in whole[: len(label) + 2]:
            yield Reference(rest, _reference(page, line).url)
        return
    while line.getnext() is None and text_of(line.getparent()) == whole and line.tag != "body":
        line = line.getparent()
    for sibling in line.itersiblings():
        if sibling.tag in HEADINGS or sibling.tag in ("footer", "hr") or page.is_elsewhere(sibling):
            return
        if sibling.tag in ("script", "style", "form"):
            continue
        items = list(sibling.iter("li"))
        entries = items or list(sibling.iter("p")) or [sibling]
        yield from (_reference(page, entry) for entry in entries)
        if items or (sibling.tag != "p" and text_of(sibling)):
            return


def _reference(page: Outline, entry: HtmlElement) -> Reference:
    hrefs = (a.get("href", "") for a in entry.iter("a"))
    urls = (page.resolve(href) for href in hrefs if href and not href.startswith("#"))
    return Reference(text_of(entry).lstrip("↑^ "), next(filter(None, urls), ""))


def _declared(page: Outline) -> Iterator[Reference]:
    for work in page.works:
        for cited in listed(work.get("citation")):
            fields = cited if isinstance(cited, dict) else {"name": cited, "url": cited}
            url = string_of(fields.get("url"))
            url = page.resolve(url) if url.startswith("http") else ""
            yield Reference(string_of(fields.get("name") or fields.get("headline")) or url, url)


def _cited_in_passing(page: Outline) -> Iterator[Reference]:
    for link in page.links:
        if _SCHOLARLY.search(link.href) and not page.is_elsewhere(link.element):
            url = page.resolve(link.href)
            yield Reference(link.text or url, url)


def _distinct(references: Iterator[Reference]) -> list[Reference]:
    sized = (one for one in references if 0 < len(one.text) <= _LONGEST)
    return list(dict.fromkeys(sized))[:_MOST]
