"""Dataset versions: their cut-off, their pages, and what changed between two of them."""

from typing import Any

from django.db.models import Exists, F, OuterRef
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from annotator import access
from annotator.models.pages import Page
from annotator.models.rounds import Assignment
from annotator.services.exporting.changes import Changes, between
from annotator.services.exporting.columns import is_scored
from annotator.web.http import Request, paginate
from language.messages import Refused

KINDS = {
    "labels": _("Labels changed"),
    "answers": _("Answers changed"),
    "added": _("Pages added"),
    "removed": _("Pages removed"),
}


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    versions = access.dataset_versions(request.user).filter(study=study).order_by("-number")
    context = {"study": study, "versions": versions.select_related("rubric_version")}
    return render(request, "datasets/index.html", context)


def detail(request: Request, dataset_version_id: int) -> HttpResponse:
    context = _frame(request, dataset_version_id)
    helped = Assignment.objects.filter(round_page=OuterRef("round_page"), is_assisted=True)
    pages = context["version"].pages.order_by(F("raw").desc(nulls_last=True), "page")
    # The order tells of every page's score, and not only of those that are shown.
    access.reveal(request.user, pages)
    details = pages.select_related("page").annotate(is_assisted=Exists(helped))
    page = paginate(request, access.Listing(request.user, pages, details))
    removed = pages.exclude(page__decision=Page.Decision.INCLUDED).count()
    return render(request, "datasets/detail.html", context | {"page": page, "removed": removed})


def changes(request: Request, dataset_version_id: int) -> HttpResponse:
    """?since= is the earlier version's number, by default that of the rubric's previous one."""
    context = _frame(request, dataset_version_id)
    version = context["version"]
    before = version.study.dataset_versions.filter(number__lt=version.number)
    choices = list(before.select_related("rubric_version").order_by("-number"))
    asked = [one for one in choices if str(one.number) == request.GET.get("since")]
    alike = [one for one in choices if one.rubric_version.name == version.rubric_version.name]
    if earlier := next(iter(asked or alike or choices), None):
        context |= {"choices": choices, "earlier": earlier}
        try:
            context |= _listed(request, between(by=request.user, earlier=earlier, later=version))
        except Refused as refusal:
            context["refusal"] = refusal.message
    return render(request, "datasets/changes.html", context)


def _frame(request: Request, dataset_version_id: int) -> dict[str, Any]:
    version = access.led(request.user, access.dataset_versions(request.user), dataset_version_id)
    return {
        "study": version.study,
        "section": "datasets",
        "version": version,
        "rubric": version.rubric,
        "is_scored": is_scored(version.rubric),
    }


def _listed(request: Request, found: Changes) -> dict[str, Any]:
    counts = {kind: found.rows[kind].count() for kind in KINDS}
    kind = request.GET.get("kind", "")
    kind = kind if kind in KINDS else max(KINDS, key=lambda each: counts[each] > 0)
    page = paginate(request, found.rows[kind])
    return {
        "kinds": [(each, label, counts[each]) for each, label in KINDS.items()],
        "kind": kind,
        "page": page,
        "changes": found.explained(page),
    }
