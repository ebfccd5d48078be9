"""When a page says that it was published and updated. A copyright year says neither."""

import datetime
import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from lxml.html import HtmlElement

from crawler.markup import text_of
from crawler.page.outline import HEADINGS, SHORT, Outline, has_role, line_of, pattern, string_of
from language.dates import find_dates, read_date
from language.normalise import fold

Kind = Literal["published", "updated"]

_PROPERTIES: dict[Kind, tuple[str, ...]] = {
    "published": ("datePublished", "dateCreated"),
    "updated": ("dateModified", "lastReviewed"),
}
_METAS: dict[Kind, tuple[str, ...]] = {
    "published": (
        "article:published_time", "og:published_time", "datepublished", "publish-date",
        "publishdate", "pubdate", "citation_publication_date", "citation_date", "dc.date.issued",
        "dcterms.issued", "dc.date.created", "dcterms.created", "dc.date", "dcterms.date", "date",
    ),
    "updated": (
        "article:modified_time", "og:updated_time", "datemodified", "dc.date.modified",
        "dcterms.modified", "dc.date.reviewed",
    ),
}  # fmt: skip
_WEEKDAY = (
    r"(?:يوم )?(?:السبت|الأحد|الإثنين|الثلاثاء|الأربعاء|الخميس|الجمعة)"
    r"|(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*"
)
_LABEL = pattern(
    r"(?<!\w)(?:(?P<updated>(?:آخر|أخر|تاريخ|تمت?) (?:آخر )?(?:ال)?(?:تحديث|تعديل|مراجعة)\w*"
    r"(?: (?:الأخيرة?|للصفحة|للمحتوى|الطبية|الصفحة))?|تحديث|محدث|حدث في|updated?|modified|reviewed"
    r"|revised|review date)"
    r"|(?P<published>(?:تاريخ|تم) (?:ال)?(?:نشر|إضافة|إنشاء)\w*|نشرت?|منشور|أضيف|التاريخ|published"
    r"|posted|created|date of publication|(?:publication|publish|release) date|^date))"
    rf"(?:\W|في|بتاريخ|on|at|{_WEEKDAY}|\d\d?:\d\d|[صم]\b)*+$"
)
_NOT_THIS_PAGE = pattern(
    r"©|copyright|حقوق|اطلع|الاطلاع|استرجع|accessed|retrieved|next review|المراجعة القادمة"
    r"|تاريخ اليوم|today|للموقع|site (?:last )?updated|cited"
)
_YEAR = re.compile(r"(?:1[349]|20)\d\d")
_BESIDE_DATE = pattern(rf"{_WEEKDAY}|[\W\d]|\b(?:في|هـ?|م|ص|الموافق|on|at|[ap]m|gmt|utc)\b")
_BYLINE = pattern(r"بقلم|بواسطة|كتب|إعداد|آخر تحديث|\bby\b|[|•·]")
_EARLIEST = "1990"


class Dates(NamedTuple):
    published: str
    updated: str


def find_currency(page: Outline, language: str) -> Dates:
    locale = page.tree.get("lang", "").lower()
    day_first = True if language == "ar" else {"en-us": False, "en-gb": True}.get(locale)
    latest = (datetime.date.today() + datetime.timedelta(days=2)).isoformat()
    found: dict[Kind, str] = {}
    for source in (_declared, _labelled, _marked, _in_opening):
        if len(found) == 2:
            break
        known = set(found.values())
        for kind, date in source(page, day_first):
            # A date without a label may be one that is known already, met again.
            is_repeat = date in known and source is not _labelled
            if _EARLIEST <= date <= latest and not is_repeat:
                found.setdefault(kind, date)
    return Dates(found.get("published", ""), found.get("updated", ""))


def _declared(page: Outline, day_first: bool | None) -> Iterator[tuple[Kind, str]]:
    for kind, properties in _PROPERTIES.items():
        values = [string_of(work.get(name)) for name in properties for work in page.works]
        values += [page.meta.get(name, "") for name in _METAS[kind]]
        for name in properties:
            own = (one for one in page.microdata[name][:20] if not page.is_elsewhere(one))
            values += map(_stated, own)
        for value in filter(None, values):
            is_month = re.fullmatch(r"\d{4}-(0[1-9]|1[012])", value)
            yield kind, value if is_month else read_date(value[:SHORT], day_first=day_first)


