"""The review screen, and the saves that it makes."""

from functools import partial
from typing import Any

from django.contrib.messages import get_messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import get_language
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain import sentences
from annotator.domain.review import Work
from annotator.models.accounts import User
from annotator.models.prepared import prepared
from annotator.models.rounds import Assignment, Round
from annotator.services import reviews
from annotator.web.answer_forms import LARGEST_COUNT, ReviewForm
from annotator.web.forms import refusals
from annotator.web.http import Request, posted
from annotator.web.learning import suggestions
from annotator.web.queue import FlagForm, queue_of, to_assignment
from annotator.web.reading import reading_pane
from annotator.web.sentences import marking
from annotator.web.tags import say
from language.messages import Refused

# With this header the screen's script asks for the next page as the reply to its submission.
# Its value names the blank form that the script can use again, if it has one.
IN_PLACE = "Miyar-In-Place"


def edit(request: Request, assignment_id: int) -> HttpResponse:
    assignment = _opened(request.user, assignment_id)
    form = _form_for(assignment)(posted(request), assignment)
    if form.is_valid():
        with refusals(form):
            return _submit(request, assignment, form)
    latest = assignment.review_id or LARGEST_COUNT
    previous = next(iter(_submitted_before(request.user, assignment.round, latest)), None)
    return _screen(request, assignment, form, previous)


def _opened(user: User, assignment_id: int, within: Round | None = None) -> Assignment:
    assignment = access.own_assignment(user, assignment_id, within)
    if assignment.round.is_validation:
        access.reveal_page(user, assignment.round_page.page)
    return assignment


def _screen(
    request: Request, assignment: Assignment, form: ReviewForm, previous: int | None
) -> HttpResponse:
    round_ = assignment.round
    assistance = suggestions.for_review(request.user, assignment)
    form.suggested = assistance.get("suggested", {})
    is_final = round_.is_closed or (round_.is_practice and assignment.review)
    context: dict[str, Any] = assistance | {
        "study": round_.study,
        "round": round_,
        "assignment": assignment,
        "form": form,
        "flag_form": partial(FlagForm, prefix="flag"),
        "queue": queue_of(request.user, round_),
        "previous": previous,
        "is_final": is_final,
        "conflict": assignment.rival_draft and _conflict(assignment, assignment.rival_draft),
    }
    context |= reading_pane(assignment.round_page)
    if round_.rubric.unit == "sentence":
        context |= marking.context(assignment, form, context["blocks"])
        return render(request, "sentences/mark.html", context)
    # An id alone will not do, as a restored database may use it for another rubric.
    wording = f"{round_.rubric_version_id}-{round_.rubric_version.created_at.timestamp()}"
    context |= {"takes_evidence": not is_final, "wording": wording}
    if _is_blank(assignment, form) and not (is_final or get_messages(request)):
        context["blank_form"] = f"{wording}-{get_language()}"
        if request.headers.get(IN_PLACE) == context["blank_form"]:
            return render(request, "reviews/turn.html", context)
    return render(request, "reviews/edit.html", context)


def _is_blank(assignment: Assignment, form: ReviewForm) -> bool:
    """Then the form looks the same on every page, and has no notice above it."""
    is_begun = assignment.review or assignment.draft or assignment.rival_draft or assignment.flag
    return not (is_begun or assignment.is_assisted or form.is_bound)


@prepared
def _submitted_before(user: User, round_: Round, review_id: int) -> QuerySet[Assignment, int]:
    done = round_.assignments.filter(reviewer=user, state=Assignment.State.DONE)
    return done.filter(review__lt=review_id).order_by("-review").values_list("pk", flat=True)[:1]


def _form_for(assignment: Assignment) -> type[ReviewForm]:
    return ReviewForm if assignment.round.rubric.unit == "page" else marking.MarksForm


def _submit(request: Request, assignment: Assignment, form: ReviewForm) -> HttpResponse:
    user, round_ = request.user, assignment.round
    try:
        following = reviews.submit(
            by=user,
            assignment=assignment,
            work=form.work(),
            tab=form.sender(),
            take_next=not round_.is_practice,
        )
    except reviews.StaleTab:
        return redirect("review", assignment.pk)
    if round_.is_practice:
        return redirect("review-feedback", assignment.pk)
    if not following or IN_PLACE not in request.headers:
        return to_assignment(following, round_)
    opened = _opened(user, following, round_)
    response = _screen(request, opened, _form_for(opened)(None, opened), assignment.pk)
    response["Content-Location"] = reverse("review", args=[following])
    return response


def _conflict(assignment: Assignment, rival: Work) -> dict[str, Any]:
    saved, text = assignment.work, assignment.round_page.snapshot.text
    rubric = sentences.worth_comparing(
        assignment.round.rubric, [saved.answers, rival.answers], text
    )
    answers = [
        (item, saved.answers.get(item.key, ""), rival.answers.get(item.key, ""))
        for item in rubric.items
    ]
    return {"saved": saved, "rival": rival, "answers": [a for a in answers if a[1] != a[2]]}


@require_POST
def save_draft(request: Request, assignment_id: int) -> HttpResponse:
    assignment = access.own_assignment(request.user, assignment_id)
    form = _form_for(assignment)(request.POST, assignment, partial=True)
    if not form.is_valid():
        return _not_saved(" ".join(str(errors[0]) for errors in form.errors.values()))
    try:
        reviews.save_draft(
            by=request.user, assignment=assignment, work=form.work(), tab=form.sender()
        )
    except reviews.StaleTab:
        return HttpResponse(status=409)
    except Refused as refusal:
        return _not_saved(say(refusal.message))
    return HttpResponse(status=204)


def _not_saved(reason: str) -> HttpResponse:
    return HttpResponse(reason, content_type="text/plain; charset=utf-8", status=422)


@require_POST
def choose_version(request: Request, assignment_id: int) -> HttpResponse:
    assignment = access.own_assignment(request.user, assignment_id)
    rival = request.POST.get("keep") == "rival"
    reviews.choose_version(by=request.user, assignment=assignment, rival=rival)
    return redirect("review", assignment.pk)
