"""Screening one page at a time, the reasons for exclusion, and the flow figure."""

from functools import partial
from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.figures import flow as figure
from annotator.models.pages import Reason
from annotator.services.collection import flow, reasons, screening, sites
from annotator.web.collection.page import for_screening
from annotator.web.collection.shared import FETCHING, jobs_to_show, report
from annotator.web.forms import refusals
from annotator.web.http import Request, back, figure_response, number, posted
from language.messages import Refused

RECENT = 5


class ReasonsForm(forms.Form):
    def __init__(self, known: list[Reason], data: Any) -> None:
        super().__init__(data)
        self.known = known
        self.fields["new"] = self._wording(_("A new reason"), required=False)
        for reason in known:
            self.fields[f"wording-{reason.pk}"] = self._wording(str(reason), initial=str(reason))
            self.fields[f"active-{reason.pk}"] = forms.BooleanField(
                label=_("In use"),
                required=False,
                initial=reason.is_active,
                disabled=reason.code == "unreachable",
            )

    @staticmethod
    def _wording(label: Any, **options: Any) -> forms.CharField:
        widget = forms.TextInput({"dir": "auto", "aria-label": label})
        return forms.CharField(label=label, max_length=60, widget=widget, **options)

    def rows(self) -> list[tuple[Any, Any]]:
        return [(self[f"wording-{r.pk}"], self[f"active-{r.pk}"]) for r in self.known]


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    waiting = screening.waiting(study).order_by("pk")
    page = waiting.filter(pk__gte=number(request.GET.get("from"))).first() or waiting.first()
    proposed = Q(proposal__in=[reason.code for reason in reasons.offered(study) if reason.code])
    counts = waiting.aggregate(
        waiting=Count("pk"), to_exclude=Count("pk", filter=proposed | Q(snapshot=None))
    )
    recent = study.screenings.select_related("by").defer("changes").order_by("-pk")
    context: dict[str, Any] = counts | {
        "study": study,
        "to_include": counts["waiting"] - counts["to_exclude"],
        "jobs": jobs_to_show(study, [*FETCHING, "crawl"]),
        "recent": recent[:RECENT],
        "last": recent.filter(by=request.user).first(),
    }
    if page:
        context |= for_screening(page)
    else:
        context |= {
            "flow": flow.flow_of(study),
            "lacks_policies": sites.lacking_policies(study)[:1],
        }
    return render(request, "collection/screening.html", context)


@require_POST
def accept_proposals(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    report(request, screening.accept_proposals(by=request.user, study=study))
    return redirect("screening", study.pk)


@require_POST
def undo(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    if not (found := study.screenings.filter(pk=number(request.POST.get("screening"))).first()):
        raise Refused("That decision has been undone already.")
    restored = screening.undo(by=request.user, screening=found)
    messages.success(
        request, _("Undone. Pages changed back: %(pages)s.") % {"pages": len(restored)}
    )
    if restored and "is_screening" in request.POST:
        return redirect(reverse("screening", args=[study.pk], query={"from": min(restored)}))
    return back(request)


def edit_reasons(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = ReasonsForm(reasons.of(study), posted(request))
    if form.is_valid():
        given = form.cleaned_data
        with refusals(form):
            reasons.edit(
                by=request.user,
                study=study,
                wordings={r.pk: given[f"wording-{r.pk}"] for r in form.known},
                active=[r.pk for r in form.known if given[f"active-{r.pk}"]],
                new=given["new"],
            )
            messages.success(request, _("The reasons are saved."))
            return redirect("reasons", study.pk)
    context = {"study": study, "section": "screening", "form": form}
    return render(request, "collection/reasons.html", context)


def flow_page(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    context = {
        "study": study,
        "section": "screening",
        "flow": flow.flow_of(study),
        "languages": settings.LANGUAGES,
    }
    return render(request, "collection/flow.html", context)


def flow_figure(request: Request, study_id: int, extension: str) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    asked = request.GET.get("language", "")
    language = asked if asked in dict(settings.LANGUAGES) else translation.get_language()
    with translation.override(language):
        counts = flow.flow_of(study)
        draw, size = partial(figure.draw, counts), figure.size(counts)
        return figure_response(draw, size=size, extension=extension, name=f"flow-{language}")
