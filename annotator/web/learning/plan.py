"""The study's training settings."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.jobs import Queue
from annotator.models.runs import Plan
from annotator.models.studies import Study
from annotator.services.learning import plans, runs
from annotator.web.forms import refusals
from annotator.web.http import Request, posted
from annotator.web.learning.forms import PlanForm, pair_value
from training.contract import AUGMENTATIONS, DEFAULT_ENCODER, PUBLISHED, RECIPES, TRANSLATORS


def edit(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    plan = plans.of(study)
    form = PlanForm(posted(request), plan=plan, is_admin=request.user.is_admin)
    if form.is_valid():
        with refusals(form):
            plans.choose(by=request.user, study=study, **form.choices())
            return saved(request, study)
    own = [encoder.name for encoder in study.encoders.exclude(folder="")]
    context = {
        "study": study,
        "section": "runs",
        "form": form,
        "augmentations": AUGMENTATIONS.values(),
        "recipes": _recipe_rows(study, plan, form["pairs"].value()),
        "has_times": study.dataset_versions.exists(),
        "encoders": [*own, DEFAULT_ENCODER, PUBLISHED.encoder],
        "translator": TRANSLATORS[plan.common.translator.kind],
        "has_gpu": runs.queue_for_heavy_work() == Queue.GPU,
    }
    return render(request, "learning/settings.html", context)


@require_POST
def use_published(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    plans.choose_published(by=request.user, study=study)
    return saved(request, study)


def saved(request: Request, study: Study) -> HttpResponse:
    messages.success(request, _("Saved. These settings apply from the next training."))
    return redirect("training-settings", study.pk)


def _recipe_rows(study: Study, plan: Plan, ticked: list[str]) -> list[tuple[Any, list[Any]]]:
    version = runs.latest_version(study)
    timer = runs.timer(version) if version else None

    def cell(recipe: str, augmentation: str) -> dict[str, Any]:
        value = pair_value(recipe, augmentation)
        seconds = timer(plans.setup_for(plan, recipe, augmentation)) if timer else None
        return {"value": value, "is_ticked": value in ticked, "seconds": seconds}

    return [(recipe, [cell(name, a) for a in AUGMENTATIONS]) for name, recipe in RECIPES.items()]
