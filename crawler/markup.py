"""Bytes to a tree, for pages as servers send them and as browsers save them."""

import email
import email.policy
import re
from typing import NamedTuple

from lxml import etree
from lxml.html import HtmlElement
from w3lib.encoding import html_to_unicode

from language.messages import Refused

# A browser's "Web page, complete" notes the address in a comment.
_SAVED_FROM = re.compile(rb"<!--\s*saved from url=\(\d+\)(https?://\S+)")
_ARCHIVE = re.compile(rb"^content-type:\s*multipart/related", re.IGNORECASE | re.MULTILINE)
# lxml reads these characters but refuses to write them, and PostgreSQL cannot store NUL.
_CONTROLS = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_CONTROL_BYTES = bytes(set(range(32)) - set(b"\t\n\r"))
_CONTROL_REFERENCES = re.compile(
    r"&#(?:0*(?:[0-8]|1[124-9]|2\d|3[01]|6553[45])(?!\d)"
    r"|[xX]0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]|[fF]{3}[efEF])(?![0-9a-fA-F]));?"
)
_EARLY_END = re.compile(r"</(?:body|html)\s*>", re.IGNORECASE)
_NEWER_VOID = re.compile(r"<(embed|source|track|wbr)(?=[\s/>])[^<>]*>", re.IGNORECASE)
_NEWER_BLOCKS = (
    "article|aside|details|dialog|figcaption|figure|footer|header|hgroup|main|nav|search|section"
    "|summary"
)
_NEWER_BLOCK = re.compile(rf"<(?:{_NEWER_BLOCKS})[\s>]", re.IGNORECASE)
_BLOCK_END = re.compile(rf"</({_NEWER_BLOCKS}|blockquote|button|ol|ul)\s*>", re.IGNORECASE)
_TEMPLATE = re.compile(r"<(/?)template(?=[\s>])", re.IGNORECASE)
_ROOT_TAG = re.compile(r"<(html|body)(?=\s)", re.IGNORECASE)
# Far above any real page. Mending more of either would take time by the square of their number.
_MOST_BLOCK_ENDS, _MOST_ROOT_TAGS = 5000, 50
_OF_THE_HEAD = {"base", "link", "meta", "noscript", "script", "style", "template", "title"}


class Document(NamedTuple):
    body: bytes
    content_type: str = ""
    url: str = ""


def unpack(data: bytes) -> tuple[Document, dict[str, Document]]:
    """A saved page, and the styles and images saved with it (in .mhtml) by their addresses."""
    head = data[:8000]
    if not _ARCHIVE.search(head.partition(b"<html")[0]):
        saved_from = _SAVED_FROM.search(head)
        return Document(data, "", saved_from[1].decode(errors="replace") if saved_from else ""), {}
    parts: dict[str, Document] = {}
    archive = email.message_from_bytes(data.lstrip(b"\xef\xbb\xbf\r\n "), policy=email.policy.SMTP)
    for part in archive.walk():
        if isinstance(body := part.get_payload(decode=True), bytes):
            url = str(part["Content-Location"] or f"cid:{part['Content-ID']}".replace("<", ""))
            parts.setdefault(url.rstrip(">"), Document(body, str(part["Content-Type"]), url))
    pages = (part for part in parts.values() if "html" in part.content_type)
    return next(pages, Document(b"")), parts


def decode(document: Document) -> str:
    """As a browser would: by byte-order mark, header or meta tag, else by the bytes themselves."""
    return html_to_unicode(document.content_type, document.body)[1]


def parse(html: str) -> HtmlElement:
    """The document's root, without comments. It always has a body."""
    parser = etree.HTMLParser(
        encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False, huge_tree=True
    )
    # One class for all elements: lxml.html's look-up by tag is a Python call for each.
    parser.set_element_class_lookup(etree.ElementDefaultClassLookup(element=HtmlElement))
    html = _spelt_out(_CONTROL_REFERENCES.sub(" ", html))
    data = html.replace("\ufffe", "").replace("\uffff", "").encode(errors="replace")
    root = etree.fromstring(data.translate(None, _CONTROL_BYTES) + b"\n<i></i>", parser)
    if any(error.type_name == "ERR_RESOURCE_LIMIT" for error in parser.error_log):
        raise Refused("The page's tags are nested too deeply to be read.")
    if root is None:
        root = parser.makeelement("html")
    if root.find("body") is None:
        etree.SubElement(root, "body")
    _end_blocks(root)
    # A template is a script's pattern, and no part of the page.
    etree.strip_elements(root, "template", with_tail=False)
    _merge_root_attributes(root)
    _move_content_to_body(root)
    return root


def _spelt_out(html: str) -> str:
    """libxml2 builds its tree by HTML 4's rules, so write out what browsers take as implied.

    An HTML5 parser would not need this, but has no limit on nesting: with lexbor, time and
    memory grow by the square of a page's unclosed tags.
    """
    # Browsers carry on after a stray end tag, where libxml2 would drop the rest.
    html = _EARLY_END.sub("", html)
    html = _NEWER_VOID.sub(r"\g<0></\1>", html)
    html = _NEWER_BLOCK.sub(r"</p>\g<0>", html)
    html = _BLOCK_END.sub(r"<miyar-end of=\1></miyar-end>\g<0>", html, _MOST_BLOCK_ENDS)
    # Nothing left open in a template outlasts it. For libxml2, that holds only of a table.
    html = _TEMPLATE.sub(lambda tag: "</table></template" if tag[1] else "<template><table", html)
    return _ROOT_TAG.sub(r"<\1><meta miyar-of=\1", html, _MOST_ROOT_TAGS)


def _end_blocks(root: HtmlElement) -> None:
    """libxml2 ignores `</aside>` while a `div` in it is open, so the article joins the aside."""
    for end in root.findall(".//miyar-end"):
        block = next(end.iterancestors((end.get("of") or "table").lower(), "table"), None)
        if block is None or block.tag == "table":
            continue
        around = [end, *end.iterancestors()]
        rest = []
        for one in around[: around.index(block) + 1]:
            # Text moves only as some element's tail.
            carrier = root.makeelement("miyar-end")
            carrier.tail, one.tail = one.tail, None
            rest += [carrier] if one is block else [carrier, *one.itersiblings()]
        for one in reversed(rest):
            block.addnext(one)
    etree.strip_tags(root, "miyar-end")


def _merge_root_attributes(root: HtmlElement) -> None:
    """libxml2 drops a late or second `html` or `body` tag, and with it the page's direction."""
    for holder in root.findall(".//meta[@miyar-of]"):
        owner = root if holder.get("miyar-of").lower() == "html" else root.find("body")
        for name, value in holder.items():
            if name.isalpha() and name not in owner.attrib:
                owner.set(name, value)
        holder.drop_tree()


def _move_content_to_body(root: HtmlElement) -> None:
    """A page may leave out `</head><body>`, and libxml2 ends the head only at HTML 4's tags."""
    if content := [one for one in root.iterfind("head/*") if one.tag not in _OF_THE_HEAD]:
        body = root.find("body")
        content[-1].tail, body.text = (content[-1].tail or "") + (body.text or ""), None
        body[:0] = content


def tidy(text: str) -> str:
    """One line of text that is safe to store."""
    line = " ".join(text.split())
    return line if line.isprintable() else _CONTROLS.sub("", line)


def text_of(element: HtmlElement) -> str:
    return " ".join(etree.tostring(element, method="text", encoding=str, with_tail=False).split())
