"""Who wrote a page, and who reviewed it medically."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from lxml.html import HtmlElement

from crawler.markup import text_of, tidy
from crawler.page.outline import (
    HEADINGS,
    SHORT,
    Outline,
    fold_short,
    line_of,
    listed,
    pattern,
    string_of,
)
from crawler.page.title import site_names
from language.dates import find_dates
from language.normalise import fold

_BY = "(?:بواسطة|من قبل|من طرف|من)"
# A "sure" label is followed by a name. The others are also ordinary words ("إعداد الطعام").
_LABEL = pattern(
    r"(?<!\w)(?:(?P<sure_reviewer>"
    rf"و?(?:تمت? )?(?:ال)?(?:مراجعة|مراجعته|مراجعتها|تدقيق|تدقيقه)(?: و?\w+){{0,3}}? {_BY}"
    rf"|و?(?:راجعه|راجعته|راجعها|دققه|دققته)(?: طبيا| علميا)?(?: {_BY})?"
    r"|(?:(?:medically|clinically|expert) )?reviewed(?: on [\w ,/-]{6,20}?)? by|medical review by"
    r")|(?P<reviewer>"
    r"و?(?:ال)?(?:مراجعة|تدقيق|مراجع|مدقق)(?: و(?:ال)?(?:تدقيق|مراجعة))?(?: (?:ال)?(?:طبي|علمي)ة?)?"
    r"|(?:medical )?reviewers?"
    r")|(?P<other>"
    rf"(?:ترجمة|تصوير|(?:تم )?(?:ال)?(?:تدقيق|مراجعة) (?:ال)?لغوية?|تم التدقيق لغويا)(?: {_BY})?"
    r"|(?:edited|translated|photos?|powered|designed|sponsored|published|checked|hosted) by"
    r")|(?P<sure_author>"
    rf"بقلم|(?:تمت الكتابة|كتب|كتبت|كتابة|تم الإعداد) (?:بواسطة|من قبل)|written by|posted by"
    r"|submitted by"
    r")|(?P<author>"
    r"(?:من )?(?:إعداد|كتابة|تأليف)(?: و(?:تحرير|إعداد|كتابة|ترجمة))?|كاتب المقالة?|الكاتبة?"
    r"|المؤلفة?|كتبه|كتبته|كتبها|أعده|أعدته|كتبت?|تحرير|بواسطة|authors?|by"
    r"))(?!\w)"
)
_MAY_HOLD_LABEL = pattern(r"راجع|دق|قلم|كتب|كتابة|كاتب|عد|ألي|مؤلف|تحرير|واسطة|by|author|reviewer")
_LANGUAGE_CHECK = pattern("لغوي")
_TITLE = (
    r"(?:[أا]\. ?)?د ?[./]|أ[./]|(?:ال)?(?:دكتور|طبيب|صيدلاني|صيدلي|أستاذ|بروفيسور|أخصائي)ة?\b"
    r"|dr\b\.?|prof\b\.?|professor\b"
)
_STARTS_WITH_TITLE = pattern(_TITLE)
_DEGREE = r"(?:m\.?d|ph\.?d|r\.?n|mph|mbbs|mbbch|pharm\.?d|rdn?|msc?|facp|frcp|dds|d\.o)\b\.?"
_QUALIFIED = pattern(rf"^(?:{_TITLE})|, {_DEGREE}|استشاري|أخصائي|اختصاصي")
_NAME_END = re.compile(
    rf"\s[-–—/]\s|[|•·(\[،:؛;]|,(?!\s*{_DEGREE})|\d|(?<=\w{{5}})\.(?:\s|$)"
    r"|\s(?:في|بتاريخ|يوم|[آا]خر|تاريخ|نشر|نُشر|تم|on|in|at|updated|published|last)(?:\s|$)",
    re.IGNORECASE,
)
_NOT_A_NAME = pattern(
    r"^(?:admin\w*|user|editor|author|unknown|anonymous|webmaster|administrator|staff|n/?a"
    r"|super user|guest|أدمن|الأدمن|المدير|المشرف|مجهول|غير معروف|الكاتب|by|the author)$"
    r"|https?:|www\.|@|\.(?:com|org|net)\b|^(?:عن|نبذة|المزيد|جميع|about|more|view|all) "
)
_TOPIC = re.compile(r"/(?:category|categories|sections?|tags?|topics?)/")
_AROUND_NAME = " :：-–—/|,،\u200e\u200f"


class Byline(NamedTuple):
    author: str
    reviewer: str


def find_byline(page: Outline) -> Byline:
    """What the reader sees comes first, then what the page declares to machines."""
    shown: dict[str, str] = {}
    for role, name in _labelled(page):
        shown.setdefault(role, name)
    reviewer = shown.get("reviewer") or next(_declared(page, "reviewedBy", "reviewer"), "")
    if author := shown.get("author"):
        return Byline(author, reviewer)
    metas = (page.meta.get(name, "") for name in ("author", "article:author", "dc.creator"))
    names = [*_declared(page, "author", "author"), *filter(_is_name, metas)]
    # Templates put the site's own name here when nobody signed the page.
    unsigned = site_names(page) | {fold(reviewer)}
    own = (name for name in names if fold(name) not in unsigned or has_title(name))
    return Byline(next((name for name in own if name != reviewer), ""), reviewer)


def has_title(name: str) -> bool:
    return bool(_QUALIFIED.search(fold(name)))


def _labelled(page: Outline) -> Iterator[tuple[str, str]]:
    for at in page.matching(_MAY_HOLD_LABEL):
        folded, element = page.folded[at], page.pieces[at].element
        labels = list(_LABEL.finditer(folded))
        if not labels or page.is_elsewhere(element) or line_of(element) is page.headline:
            continue
        for label, following in zip(labels, [*labels[1:], None], strict=True):
            kind = label.lastgroup or ""
            if kind == "other" or _LANGUAGE_CHECK.search(folded[label.start() : label.end() + 8]):
                continue
            rest = _original(page.pieces[at].text, label.end(), following and following.start())
            if following is None:
                rest = _continued(page, at, rest)
            name = _name(rest)
            if name and _is_byline(page, at, label, rest):
                yield kind.removeprefix("sure_"), name


def _original(text: str, start: int, end: int | None) -> str:
    """The part of `text` that lies between two positions of its folded form."""
    if text.isascii():
        return text[start:end]
    lengths = [len(fold(text[:cut] + ".")) - 1 for cut in range(len(text) + 1)]
    first = sum(length <= start for length in lengths) - 1
    return text[first : None if end is None else sum(length < end for length in lengths)]


def _continued(page: Outline, at: int, rest: str) -> str:
    """A label, a doctor's title and the name often sit in tags of their own."""
    for piece in page.pieces[at + 1 : at + 4]:
        bare = fold_short(rest.strip(_AROUND_NAME))
        if bare and not _STARTS_WITH_TITLE.fullmatch(bare):
            break
        rest = f"{rest} {piece.text}"
    return rest


