"""Asking the model in service about pages, and reading its verdicts."""

from functools import partial
from typing import Any

import msgspec
from django.http import HttpResponse
from django.shortcuts import redirect, render

from annotator import access
from annotator.domain.scoring import plain, score_range
from annotator.models.runs import Run
from annotator.models.studies import Study
from annotator.models.verdicts import Assessment, Batch
from annotator.services.learning import assessments, results, serving, to_assess, verdicts
from annotator.tables.reader import read_table
from annotator.web.collection.shared import show_notes
from annotator.web.forms import refusals
from annotator.web.http import Request, paginate, posted
from annotator.web.learning.forms import AssessForm
from annotator.web.reading import text_pane
from annotator.web.rubrics.choosing import asked_rubric, rubric_tabs


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form, rubric = AssessForm(posted(request), request.FILES or None), asked_rubric(request, study)
    if form.is_valid():
        with refusals(form):
            return redirect("batch", _ask(request, study, rubric, form).pk)
    own = study.batches.filter(created_by=request.user).select_related("job").defer("job__log")
    context = {
        "study": study,
        "form": form,
        **rubric_tabs(study, rubric),
        "run": serving.in_service(study, rubric),
        "is_coming": partial(serving.is_coming, study, rubric),
        "caveat": verdicts.CAVEAT,
        "page": paginate(request, own.order_by("-pk"), 20),
    }
    return render(request, "learning/assess.html", context)


def _ask(request: Request, study: Study, rubric: str, form: AssessForm) -> Batch:
    if not (file := form.cleaned_data["table"]):
        pages = to_assess.pasted(form.cleaned_data["given"])
        return assessments.ask(by=request.user, study=study, pages=pages, rubric=rubric)
    table = read_table(file, file.name)
    pages = to_assess.in_table(table)
    asked = assessments.ask(
        by=request.user, study=study, pages=pages, rubric=rubric, name=table.name
    )
    show_notes(request, table.notes)
    return asked


def batch(request: Request, batch_id: int) -> HttpResponse:
    found = access.led(request.user, assessments.batches(), batch_id)
    if found.size == 1 and found.job.state == found.job.State.DONE:
        return redirect("assessment", found.assessments.values_list("pk", flat=True).get())
    page, by_quality = paginate(request, range(found.size)), request.GET.get("sort") != "given"
    context = {
        "study": found.study,
        "section": "assess",
        "batch": found,
        "run": found.run,
        "caveat": verdicts.CAVEAT,
        "page": page,
        "by_quality": by_quality,
        **_scale(found.run),
    }
    if found.size > 1:
        context["beats_guessing"] = results.beats_guessing(found.run)
        start, count = page.start_index() - 1, len(page)
        context["verdicts"] = verdicts.of_batch(
            request.user, found, by_quality=by_quality, start=start, count=count
        )
    return render(request, "learning/batch.html", context)


def detail(request: Request, assessment_id: int) -> HttpResponse:
    rows = Assessment.objects.select_related("batch__study", "batch__run__version__rubric_version")
    assessment = access.led(request.user, rows, assessment_id, via="batch__study")
    study, run = assessment.batch.study, assessment.batch.run
    (verdict,) = verdicts.of_rows(request.user, run, [assessment.pk])
    cited = [{"start": p.start, "end": p.end} for item in verdict.items for p in item.evidence]
    context = {
        "study": study,
        "batch": assessment.batch,
        "run": run,
        "verdict": verdict,
        "read_page": assessment,
        "highlights": msgspec.json.encode(cited).decode(),
        **_scale(run),
        "shows_figures": verdict.label and results.reveal(request.user, run.version),
        **text_pane(assessment.text, assessment.blocks, assessment.language or study.language),
    }
    return render(request, "learning/assessment.html", context)


def _scale(run: Run) -> dict[str, Any]:
    rubric = run.version.rubric
    lowest, highest = map(plain, score_range(rubric))
    return {
        "rubric": rubric,
        "lowest": lowest,
        "highest": highest,
        "places": 2 if highest - lowest < 5 else 1,
        **rubric_tabs(run.study, run.version.rubric_version.name),
    }
