"""Asking the model in service about a page, and its verdict."""

from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import access
from annotator.models.runs import Assessment
from annotator.services.learning import assessments, results, serving
from annotator.web.forms import refusals
from annotator.web.http import Request, paginate, posted
from annotator.web.learning.forms import AssessForm


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = AssessForm(posted(request))
    if form.is_valid():
        with refusals(form):
            assessment = assessments.ask(by=request.user, study=study, **form.cleaned_data)
            return redirect("assessment", assessment.pk)
    context = {
        "study": study,
        "form": form,
        "run": serving.in_service(study),
        "caveat": assessments.CAVEAT,
        "page": paginate(request, assessments.made_by(request.user, study), 20),
    }
    return render(request, "learning/assess.html", context)


def detail(request: Request, assessment_id: int) -> HttpResponse:
    rows = Assessment.objects.select_related("study", "job", "run__version")
    assessment = access.led(request.user, rows, assessment_id)
    assessments.reveal(request.user, assessment)
    context = {
        "study": assessment.study,
        "section": "assess",
        "assessment": assessment,
        "run": assessment.run,
        "caveat": assessments.CAVEAT,
    }
    if assessment.verdict:
        context["warnings"] = assessments.warnings(assessment)
        context["shows_figures"] = results.reveal(request.user, assessment.run.version)
    return render(request, "learning/assessment.html", context)
