"""A round's pages, and the screen on which their reviews are compared and settled."""

from typing import Any

import msgspec
from django import forms
from django.contrib import messages
from django.db.models import Exists, OuterRef, Prefetch, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator import access
from annotator.domain import consensus as votes
from annotator.domain import sentences
from annotator.domain.review import LONGEST_NOTE, Highlight
from annotator.domain.rubric import Answers, Item, Rubric
from annotator.models.rounds import Assignment, Review, Round, RoundPage
from annotator.services import consensus
from annotator.web.answer_forms import AnswersForm
from annotator.web.forms import LongTextField, refusals
from annotator.web.http import Request, back, number, paginate, posted
from annotator.web.reading import reading_pane

State = RoundPage.State
TABS = [State.DIFFERS, State.FLAGGED, State.IN_REVIEW, State.HELD, State.SETTLED, State.LEFT_OUT]


class CommentForm(forms.Form):
    text = LongTextField(max_length=LONGEST_NOTE, required=False)


def index(request: Request, round_id: int) -> HttpResponse:
    round_ = access.led(request.user, Round, round_id)
    state = next((tab for tab in TABS if tab == request.GET.get("state")), State.DIFFERS)
    pages = round_.pages.filter(state=state)
    # That reviews agree or differ is itself a glimpse of a colleague's answers.
    telling = Q(state__in=[State.DIFFERS, State.SETTLED]) | Q(
        left_out__in=RoundPage.LEFT_OUT_BY_ANSWERS
    )
    reviews = Assignment.objects.select_related("reviewer").order_by("pk")
    owed = access.awaited_from(request.user).filter(round_page__page=OuterRef("page"))
    submitted = Assignment.objects.filter(round_page=OuterRef("pk"), review__isnull=False)
    details = (
        round_.pages.select_related("page", "consensus")
        .annotate(is_owed=Exists(owed), has_review=Exists(submitted))
        .prefetch_related(Prefetch("assignments", reviews))
    )
    listed = access.Listing(request.user, pages.order_by("pk"), details, telling=telling)
    context = {"study": round_.study, "round": round_, "section": "rounds", "tabs": TABS}
    return render(
        request, "rounds/pages.html", context | {"state": state, "page": paginate(request, listed)}
    )


def compare(request: Request, round_page_id: int) -> HttpResponse:
    page = access.discussed_page(request.user, round_page_id)
    round_ = page.round
    revisions = Review.objects.filter(assignment__round_page=page).order_by("pk")
    history = list(revisions.select_related("assignment__reviewer"))
    reviews = sorted(
        (review for review in history if review.assignment.review_id == review.pk),
        key=lambda review: review.assignment_id,
    )
    answers = [review.answers for review in reviews]
    so_far = (
        page.consensus.answers if page.consensus else consensus.found_without_lead(round_, answers)
    )
    given = [so_far, *(review.answers for review in history)]
    rubric = sentences.worth_comparing(round_.rubric, given, page.snapshot.text)
    # Choices made before adding a comment come back in the address.
    chosen = AnswersForm(request.GET, rubric, {}, partial=True)
    shown = so_far | chosen.answers() if chosen.is_valid() else so_far
    form = AnswersForm(posted(request), rubric, shown, partial=True)
    if form.is_valid():
        _add_comment(request, page)
        with refusals(form):
            seen = number(request.POST.get("seen"))
            consensus.settle(by=request.user, page=page, choices=form.answers(), seen=seen)
            return _next_to_settle(request, page)
    # A third reviewer who marks sentences is asked only about those in dispute.
    whole = [so_far | one for one in answers]
    agreed = votes.beyond_dispute(rubric, whole) if reviews else so_far
    differing = [item for item in rubric.items if reviews and item.key not in agreed]
    is_lead = access.is_lead(request.user, round_.study)
    can_settle = is_lead and not round_.is_closed and consensus.can_be_settled(page)
    # A choice that was refused must not read as the settled answer.
    asked = form if can_settle else AnswersForm(None, rubric, so_far)
    context = {
        "study": round_.study,
        "round": round_,
        "round_page": page,
        "form": form,
        "by_sentence": rubric.unit == "sentence",
        "is_lead": is_lead,
        "can_settle": can_settle,
        "reviews": reviews,
        "differences": [
            (asked.question(item), [_stance(review, item, page) for review in reviews])
            for item in differing
        ],
        "agreed": [
            (item, so_far.get(item.key, agreed[item.key]))
            for item in rubric.items
            if item.key in agreed
        ],
        "highlights": msgspec.json.encode(_painted(rubric, reviews, differing)).decode(),
        "own": next((r for r in reviews if r.assignment.reviewer_id == request.user.pk), None),
        "comments": page.comments.select_related("by").order_by("pk"),
        "timeline": _timeline(page, rubric, history, agreed),
    }
    return render(request, "rounds/compare.html", context | reading_pane(page))


