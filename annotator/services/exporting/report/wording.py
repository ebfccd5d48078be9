"""Numbers, dates and lists as a report writes them, in the active language."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.utils import timezone
from django.utils.dateformat import format as format_date
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from annotator.domain.rubric import Words, in_language
from annotator.exports.document import LEFT_TO_RIGHT, isolated

NONE = "–"


def words(text: Words) -> str:
    return in_language(text, get_language())


def formula(text: str) -> str:
    return isolated(text.replace("-", "−"), LEFT_TO_RIGHT)


def count(number: int) -> str:
    return f"{number:,}"


def score(value: float) -> str:
    return f"{value:.2f}".rstrip("0").rstrip(".")


def share(part: int, whole: int) -> str:
    return formula(f"{part:,} ({part / whole:.0%})" if whole else "0")


def estimate(found: Any, places: int = 2, sign: str = "") -> str:
    """Anything with a value and an interval from low to high. `sign` is a footnote's."""
    if found is None or found.value is None:
        return formula(NONE + sign)
    given = (found.value, found.low, found.high)
    value, *ends = (f"{round(x, places) + 0:.{places}f}" for x in given if x is not None)
    return formula((f"{value} ({ends[0]}, {ends[1]})" if ends else value) + sign)


def p_value(p: float | None) -> str:
    return NONE if p is None else formula("<0.001" if p < 0.001 else f"{p:.3f}")


def listed(parts: Iterable[str]) -> str:
    from babel.lists import format_list

    return format_list(list(parts), locale="ar" if get_language() == "ar" else "en_GB")


def counted(parts: Iterable[tuple[str, int]]) -> str:
    return _("; ").join(f"{isolated(name)}: {count(number)}" for name, number in parts)


def day(moment: datetime) -> str:
    return format_date(timezone.localtime(moment), "j F Y")


def period(first: datetime, last: datetime) -> str:
    if day(first) == day(last):
        return _("on %(day)s") % {"day": day(first)}
    return _("between %(first)s and %(last)s") % {"first": day(first), "last": day(last)}


def paragraph(sentences: Iterable[str]) -> str:
    return " ".join(filter(None, sentences))
