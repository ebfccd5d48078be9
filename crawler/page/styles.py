"""Style sheets with every outside address replaced by a slot that `embedding` fills."""

import hashlib
import re
import secrets
from typing import Any, Literal, NamedTuple

import tinycss2
from tinycss2 import ast

from crawler.page.outline import resolve

# Slots are filled after sanitising, so a page must not be able to write one itself.
# Workers are forked, and share the key with the process that fills them.
_KEY = secrets.token_bytes(16)
SLOT = re.compile(r"(?:data:,|/\*)miyar-([0-9a-f]{24})(?:\*/)?")
_MAY_LOAD = re.compile(r"url|image|src|@import|\\", re.IGNORECASE)
_LOADING_FUNCTIONS = ("src", "image", "image-set", "-webkit-image-set", "expression")
_OLD_FONT = re.compile(r"\.(?:eot|svg)(?:[?#]|$)", re.IGNORECASE)
_LINK_STATE = re.compile(r":(?:any-)?link\b")

Kind = Literal["sheet", "image", "font"]


class Asset(NamedTuple):
    """`selector` is that of the style rule that uses it, if any."""

    kind: Kind
    url: str
    selector: str = ""


Assets = dict[str, Asset]


def slot(assets: Assets, kind: Kind, base: str, href: str, selector: str = "") -> str:
    """Note an asset, and give the text that stands for it meanwhile."""
    href = href.strip()
    if href.startswith("#") or (kind != "sheet" and href[:5].lower() == "data:"):
        return href
    url = href if href.startswith("cid:") else href and resolve(base, href)
    if not url:
        return "" if kind == "sheet" else "data:,"
    key = hashlib.blake2b(f"{kind}{url}".encode(), key=_KEY, digest_size=12).hexdigest()
    if known := assets.get(key):
        selector = selector and known.selector and f"{known.selector},{selector}"[:2000]
    assets[key] = Asset(kind, url, selector)
    return f"/*miyar-{key}*/" if kind == "sheet" else f"data:,miyar-{key}"


def sheet(css: str, base: str, assets: Assets) -> str:
    """A style sheet that loads nothing and cannot close its <style> element."""
    if _MAY_LOAD.search(css):
        rules = tinycss2.parse_stylesheet(css, skip_comments=True, skip_whitespace=True)
        css = _safely(_rules, rules, base, assets)
    return _for_view(css)


def _for_view(css: str) -> str:
    # Links lose their address in the view, and with it the :link state.
    return _LINK_STATE.sub(":is(a)", css).replace("</", "<\\/")


def read_sheet(body: bytes, url: str) -> tuple[str, Assets]:
    """Always written out as whole rules, since it may be spliced into another sheet."""
    assets: Assets = {}
    rules, _ = tinycss2.parse_stylesheet_bytes(body, skip_comments=True, skip_whitespace=True)
    return _for_view(_safely(_rules, rules, url, assets)), assets


def declarations(css: str, base: str, assets: Assets) -> str:
    """The same for a style attribute."""
    if not _MAY_LOAD.search(css):
        return css
    return _safely(_values, tinycss2.parse_component_value_list(css), base, assets)


def _safely(write: Any, nodes: list[Any], base: str, assets: Assets) -> str:
    try:
        return write(nodes, base, assets)
    except RecursionError:
        return ""


def _rules(rules: list[Any], base: str, assets: Assets) -> str:
    written = []
    for rule in rules:
        keyword = getattr(rule, "lower_at_keyword", "")
        if keyword == "import":
            written.append(_imported(rule.prelude, base, assets))
        elif rule.type == "error" or (rule.content is None and keyword != "layer"):
            continue
        elif rule.content is None:
            written.append(f"@layer{_values(rule.prelude, base, assets)};")
        elif keyword == "font-face":
            written.append(f"@font-face{{{_font(rule.content, base, assets)}}}")
        else:
            prelude = _values(rule.prelude, base, assets)
            if keyword in ("media", "supports", "layer", "container"):
                inner = _rules(tinycss2.parse_rule_list(rule.content, True, True), base, assets)
            else:
                inner = _values(rule.content, base, assets, "" if keyword else prelude)
            at = f"@{tinycss2.serialize_identifier(keyword)}" if keyword else ""
            written.append(f"{at}{prelude}{{{inner}}}")
    return "".join(written)


def _imported(prelude: list[Any], base: str, assets: Assets) -> str:
    words = [token for token in prelude if token.type != "whitespace"]
    if not words:
        return ""
    href = words[0].value if words[0].type == "string" else _address(words[0])
    text = slot(assets, "sheet", base, href or "")
    media = _values(prelude[prelude.index(words[0]) + 1 :], base, assets).strip()
    return f"@media {media}{{{text}}}" if media and not media.startswith("layer") else text


def _font(content: list[Any], base: str, assets: Assets) -> str:
    """A font comes in several formats, best first. One is enough."""
    usable = [href for href in map(_address, content) if href and not _OLD_FONT.search(href)]
    kept = [
        f"{tinycss2.serialize_identifier(one.name)}:{_values(one.value, base, assets)};"
        for one in tinycss2.parse_blocks_contents(content)
        if one.type == "declaration" and one.lower_name != "src"
    ]
    source = [f"src:{_url(slot(assets, 'font', base, href))}" for href in usable[:1]]
    return "".join(kept + source)


def _values(tokens: list[Any], base: str, assets: Assets, selector: str = "") -> str:
    _rewrite(tokens, base, assets, selector)
    return tinycss2.serialize(tokens)


def _rewrite(tokens: list[Any], base: str, assets: Assets, selector: str) -> None:
    for at, token in enumerate(tokens):
        if (href := _address(token)) is not None:
            text = slot(assets, "image", base, href, selector)
            tokens[at] = ast.URLToken(0, 0, text, _url(text))
        elif token.type == "error" or getattr(token, "lower_name", "") in _LOADING_FUNCTIONS:
            tokens[at] = ast.IdentToken(0, 0, "none")
        elif inner := getattr(token, "arguments", None) or getattr(token, "content", None):
            _rewrite(inner, base, assets, selector)


def _address(token: Any) -> str | None:
    if token.type == "url":
        return token.value
    if token.type == "function" and token.lower_name == "url":
        return next((one.value for one in token.arguments if one.type == "string"), "")
    return None


def _url(text: str) -> str:
    return f'url("{tinycss2.serializer.serialize_string_value(text)}")'
