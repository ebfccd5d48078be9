"""One run: its progress, its results tab by tab, and its record."""

from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.datasets import DatasetPage
from annotator.models.runs import Look, Run, RunReport
from annotator.services import second_looks
from annotator.services.learning import archive, results, serving, verdicts
from annotator.web.collection.shared import number
from annotator.web.http import Request
from training.contract import (
    DISCARDS,
    ITEM_METRICS,
    METRICS,
    RECIPES,
    SCORE_METRICS,
    Results,
    Target,
)

TABS = {
    "results": _("Results"),
    "by-item": _("Items"),
    "calibration": _("Calibration"),
    "coverage": _("Coverage"),
    "mistakes": _("Mistakes"),
    "second-look": _("Worth a second look"),
    "inside": _("Inside the model"),
    "test": _("Test share"),
    "record": _("Record"),
}


def led_run(request: Request, run_id: int) -> Run:
    return access.led(request.user, Run.objects.select_related("study", "version", "job"), run_id)


def class_names(target: Target) -> dict[str, str]:
    known = dict(DatasetPage.Label.choices)
    return {label: str(known.get(label, label)) for label in target.classes}


def detail(request: Request, run_id: int) -> HttpResponse:
    run = led_run(request, run_id)
    context: dict[str, Any] = {"study": run.study, "section": "runs", "run": run}
    context["recipe"] = RECIPES.get(run.setup.recipe)
    if stored := results.report(request.user, run):
        tab = next((tab for tab in TABS if tab == request.GET.get("tab")), "results")
        context |= {
            "tabs": TABS,
            "tab": tab,
            "stored": stored,
            "report": stored.report,
            "is_in_service": serving.in_service(run.study) == run,
            **_CONTEXTS[tab](request, run, stored),
        }
    return render(request, "learning/run.html", context)


@require_POST
def look_at_test(request: Request, run_id: int) -> HttpResponse:
    results.look_at_test(by=request.user, run=led_run(request, run_id))
    return redirect(reverse("run", args=[run_id], query={"tab": "test"}))


@require_POST
def pin(request: Request, run_id: int) -> HttpResponse:
    run = led_run(request, run_id)
    serving.pin(by=request.user, run=run)
    return redirect("runs", run.study_id)


def download(request: Request, run_id: int) -> FileResponse:
    run = led_run(request, run_id)
    file = archive.zipped(by=request.user, run=run)
    return FileResponse(file, as_attachment=True, filename=f"{archive.name_of(run)}.zip")


@require_POST
def send_for_second_look(request: Request, run_id: int) -> HttpResponse:
    run, pages = led_run(request, run_id), [number(one) for one in request.POST.getlist("pages")]
    return redirect("round", second_looks.send(by=request.user, run=run, pages=pages).pk)


def _metric_rows(scored: Results, target: Target) -> list[tuple[Any, str, list[Any]]]:
    """Each metric, overall and then by class: calibrated, uncalibrated and for the baseline."""
    columns = [scored.calibrated, scored.uncalibrated, scored.baseline]
    rows = [(label, "", [c.metrics[name] for c in columns]) for name, label in METRICS.items()]
    return rows + [
        (METRICS[name], class_name, [c.classes[label][name] for c in columns])
        for name in ("accuracy", "ece")
        for label, class_name in class_names(target).items()
    ]


def _results(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {
        "metric_rows": _metric_rows(stored.report.folds, stored.report.target),
        "beats_guessing": results.beats_guessing(run),
        "advice": results.labelling_advice(stored.analysis.gain),
    }


def _by_item(run: Run, scored: Results) -> dict[str, Any]:
    items = [item for item in run.version.rubric_version.rubric.items if item.key in scored.items]
    return {
        "item_metrics": ITEM_METRICS.values(),
        "item_rows": [(i, [scored.items[i.key][name] for name in ITEM_METRICS]) for i in items],
        "score_rows": [(SCORE_METRICS[name], value) for name, value in scored.score.items()],
    }


def _items(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return _by_item(run, stored.report.folds)


def _second_look(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"doubted": second_looks.worth_it(request.user, run, stored), "caveat": verdicts.CAVEAT}


def _folds(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"scored": stored.report.folds}


def _mistakes(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"mistakes": results.mistakes(request.user, run), "caveat": verdicts.CAVEAT}


def _inside(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    discarded = stored.report.augmented.discarded
    return {"discarded": [(DISCARDS[why], count) for why, count in discarded.items()]}


def _test(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    scored = results.on_test_share(request.user, run)
    return {
        "has_test_results": results.has_test_results(run),
        "look": Look.objects.filter(run=run).select_related("by").first(),
        "looks": results.looks(run.study).count(),
        "scored": scored,
        "metric_rows": scored and _metric_rows(scored, stored.report.target),
        **(_by_item(run, scored) if scored else {}),
    }


def _record(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"provenance": stored.report.provenance}


_CONTEXTS = {
    "results": _results,
    "by-item": _items,
    "calibration": _folds,
    "coverage": _folds,
    "second-look": _second_look,
    "mistakes": _mistakes,
    "inside": _inside,
    "test": _test,
    "record": _record,
}
