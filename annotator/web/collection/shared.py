"""What the screens of collecting have in common."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Max, Q
from django.http import QueryDict
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotator.models.jobs import Job
from annotator.models.pages import Page
from annotator.models.studies import Study
from annotator.services.collection import screening
from annotator.tables.reader import SUFFIXES
from annotator.web.http import Request, number
from annotator.web.tags import say
from language.messages import Message, Refused

FETCHING = ["fetch", "fetch and import", "read copy", "read saved pages"]
MOST_NOTES = 5


def jobs_to_show(study: Study, kinds: list[str]) -> list[Job]:
    """Those under way, and the last of each kind if it stopped short."""
    jobs = study.jobs.filter(kind__in=kinds).defer("log", "arguments")
    last = jobs.values("kind").annotate(last=Max("pk")).values("last")
    stopped = Q(pk__in=last, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    return list(jobs.filter(Q(state__in=Job.ACTIVE) | stopped).order_by("pk")[:5])


def verdict_in(data: QueryDict) -> screening.Verdict:
    """From a button's value: "included", "undecided", "excluded:REASON" or "duplicate:PAGE"."""
    decision, _colon, other = data.get("action", "").partition(":")
    if decision not in Page.Decision.values:
        raise Refused("Choose what to do.")
    return screening.Verdict(
        decision,
        reason=number(other) if decision == Page.Decision.EXCLUDED else None,
        merged_into=number(other) if decision == Page.Decision.DUPLICATE else None,
    )


def report(request: Request, screened: screening.Screened) -> None:
    messages.success(request, _("Pages changed: %(pages)s.") % {"pages": screened.changed})
    if screened.refused:
        said = _("Pages left as they were: %(pages)s.") % {"pages": screened.refused}
        messages.warning(request, f"{said} {say(screened.cause)}")


def show_notes(request: Request, notes: Iterable[Message]) -> None:
    said = [say(note) for note in notes]
    for note in said[:MOST_NOTES]:
        messages.info(request, note)
    if more := said[MOST_NOTES:]:
        messages.info(request, _("Further notes of this kind: %(notes)s.") % {"notes": len(more)})


class TableField(forms.FileField):
    def __init__(self, **options: Any) -> None:
        widget = forms.FileInput({"accept": ",".join(SUFFIXES)})
        super().__init__(label=gettext_lazy("Table"), widget=widget, **options)
