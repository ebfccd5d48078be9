"""One run: its progress, its results tab by tab, and its record."""

from typing import Any

from django.http import FileResponse, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.figures.runs import setting_name
from annotator.models.runs import Look, Run, RunReport
from annotator.services import second_looks
from annotator.services.learning import archive, examples, results, serving, verdicts
from annotator.web.http import Request, number
from annotator.web.rubrics.choosing import address
from annotator.web.tags import words
from training.contract import (
    DISCARDS,
    ITEM_METRICS,
    METRICS,
    RECIPES,
    SCORE_METRICS,
    TRANSLATORS,
    Results,
    Target,
)

TABS = {
    "results": _("Results"),
    "by-item": _("Items"),
    "features": _("Telling features"),
    "calibration": _("Calibration"),
    "coverage": _("Coverage"),
    "mistakes": _("Mistakes"),
    "second-look": _("Worth a second look"),
    "inside": _("Inside the model"),
    "test": _("Test share"),
    "record": _("Record"),
}


def led_run(request: Request, run_id: int) -> Run:
    return access.led(
        request.user, Run.objects.select_related("study", "version__rubric_version", "job"), run_id
    )


def class_names(run: Run, target: Target) -> dict[str, str]:
    return {label: words(run.version.rubric.label_words(label)) for label in target.classes}


def detail(request: Request, run_id: int) -> HttpResponse:
    run = led_run(request, run_id)
    context: dict[str, Any] = {"study": run.study, "section": "runs", "run": run}
    context |= {"recipe": RECIPES.get(run.setup.recipe), "rubric": run.version.rubric}
    if stored := results.report(request.user, run):
        tabs = _tabs(run, stored)
        tab = next((tab for tab in tabs if tab == request.GET.get("tab")), "results")
        context |= {
            "tabs": tabs,
            "tab": tab,
            "stored": stored,
            "report": stored.report,
            "is_in_service": serving.in_service(run.study, run.version.rubric_version.name) == run,
            **_CONTEXTS[tab](request, run, stored),
        }
    return render(request, "learning/run.html", context)


def _tabs(run: Run, stored: RunReport) -> dict[str, Any]:
    """Less those that no recipe could fill for this rubric, and features where it gave none."""
    is_scored = not run.version.rubric.label_item
    wanted = {
        "by-item": is_scored or stored.report.folds.items,
        "features": stored.report.features,
        "second-look": is_scored,
    }
    return {tab: label for tab, label in TABS.items() if wanted.get(tab, True)}


@require_POST
def look_at_test(request: Request, run_id: int) -> HttpResponse:
    results.look_at_test(by=request.user, run=led_run(request, run_id))
    return redirect(reverse("run", args=[run_id], query={"tab": "test"}))


@require_POST
def pin(request: Request, run_id: int) -> HttpResponse:
    run = led_run(request, run_id)
    serving.pin(by=request.user, run=run)
    return redirect(address("runs", run.study, run.version.rubric_version.name))


def download(request: Request, run_id: int) -> FileResponse:
    run = led_run(request, run_id)
    file = archive.zipped(by=request.user, run=run)
    return FileResponse(file, as_attachment=True, filename=f"{archive.name_of(run)}.zip")


@require_POST
def send_for_second_look(request: Request, run_id: int) -> HttpResponse:
    run, pages = led_run(request, run_id), [number(one) for one in request.POST.getlist("pages")]
    return redirect("round", second_looks.send(by=request.user, run=run, pages=pages).pk)


def _metric_rows(run: Run, scored: Results, target: Target) -> list[tuple[Any, str, list[Any]]]:
    """Each metric, overall and then by class: calibrated, uncalibrated and for the baseline."""
    columns = [scored.calibrated, scored.uncalibrated, scored.baseline]
    rows = [(label, "", [c.metrics[name] for c in columns]) for name, label in METRICS.items()]
    return rows + [
        (METRICS[name], class_name, [c.classes[label][name] for c in columns])
        for name in ("accuracy", "ece")
        for label, class_name in class_names(run, target).items()
    ]


def _results(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {
        "metric_rows": _metric_rows(run, stored.report.folds, stored.report.target),
        "positive": class_names(run, stored.report.target)[stored.report.target.positive],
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


def _features(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"items": [i for i in run.version.rubric.items if stored.report.features.get(i.key)]}


def _second_look(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"doubted": second_looks.worth_it(request.user, run, stored), "caveat": verdicts.CAVEAT}


def _folds(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"scored": stored.report.folds}


def _mistakes(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return {"mistakes": results.mistakes(request.user, run), "caveat": verdicts.CAVEAT}


def _inside(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    augmented = stored.report.augmented
    return {
        "tuned": [
            [(setting_name(key), value) for key, value in chosen.items()]
            for chosen in stored.report.tuned
        ],
        "discarded": [(DISCARDS[why], count) for why, count in augmented.discarded.items()],
        "samples": [(examples.place_of(sample.id)[0], sample) for sample in augmented.samples],
    }


def _test(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    scored = results.on_test_share(request.user, run)
    return {
        "has_test_results": results.has_test_results(run),
        "look": Look.objects.filter(run=run).select_related("by").first(),
        "looks": results.looks(run.study).count(),
        "scored": scored,
        "metric_rows": scored and _metric_rows(run, scored, stored.report.target),
        **(_by_item(run, scored) if scored else {}),
    }


def _record(request: Request, run: Run, stored: RunReport) -> dict[str, Any]:
    return _results(request, run, stored) | {
        "provenance": stored.report.provenance,
        "translator": TRANSLATORS.get(run.setup.translator.kind),
        "caveat": verdicts.CAVEAT,
    }


_CONTEXTS = {
    "results": _results,
    "by-item": _items,
    "features": _features,
    "calibration": _folds,
    "coverage": _folds,
    "second-look": _second_look,
    "mistakes": _mistakes,
    "inside": _inside,
    "test": _test,
    "record": _record,
}
