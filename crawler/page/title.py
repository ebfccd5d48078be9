"""The headline that a reader sees, which is often not the <title>."""

import re

from lxml.html import HtmlElement

from crawler.markup import text_of, tidy
from crawler.page.outline import Outline, has_role, string_of, types_of
from language.normalise import fold

_SEPARATOR = re.compile(r"\s+[-–—|»«•·:]{1,2}\s+|\s*\|\s*")
_LONGEST = 300


def find_headline(page: Outline) -> tuple[str, HtmlElement | None]:
    """The title, and the element that shows it if there is one."""
    sites = site_names(page)
    declared = _declared(page, sites)
    hints = [_words(title) for title in declared + title_parts(page)[:1]]

    def likeness(heading: HtmlElement) -> float:
        words = _words(text_of(heading))
        return max((len(words & hint) / len(words | hint) for hint in hints if hint), default=0)

    main = [h1 for h1 in page.tree.iter("h1") if _may_be_headline(h1, sites)]
    best = max(main, key=likeness, default=None)
    if best is None or likeness(best) < 0.3:
        lesser = [one for one in page.tree.iter("h2", "h3", "h4") if _may_be_headline(one, sites)]
        rival = max(lesser, key=likeness, default=None)
        if rival is not None and likeness(rival) >= 0.6:
            best = rival
        elif best is not None and not likeness(best):
            own = (h1 for h1 in main if not _is_furniture(h1))
            best = next(own, None if declared else best)
    if best is not None:
        return text_of(best), best
    title = next(iter(declared), "")[:_LONGEST]
    shown = (piece.element for piece in page.pieces if piece.text == title)
    return title, next((one for one in shown if not _is_furniture(one)), None)


def _is_furniture(element: HtmlElement) -> bool:
    return next(element.iterancestors("nav", "aside", "footer", "a"), None) is not None


def site_names(page: Outline) -> set[str]:
    """What the site calls itself, folded."""
    names = [page.meta.get("og:site_name", ""), page.meta.get("application-name", "")]
    names += [string_of(t.get("name")) for t in page.things if "WebSite" in types_of(t)]
    for work in page.works:
        if isinstance(publisher := work.get("publisher"), dict):
            names.append(string_of(publisher.get("name")))
    return {fold(name) for name in names if name}


def title_parts(page: Outline) -> list[str]:
    return _SEPARATOR.split(tidy(page.tree.findtext(".//title") or "")[:_LONGEST])


def _declared(page: Outline, sites: set[str]) -> list[str]:
    titles = [string_of(work.get("headline")) for work in page.works]
    titles += [page.meta.get("og:title", ""), tidy(page.tree.findtext(".//title") or "")]
    return [_without_site(title, sites) for title in titles if title]


def _without_site(title: str, sites: set[str]) -> str:
    parts = [part for part in _SEPARATOR.split(title) if part and fold(part) not in sites]
    if not parts:
        return title
    # The site's name comes last more often than first.
    return parts[0] if 2 * len(parts[0]) >= max(map(len, parts)) else max(parts, key=len)


def _may_be_headline(heading: HtmlElement, sites: set[str]) -> bool:
    text = text_of(heading)
    if not 0 < len(text) <= _LONGEST or fold(text) in sites:
        return False
    leads_home = heading.xpath("(.//a | parent::a)[@href='/' or @rel='home']")
    return not (leads_home or has_role(heading, "logo") or has_role(heading.getparent(), "logo"))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", fold(text)))
