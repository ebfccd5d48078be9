"""One parsed page, with the look-ups that all the rules share."""

import functools
import html
import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple
from urllib.parse import urljoin

from lxml import etree
from lxml.html import HtmlElement

from crawler.addresses import clean_address
from crawler.markup import parse, text_of, tidy
from language.messages import Refused
from language.normalise import fold

SHORT = 160
"""Characters. A byline or a date stands in a shorter line than this; prose runs longer."""

_NOTICE_WORDS = 50
# What the words in a class or an id say of an element.
_ROLES = {
    "aside": "sidebar|related|comments?|commentlist|respond|recent|popular|trending|latest|teasers?"
    "|recommended|menu|navbar|nav|breadcrumbs?|ticker|topbar|top bar|newsletter|most read",
    "footer": "footer|copyright",
    "logo": "logo|brand|branding|site (title|name)",
    "author": "author|authors|byline|writer",
    "biography": "(author|writer) (bio|box|info|description|details|about|card)"
    "|about (the )?author",
    "reviewer": "reviewer|reviewed by|reviewedby",
    "date": "date|published|pubdate|posted|timestamp|created|submitted|updated|modified",
    "updated": "updated|modified|changed",
    "references": "references?|reflist|sources|citations|bibliography|footnotes",
    "advert": "ads?|adsbygoogle|adverts?|advertisements?|advertising|adsense|adslot|sponsored",
    "feedback": "comments?|commentform|respond|disqus|feedback|helpful",
    "search": "searchform|searchbox|search (form|box|field|input|toggle|icon|btn|button)|fa search",
}
_ROLE_WORDS = {role: re.compile(rf"\b(?:{words})\b") for role, words in _ROLES.items()}
_ANY_ROLE = re.compile(rf"\b(?:{'|'.join(_ROLES.values())})\b")
# Classes such as "has-sidebar" and "tag-comments" describe the layout or topic, not the element.
_NOT_A_ROLE = re.compile(r"(?<!\S)(?:has|no|with|tag|category)[-_]\S+")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")
_TAG_ROLES = {"aside": "aside", "nav": "aside", "footer": "footer"}
_BLOCKS = frozenset({
    "address", "article", "aside", "blockquote", "body", "center", "dd", "div", "dt", "figcaption",
    "footer", "h1", "h2", "h3", "h4", "h5", "h6", "header", "li", "main", "p", "section", "summary",
    "td", "th",
})  # fmt: skip
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
PROFILE = re.compile(r"/(?:authors?|writers?|doctors?|experts?|team|profile)/", re.IGNORECASE)
_UNSEEN = frozenset({"script", "style", "option", "textarea", "title"})
_ORIGIN = r"(?P<origin>https?://[a-z0-9-]{1,63}(?:\.[a-z0-9-]{1,63})*(?::[1-9]\d{0,3})?)"
_STEP = r"(?:[\w-]|%[C-F][0-9A-F])(?:[\w.-]|%[0-9A-F]{2})*+"
_QUERY = r"(?:\?[\w.=&-]+)?"
_PLAIN_LINK = re.compile(rf"{_ORIGIN}?(?P<root>/)?{_STEP}(?:/{_STEP})*+/?{_QUERY}", re.ASCII)
_PLAIN_BASE = re.compile(rf"{_ORIGIN}(?P<folder>/(?:{_STEP}/)*+)(?:{_STEP})?{_QUERY}", re.ASCII)
_TEXT_NODES = etree.XPath("body//text()[normalize-space()]")
_PROSE = etree.XPath(".//text()[not(parent::script or parent::style)]", smart_strings=False)
_NAMES = etree.XPath("body//@class | body//@id")


class Piece(NamedTuple):
    """A run of text between two tags."""

    text: str
    element: HtmlElement


class Link(NamedTuple):
    href: str
    text: str
    element: HtmlElement


