"""Starting a round, following its progress, and closing it."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.db.models import Count, Func, OuterRef, Q, Subquery
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.models.accounts import User
from annotator.models.rounds import UNSENT_CORRECTION, Assignment, Round, RoundPage
from annotator.models.studies import Study
from annotator.services import assignments, consensus, practice, rounds, rubrics
from annotator.web.forms import refusals
from annotator.web.http import Request, posted
from annotator.web.learning import suggestions
from annotator.web.queue import queue_of
from annotator.web.round_forms import CloseForm, PracticeForm, RoundForm
from annotator.web.rubrics.choosing import asked_rubric, rubric_tabs
from language.messages import Refused


def index(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    pages = RoundPage.objects.filter(round=OuterRef("pk")).values(n=Func("pk", function="COUNT"))
    listed = study.rounds.select_related("rubric_version").annotate(
        size=Subquery(pages), sample=Subquery(pages.filter(in_sample=True))
    )
    name = asked_rubric(request, study)
    context = {
        "study": study,
        **rubric_tabs(study, name),
        "rounds": listed.exclude(rubric_version__name__in=_others(study, name)).order_by("-number"),
        "ready": rounds.ready_for_review(study.current_rubric(name)).count(),
    }
    return render(request, "rounds/index.html", context)


def _others(study: Study, name: str) -> list[str]:
    """Each has its own tab. The rounds of a rubric that is no longer used are on every tab."""
    return [other for other in rubrics.names_in_use(study) if other != name]


def start(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    name = asked_rubric(request, study)
    form = RoundForm(posted(request), study, name)
    if form.is_valid():
        ready = rounds.ready_for_review(form.cleaned_data["rubric_version"]).count()
        with refusals(form):
            settings = form.settings(ready)
            round_ = rounds.start_round(by=request.user, **settings)
            size = min(form.cleaned_data["size"] or ready, ready)
            _explain_shortfall(request, round_, size, settings["sample_size"])
            return redirect("round", round_.pk)
    ready = rounds.ready_for_review(study.current_rubric(name)).count()
    context = {"study": study, "section": "rounds", "form": form, "ready": ready}
    return render(request, "rounds/new.html", context | rubric_tabs(study, name))


def _explain_shortfall(request: Request, round_: Round, size: int, sample_size: int) -> None:
    pages, sample = round_.pages.count(), round_.pages.filter(in_sample=True).count()
    if pages < size:
        said = _("Pages passed over, as all these reviewers have seen their answers: %(pages)s.")
        messages.warning(request, said % {"pages": size - pages})
    if round_.reviewers_a_page > 1 and sample < min(sample_size, pages):
        said = _("Too few reviewers are blind to some pages, so the sample has only %(pages)s.")
        messages.warning(request, said % {"pages": sample})


def start_practice(request: Request, study_id: int) -> HttpResponse:
    study = access.led_study(request.user, study_id)
    form = PracticeForm(posted(request), study, asked_rubric(request, study))
    if form.is_valid():
        with refusals(form):
            return redirect("round", rounds.start_practice(by=request.user, **form.cleaned_data).pk)
    context = {"study": study, "section": "rounds", "form": form}
    return render(request, "rounds/new_practice.html", context)


def page_counts(user: User, round_: Round) -> dict[str, int]:
    """Pages by state. A lead who is still reviewing is not told how many agree."""
    found = Counter(dict(round_.pages.values_list("state").annotate(Count("pk"))))
    counts = {state.name.lower(): found[state] for state in RoundPage.State}
    counts |= {
        "total": found.total(),
        "unsettled": sum(found[state] for state in rounds.UNSETTLED),
        "reviewed": counts["differs"] + counts["settled"] + counts["left_out"],
    }
    # By page, since the review may be owed in a round of another rubric.
    if access.awaited_from(user).filter(round_page__page__in_rounds__round=round_).exists():
        return counts | {"is_blind": True, "differs": 0, "settled": 0, "left_out": 0}
    return counts


def detail(request: Request, round_id: int) -> HttpResponse:
    round_ = access.led(request.user, Round, round_id)
    team = list(round_.reviewers.order_by("name"))
    context = {
        "study": round_.study,
        "section": "rounds",
        "round": round_,
        "counts": page_counts(request.user, round_),
        "sample": round_.pages.filter(in_sample=True).count(),
        "team": _progress_of(request.user, round_, team),
        "others": round_.study.reviewers_and_leads().filter(is_active=True).exclude(rounds=round_),
        "untakeable": not round_.is_closed and assignments.untakeable(round_),
        "queue": request.user in team and queue_of(request.user, round_),
        "version": round_.dataset_versions.order_by("number").last(),
        "suggestions": suggestions.for_round(round_),
        "untaken": assignments.to_do(round_).filter(reviewer=None).count(),
        "unsent": not round_.is_closed and round_.assignments.filter(UNSENT_CORRECTION).count(),
        "assisted": round_.assignments.filter(is_assisted=True).exclude(review=None).count(),
        "close_form": CloseForm(),
    }
    return render(request, "rounds/detail.html", context)


def _progress_of(viewer: User, round_: Round, team: list[User]) -> list[dict[str, Any]]:
    wanted = round_.assignments.filter(
        Q(state=Assignment.State.DONE) | ~Q(round_page__state=RoundPage.State.LEFT_OUT),
        is_carried=False,
    )
    rows = wanted.values_list("reviewer", "state").annotate(Count("pk"))
    counts = Counter({(reviewer, state): count for reviewer, state, count in rows})
    marks = practice.marks(viewer, round_) if round_.is_practice else {}
    former = User.objects.filter(pk__in=[pk for pk, _ in counts]).exclude(rounds=round_)
    return [
        {
            "reviewer": reviewer,
            "has_left": reviewer not in team,
            "done": counts[reviewer.pk, Assignment.State.DONE],
            "waiting": counts[reviewer.pk, Assignment.State.OPEN],
            "mark": marks.get(reviewer.pk),
        }
        for reviewer in [*team, *former]
    ]


@require_POST
def close(request: Request, round_id: int) -> HttpResponse:
    round_ = access.led(request.user, Round, round_id)
    unsettled = request.POST.get("unsettled", "")
    if version := rounds.close_round(by=request.user, round_=round_, unsettled=unsettled):
        messages.success(request, _("The round is closed, and its dataset version is frozen."))
        return redirect("dataset", version.pk)
    messages.success(request, _("The round is closed. It adds nothing to the dataset."))
    return redirect("round", round_.pk)


@require_POST
def reopen(request: Request, round_id: int) -> HttpResponse:
    rounds.reopen_round(by=request.user, round_=access.led(request.user, Round, round_id))
    return redirect("round", round_id)


@require_POST
def release_rest(request: Request, round_id: int) -> HttpResponse:
    consensus.release_rest(by=request.user, round_=access.led(request.user, Round, round_id))
    return redirect("round", round_id)


@require_POST
def change_reviewers(request: Request, round_id: int) -> HttpResponse:
    round_ = access.led(request.user, Round, round_id)
    members = {str(user.pk): user for user in round_.study.reviewers_and_leads()}
    if reviewer := members.get(request.POST.get("add", "")):
        assignments.add_reviewer(by=request.user, round_=round_, reviewer=reviewer)
    elif reviewer := members.get(request.POST.get("remove", "")):
        assignments.remove_reviewer(by=request.user, round_=round_, reviewer=reviewer)
    else:
        raise Refused("Choose a member of this study.")
    return redirect("round", round_id)
