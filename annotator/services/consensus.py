"""Taking a page from its reviews to its final answers."""

from collections.abc import Sequence
from typing import cast

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from annotator import access
from annotator.domain import consensus
from annotator.domain.rubric import Answers, in_language
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Assignment, Comment, Consensus, Round, RoundPage
from annotator.models.studies import ConsensusRule
from annotator.services import assignments, history
from language.messages import Refused, message

State = RoundPage.State


def latest_answers(page: RoundPage) -> list[Answers]:
    submitted = page.assignments.filter(review__isnull=False)
    return list(submitted.values_list("review__answers", flat=True))


def found_without_lead(round_: Round, reviews: Sequence[Answers]) -> Answers:
    """The answers that the round's rule yields. The other items are the lead's to settle."""
    votes = round_.consensus_rule in (ConsensusRule.MAJORITY, ConsensusRule.THIRD_REVIEWER)
    return (consensus.majority if votes else consensus.agreed)(round_.rubric, reviews)


def can_be_settled(page: RoundPage) -> bool:
    """All its reviews are in, or it has several and waits only for one that nobody has taken."""
    if page.state != State.IN_REVIEW:
        return page.state in (State.DIFFERS, State.SETTLED)
    taken = list(page.assignments.exclude(reviewer=None).values_list("review", flat=True))
    return len(taken) > 1 and all(taken)


def advance(page: RoundPage) -> None:
    """Bring the page's state in line with its assignments. The caller holds the round's lock."""
    is_ruled_out = page.left_out not in ("", RoundPage.LeftOut.NOT_UNANIMOUS)
    if is_ruled_out or (page.consensus and page.consensus.how == Consensus.How.LEAD):
        return
    # Reviews that came to agree after their authors compared them are not unanimous.
    must_be_blind = page.in_sample and page.round.consensus_rule == ConsensusRule.UNANIMOUS
    counted = "blind_review__answers" if must_be_blind else "review__answers"
    rows = list(page.assignments.values_list("state", counted))
    states = {state for state, _ in rows}
    if Assignment.State.FLAGGED in states:
        _set_state(page, State.FLAGGED)
    elif states - {Assignment.State.DONE}:
        _set_state(page, State.IN_REVIEW)
    else:
        _combine(page, [answers for _, answers in rows])


def record(page: RoundPage, answers: Answers, how: str, by: User | None = None) -> None:
    settled = Consensus.objects.create(round_page=page, answers=answers, how=how, by=by)
    _set_state(page, State.SETTLED, settled=settled)


def record_imported(*, by: User, round_: Round, answers: Sequence[tuple[Page, Answers]]) -> None:
    pages = RoundPage.objects.bulk_create(
        RoundPage(
            round=round_, page=page, snapshot_id=cast(int, page.snapshot_id), state=State.SETTLED
        )
        for page, _ in answers
    )
    Consensus.objects.bulk_create(
        Consensus(round_page=page, answers=given, how=Consensus.How.IMPORTED, by=by)
        for page, (_, given) in zip(pages, answers, strict=True)
    )
    round_.pages.update(consensus=Consensus.objects.filter(round_page=OuterRef("pk")).values("pk"))


@transaction.atomic
def settle(*, by: User, page: RoundPage, choices: Answers) -> None:
    """Record the lead's answers for the items that differ."""
    round_ = _begin(by, page)
    if not can_be_settled(page):
        raise Refused("This page can be settled once all its reviews are in.")
    so_far = page.consensus.answers if page.consensus else {}
    answers = so_far | found_without_lead(round_, latest_answers(page)) | choices
    if missing := round_.rubric.unanswered(answers):
        label = in_language(missing[0].label, round_.study.language)
        raise Refused("Choose an answer for “%(item)s”.", item=label)
    page.assignments.filter(reviewer=None, review=None).delete()
    record(page, round_.rubric.complete(answers), Consensus.How.LEAD, by)
    history.record(round_.study, by, message("Settled “%(page)s”.", page=str(page.page)))


@transaction.atomic
def reset(*, by: User, page: RoundPage) -> None:
    """Undo the lead's settlement. What the reviewers agreed on stands, and the rest is open."""
    round_ = _begin(by, page)
    if not page.consensus or page.consensus.how != Consensus.How.LEAD:
        raise Refused("Only a page that a lead settled can be reset.")
    page.consensus = None
    advance(page)
    history.record(round_.study, by, message("Reset “%(page)s”.", page=str(page.page)))


@transaction.atomic
def leave_out(*, by: User, page: RoundPage) -> None:
    access.require_lead(by, page.round.study)
    assignments.locked_open(page.round)
    page.refresh_from_db(fields=["consensus"])
    _set_state(page, State.LEFT_OUT, settled=page.consensus, left_out=RoundPage.LeftOut.BY_LEAD)
    history.record(page.round.study, by, message("Left out “%(page)s”.", page=str(page.page)))


