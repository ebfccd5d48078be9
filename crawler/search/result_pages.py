"""Reading Google's and Bing's result pages.

The rules rest on headings, ids and links, which outlive the engines' generated class names and
are the same in every interface language.
"""

import re

from lxml.html import HtmlElement

from crawler.markup import parse, text_of, tidy
from crawler.search.links import absolute, engine_of, engine_path, hit, parameter
from crawler.search.terms import PAGE_SIZE, Engine, ResultPage
from language.messages import Refused
from language.normalise import fold


def _has_class(name: str) -> str:
    return f"contains(concat(' ', normalize-space(@class), ' '), ' {name} ')"


_GOOGLE_EXTRAS = (
    "ancestor::*[@id='tads' or @id='tadsb' or @id='bottomads' or @id='tvcap' or @id='rhs'"
    " or @data-text-ad or @data-initq or @data-vid or @data-subtree='aimc'"
    " or self::g-scrolling-carousel or self::g-section-with-header"
    f" or {_has_class('related-question-pair')}]"
)
_TITLES = {
    "google": [
        f"//a[@href]//h3[not(ancestor::table or {_GOOGLE_EXTRAS})]",
        # The phone layout has no h3.
        f"//a[@href]//*[@role='heading' and @aria-level='3'][not({_GOOGLE_EXTRAS})]",
    ],
    "bing": [
        f"//*[@id='b_results' or @id='b_topw']/li[{_has_class('b_algo')}]"
        "[not(.//*[contains(@class, 'b_adSlug')])]/descendant::h2[.//a or ancestor::a][1]"
    ],
}
_NOT_RESULTS = ("/search", "/aclk", "/aclick", "/maps", "/imgres", "/preferences")
_CAPTCHA = (
    "//*[@id='captcha-form' or @id='recaptcha' or @id='turnstile-widget' or @id='b_captcha'"
    f" or {_has_class('captcha')} or {_has_class('g-recaptcha')}]"
)
_EMPTY = {"google": "//*[@id='search'][not(.//a)]", "bing": f"//*[{_has_class('b_no')}]"}
_EMPTY_WORDS = re.compile(
    "did not match any documents|no results found for|there are no results for"
    "|لم ينجح بحثك|لم يتطابق بحثك|لم يطابق|لا توجد (اي )?نتائج|لم يتم العثور علي (اي )?نتائج"
)
_CURRENT_PAGE = {
    "google": "//td[not(.//a)][../td/a[contains(@href, 'start=')]]",
    "bing": f"//a[{_has_class('sb_pagS')}]",
}


def read_result_page(html: str, url: str) -> ResultPage:
    """`url` is the address from which the page was saved, or ""."""
    tree = parse(html)
    title = tidy(tree.findtext(".//title") or "")
    engine = _engine(tree, url, title)
    links = _links(tree, engine)
    if not links and tree.xpath(_CAPTCHA):
        # Google's check shows the wanted address as its title, and keeps a token in its "q" field.
        wanted = parameter(url, "continue") or title
        query = parameter(wanted, "q") if engine == "google" else _query(tree, url)
        return ResultPage(engine, "captcha", tidy(query))
    query, first = _query(tree, url), _first_rank(tree, engine, url)
    if links:
        hits = [hit(rank, *link, engine) for rank, link in enumerate(links, first or 1)]
        return ResultPage(engine, "ok", query, first, hits)
    if tree.xpath(_EMPTY[engine]) or _EMPTY_WORDS.search(fold(_visible_text(tree))):
        return ResultPage(engine, "no results", query, first)
    raise Refused(
        "No results could be read from this %(engine)s page. Wait until they show, then save it "
        "as “Webpage, Complete” or “Single File”.",
        engine=engine.title(),
    )


def _engine(tree: HtmlElement, url: str, title: str) -> Engine:
    if engine := engine_of(url):
        return engine
    if tree.xpath("//*[@id='b_results' or @id='b_content' or @id='b_header' or @id='sb_form']"):
        return "bing"
    google = "//*[@id='rso' or @id='rcnt' or @id='search' and ancestor::*[@id='center_col']]"
    if tree.xpath(f"{google} | //form[@id='captcha-form']") or re.search(r" - .*Google", title):
        return "google"
    raise Refused("This is not a result page of Google or Bing, nor a provider's JSON reply.")


def _links(tree: HtmlElement, engine: Engine) -> list[tuple[str, str]]:
    for titles in _TITLES[engine]:
        links = [
            (link, text_of(heading))
            for heading in tree.xpath(titles)
            for href in heading.xpath("(ancestor::a/@href | .//a/@href)[1]")
            if _is_result(link := absolute(href, engine))
        ]
        if links:
            return links
    return []


def _is_result(link: str) -> bool:
    return (
        link.lower().startswith(("http://", "https://"))
        and engine_path(link) not in _NOT_RESULTS
        and "googleadservices.com/" not in link
    )


def _query(tree: HtmlElement, url: str) -> str:
    typed = tree.xpath("//textarea[@name='q']/text() | //input[@name='q']/@value")
    return tidy(parameter(url, "q") or next(iter(typed), ""))


def _first_rank(tree: HtmlElement, engine: Engine, url: str) -> int | None:
    if engine_path(url) == "/search":
        if engine == "google":
            return (_number(parameter(url, "start")) or 0) + 1
        return _number(parameter(url, "first")) or 1
    # Bing's pages differ in length, but it shows "11-20 of 300 results".
    for count in tree.xpath(f"//*[{_has_class('sb_count')}]"):
        if shown := re.search(r"\b(\d{1,3}) ?[-–] ?(\d{1,3})\b", fold(text_of(count))):
            return min(int(shown[1]), int(shown[2]))
    for cell in tree.xpath(_CURRENT_PAGE[engine]):
        if page := _number(text_of(cell)):
            return (page - 1) * PAGE_SIZE + 1
    return _rank_between_links(tree) if engine == "google" else None


def _rank_between_links(tree: HtmlElement) -> int | None:
    """With no page numbers, this page is the one left out between "previous" and "next"."""
    linked = {_number(parameter(href, "start")) for href in tree.xpath("//a/@href")}
    starts = {start for start in linked if start is not None}
    if starts == {PAGE_SIZE}:
        return 1
    if starts and (last := max(starts)) - 2 * PAGE_SIZE in starts:
        return last - PAGE_SIZE + 1
    return None


def _number(text: str) -> int | None:
    digits = fold(text)
    return int(digits) if re.fullmatch(r"\d{1,4}", digits) else None


def _visible_text(tree: HtmlElement) -> str:
    return " ".join(tree.xpath("//body//text()[not(parent::script or parent::style)]"))
