"""The page as it looked, with nothing left that runs, loads or navigates."""

import html
import re
from typing import NamedTuple

import nh3
from lxml import etree
from lxml.html import HtmlElement

from crawler.addresses import host_of
from crawler.contract import VIEW_POLICY
from crawler.page import styles
from crawler.page.outline import Outline

_SVG = {"svg", "g", "path", "circle", "ellipse", "line", "polygon", "polyline", "rect", "defs"}
_SVG |= {"symbol", "use"}
_SVG_ATTRIBUTES = {
    "viewBox",
    "d",
    "fill",
    "stroke",
    "stroke-width",
    "fill-rule",
    "points",
    "x",
    "y",
}
_SVG_ATTRIBUTES |= {"cx", "cy", "r", "rx", "ry", "x1", "x2", "y1", "y2", "transform"}
_LAYOUT = {"class", "id", "style", "dir", "lang", "title", "hidden", "role", "width", "height"}
_LAYOUT |= {"align", "valign", "bgcolor", "border", "color", "face", "size", "nowrap", "text"}
_CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS - {"area", "map"}
    | _SVG
    | {"address", "big", "button", "fieldset", "font", "form", "input", "label", "legend", "main"}
    | {"option", "picture", "section", "select", "textarea", "tfoot"},
    clean_content_tags={"script", "style", "title", "noscript", "template", "noembed", "noframes"},
    attributes={
        "*": _LAYOUT,
        **dict.fromkeys(_SVG, _SVG_ATTRIBUTES),
        "a": {"name"},
        "use": {"href"},
        "img": {"src", "alt", "hspace", "vspace"},
        "input": {"type", "value", "placeholder", "checked"},
        "table": {"cellpadding", "cellspacing"},
        "td": {"colspan", "rowspan"},
        "th": {"colspan", "rowspan"},
        "ol": {"start", "type"},
    },
    set_tag_attribute_values={
        "details": {"open": ""},
        # A dialog form sends nothing anywhere.
        "form": {"method": "dialog"},
    },
    url_schemes={"data"},
    url_relative=lambda url: url if url.startswith("#") else None,
    link_rel=None,
)
# Undoes what waits for a script: loading screens, and content hidden until it scrolls into view.
_WITHOUT_SCRIPTS = (
    "html,body{visibility:visible!important;opacity:1!important;overflow-y:visible!important}"
    "#preloader,.preloader,#page-loader,.page-loader,#loading-screen{display:none!important}"
    ".wow,.elementor-invisible,.lazyload,.lazy{visibility:visible!important;opacity:1!important}"
)
_DEFAULTS = (
    "@layer miyar{a:not([name]){color:#00e;text-decoration:underline}"
    ".miyar-embedded{display:inline-grid;place-items:center;max-width:100%;overflow:hidden;"
    "background:#eee;color:#555;font:13px sans-serif}}"
)
_LAZY_SOURCES = ("data-src", "data-lazy-src", "data-original", "data-lazy", "src")
_SOURCE_SETS = ("data-srcset", "data-lazy-srcset", "srcset")
_STYLED = etree.XPath("//*[contains(@style, '(') or @background]")

_CLOSED = etree.XPath("body//dialog[not(@open)] | body//*[@layout='nodisplay']")
_CUSTOM = etree.XPath("body//*[contains(name(), '-')][@class or @style or @hidden or @dir]")
_DOCTYPE = re.compile(
    r"""(?:\s|<!--.*?-->|<\?[^>]*>)*+(<!doctype[\w\s"'/.:+-]*>)""", re.IGNORECASE | re.DOTALL
)


class View(NamedTuple):
    """`html` has a slot for each of the `assets`. `names` are the page's classes and ids."""

    html: str
    assets: styles.Assets
    names: frozenset[str]


