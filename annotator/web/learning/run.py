"""One run: its progress, its results tab by tab, and its record."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.datasets import DatasetPage
from annotator.models.runs import Look, Run, RunReport
from annotator.services.learning import assessments, results, serving
from annotator.web.http import Request
from training.contract import DISCARDS, METRICS, RECIPES, Results, Target

TABS = {
    "results": _("Results"),
    "calibration": _("Calibration"),
    "mistakes": _("Mistakes"),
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


def _calibration(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"scored": stored.report.folds}


def _mistakes(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"mistakes": results.mistakes(request.user, run), "caveat": assessments.CAVEAT}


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
    }


def _record(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"provenance": stored.report.provenance}


_CONTEXTS = {
    "results": _results,
    "calibration": _calibration,
    "mistakes": _mistakes,
    "inside": _inside,
    "test": _test,
    "record": _record,
}