class Outline:
    def __init__(self, source: str, url: str) -> None:
        self.source = source
        self.url = url
        self.tree = parse(source)
        _show_fallback(self.tree)
        self.headline: HtmlElement | None = None
        self.base = url
        if (base := self.tree.find(".//base[@href]")) is not None:
            self.base = self.resolve(base.get("href")) or url

    def resolve(self, href: str) -> str:
        return resolve(self.base, href)

    @cached_property
    def meta(self) -> dict[str, str]:
        """Meta tags by lower-case name or property; the first of each."""
        found: dict[str, str] = {}
        for tag in self.tree.iter("meta"):
            name = tag.get("property") or tag.get("name") or tag.get("http-equiv")
            if name and (content := tidy(tag.get("content", ""))):
                found.setdefault(name.lower(), content)
        return found

    @cached_property
    def things(self) -> list[dict[str, Any]]:
        """What the page's JSON-LD describes at its top level, so not teasers or comments."""
        things: list[Any] = []
        for script in self.tree.iterfind(".//script[@type='application/ld+json']"):
            try:
                things += listed(json.loads(script.text or "", strict=False))
            except (ValueError, RecursionError):
                continue
        for inner in ("@graph", "mainEntity"):
            things += [one for t in things if isinstance(t, dict) for one in listed(t.get(inner))]
        return [thing for thing in things if isinstance(thing, dict)]

    @cached_property
    def works(self) -> list[dict[str, Any]]:
        """The things that are this page or its article, articles first."""
        kinds = [(" ".join(types_of(thing)), thing) for thing in self.things]
        articles = [thing for kind, thing in kinds if re.search("Article|Posting|Report", kind)]
        return articles + [thing for kind, thing in kinds if re.search("Page|Medical", kind)]

    @cached_property
    def microdata(self) -> dict[str, list[HtmlElement]]:
        found = defaultdict(list)
        if "itemprop" in self.source or "itemProp" in self.source:
            for element in self.tree.xpath("//*[@itemprop]"):
                for name in element.get("itemprop").split():
                    found[name].append(element)
        return found

    @cached_property
    def marked(self) -> dict[str, list[HtmlElement]]:
        """Elements by the role that their class or id suggests."""
        found = defaultdict(list)
        for name in _NAMES(self.tree):
            for role in _roles(str(name)):
                found[role].append(name.getparent())
        return found

    @cached_property
    def pieces(self) -> list[Piece]:
        found = []
        unseen = {one for noscript in _fallbacks(self.tree) for one in noscript.iter()}
        for node in _TEXT_NODES(self.tree):
            element = node.getparent().getparent() if node.is_tail else node.getparent()
            is_seen = element.tag not in _UNSEEN and element not in unseen
            if is_seen and (text := " ".join(node.split())):
                found.append(Piece(text, element))
        return found

    @cached_property
    def folded(self) -> list[str]:
        """Each short piece in the form for matching; "" for a long one."""
        return [
            "" if len(text) >= SHORT else text.lower() if text.isascii() else fold_short(text)
            for text, _ in self.pieces
        ]

    @cached_property
    def links(self) -> list[Link]:
        return [
            Link(href, text_of(a) if len(a) else " ".join((a.text or "").split()), a)
            for a in self.tree.iter("a")
            if (href := a.get("href", "").strip())
        ]

    def matching(self, pattern: re.Pattern[str]) -> Iterator[int]:
        """Positions of the short pieces in which `pattern` is found."""
        return (at for at, text in enumerate(self.folded) if pattern.search(text))

    def is_within(self, element: HtmlElement, *roles: str) -> bool:
        """Whether it lies in a sidebar, a footer or the like that does not hold the article."""
        for one in (element, *element.iterancestors()):
            if one in self._around_headline or one.tag == "body":
                return False
            found = {_TAG_ROLES.get(one.tag), *_roles(one.get("class")), *_roles(one.get("id"))}
            if "footer" in found and next(one.iterancestors("article", "main"), None) is not None:
                found.remove("footer")
            is_teaser = one.tag == "article" and "article" in self._around_headline.values()
            if found.intersection(roles) or (is_teaser and "aside" in roles):
                return True
        return False

    def is_elsewhere(self, element: HtmlElement) -> bool:
        return self.is_within(element, "aside", "footer")

    def is_teaser(self, element: HtmlElement) -> bool:
        """Whether the nearest heading around it is a link to another page."""
        for one in element.iterancestors():
            if one in self._around_headline or one.tag == "body":
                break
            if (heading := next(one.iter(*HEADINGS), None)) is not None:
                hrefs = heading.xpath(".//a/@href | ancestor::a/@href")
                return any(not href.startswith("#") and not PROFILE.search(href) for href in hrefs)
        return False

    @cached_property
    def _around_headline(self) -> dict[HtmlElement, str]:
        if self.headline is None:
            return {}
        return {one: one.tag for one in self.headline.iterancestors()}

    @cached_property
    def opening(self) -> range:
        """The pieces around the headline, up to the prose: where bylines and dates stand."""
        if self.headline is None:
            return range(0)
        inside = set(self.headline.iter())
        held = [at for at, piece in enumerate(self.pieces) if piece.element in inside]
        if not held:
            return range(0)
        start, end, paragraphs = held[0], held[-1] + 1, 0
        while start > max(held[0] - 6, 0) and self._is_beside_headline(self.pieces[start - 1]):
            start -= 1
        # One long piece may be a summary above the byline.
        while end < min(held[-1] + 30, len(self.pieces)):
            paragraphs += len(self.pieces[end].text) >= SHORT
            if paragraphs > 1:
                break
            end += 1
        return range(start, end)

    def _is_beside_headline(self, piece: Piece) -> bool:
        # Sites show today's date in their masthead, which is above the headline too.
        for one in (piece.element, *piece.element.iterancestors()):
            if one in self._around_headline:
                return one.tag != "body" and one in list(self._around_headline)[:2]
            if one.tag == "header":
                return False
        return False


