"""Continuing an encoder's pretraining on the study's corpus."""

from django.db.models import Count, Sum
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.jobs import Queue
from annotator.services.learning import encoders, plans, runs
from annotator.web.forms import refusals
from annotator.web.http import Request, paginate, posted
from annotator.web.learning.forms import PretrainingForm
from annotator.web.learning.plan import saved
from training.contract import expected_pretraining_seconds


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    in_use = plans.of(study).common.encoder
    own = plans.pretrained(study, in_use)
    form = PretrainingForm(posted(request), initial={"base": own.base if own else in_use})
    if form.is_valid():
        with refusals(form):
            encoders.start_pretraining(by=request.user, study=study, **form.cleaned_data)
            return redirect("pretraining", study_id)
    corpus = study.corpus.aggregate(texts=Count("pk"), words=Sum("words", default=0))
    has_gpu = runs.queue_for_heavy_work() == Queue.GPU
    epoch_seconds = expected_pretraining_seconds(words=corpus["words"], epochs=1)
    context = {
        "study": study,
        "section": "runs",
        "form": form,
        "corpus": corpus,
        "epoch_seconds": None if has_gpu else epoch_seconds,
        "in_use": in_use,
        "page": paginate(request, study.encoders.select_related("job").order_by("-number"), 10),
    }
    return render(request, "learning/pretraining.html", context)


@require_POST
def use(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    encoders.use(by=request.user, study=study, name=request.POST.get("name", ""))
    return saved(request, study)
