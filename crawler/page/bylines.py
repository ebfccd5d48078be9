"""Who wrote a page, and who reviewed it medically."""

import itertools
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
from crawler.page.title import site_names, title_parts
from language.dates import find_dates
from language.normalise import fold

_BY = "(?:بواسطة|من قبل|من طرف|من)"
_WHAT = r"(?:هذا|هذه|و?(?:ال)?(?:مقالة?|محتوى|صفحة|معلومات|تدقيق|مراجعة|(?:طبي|علمي)[ةا]?))"
# A "sure" label is followed by a name. The others are also ordinary words ("إعداد الطعام").
_LABEL = pattern(
    r"(?<!\w)(?:(?P<sure_reviewer>"
    rf"و?(?:تمت? )?(?:ال)?(?:مراجعة|مراجعته|مراجعتها|تدقيق|تدقيقه)(?: {_WHAT}){{0,4}} {_BY}"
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
    r"|المؤلفة?|كتبه|كتبته|كتبها|أعده|أعدته|كتبت?|تحرير|بواسطة|من قبل|authors?|by"
    r"))(?!\w)"
)
_MAY_HOLD_LABEL = pattern(
    r"راجع|دق|قلم|كتب|كتابة|كاتب|عد|ألي|مؤلف|تحرير|واسطة|قبل|by|author|reviewer"
)
_LANGUAGE_CHECK = pattern("لغوي")
# Checking a text is a medical review only if it says so, or a doctor does it.
_PROOFREADING = pattern(r"^(?!.*(?:طبي|علمي|مراجعة)).*(?:تدقيق|دقق|مراجع$)")
_WRITES_OR_THROUGH = ("by", "بواسطه", "من قبل", "كتب", "كتبت", "كتبه", "كتبته")
_TITLE = (
    r"(?:أ\. ?)?د ?[./]|أ[./]|(?:ال)?(?:دكتور|صيدلاني|أستاذ|بروفيسور)ة?\b"
    r"|dr\b\.?|prof\b\.?|professor\b"
)
_STARTS_WITH_TITLE = pattern(_TITLE)
_DEGREE = r"(?:m\.?d|ph\.?d|r\.?n|mph|mbbs|mbbch|pharm\.?d|rdn?|msc?|facp|frcp|dds|d\.o)\b\.?"
_QUALIFIED = pattern(rf"^(?:{_TITLE})|, {_DEGREE}")
_PROFESSION = pattern("طبيب|صيدلي|استشاري|أخصائي|اختصاصي")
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
    unsigned = site_names(page) | set(map(fold, title_parts(page)))
    own = (name for name in names if fold(name) not in unsigned or has_title(name))
    return Byline(next((name for name in own if name != reviewer), ""), reviewer)


def is_qualified(name: str) -> bool:
    return has_title(name) or bool(_PROFESSION.search(fold(name)))


def has_title(name: str) -> bool:
    return bool(_QUALIFIED.search(fold(name)))


def _labelled(page: Outline) -> Iterator[tuple[str, str]]:
    for at in itertools.islice(page.matching(_MAY_HOLD_LABEL), 500):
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
            if name and _is_byline(page, at, label, rest) and not page.is_teaser(element):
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
        if bare and not _STARTS_WITH_TITLE.fullmatch(bare) and not bare.endswith(" the"):
            break
        rest = f"{rest} {piece.text}"
    return rest


def _is_byline(page: Outline, at: int, label: re.Match[str], rest: str) -> bool:
    """Whether a label introduces a name here, and is not just a word in a sentence."""
    line = line_of(page.pieces[at].element)
    is_near, is_titled = at in page.opening, has_title(rest.strip(_AROUND_NAME))
    before = label.string[: label.start()].strip()
    follows_a_word = before[-1:].isalpha() and not label[0].startswith("و")
    if line.tag == "p" and len(text_of(line)) > 2 * SHORT:
        return not before and bool(label["sure_author"] or label["sure_reviewer"])
    if _PROOFREADING.search(label[0]) and not is_qualified(rest.strip(_AROUND_NAME)):
        return False
    if label["sure_author"] or label["sure_reviewer"]:
        return not follows_a_word or (is_near and len(before) < 40)
    if follows_a_word or (line.tag in ("li", *HEADINGS) and not is_near):
        return False
    if is_titled:
        return is_near or not text_of(line).partition(page.pieces[at].text)[0][-2:-1].isalpha()
    if rest.lstrip().startswith(":"):
        return is_near or label[0] not in _WRITES_OR_THROUGH
    if not is_near or line.tag in HEADINGS:
        return False
    if label.end() == len(label.string):
        return True
    # People's names seldom start with the article, where "بواسطة الحقن" does.
    is_thing = rest.lstrip().startswith("ال")
    return (label[0] in _WRITES_OR_THROUGH and not is_thing) or rest.split()[0] in ("فريق", "هيئة")


def _name(text: str) -> str:
    text = text.strip(_AROUND_NAME)[:SHORT]
    if dates := find_dates(text):
        text = _original(text, 0, dates[0].start)
    name = _NAME_END.split(text, maxsplit=1)[0].strip(_AROUND_NAME)
    if name.isascii() and name[:1].islower():
        name = name.removeprefix("the ") if name[4:5].isupper() else ""
    return name if _is_name(name) else ""


def _is_name(name: str) -> bool:
    folded = fold(name)
    is_sized = 2 < len(name) <= 80 and len(name.split()) <= 7 and any(map(str.isalpha, name))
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