def _fallbacks(tree: HtmlElement) -> list[HtmlElement]:
    """The outermost. XPath's `ancestor` takes seconds where they are nested deeply."""
    every = tree.find("body").iter("noscript")
    return [one for one in every if next(one.iterancestors("noscript"), None) is None]


def _show_fallback(tree: HtmlElement) -> None:
    """A page that scripts build may keep its article in <noscript>. That is then the page."""

    def words(element: HtmlElement) -> int:
        return len(" ".join(_PROSE(element)).split())

    body = tree.find("body")
    if fallbacks := _fallbacks(tree):
        longest = max(fallbacks, key=words)
        # Well over half, since a copy saved after the scripts ran has the article twice.
        if (held := words(longest)) > _NOTICE_WORDS and 3 * held > 2 * words(body):
            longest.tag = "div"


def resolve(base: str, href: str) -> str:
    """A link as a whole http(s) address, or ""."""
    # Most links need no cleaning, and a page has hundreds: this saves a tenth of its whole cost.
    if len(href) < 1000 and (plain := _PLAIN_LINK.fullmatch(href)):
        if plain["origin"] and plain["root"]:
            return href
        if not plain["origin"] and len(base) < 1000 and (start := _PLAIN_BASE.fullmatch(base)):
            return start["origin"] + ("" if plain["root"] else start["folder"]) + href
    return resolve_in_full(base, href)


def resolve_in_full(base: str, href: str) -> str:
    try:
        url = urljoin(base, href.strip())
        return clean_address(url) if url[:4].lower() == "http" and "://" in url[:8] else ""
    except (ValueError, Refused):
        return ""


def line_of(element: HtmlElement) -> HtmlElement:
    """The block in which an element is laid out."""
    return next((one for one in (element, *element.iterancestors()) if one.tag in _BLOCKS), element)


def has_role(element: HtmlElement, role: str) -> bool:
    return role in _roles(element.get("class")) or role in _roles(element.get("id"))


def listed(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def types_of(thing: dict[str, Any]) -> list[str]:
    return [str(kind).rpartition("/")[2] for kind in listed(thing.get("@type"))]


def string_of(value: Any) -> str:
    """A JSON-LD value as text, if it is text."""
    return tidy(html.unescape(value)) if isinstance(value, str) else ""


@functools.lru_cache(maxsize=4096)
def fold_short(text: str) -> str:
    return fold(text)


def pattern(words: str) -> re.Pattern[str]:
    """A pattern for folded text, from one written in ordinary spelling and lower case."""
    return re.compile(words.translate(str.maketrans("أإآىة", "ااايه")))


@functools.lru_cache(maxsize=4096)
def _roles(name: str | None) -> tuple[str, ...]:
    words = _WORD_BREAK.sub(" ", _NOT_A_ROLE.sub("", name or "")).lower()
    if not _ANY_ROLE.search(words):
        return ()
    return tuple(role for role, known in _ROLE_WORDS.items() if known.search(words))
