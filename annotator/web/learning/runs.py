"""A study's models side by side."""

from collections.abc import Sequence
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.datasets import DatasetVersion
from annotator.models.jobs import Queue
from annotator.models.runs import Run, RunReport
from annotator.models.studies import Study
from annotator.services.learning import old_models, plans, results, runs, serving
from annotator.web.http import Request
from annotator.web.learning import table
from annotator.web.rubrics.choosing import address, asked_rubric, rubric_tabs
from training.contract import METRICS, RECIPES, Estimate

HEADLINE = ["balanced_accuracy", "mcc", "auc", "accuracy", "ece"]
COMPARED = HEADLINE[:3]


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    rubric = _rubric(request, study)
    versions = list(runs.versions(study, rubric))
    context: dict[str, Any] = {"study": study, "versions": versions, **rubric_tabs(study, rubric)}
    if versions:
        version = _chosen(request, "version", versions)
        context |= _retraining(request, study, versions[0]) | _in_service(study, rubric)
        context |= _runs(request, version) | {"version": version}
        context["old_models"] = old_models.of(study).count()
        # Only beside its figures, which blinding may withhold.
        context["is_unproven"] = any(
            run == context["in_service"] and not results.beats_guessing(run)
            for run, _figures in context.get("rows", [])
        )
    return render(request, "learning/runs.html", context)


def _rubric(request: Request, study: Study) -> str:
    """That of the dataset version asked for, or else the rubric asked for."""
    names = {
        str(pk): name
        for pk, name in study.dataset_versions.values_list("pk", "rubric_version__name")
    }
    return names.get(request.GET.get("version", "")) or asked_rubric(request, study)


@require_POST
def retrain(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    rubric = asked_rubric(request, study)
    version = runs.latest_version(study, rubric)
    pairs = table.missing(version) if version and "table" in request.POST else []
    runs.retrain(by=request.user, study=study, pairs=pairs, rubric=rubric)
    return redirect(address("runs", study, rubric))


@require_POST
def remove_old(request: Request, study_id: int) -> HttpResponse:
    count = old_models.remove(by=request.user, study=access.led_study(request.user, study_id))
    messages.success(request, _("Removed the files of old models (%(count)s).") % {"count": count})
    return redirect("runs", study_id)


@require_POST
def unpin(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    rubric = asked_rubric(request, study)
    serving.unpin(by=request.user, study=study, rubric=rubric)
    return redirect(address("runs", study, rubric))


def _chosen(request: Request, name: str, rows: Sequence[Any]) -> Any:
    return next((row for row in rows if str(row.pk) == request.GET.get(name)), rows[0])


def _retraining(request: Request, study: Study, latest: DatasetVersion) -> dict[str, Any]:
    plan = plans.of(study)
    setups = plans.setups(plan, plans.pairs_for(plan, latest.rubric))
    on_cpu = [setup for setup in setups if runs.queue_for(setup) != Queue.GPU]
    has_runs = latest.runs.exists()
    return {
        "lacking": None if has_runs else runs.what_is_lacking(request.user, latest, plan),
        "seconds": sum(map(runs.timer(latest), on_cpu)),
        "is_heavy": any(RECIPES[setup.recipe].heavy for setup in on_cpu),
    }


def _in_service(study: Study, rubric: str) -> dict[str, Any]:
    run = serving.in_service(study, rubric)
    return {
        "in_service": run,
        "is_pinned": bool(serving.pinned(study, rubric)),
        "earlier": run and serving.before(run),
    }


def _runs(request: Request, version: DatasetVersion) -> dict[str, Any]:
    every = list(version.runs.select_related("job").defer("job__log").order_by(*serving.BEST_FIRST))
    # A run that stopped is of no interest once its set-up has been started again.
    last_of_each = {run.setup: run for run in sorted(every, key=lambda run: run.pk)}.values()
    trained = [run for run in every if run.trained_at]
    context: dict[str, Any] = {
        "unfinished": [r for r in last_of_each if r.job.is_active or not r.trained_at],
        "is_withheld": bool(trained) and not results.reveal(request.user, version),
    }
    if not trained or context["is_withheld"]:
        return context
    return context | {
        "headline": [METRICS[name] for name in HEADLINE],
        "rows": [(run, [run.metrics[name] for name in HEADLINE]) for run in trained],
        "baseline": [trained[0].baseline[name] for name in HEADLINE],
        "table": table.context(version, trained, request.GET.get("metric", "")),
        "looks": results.looks(version.study).count(),
        **_differences(_chosen(request, "against", trained), trained),
        **_curve(trained),
    }


def _differences(reference: Run, trained: Sequence[Run]) -> dict[str, Any]:
    found = results.differences_from(reference)
    return {
        "reference": reference,
        "compared": [METRICS[name] for name in COMPARED],
        "differences": [
            (run, [found[run.pk][name] for name in COMPARED], _sign(found[run.pk]["mcc"]))
            for run in trained
            if run.pk in found
        ],
        "has_other_folds": any(run.folds_digest != reference.folds_digest for run in trained),
    }


def _sign(difference: Estimate) -> int:
    """1 or -1 where the whole interval lies on that side of zero."""
    return ((difference.low or 0) > 0) - ((difference.high or 0) < 0)


def _curve(trained: Sequence[Run]) -> dict[str, Any]:
    """Of the best set-up that an earlier round trained too."""
    analyses = dict(RunReport.objects.filter(run__in=trained).values_list("run", "analysis"))
    run = next((run for run in trained if analyses[run.pk].gain), trained[0])
    analysis = analyses[run.pk]
    return {
        "curve_run": run,
        "analysis": analysis,
        "advice": results.labelling_advice(analysis.gain),
    }
