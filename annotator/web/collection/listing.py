"""The list of a study's pages: filtering it, and changing many pages at once."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Case, Q, QuerySet, When
from django.db.models.functions import Left
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.pages import OUTCOMES, Page
from annotator.models.searches import Hit
from annotator.models.studies import Study
from annotator.services.collection import fetching, pages, reasons, screening
from annotator.web.collection.shared import FETCHING, jobs_to_show, report, verdict_in
from annotator.web.http import Request, back, number, paginate
from language.messages import Refused

Filters = dict[str, tuple[Any, Q]]


class FilterForm(forms.Form):
    q = forms.CharField(
        label=_("Title, address or opening words"),
        required=False,
        max_length=2000,
        widget=forms.SearchInput({"dir": "auto"}),
    )
    site = forms.CharField(required=False, widget=forms.HiddenInput)

    def __init__(self, study: Study, data: Any) -> None:
        super().__init__(data)
        self.study = study
        self.filters = {
            "decision": (_("Decision"), _decisions(study)),
            "outcome": (_("Outcome"), _outcomes()),
            "found": (_("Found by"), _origins(study)),
        }
        for name, (label, filters) in self.filters.items():
            choices = [("", _("Any")), *((key, shown) for key, (shown, _q) in filters.items())]
            self.fields[name] = forms.ChoiceField(label=label, choices=choices, required=False)

    def chosen(self) -> QuerySet[Page]:
        """Nothing for a filter that makes no sense, since a change may be applied to the result."""
        if not self.is_valid():
            return Page.objects.none()
        found = pages.matching(self.study.pages.all(), self.cleaned_data["q"])
        for name, (_label, filters) in self.filters.items():
            if key := self.cleaned_data[name]:
                found = found.filter(filters[key][1])
        return found.filter(site=site) if (site := self.cleaned_data["site"]) else found


def _decisions(study: Study) -> Filters:
    found: Filters = {value: (label, Q(decision=value)) for value, label in Page.Decision.choices}
    undecided = Q(decision=Page.Decision.UNDECIDED)
    found["proposed"] = _("Proposed for exclusion"), undecided & ~Q(proposal="")
    found["copies"] = _("Has a near-duplicate"), Q(copy_group__isnull=False)
    for reason in reasons.of(study):
        label = _("Excluded: %(reason)s") % {"reason": reason}
        found[f"reason-{reason.pk}"] = label, Q(reason=reason)
    return found


def _outcomes() -> Filters:
    found: Filters = {"unsaved": (_("No snapshot"), Q(snapshot=None))}
    return found | {outcome: (label, Q(outcome=outcome)) for outcome, label in OUTCOMES.items()}


def _origins(study: Study) -> Filters:
    found: Filters = {}
    for term in study.terms.all():
        hits = Hit.objects.filter(search__term=term)
        by_hit = Q(pk__in=hits.values("page")) | Q(pk__in=hits.values("page__merged_into"))
        found[f"term-{term.pk}"] = term.text, Q(term=term) | by_hit
    return found | {value: (label, Q(source=value)) for value, label in Page.Source.choices}


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = FilterForm(study, request.GET)
    order = ["copy_group", "pk"] if request.GET.get("decision") == "copies" else ["pk"]
    ids = form.chosen().order_by(*order).values_list("pk", flat=True)
    # A search reads every page, and counting its results apart would read them all again.
    page = paginate(request, list(ids) if request.GET.get("q") else ids)
    rows = Page.objects.filter(pk__in=list(page)).select_related("reason").order_by(*order)
    # An id alone tells a reader nothing about a post or an imported text.
    nameless = When(title="", url="", then=Left("snapshot__text", pages.OPENING))
    rows = rows.annotate(opening=Case(nameless))
    propose = screening.proposer(study)
    context = {
        "study": study,
        "form": form,
        "page": page,
        "rows": [(row, propose(row.proposal, True)) for row in rows],
        "has_pages": study.pages.exists(),
        "jobs": jobs_to_show(study, FETCHING),
        "unsaved": fetching.unsaved(study).count(),
        "waiting": screening.waiting(study).count(),
        "reasons": reasons.offered(study),
        "last": study.screenings.filter(by=request.user).defer("changes").order_by("pk").last(),
    }
    return render(request, "collection/pages.html", context)


@require_POST
def change(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    if request.POST.get("scope") == "all":
        chosen = FilterForm(study, request.GET).chosen()
    elif ids := [number(pk) for pk in request.POST.getlist("pages")]:
        chosen = study.pages.filter(pk__in=ids)
    else:
        raise Refused("Tick at least one page.")
    if (action := request.POST.get("action")) in ("fetch", "render"):
        return _fetch(request, study, chosen, render=action == "render")
    verdict = verdict_in(request.POST)
    report(request, screening.decide(by=request.user, study=study, chosen=chosen, verdict=verdict))
    return back(request)


@require_POST
def fetch_unsaved(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    return _fetch(request, study, fetching.unsaved(study), render=False)


def _fetch(request: Request, study: Study, chosen: QuerySet[Page], render: bool) -> HttpResponse:
    count = fetching.fetch_again(by=request.user, study=study, chosen=chosen, render=render)
    messages.success(request, _("Pages to fetch again: %(pages)s.") % {"pages": count})
    return back(request)
