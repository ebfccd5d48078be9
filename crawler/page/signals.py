"""The page signals of credibility that a reader can see at a glance."""

import re

from crawler.contract import Policy, PolicyLink, Signals
from crawler.page.bylines import Byline, is_qualified
from crawler.page.currency import Dates
from crawler.page.outline import PROFILE, Outline, listed, pattern

_AD_NETWORKS = (
    "googlesyndication.com", "doubleclick.net", "googletag.defineslot", "google_ad_client",
    "taboola.com", "outbrain.com", "mgid.com", "speakol.com", "amazon-adsystem.com", "<amp-ad",
)  # fmt: skip
_AD_LABEL = pattern(
    r"^\W*(?:إعلان(?: ممول)?|مادة إعلانية|محتوى ممول|advertisements?|sponsored)\W*$"
)
_ASKS_OPINION = pattern(
    r"^(?:هل (?:كان|وجدت|استفدت|أعجبك|ساعد).*(?:مفيد|المقال|المحتوى|الصفحة)"
    r"|(?:أضف|اترك) (?:تعليق|رد)"
    r"|قيم (?:هذا )?(?:المقال|المحتوى|الصفحة)|was this .*helpful|leave a (?:comment|reply)"
    r"|(?:send |give )?(?:us )?feedback$)"
)
_SEARCH_FIELD = re.compile(r"search|بحث|^(?:q|s|qt|query|keys|keywords?)$", re.IGNORECASE)
_SEALS = ("honcode", "hon code", "healthonnet", "urac.org", "urac accredit", "pif tick", "piftick")


def find_signals(
    page: Outline, byline: Byline, dates: Dates, cites: bool, policies: list[PolicyLink]
) -> Signals:
    source = page.source.lower()
    return Signals(
        date=any(dates),
        author=bool(byline.author),
        medical_reviewer=bool(byline.reviewer),
        adverts=bool(page.marked["advert"])
        or any(network in source for network in _AD_NETWORKS)
        or any(map(_AD_LABEL.match, page.folded)),
        references=cites,
        author_details=bool(byline.author) and _tells_of_author(page, byline.author),
        feedback=bool(page.marked["feedback"])
        or any(link.kind is Policy.CONTACT for link in policies)
        or page.tree.find(".//form//textarea") is not None
        or any(map(_ASKS_OPINION.match, page.folded)),
        search_box=bool(page.marked["search"]) or _has_search_field(page),
        certification=any(seal in source for seal in _SEALS),
    )


def _tells_of_author(page: Outline, author: str) -> bool:
    """A qualification, a biography or a link to one."""
    people = [one for work in page.works for one in listed(work.get("author"))] + page.things
    return (
        is_qualified(author)
        or bool(page.marked["biography"])
        or any(link.text == author and PROFILE.search(link.href) for link in page.links)
        or any(
            isinstance(one, dict)
            and one.get("name") == author
            and (one.get("jobTitle") or one.get("description"))
            for one in people
        )
    )


def _has_search_field(page: Outline) -> bool:
    return any(
        _SEARCH_FIELD.search(field.get(name, ""))
        for field in page.tree.iter("input")
        if field.get("type") != "hidden"
        for name in ("type", "name", "id", "placeholder", "value")
    )
