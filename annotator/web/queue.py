"""A reviewer's way through a round: the next page, skipping, flagging and their own progress."""

from dataclasses import dataclass
from typing import Any

from django import forms
from django.db.models import Exists, F, Func, OuterRef, Q, QuerySet, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain import consensus, sentences
from annotator.domain.review import LONGEST_NOTE
from annotator.models.accounts import User
from annotator.models.prepared import prepared
from annotator.models.rounds import UNSENT_CORRECTION, Assignment, Round, RoundPage
from annotator.models.studies import Study
from annotator.services import assignments, practice, reviews
from annotator.web.forms import LongTextField
from annotator.web.http import Request, paginate_wide
from annotator.web.reading import reading_pane
from language.messages import Refused


class FlagForm(forms.Form):
    reason = forms.ChoiceField(
        label=_("What is wrong?"), choices=Assignment.Flag.choices, widget=forms.RadioSelect
    )
    note = LongTextField(label=_("Note for the lead"), required=False, max_length=LONGEST_NOTE)


@dataclass(frozen=True)
class Queue:
    """One reviewer's part in one round."""

    round: Round
    done: int
    waiting: int
    has_pool: bool

    @property
    def total(self) -> int:
        return self.done + self.waiting

    @property
    def has_work(self) -> bool:
        return not self.round.is_closed and (self.waiting > 0 or self.has_pool)


def queue_of(user: User, round_: Round) -> Queue:
    [(done, waiting, pooled)] = _counts(user, round_)
    return Queue(round_, done, waiting, pooled is not None)


@prepared
def _counts(user: User, round_: Round) -> QuerySet[Round, Any]:
    done = Assignment.objects.filter(round=round_, state=Assignment.State.DONE)
    counts = [
        Subquery(some.filter(reviewer=user).values(n=Func("pk", function="COUNT")))
        for some in (done, assignments.to_do(round_))
    ]
    pooled = Subquery(assignments.pool_in_order(user, round_)[:1])
    return Round.objects.filter(pk=round_.pk).values_list(*counts, pooled)


def open_queues(user: User, study: Study | None = None) -> list[Queue]:
    rounds = Round.objects.filter(reviewers=user, closed_at=None)
    rounds = (rounds.filter(study=study) if study else rounds).select_related("study")
    return [queue_of(user, round_) for round_ in rounds.order_by("pk")]


def to_next(user: User, round_: Round) -> HttpResponse:
    return to_assignment(assignments.next_for(by=user, round_=round_), round_)


def to_assignment(following: int | None, round_: Round) -> HttpResponse:
    return redirect("review", following) if following else redirect("my-reviews", round_.pk)


def next_page(request: Request, round_id: int) -> HttpResponse:
    return to_next(request.user, access.reviewed_round(request.user, round_id))


@require_POST
def skip(request: Request, assignment_id: int) -> HttpResponse:
    assignment = access.own_assignment(request.user, assignment_id)
    assignments.skip(by=request.user, assignment=assignment)
    return to_next(request.user, assignment.round)


@require_POST
def flag(request: Request, assignment_id: int) -> HttpResponse:
    assignment = access.own_assignment(request.user, assignment_id)
    form = FlagForm(request.POST, prefix="flag")
    if not form.is_valid():
        raise Refused("Choose what is wrong with the page.")
    reviews.flag(by=request.user, assignment=assignment, **form.cleaned_data)
    return to_next(request.user, assignment.round)


def progress(request: Request, round_id: int) -> HttpResponse:
    round_ = access.reviewed_round(request.user, round_id)
    begun = ~Q(state=Assignment.State.OPEN) | Q(is_skipped=True) | Q(version__gt=0)
    own = access.own_assignments(request.user).filter(begun, round=round_)
    missing = Assignment.objects.filter(round_page=OuterRef("round_page"), review=None)
    details = Assignment.objects.annotate(awaits_others=Exists(missing))
    details = details.select_related("round_page__page", "review")
    unfinished_first = own.order_by(F("review").desc(nulls_first=True), "-pk")
    context = {
        "study": round_.study,
        "round": round_,
        "queue": queue_of(request.user, round_),
        "page": paginate_wide(request, unfinished_first, details, 20),
        "unsent": own.filter(UNSENT_CORRECTION).order_by("pk").values_list("pk", flat=True).first(),
        "is_waiting": round_.pages.filter(state=RoundPage.State.HELD).exists(),
        "mark": round_.is_practice and practice.marks(request.user, round_).get(request.user.pk),
    }
    return render(request, "reviews/progress.html", context)


def feedback(request: Request, assignment_id: int) -> HttpResponse:
    assignment = access.own_assignment(request.user, assignment_id)
    round_, page, review = assignment.round, assignment.round_page, assignment.review
    if not (round_.is_practice and review and page.consensus):
        raise Http404
    access.reveal_page(request.user, page.page)
    settled = page.consensus.answers
    rubric = sentences.worth_comparing(round_.rubric, [review.answers, settled], page.snapshot.text)
    same = consensus.agreed(rubric, [review.answers, settled])
    context = {
        "study": round_.study,
        "round": round_,
        "matches": len(same),
        "total": len(rubric.items),
        "differences": [
            (item, review.answers.get(item.key, ""), settled.get(item.key, ""))
            for item in rubric.items
            if item.key not in same
        ],
    }
    return render(request, "reviews/feedback.html", context | reading_pane(page))