@transaction.atomic
def send_back(*, by: User, page: RoundPage) -> None:
    """Return a flagged page, or one that a lead left out, to its reviewers."""
    round_ = page.round
    access.require_lead(by, round_.study)
    assignments.locked_open(round_)
    page.refresh_from_db(fields=["state", "left_out"])
    if page.state != State.FLAGGED and page.left_out != RoundPage.LeftOut.BY_LEAD:
        raise Refused("Only a page that is flagged, or that a lead left out, can be sent back.")
    if page.left_out and page.snapshot_id != page.page.snapshot_id:
        raise Refused("This page has a new snapshot, so a new round takes it.")
    flagged = page.assignments.filter(state=Assignment.State.FLAGGED)
    leavers = list(User.objects.filter(assignments__in=flagged).exclude(rounds=round_))
    flagged.update(state=Assignment.State.OPEN, flag="")
    for leaver in leavers:
        assignments.release(round_, leaver)
    bring_back(round_, round_.pages.filter(pk=page.pk))
    sent = message("Sent “%(page)s” back for review.", page=str(page.page))
    history.record(round_.study, by, sent)


def bring_back(round_: Round, pages: QuerySet[RoundPage]) -> None:
    own = Assignment.objects.filter(round_page=OuterRef("pk"))
    is_held = Exists(own.filter(state=Assignment.State.HELD))
    is_begun = Exists(own.filter(state__in=[Assignment.State.FLAGGED, Assignment.State.DONE]))
    begun = list(pages.filter(is_begun | Q(consensus__isnull=False)))
    state = Case(When(is_held, then=Value(State.HELD)), default=Value(State.IN_REVIEW))
    pages.update(state=state, left_out="")
    for page in begun:
        page.round, page.left_out = round_, ""
        if page.consensus:
            _set_state(page, State.SETTLED, settled=page.consensus)
        else:
            advance(page)
    _release_rest_when_due(round_)
    assignments.release_unblinded(round_)


@transaction.atomic
def release_rest(*, by: User, round_: Round) -> None:
    access.require_lead(by, round_.study)
    _release_rest(assignments.locked_open(round_))
    released = message("Released the rest of round %(round)s early.", round=round_.number)
    history.record(round_.study, by, released)


def comment(*, by: User, page: RoundPage, text: str) -> None:
    Comment.objects.create(round_page=access.discussed_page(by, page.pk), by=by, text=text)


def _begin(by: User, page: RoundPage) -> Round:
    access.require_lead(by, page.round.study)
    access.reveal_page(by, page.page)
    assignments.locked_open(page.round)
    page.refresh_from_db(fields=["state", "consensus"])
    return page.round


def _combine(page: RoundPage, reviews: list[Answers]) -> None:
    round_, rule = page.round, page.round.consensus_rule
    if all(review == reviews[0] for review in reviews):
        record(page, reviews[0], Consensus.How.AGREED if reviews[1:] else Consensus.How.LONE)
    elif rule == ConsensusRule.UNANIMOUS:
        _set_state(page, State.LEFT_OUT, left_out=RoundPage.LeftOut.NOT_UNANIMOUS)
    elif rule == ConsensusRule.THIRD_REVIEWER and len(reviews) == round_.reviewers_a_page:
        Assignment.objects.create(round=round_, round_page=page, position=0)
        _set_state(page, State.IN_REVIEW)
    elif round_.rubric.unanswered(found := found_without_lead(round_, reviews)):
        _set_state(page, State.DIFFERS)
    else:
        record(page, round_.rubric.complete(found), Consensus.How.MAJORITY)


def _set_state(
    page: RoundPage, state: str, *, settled: Consensus | None = None, left_out: str = ""
) -> None:
    page.state, page.consensus, page.left_out = state, settled, left_out
    page.save(update_fields=["state", "consensus", "left_out"])
    if page.in_sample and state in (State.SETTLED, State.LEFT_OUT):
        _release_rest_when_due(page.round)


def _release_rest_when_due(round_: Round) -> None:
    unsettled = [State.IN_REVIEW, State.FLAGGED, State.DIFFERS]
    if not round_.pages.filter(in_sample=True, state__in=unsettled).exists():
        _release_rest(round_)


def _release_rest(round_: Round) -> None:
    round_.pages.filter(state=State.HELD).update(state=State.IN_REVIEW)
    held = round_.assignments.filter(reviewer=None, state=Assignment.State.HELD)
    held.update(state=Assignment.State.OPEN)
