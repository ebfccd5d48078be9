"""Dates as Arabic and English pages write them.

A date comes out as ISO text that is only as precise as what was written: "2024-03-20", "2024-03",
or "2024" where all readings agree on no more than the year. No missing part is ever filled in.
"""

import datetime
import re
from collections.abc import Iterator
from typing import NamedTuple

from hijridate import Hijri

from language.normalise import fold

# A month a line: Egyptian and Gulf, Levantine, Algerian and Tunisian, Moroccan, then English.
_GREGORIAN = (
    "يناير|كانون الثاني|كانون ثاني|جانفي|january|jan",
    "فبراير|شباط|فيفري|february|feb",
    "مارس|آذار|march|mar",
    "أبريل|نيسان|أفريل|april|apr",
    "مايو|أيار|ماي|may",
    "يونيو|يونيه|حزيران|جوان|june|jun",
    "يوليو|يوليه|تموز|جويلية|يوليوز|july|jul",
    "أغسطس|آب|أوت|غشت|august|aug",
    "سبتمبر|أيلول|شتنبر|september|sept|sep",
    "أكتوبر|تشرين الأول|تشرين أول|october|oct",
    "نوفمبر|تشرين الثاني|تشرين ثاني|نونبر|november|nov",
    "ديسمبر|كانون الأول|كانون أول|دجنبر|december|dec",
)
_HIJRI = (
    "محرم|المحرم",
    "صفر",
    "ربيع الأول|ربيع أول",
    "ربيع الآخر|ربيع الثاني|ربيع ثاني|ربيع آخر",
    "جمادى الأولى|جمادى الأول|جمادى أول",
    "جمادى الآخرة|جمادى الآخر|جمادى الثانية|جمادى الثاني|جمادى ثاني",
    "رجب",
    "شعبان",
    "رمضان",
    "شوال",
    "ذو القعدة|ذي القعدة|ذوالقعدة",
    "ذو الحجة|ذي الحجة|ذوالحجة",
)
_HIJRI_YEARS = range(1343, 1501)
_MONTHS = {
    fold(name): (number, calendar is _HIJRI)
    for calendar in (_GREGORIAN, _HIJRI)
    for number, names in enumerate(calendar, 1)
    for name in names.split("|")
}
_NAME = "|".join(sorted(_MONTHS, key=len, reverse=True))
# Some sites give two names: "آب/أغسطس" or "مارس (آذار)".
_MONTH = rf"(?P<name>{_NAME})(?:\.| ?[/(-] ?(?:{_NAME})\)?)?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:1[349]|20)\d\d)(?!\d)"
_GAP = r"[ ,،/-]{0,3}"
_BEFORE_YEAR = rf"{_GAP}(?:(?:من )?(?:عام|سنه|لعام|لسنه) )?"
_MARK = r" ?[/.-] ?"
_FORMS = [
    re.compile(form)
    for form in (
        rf"(?<![\d.]){_YEAR}{_MARK}(?P<month>\d\d?){_MARK}(?P<day>\d\d?)(?!\d)",
        rf"(?<![\d.])(?P<first>\d\d?){_MARK}(?P<second>\d\d?){_MARK}{_YEAR}",
        rf"(?<![\d:]){_DAY}{_GAP}(?:(?:من شهر|من|of) )?{_MONTH}{_BEFORE_YEAR}{_YEAR}",
        rf"\b{_MONTH}{_GAP}{_DAY}[ ,،]{{1,3}}{_YEAR}",
        rf"(?<!\d){_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}(?![\d:])",
        rf"\b{_MONTH}{_BEFORE_YEAR}{_YEAR}",
    )
]
_ANY_YEAR = re.compile(_YEAR)


class Found(NamedTuple):
    """`start` and `end` are positions in `fold(text)`."""

    iso: str
    start: int
    end: int


def find_dates(text: str, *, day_first: bool | None = None) -> list[Found]:
    """The dates in a short text, in order. A year alone is not a date.

    Hijri dates are converted by the Umm al-Qura calendar. `day_first` says how to read
    01/02/2024; with None, only what both readings share is kept.
    """
    rest = fold(text)
    if not _ANY_YEAR.search(rest):
        return []
    found = []
    for form in _FORMS:
        for match in form.finditer(rest):
            if iso := _shared_part(list(_readings(match.groupdict(), day_first))):
                found.append(Found(iso, *match.span()))
        # Blanked even if impossible, so that "31 February 2024" is not read again as a month.
        rest = form.sub(lambda match: "#" * len(match[0]), rest)
    return sorted(found, key=lambda date: date.start)


def read_date(text: str, *, day_first: bool | None = None) -> str:
    """The first date in a text, or ""."""
    found = find_dates(text, day_first=day_first)
    return found[0].iso if found else ""


def _readings(parts: dict[str, str], day_first: bool | None) -> Iterator[str]:
    year = int(parts["year"])
    if "first" in parts:
        first, second = int(parts["first"]), int(parts["second"])
        both = [_iso(year, second, first), _iso(year, first, second)]
        if year in _HIJRI_YEARS:
            day_first = True
        yield from both if day_first is None or not all(both) else [both[0 if day_first else 1]]
        return
    if "month" in parts:
        yield _iso(year, int(parts["month"]), int(parts["day"]))
        return
    month, is_hijri = _MONTHS[parts["name"]]
    if is_hijri != (year in _HIJRI_YEARS):
        return
    if "day" in parts:
        yield _iso(year, month, int(parts["day"]))
    else:
        # A Hijri month usually straddles two Gregorian ones.
        yield from (_iso(year, month, day)[:7] for day in (1, 28, 29, 30))


def _iso(year: int, month: int, day: int) -> str:
    try:
        if year in _HIJRI_YEARS:
            return Hijri(year, month, day).to_gregorian().isoformat()
        return datetime.date(year, month, day).isoformat() if year >= 1900 else ""
    except (ValueError, OverflowError):
        return ""


def _shared_part(readings: list[str]) -> str:
    for length in (10, 7, 4):
        if len(shared := {reading[:length] for reading in readings if reading}) == 1:
            return shared.pop()
    return ""
