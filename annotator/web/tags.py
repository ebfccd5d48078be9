"""Template tags and filters that every template has."""

from typing import Any
from urllib.parse import urlsplit

from django import template
from django.utils.encoding import uri_to_iri
from django.utils.translation import get_language, get_language_bidi, gettext

from annotator import access
from annotator.domain.rubric import Item, Words, in_language
from annotator.models.jobs import Job
from annotator.models.studies import Study
from annotator.services import jobs
from language.messages import Message

register = template.Library()


@register.filter
def say(said: Message | None) -> str:
    """A stored message, in the reader's language."""
    if not said:
        return ""
    # Isolated, so that a title in the other script does not reorder the sentence around it.
    values = {
        name: f"\u2068{value}\u2069" if _needs_isolating(value) else value
        for name, value in said.values.items()
    }
    return Message(said.text, values).fill(gettext(said.text))


def _needs_isolating(value: object) -> bool:
    return isinstance(value, str) and (get_language_bidi() or not value.isascii())


@register.filter
def words(text: Words) -> str:
    return in_language(text, get_language())


@register.filter
def answer(item: Item, key: str) -> str:
    """The label of an item's answer."""
    return words(item.label_for(key)) if key else ""


@register.filter
def number(value: float | None, places: int = 2) -> str:
    """A statistic, with a real minus sign and a dash where there is none."""
    if not isinstance(value, int | float):
        return "–"
    return f"{round(value, places) + 0:.{places}f}".replace("-", "−")


@register.filter
def percent(share: float | None) -> str:
    return f"{share:.0%}" if isinstance(share, int | float) else "–"


@register.filter
def duration(seconds: float | None) -> str:
    if not isinstance(seconds, int | float):
        return "–"
    if seconds < 90:
        return gettext("%(seconds)s s") % {"seconds": round(seconds)}
    if seconds < 5400:
        return gettext("%(minutes)s min") % {"minutes": round(seconds / 60)}
    return gettext("%(hours)s h") % {"hours": number(seconds / 3600, 1)}


@register.filter
def readable(name: str) -> str:
    """An address with its Arabic letters as letters. In other text, "%50" is a percentage."""
    return uri_to_iri(name) if name.startswith(("http://", "https://")) else name


@register.filter
def is_local(link: str) -> bool:
    return urlsplit(link).hostname in ("localhost", "127.0.0.1", "::1")


@register.filter
def lacks_worker(job: Job) -> bool:
    return job.state == Job.State.QUEUED and not jobs.has_worker(job.queue)


@register.simple_tag(takes_context=True)
def leads(context: template.Context, study: Study) -> bool:
    return access.is_lead(context["user"], study)


@register.inclusion_tag("estimate.html")
def estimate(value: Any, places: int = 2) -> dict[str, Any]:
    """Anything with a value, a 95% interval from low to high, and a reason when undefined."""
    return {"estimate": value, "places": places}