def _painted(rubric: Rubric, reviews: list[Review], differing: list[Item]) -> list[Highlight]:
    if rubric.unit == "sentence":
        return [Highlight(*sentences.span_of(item.key), item.key) for item in differing]
    return [highlight for review in reviews for highlight in review.highlights]


def _stance(review: Review, item: Item, page: RoundPage) -> dict[str, Any]:
    passages = [(h, h.quote(page.snapshot.text)) for h in review.highlights if h.item == item.key]
    given = review.answers.get(item.key, "")
    return {"assignment": review.assignment, "answer": given, "passages": passages}


def _timeline(
    page: RoundPage, rubric: Rubric, revisions: list[Review], agreed: Answers
) -> list[dict[str, Any]]:
    """Each revision and settlement, with the answers that it changed or, at first, decided."""
    steps: list[tuple[Any, Any, Any, str]] = [
        (r, r.submitted_at, r.assignment.reviewer, f"review {r.assignment_id}") for r in revisions
    ]
    steps += [(c, c.at, c.by, "consensus") for c in page.settlements.select_related("by")]
    last: dict[str, Answers] = {}
    timeline = []
    for step, at, by, line in sorted(steps, key=lambda step: step[1]):
        undisputed = {key: answer for key, answer in step.answers.items() if key in agreed}
        before = last.get(line, undisputed if line == "consensus" else step.answers)
        changed = [
            (item, before.get(item.key), step.answers.get(item.key))
            for item in rubric.items
            if before.get(item.key) != step.answers.get(item.key)
        ]
        timeline.append({"step": step, "at": at, "by": by, "changed": changed})
        last[line] = step.answers
    return timeline


def _next_to_settle(request: Request, settled: RoundPage) -> HttpResponse:
    waiting = access.reveal(request.user, settled.round.pages.filter(state=State.DIFFERS))
    if following := waiting.filter(pk__gt=settled.pk).first() or waiting.first():
        return redirect("compare", following.pk)
    messages.success(request, _("No differences are left to settle."))
    return redirect("round", settled.round_id)


def _led_page(request: Request, round_page_id: int) -> RoundPage:
    pages = RoundPage.objects.exclude(round__kind__in=Round.ASIDE)
    return access.led(request.user, pages, round_page_id, via="round__study")


@require_POST
def reset(request: Request, round_page_id: int) -> HttpResponse:
    consensus.reset(by=request.user, page=_led_page(request, round_page_id))
    return redirect("compare", round_page_id)


@require_POST
def comment(request: Request, round_page_id: int) -> HttpResponse:
    page = access.discussed_page(request.user, round_page_id)
    _add_comment(request, page)
    chosen = {name: request.POST[name] for name in request.POST if name.startswith("item-")}
    return redirect(reverse("compare", args=[page.pk], query=chosen, fragment="discussion"))


def _add_comment(request: Request, page: RoundPage) -> None:
    form = CommentForm(request.POST)
    if not form.is_valid():
        messages.error(request, str(form.errors["text"][0]))
    elif text := form.cleaned_data["text"]:
        consensus.comment(by=request.user, page=page, text=text)


@require_POST
def leave_out(request: Request, round_page_id: int) -> HttpResponse:
    consensus.leave_out(by=request.user, page=_led_page(request, round_page_id))
    messages.success(request, _("The page is now under “Left out”, where you can send it back."))
    return back(request)


@require_POST
def send_back(request: Request, round_page_id: int) -> HttpResponse:
    consensus.send_back(by=request.user, page=_led_page(request, round_page_id))
    return back(request)
