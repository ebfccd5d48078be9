"""One page from bytes to snapshot. It runs in a worker process and uses no network."""

from typing import NamedTuple

from crawler.addresses import site_of
from crawler.contract import Exclusion, Outcome, PolicyLink, Snapshot
from crawler.markup import Document, decode, tidy
from crawler.outcomes import Failure
from crawler.page import exclusions
from crawler.page.bylines import find_byline
from crawler.page.currency import find_currency
from crawler.page.outline import Outline, pattern
from crawler.page.policies import find_policy_links
from crawler.page.references import find_references
from crawler.page.restoring import with_references
from crawler.page.signals import find_signals
from crawler.page.text import joined, main_lines
from crawler.page.title import find_headline
from crawler.page.view import View, make_view
from language.identify import language_of
from language.messages import message
from language.near_duplicates import signature
from language.normalise import fold

MAX_TAGS = 200_000
MAX_LINKS = 1000

_SIGNATURES = {b"%PDF": "application/pdf", b"PK\x03\x04": "application/zip", b"ID3": "audio/mpeg"}
_SIGNATURES |= {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}
_ROBOT_CHECK = pattern(
    r"^(?:just a moment|attention required|access denied|are you a (?:robot|human)|لحظة\.\.\."
    r"|checking your browser|request rejected|one moment, please|bot verification)"
)
_MISSING = pattern(r"^(?:error |خطأ )?404\b|page not found|الصفحة (?:المطلوبة )?غير موجودة")
_NEEDS_SCRIPTS = pattern(
    r"(?:enable|requires?|turn on) javascript|(?:تفعيل|تمكين) (?:ال)?(?:جافا|java)"
)
# A notice is short. An article that merely opens with such words is not.
_NOTICE = 600


class Wanted(NamedTuple):
    language: str
    view: bool = True
    links: bool = False


class Reading(NamedTuple):
    """A `snapshot` still without its bytes and view, or a `failure`; and where the page leads."""

    snapshot: Snapshot | None
    failure: Failure | None = None
    exclusion: Exclusion | None = None
    view: View | None = None
    policy_links: tuple[PolicyLink, ...] = ()
    leads: tuple[str, ...] = ()
    links: tuple[str, ...] = ()


def is_page(content_type: str) -> bool:
    media = content_type.partition(";")[0].strip().lower()
    return "html" in media or media in ("", "application/octet-stream")


def not_a_page(content_type: str) -> Failure:
    media = tidy(content_type.partition(";")[0]).lower()[:100]
    cause = message("This is a file of type %(type)s, not a web page.", type=media)
    return Failure(Outcome.NOT_HTML, cause, exclusions.by_content_type(media))


def read_page(document: Document, wanted: Wanted) -> Reading:
    page = _outline(document)
    title, page.headline = find_headline(page)
    lines = main_lines(page)
    heading, references = find_references(page)
    text, blocks = joined(with_references(lines, heading, references) if heading else lines)
    policy_links, leads = find_policy_links(page)
    onward = Reading(None, policy_links=tuple(policy_links), leads=tuple(leads))
    if wanted.links:
        hrefs = list(dict.fromkeys(link.href for link in page.links))[:MAX_LINKS]
        onward = onward._replace(links=tuple(filter(None, map(page.resolve, hrefs))))
    exclusion = exclusions.by_content(page, text)
    if failure := _stands_for_no_page(page, title, text, exclusion):
        return onward._replace(failure=failure)
    language = language_of(text)
    if wanted.language and language and language != wanted.language:
        exclusion = Exclusion.LANGUAGE
    byline, dates = find_byline(page), find_currency(page, language)
    snapshot = Snapshot(
        original=b"",
        content_type=tidy(document.content_type)[:200] or "text/html",
        text=text,
        blocks=blocks,
        view="",
        title=title,
        author=byline.author,
        medical_reviewer=byline.reviewer,
        published=dates.published,
        updated=dates.updated,
        language=language,
        canonical_url=_canonical(page),
        references=references,
        signals=find_signals(page, byline, dates, bool(references), policy_links),
        policy_links=[link for link in policy_links if link.url],
        signature=signature(text),
    )
    view = make_view(page) if wanted.view else None
    return onward._replace(snapshot=snapshot, exclusion=exclusion, view=view)


def _outline(document: Document) -> Outline:
    for opening, content_type in _SIGNATURES.items():
        if document.body.startswith(opening):
            raise not_a_page(content_type)
    source = decode(document)
    if source.count("\0", 0, 2000) > 3:
        raise not_a_page("application/octet-stream")
    if source.count("<") > MAX_TAGS:
        cause = message("The page has more than %(limit)s tags.", limit=MAX_TAGS)
        raise Failure(Outcome.TOO_LARGE, cause)
    page = Outline(source, document.url)
    # A saved copy may not come with its address, but most pages state it.
    if not page.url:
        page.url = _canonical(page)
        page.base = page.base or page.url
    return page


def _canonical(page: Outline) -> str:
    link = page.tree.find(".//link[@rel='canonical'][@href]")
    url = page.resolve(link.get("href")) if link is not None else ""
    return url if not page.url or site_of(url) == site_of(page.url) else ""


def _stands_for_no_page(
    page: Outline, title: str, text: str, exclusion: Exclusion | None
) -> Failure | None:
    if len(text) > _NOTICE:
        return None
    titles = [fold(title), fold((page.tree.findtext(".//title") or "")[:200])]
    if any(map(_ROBOT_CHECK.search, titles)):
        cause = message("The site showed a robot check. Save the page in a browser and upload it.")
        return Failure(Outcome.BLOCKED, cause)
    if any(map(_MISSING.search, titles)):
        return Failure(Outcome.NOT_FOUND, message("The site says that this page does not exist."))
    if not text or (len(text) < _NOTICE / 3 and _NEEDS_SCRIPTS.search(fold(text))):
        cause = message("The page has no text. If scripts build it, have it rendered.")
        return Failure(Outcome.NO_TEXT, cause, exclusion)
    return None