def make_view(page: Outline) -> View:
    """This takes the page's tree apart, so it comes after every other rule."""
    assets: styles.Assets = {}
    etree.strip_elements(page.tree, "script", "noscript", with_tail=False)
    sheets = "".join(_sheet(page, one, assets) for one in page.tree.iter("link", "style"))
    for image in page.tree.iter("img", "amp-img"):
        image.tag = "img"
        image.set("src", styles.slot(assets, "image", page.base, _source(image).lstrip("# ")))
    for closed in _CLOSED(page.tree):
        closed.clear(keep_tail=True)
    for custom in _CUSTOM(page.tree):
        # The cleaner would drop the tag, and with it the class that places or hides its content.
        custom.tag = "span"
    for styled in _STYLED(page.tree):
        _restyle(styled, page.base, assets)
    for embedded in list(page.tree.iter("iframe", "video", "audio", "embed", "object")):
        _stand_in(embedded)
    for link in page.links:
        # A reviewer can still see where a cited link leads.
        if link.href.startswith("http"):
            link.element.set("title", link.href[:300])
    for use in page.tree.iter("use"):
        use.set("href", use.get("href") or use.get("xlink:href", ""))
    body = page.tree.find("body")
    content = _CLEANER.clean(etree.tostring(body, method="html", encoding=str))
    # With an old doctype or none, a browser lays a page out by older rules, as its author saw it.
    doctype = found[1] if (found := _DOCTYPE.match(page.source)) else ""
    document = (
        f'{doctype}<html{_attributes(page.tree)}><head><meta charset="utf-8">'
        f'<meta http-equiv="Content-Security-Policy" content="{VIEW_POLICY}">'
        f"<style>{_DEFAULTS}</style>{sheets}<style>{_WITHOUT_SCRIPTS}</style></head>"
        f"<body{_attributes(body)}>{content}</body></html>"
    )
    names = " ".join(page.tree.xpath("//@class | //@id", smart_strings=False)) if assets else ""
    return View(document, assets, frozenset(names.split()))


def _sheet(page: Outline, element: HtmlElement, assets: styles.Assets) -> str:
    if element.tag == "style":
        css = styles.sheet(element.text or "", page.base, assets)
    elif _is_sheet(element):
        css = styles.slot(assets, "sheet", page.base, element.get("href", "").lstrip("#"))
    else:
        return ""
    # Sheets are often marked "print" until a script switches them on.
    media = "all" if element.get("onload") else element.get("media", "all")
    return f'<style media="{html.escape(media)}">{css}</style>' if media != "print" else ""


def _is_sheet(link: HtmlElement) -> bool:
    kinds = link.get("rel", "").lower().split()
    is_preloaded = "preload" in kinds and link.get("as") == "style"
    return is_preloaded or ("stylesheet" in kinds and "alternate" not in kinds)


def _source(image: HtmlElement) -> str:
    named = [image.get(name, "") for name in _LAZY_SOURCES]
    named += [(image.get(name, "").split() or [""])[0].rstrip(",") for name in _SOURCE_SETS]
    # A data: address beside a real one is the blank that a script would replace.
    real = (source for source in named if source and not source.startswith("data:"))
    return next(real, image.get("src", ""))


def _restyle(element: HtmlElement, base: str, assets: styles.Assets) -> None:
    style = element.get("style", "")
    if background := element.attrib.pop("background", ""):
        style = f'background-image:url("{background}");{style}'
    element.set("style", styles.declarations(style, base, assets))


def _stand_in(element: HtmlElement) -> None:
    """A grey box that names its source, so that reviewers see where an advert or a film was."""
    source = element.get("src") or element.get("data-src") or element.get("data") or ""
    sizes = {name: element.get(name, "") for name in ("width", "height")}
    style = "".join(f"{name}:{size}px;" for name, size in sizes.items() if size.isdigit())
    style += element.get("style", "")
    label = host_of(source) or element.tag
    element.clear(keep_tail=True)
    element.tag, element.text = "span", label
    element.attrib.update({"class": "miyar-embedded", "style": style})


def _attributes(element: HtmlElement) -> str:
    kept = ((name, value) for name, value in element.items() if name in _LAYOUT - {"hidden"})
    return "".join(f' {name}="{html.escape(value)}"' for name, value in kept)