def _labelled(page: Outline, day_first: bool | None) -> Iterator[tuple[Kind, str]]:
    for at in page.matching(_YEAR):
        # The label, and even the day, may be in a tag before the one with the year.
        before = " ".join(filter(None, page.folded[max(at - 3, 0) : at]))
        text = f"{before} {page.folded[at]}".strip()
        for date in find_dates(text, day_first=day_first):
            label = _LABEL.search(text[: date.start])
            if not label or date.end <= len(before) or not _is_about_page(page, at):
                continue
            # As in "A study published in May 2019 found that".
            around = f"{text[len(before) : label.start()]} {text[date.end :]}"
            is_sentence = label["published"] and len(re.findall(r"[^\W\d]{2,}", around)) > 4
            is_refused = _NOT_THIS_PAGE.search(text[max(label.start() - 12, 0) : date.start])
            if not is_refused and (not is_sentence or _BYLINE.search(page.folded[at])):
                yield "updated" if label["updated"] else "published", date.iso


def _is_about_page(page: Outline, at: int) -> bool:
    element = page.pieces[at].element
    line = line_of(element)
    return not (
        page.is_within(element, "aside", "references")
        or page.is_teaser(element)
        # A numbered list of sources has "Updated May 5, 2020" too.
        or (line.tag == "li" and line.getparent().tag == "ol")
    )


def _marked(page: Outline, day_first: bool | None) -> Iterator[tuple[Kind, str]]:
    """Dates in <time> or a class such as "post-date": near the headline, or alone on the page."""
    opening = {page.pieces[at].element for at in page.opening}
    dated = [
        (element, date)
        for element in [*page.tree.iter("time"), *page.marked["date"]][:40]
        if (date := read_date(_stated(element), day_first=day_first))
        and not page.is_elsewhere(element)
        and not page.is_teaser(element)
    ]
    for element, date in dated:
        is_alone = len({date for _, date in dated}) == 1 and _is_in_article(element)
        if is_alone or opening.intersection(element.iter()):
            yield _kind_of(element), date


def _kind_of(element: HtmlElement) -> Kind:
    if has_role(element, "updated"):
        # WordPress gives both classes to a post that was never changed.
        return "published" if "publish" in element.get("class", "") else "updated"
    before = fold("".join(element.xpath("preceding::text()[normalize-space()][1]"))[-SHORT:])
    own = re.split(r"\d", fold(text_of(element)))[0]
    label = _LABEL.search(own) or _LABEL.search(before)
    return "updated" if label and label["updated"] else "published"


def _in_opening(page: Outline, day_first: bool | None) -> Iterator[tuple[Kind, str]]:
    """A date near the headline that stands by itself or in a byline, and so not in a sentence."""
    for at in page.opening:
        text, element = page.folded[at], page.pieces[at].element
        if not _YEAR.search(text) or not (dates := find_dates(text, day_first=day_first)):
            continue
        line = line_of(element)
        beside = _BESIDE_DATE.sub("", text[: dates[0].start] + text[dates[-1].end :])
        follows_name = re.fullmatch(r"(?:[^ ]+ ){0,3}[^ ]+ ?[,،-] ?", text[: dates[0].start])
        is_apart = len(beside) < 4 or _BYLINE.search(text) or (follows_name and len(beside) < 20)
        is_prose = line.tag == "p" and len(text_of(line)) > SHORT
        is_other = line.tag in HEADINGS - {"h5", "h6"} or page.is_teaser(element)
        is_other = is_other or bool(_NOT_THIS_PAGE.search(f"{page.folded[at - 1][-25:]} {text}"))
        if is_apart and not (is_prose or is_other) and not page.is_elsewhere(element):
            yield "published", dates[0].iso


def _is_in_article(element: HtmlElement) -> bool:
    return next(element.iterancestors("article"), None) is not None


def _stated(element: HtmlElement) -> str:
    text = element.get("datetime") or element.get("content") or text_of(element)
    return text if len(text) < SHORT else ""