def _is_byline(page: Outline, at: int, label: re.Match[str], rest: str) -> bool:
    element, before = page.pieces[at].element, label.string[: label.start()].strip()
    stands_apart = not before or not before[-1].isalpha() or label[0].startswith("و")
    is_titled = has_title(rest.strip(_AROUND_NAME))
    line = line_of(element)
    is_prose = len(text_of(line)) > 2 * SHORT and line.tag == "p"
    if (label.lastgroup or "").startswith("sure"):
        return is_titled or (not is_prose and (stands_apart or at in page.opening))
    if is_prose:
        return False
    if is_titled and (stands_apart or at in page.opening):
        return len(rest.split()) <= 10 or bool(_NAME_END.search(rest))
    if rest.lstrip().startswith(":"):
        is_homonym = label[0] in ("كتب", "بواسطه", "مراجع", "المراجع", "المراجعه", "مراجعه")
        return (
            stands_apart and (at in page.opening or not is_homonym) and "مراجع" not in label[0][-5:]
        )
    if at not in page.opening or line.tag in HEADINGS or not stands_apart:
        return False
    if label.end() == len(label.string):
        return line_of(page.pieces[at + 1].element) is line or "طبي" in label[0]
    return (
        label[0] in ("by", "بواسطه", "كتب", "كتبت", "كتبه")
        and line.tag != "li"
        and (len(rest.split()) <= 4 or bool(re.search(r"\d{4}", rest)))
    )


def _name(text: str) -> str:
    text = text.strip(_AROUND_NAME)[:SHORT]
    if dates := find_dates(text):
        text = _original(text, 0, dates[0].start)
    name = _NAME_END.split(text, maxsplit=1)[0].strip(_AROUND_NAME)
    if name.isascii() and name[:1].islower() and " " in name:
        name = name.removeprefix("the ") if name[4:5].isupper() else ""
    return name if _is_name(name) else ""


def _is_name(name: str) -> bool:
    folded = fold(name)
    is_sized = 2 < len(name) <= 80 and len(name.split()) <= 8 and any(map(str.isalpha, name))
    return is_sized and not _NOT_A_NAME.search(folded) and not _STARTS_WITH_TITLE.fullmatch(folded)


def _declared(page: Outline, property_: str, role: str) -> Iterator[str]:
    for work in page.works:
        names = [_person(page, one) for one in listed(work.get(property_))]
        if names := [name for name in names if _is_name(name)]:
            yield ", ".join(names)
    elements = [*page.microdata[property_], *page.marked[role]]
    if role == "author":
        elements += [link.element for link in page.links if link.element.get("rel") == "author"]
    for element in elements[:20]:
        if not page.is_elsewhere(element) and (name := _shown_name(element)):
            yield name


def _person(page: Outline, value: Any) -> str:
    if not isinstance(value, dict):
        return string_of(value)
    same = (thing for thing in page.things if "@id" in value and thing.get("@id") == value["@id"])
    return next((name for one in (value, *same) if (name := string_of(one.get("name")))), "")


def _shown_name(element: HtmlElement) -> str:
    named = element.xpath(".//*[@itemprop='name' or contains(@class, 'name')] | .//a[text()]")
    holder = named[0] if named else element
    text = tidy(holder.get("content") or text_of(holder))
    if len(text) >= SHORT or _TOPIC.search(holder.get("href", "")):
        return ""
    if label := _LABEL.match(fold(text)):
        text = "" if label.lastgroup == "other" else _original(text, label.end(), None)
    return _name(text)
