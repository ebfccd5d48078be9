"""Dataset versions: their cut-off, their pages and the labels that changed."""

from django.db.models import Exists, F, OuterRef, Subquery
from django.http import HttpResponse
from django.shortcuts import render

from annotator import access
from annotator.models.datasets import DatasetPage
from annotator.models.rounds import Assignment
from annotator.web.http import Request, paginate


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    versions = access.dataset_versions(request.user).filter(study=study).order_by("-number")
    return render(request, "datasets/index.html", {"study": study, "versions": versions})


def detail(request: Request, dataset_version_id: int) -> HttpResponse:
    version = access.led(request.user, access.dataset_versions(request.user), dataset_version_id)
    previous = version.study.dataset_versions.filter(
        number__lt=version.number, rubric_version__in=version.rubric_version.wordings()
    ).last()
    before = DatasetPage.objects.filter(version=previous and previous.pk, page=OuterRef("page"))
    pages = access.reveal(request.user, version.pages.all()).annotate(
        label_before=Subquery(before.values("label"))
    )
    changed = pages.filter(label_before__isnull=False).exclude(label_before=F("label"))
    shows_changed = "changed" in request.GET
    helped = Assignment.objects.filter(round_page=OuterRef("round_page"), is_assisted=True)
    listed = (changed if shows_changed else pages).select_related("page")
    listed = listed.annotate(is_assisted=Exists(helped))
    context = {
        "study": version.study,
        "section": "datasets",
        "version": version,
        "previous": previous,
        "changed": changed.count() if previous else 0,
        "shows_changed": shows_changed,
        "page": paginate(request, listed.order_by(F("raw").desc(nulls_last=True), "page")),
    }
    return render(request, "datasets/detail.html", context)
