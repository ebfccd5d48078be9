"""Starting and closing rounds, and a lead's view of their reviews."""

from datetime import datetime
from typing import Any, Literal

from django.db.models import Q, QuerySet
from ninja import Field, Router, Schema, Status

from annotator import access
from annotator.api.base import Count, Given, Id, Name, Request, filled, gives, one_of, paged
from annotator.api.reviews import Answers, WorkOut, require_known
from annotator.domain import sentences
from annotator.models.rounds import Assignment, Round, RoundPage
from annotator.models.studies import ConsensusRule
from annotator.services import consensus, rounds
from annotator.web.round_forms import RoundForm
from annotator.web.rounds import page_counts

router = Router(tags=["rounds"])

State = RoundPage.State
PageState: Any = one_of(State.values)


class NewRound(Given):
    """What is left out follows the study's settings. The reviewers are then all of its own."""

    rubric: Name = ""
    reviewers: list[Id] | None = Field(None, max_length=1000)
    size: Count | None = Field(None, description="Left out, every page that is ready.")
    sample: Count | Name | None = Field(None, description='Pages, or a share such as "20%".')
    reviewers_a_page: Count | None = None
    stratify: bool | None = None
    hold_rest: bool | None = None
    consensus_rule: ConsensusRule | None = None
    seed: Count | None = None


class RoundOut(Schema):
    id: int
    number: int
    kind: Round.Kind
    rubric: str = Field(alias="rubric_version.name")
    rubric_version_id: int
    reviewers_a_page: int
    consensus_rule: str
    seed: int
    created_at: datetime
    closed_at: datetime | None


class Progress(Schema):
    """Pages. While you owe the round a review, you are not told how the reviewed ones ended."""

    total: int
    held: int
    in_review: int
    flagged: int
    reviewed: int
    differs: int | None = None
    settled: int | None = None
    left_out: int | None = None


class WholeRound(RoundOut):
    reviewer_ids: list[int]
    progress: Progress

    @staticmethod
    def resolve_reviewer_ids(round_: Round) -> list[int]:
        return list(round_.reviewers.order_by("pk").values_list("pk", flat=True))

    @staticmethod
    def resolve_progress(round_: Round, context: dict[str, Any]) -> dict[str, int]:
        counts = page_counts(context["request"].auth, round_)
        hidden = ("differs", "settled", "left_out") if counts.get("is_blind") else ()
        return {name: count for name, count in counts.items() if name not in hidden}


class Closing(Given):
    unsettled: Literal["leave out", "keep lone"] | None = Field(
        None, description="Needed if some pages are not settled."
    )


class Closed(Schema):
    """There is no new version where the round changed nothing in the dataset."""

    dataset_version_id: int | None


class RoundPageOut(Schema):
    """`answers` are the final ones, and `settled_by` says how they were reached."""

    id: int
    page_id: int
    in_sample: bool
    state: PageState
    left_out: str
    answers: dict[str, str] | None = Field(None, alias="consensus.answers")
    settled_by: str | None = Field(None, alias="consensus.how")


class ReviewOut(Schema):
    """`review` is the latest revision, and `blind_review` the last one made while still blind."""

    id: int
    round_page_id: int
    page_id: int = Field(alias="round_page.page_id")
    reviewer_id: int | None
    seconds: int
    is_assisted: bool
    is_carried: bool
    review: WorkOut
    blind_review: WorkOut | None


class Settlement(Given):
    """Your answers for the items that differ."""

    answers: Answers


@router.get("studies/{int:study_id}/rounds", response=gives(list[RoundOut]))
@paged
def list_rounds(request: Request, study_id: int) -> QuerySet[Round]:
    study = access.led_study(request.auth, study_id)
    return study.rounds.select_related("rubric_version").order_by("number")


@router.post("studies/{int:study_id}/rounds", response=gives(WholeRound, 201))
def start_round(request: Request, study_id: int, given: NewRound) -> Status:
    study = access.led_study(request.auth, study_id)
    chosen = given.model_dump(mode="json", exclude_none=True)
    form = filled(RoundForm, chosen, study, study.rubric_name(given.rubric))
    ready = rounds.ready_for_review(form.cleaned_data["rubric_version"]).count()
    return Status(201, rounds.start_round(by=request.auth, **form.settings(ready)))


@router.get("rounds/{int:round_id}", response=gives(WholeRound))
def get_round(request: Request, round_id: int) -> Round:
    return access.led(request.auth, Round, round_id)


@router.post("rounds/{int:round_id}/close", response=gives(Closed))
def close_round(request: Request, round_id: int, given: Closing) -> dict[str, int | None]:
    """Freezes a dataset version, and starts the study's runs on it."""
    round_ = access.led(request.auth, Round, round_id)
    version = rounds.close_round(by=request.auth, round_=round_, unsettled=given.unsettled or "")
    return {"dataset_version_id": version.pk if version else None}


@router.post("rounds/{int:round_id}/reopen", response=gives(WholeRound))
def reopen_round(request: Request, round_id: int) -> Round:
    round_ = access.led(request.auth, Round, round_id)
    rounds.reopen_round(by=request.auth, round_=round_)
    return round_


@router.get("rounds/{int:round_id}/pages", response=gives(list[RoundPageOut]))
@paged
def list_round_pages(
    request: Request, round_id: int, state: PageState | None = None
) -> access.Listing[RoundPage]:
    """A page that you have yet to review is left out once its state would tell you anything."""
    pages = _settling(request, round_id).pages.all()
    pages = pages.filter(state=state) if state else pages
    telling = (
        Q(state__in=[State.DIFFERS, State.SETTLED])
        | Q(left_out__in=RoundPage.LEFT_OUT_BY_ANSWERS)
        | Q(consensus__isnull=False)
    )
    details = RoundPage.objects.select_related("consensus")
    return access.Listing(request.auth, pages.order_by("pk"), details, telling=telling)


@router.get("rounds/{int:round_id}/reviews", response=gives(list[ReviewOut]))
@paged
def list_reviews(request: Request, round_id: int) -> access.Listing[Assignment]:
    """Pages that you have yet to review are left out. You are no longer blind to those you get."""
    submitted = _settling(request, round_id).assignments.filter(state=Assignment.State.DONE)
    details = Assignment.objects.select_related("round_page", "review", "blind_review")
    return access.Listing(request.auth, submitted.order_by("pk"), details, page="round_page__page")


@router.post("round-pages/{int:round_page_id}/settle", response=gives(RoundPageOut))
def settle_page(request: Request, round_page_id: int, given: Settlement) -> RoundPage:
    access.led(request.auth, RoundPage, round_page_id, via="round__study")
    page = access.discussed_page(request.auth, round_page_id)
    require_known(sentences.over(page.round.rubric, consensus.latest_answers(page)), given.answers)
    consensus.settle(by=request.auth, page=page, choices=given.answers)
    return page


def _settling(request: Request, round_id: int) -> Round:
    """Practice and validation settle nothing, and their answers are not shown to a lead."""
    return access.led(request.auth, Round.objects.exclude(kind__in=Round.ASIDE), round_id)
