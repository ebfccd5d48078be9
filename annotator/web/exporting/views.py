"""The page of downloads, and the files themselves."""

from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from annotator import access
from annotator.models.studies import RubricVersion, Study
from annotator.services.exporting import downloads
from annotator.web.http import Request


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    chosen = asked_scales(request, study)
    versions = access.dataset_versions(request.user).filter(rubric_version__in=chosen.wordings())
    context = {
        "study": study,
        "rubric_version": chosen,
        "rubrics": rubrics_of(study),
        "version": versions.order_by("number").last(),
        "owes_reviews": access.awaited_from(request.user).filter(round__study=study).exists(),
    }
    return render(request, "exporting/index.html", context)


def dataset(request: Request, dataset_version_id: int) -> StreamingHttpResponse:
    version = access.led(request.user, access.dataset_versions(request.user), dataset_version_id)
    made = downloads.dataset(
        by=request.user,
        version=version,
        format=request.GET.get("format", "csv"),
        options=_options(request),
        by_page=request.GET.get("by_page") == "yes",
    )
    return sent(made)


def of_study(request: Request, study_id: int) -> StreamingHttpResponse:
    made = downloads.of_study(
        by=request.user,
        rubric_version=asked_scales(request, access.led_study(request.user, study_id)),
        what=request.GET.get("what", "reviews"),
        format=request.GET.get("format", "csv"),
        options=_options(request),
    )
    return sent(made)


def rubrics_of(study: Study) -> list[RubricVersion]:
    """One for each set of scales that is in use or that a round has used, the main one first."""
    used = study.rubric_versions.filter(pk__in=study.rounds.values("rubric_version"))
    found: dict[tuple[str, int], RubricVersion] = {}
    for one in [*study.current_rubrics(), *used.order_by("-pk")]:
        found.setdefault((one.name, one.number), one)
    return list(found.values())


def asked_scales(request: Request, study: Study) -> RubricVersion:
    """By its name or, since scales that are no longer in use keep their reviews, by its id."""
    if not (asked := request.GET.get("rubric")):
        return study.rated_rubric()
    for one in study.rubric_versions.order_by("-pk"):
        if asked in (str(one.pk), one.name):
            return study.rated_rubric(asked) if asked == one.name else one
    raise Http404


def _options(request: Request) -> downloads.Options:
    return downloads.Options(
        text=request.GET.get("text") != "no",
        names=request.GET.get("names") == "yes",
        revisions=request.GET.get("revisions") == "yes",
    )


def sent(made: downloads.Download) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, made.name)}
    return StreamingHttpResponse(made.chunks, content_type=made.content_type, headers=headers)
