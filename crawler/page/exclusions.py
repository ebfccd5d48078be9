"""Proposing why a page does not belong in a study of written health information."""

import re
from urllib.parse import unquote, urlsplit

from crawler.addresses import host_of, site_of
from crawler.contract import Exclusion
from crawler.page.outline import Outline, pattern, types_of
from crawler.page.title import site_names

_SITES = {
    Exclusion.VIDEO: (
        "youtube.com", "youtu.be", "vimeo.com", "dailymotion.com", "soundcloud.com", "spotify.com",
        "anghami.com", "twitch.tv", "podcasts.apple.com",
    ),
    Exclusion.SOCIAL: (
        "facebook.com", "fb.com", "instagram.com", "x.com", "twitter.com", "tiktok.com", "t.me",
        "linkedin.com", "pinterest.com", "snapchat.com", "threads.net", "threads.com",
    ),
    Exclusion.FORUM: ("reddit.com", "quora.com", "stackexchange.com"),
    Exclusion.SCIENTIFIC: (
        "doi.org", "pubmed.ncbi.nlm.nih.gov", "pmc.ncbi.nlm.nih.gov", "researchgate.net",
    ),
}  # fmt: skip
_TYPES = {
    Exclusion.SCIENTIFIC: {"ScholarlyArticle", "MedicalScholarlyArticle", "Thesis"},
    Exclusion.BOOK: {"Book", "Audiobook"},
    Exclusion.FORUM: {"DiscussionForumPosting", "QAPage"},
    Exclusion.SOCIAL: {"SocialMediaPosting"},
    Exclusion.VIDEO: {"VideoObject", "AudioObject", "PodcastEpisode", "TVEpisode"},
    Exclusion.NEWS: {"NewsArticle", "ReportageNewsArticle", "AnalysisNewsArticle"},
}
# A sub-domain, or a whole part of the path.
_SECTIONS = {
    Exclusion.FORUM: re.compile(r"forums?|vb|threads|منتدى|منتديات|(?:showthread|viewtopic)\.php"),
    Exclusion.BOOK: re.compile(r"e?books?|كتب"),
    Exclusion.VIDEO: re.compile(r"videos?|watch|podcasts?|فيديو|فيديوهات"),
    Exclusion.NEWS: re.compile(r"news|akhbar|[أا]خبار|ال[أا]خبار"),
}
_FORUM_SOFTWARE = re.compile("vbulletin|phpbb|xenforo|discourse|mybb|invision", re.IGNORECASE)
_NEWS_OUTLET = pattern(r"\b(?:news|نيوز|صحيفة|جريدة|أخبار|الإخبارية?|للأنباء|الأنباء)\b")
_DOCUMENT = re.compile("pdf|epub|msword|officedocument|powerpoint|opendocument")
# With less text than this, a page that has a player is there for the player.
_CAPTION = 1000


def by_address(url: str) -> Exclusion | None:
    names = {host_of(url), site_of(url)}
    return next((reason for reason, sites in _SITES.items() if names.intersection(sites)), None)


def by_content_type(content_type: str) -> Exclusion | None:
    if content_type.startswith(("video/", "audio/")):
        return Exclusion.VIDEO
    return Exclusion.BOOK if _DOCUMENT.search(content_type) else None


def by_content(page: Outline, text: str) -> Exclusion | None:
    types = {kind for thing in page.things for kind in types_of(thing)}
    if "itemtype" in page.source:
        scopes = page.tree.xpath("//@itemtype")[:20]
        types |= {s.rpartition("/")[2] for s in scopes if not page.is_elsewhere(s.getparent())}
    sections = [host_of(page.url).partition(".")[0], *unquote(urlsplit(page.url).path).split("/")]
    found = {reason for reason, names in _TYPES.items() if types & names}
    # Health portals call their reference pages news to be listed in Google News.
    if "MedicalWebPage" in types:
        found.discard(Exclusion.NEWS)
    found |= {
        r for r, name in _SECTIONS.items() if any(name.fullmatch(s.lower()) for s in sections)
    }
    found |= _by_meta_tags(page)
    if len(text) > _CAPTION:
        found.discard(Exclusion.VIDEO)
    elif len(text) < _CAPTION / 3 and _has_player(page):
        found.add(Exclusion.VIDEO)
    return next((reason for reason in _TYPES if reason in found), None)


def _by_meta_tags(page: Outline) -> set[Exclusion]:
    kind = page.meta.get("og:type", "").lower()
    signs = {
        Exclusion.SCIENTIFIC: page.meta.keys() & {"citation_journal_title", "citation_doi"},
        Exclusion.BOOK: kind.startswith("book")
        or page.meta.keys() & {"book:isbn", "citation_isbn"},
        Exclusion.VIDEO: kind.startswith(("video", "music")),
        Exclusion.NEWS: any(map(_NEWS_OUTLET.search, site_names(page))),
        Exclusion.FORUM: _FORUM_SOFTWARE.search(page.meta.get("generator", "")),
    }
    return {reason for reason, sign in signs.items() if sign}


def _has_player(page: Outline) -> bool:
    framed = (by_address(frame.get("src", "")) for frame in page.tree.iter("iframe"))
    return Exclusion.VIDEO in framed or bool(page.tree.xpath("//video[@controls] | //audio"))
