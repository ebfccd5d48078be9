"""Taking a page from its reviews to its final answers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import Case, Exists, OuterRef, Q, QuerySet, Value, When

from annotator import access
from annotator.domain import consensus, sentences
from annotator.domain.rubric import Answers, in_language
from annotator.models.accounts import User
from annotator.models.prepared import insert, prepared, update
from annotator.models.rounds import Assignment, Comment, Consensus, Round, RoundPage
from annotator.models.studies import ConsensusRule
from annotator.services import assignments, history
from language.messages import Refused, message

State, LeftOut, How = RoundPage.State, RoundPage.LeftOut, Consensus.How
VOTING = (ConsensusRule.MAJORITY, ConsensusRule.MAJORITY_ONLY, ConsensusRule.THIRD_REVIEWER)
LEAVING_OUT = (ConsensusRule.UNANIMOUS, ConsensusRule.MAJORITY_ONLY)


class Outcome(NamedTuple):
    """What a page's reviews come to. It is still in review if it needs a third reviewer."""

    state: str
    answers: Answers | None = None
    how: str = ""
    left_out: str = ""


def latest_answers(page: RoundPage) -> list[Answers]:
    submitted = page.assignments.filter(review__isnull=False)
    return list(submitted.values_list("review__answers", flat=True))


def found_without_lead(round_: Round, reviews: Sequence[Answers]) -> Answers:
    """The answers that the round's rule yields. The other items are the lead's to settle."""
    combine = consensus.majority if round_.consensus_rule in VOTING else consensus.agreed
    found = combine(sentences.over(round_.rubric, reviews), reviews)
    return sentences.marked_by_none(round_.rubric, reviews) | found


def outcome(round_: Round, reviews: Sequence[Answers]) -> Outcome:
    """Of a page that has all its reviews. Nothing is written."""
    rule = round_.consensus_rule
    if all(review == reviews[0] for review in reviews):
        return settled_as(round_, reviews[0], How.AGREED if reviews[1:] else How.LONE)
    if rule == ConsensusRule.UNANIMOUS:
        is_ruled_out = any(map(round_.rubric.rules_out, reviews))
        reason = LeftOut.RULED_OUT if is_ruled_out else LeftOut.NOT_UNANIMOUS
        return Outcome(State.LEFT_OUT, left_out=reason)
    if rule == ConsensusRule.THIRD_REVIEWER and len(reviews) == round_.reviewers_a_page:
        return Outcome(State.IN_REVIEW)
    rubric, found = sentences.over(round_.rubric, reviews), found_without_lead(round_, reviews)
    if not rubric.unanswered(found):
        return settled_as(round_, rubric.complete(found), How.MAJORITY)
    if rule == ConsensusRule.MAJORITY_ONLY:
        return Outcome(State.LEFT_OUT, left_out=LeftOut.NO_MAJORITY)
    return Outcome(State.DIFFERS)


def settled_as(round_: Round, answers: Answers, how: str) -> Outcome:
    """A page whose final answers rule it out keeps them, and is left out."""
    if round_.rubric.rules_out(answers):
        return Outcome(State.LEFT_OUT, answers, how, LeftOut.RULED_OUT)
    return Outcome(State.SETTLED, answers, how)


def can_be_settled(page: RoundPage) -> bool:
    """All its reviews are in, or it has several and waits only for one that nobody has taken."""
    if page.left_out == LeftOut.RULED_OUT:
        return page.consensus is not None
    if page.state != State.IN_REVIEW:
        return page.state in (State.DIFFERS, State.SETTLED)
    taken = list(page.assignments.exclude(reviewer=None).values_list("review", flat=True))
    return len(taken) > 1 and all(taken)


def advance(page: RoundPage) -> None:
    """Bring the page's state in line with its assignments. The caller holds the round's lock."""
    is_set_aside = page.left_out not in ("", *RoundPage.LEFT_OUT_BY_ANSWERS)
    if is_set_aside or (page.consensus and page.consensus.how in (How.LEAD, How.IMPORTED)):
        return
    # Reviews that came to agree after their authors compared them do not bring a page back in.
    must_be_blind = page.in_sample and page.round.consensus_rule in LEAVING_OUT
    rows = _reviews_of(page)
    states = {state for state, _, _ in rows}
    if Assignment.State.FLAGGED in states:
        _set_state(page, State.FLAGGED)
    elif states - {Assignment.State.DONE}:
        _set_state(page, State.IN_REVIEW)
    else:
        # An imported review may have no blind revision.
        _combine(page, [(must_be_blind and blind) or latest for _, blind, latest in rows])


@prepared
def _reviews_of(page: RoundPage) -> QuerySet[Assignment, Any]:
    return page.assignments.values_list("state", "blind_review__answers", "review__answers")


def record(page: RoundPage, answers: Answers, how: str, by: User | None = None) -> None:
    _put_in_force(page, insert(Consensus(round_page=page, answers=answers, how=how, by=by)))


@transaction.atomic
def settle(*, by: User, page: RoundPage, choices: Answers, seen: int | None = None) -> None:
    """Record the lead's answers for the items that differ.

    `seen` is the id of the settlement that their screen showed, or 0 if it showed none.
    """
    round_ = _begin(by, page)
    if not can_be_settled(page):
        if page.left_out:
            raise Refused("This page has been left out, so it cannot be settled.")
        raise Refused("This page can be settled once all its reviews are in.")
    so_far = page.consensus.answers if page.consensus else {}
    reviews = latest_answers(page)
    rubric = sentences.over(round_.rubric, [so_far, *reviews], page.snapshot.text)
    hidden = {item.key for item in rubric.items if not item.applies(so_far)}
    decided = {key: answer for key, answer in so_far.items() if key not in hidden}
    answers = so_far | found_without_lead(round_, reviews) | decided | choices
    if missing := rubric.unanswered(answers):
        label = in_language(missing[0].label, round_.study.language)
        raise Refused("Choose an answer for “%(item)s”.", item=label)
    answers, last = rubric.complete(answers), page.consensus
    if last and last.by and seen not in (None, last.pk) and last.answers != answers:
        raise Refused(
            "%(name)s has settled this page differently since you opened it. Look at its history "
            "below, then settle again to replace those answers.",
            name=last.by.name,
        )
    page.assignments.filter(reviewer=None, review=None).delete()
    record(page, answers, How.LEAD, by)
    history.record(round_.study, by, message("Settled “%(page)s”.", page=str(page.page)))


@transaction.atomic
def reset(*, by: User, page: RoundPage) -> None:
    """Undo the lead's settlement. What the reviewers agreed on stands, and the rest is open."""
    round_ = _begin(by, page)
    if not page.consensus or page.consensus.how != How.LEAD:
        raise Refused("Only a page that a lead settled can be reset.")
    if imported := page.settlements.filter(how=How.IMPORTED).last():
        _put_in_force(page, imported)
    else:
        page.consensus = None
        advance(page)
    history.record(round_.study, by, message("Reset “%(page)s”.", page=str(page.page)))


@transaction.atomic
def leave_out(*, by: User, page: RoundPage) -> None:
    access.require_lead(by, page.round.study)
    assignments.locked_open(page.round)
    _require_last_word(page)
    page.refresh_from_db(fields=["consensus"])
    _set_state(page, State.LEFT_OUT, settled=page.consensus, left_out=LeftOut.BY_LEAD)
    history.record(page.round.study, by, message("Left out “%(page)s”.", page=str(page.page)))


@transaction.atomic
def send_back(*, by: User, page: RoundPage) -> None:
    """Return a flagged page, or one that a lead left out, to its reviewers."""
    round_ = page.round
    access.require_lead(by, round_.study)
    assignments.locked_open(round_)
    page.refresh_from_db(fields=["state", "left_out"])
    if page.state != State.FLAGGED and page.left_out != LeftOut.BY_LEAD:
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
        if settled := page.consensus:
            _put_in_force(page, settled)
        # A review may have been corrected while the page was left out.
        if not settled or page.assignments.filter(review__submitted_at__gt=settled.at).exists():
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
    _require_last_word(page)
    page.refresh_from_db(fields=["state", "left_out", "consensus"])
    return page.round


def _require_last_word(page: RoundPage) -> None:
    """A second look replaces the earlier result, so changing that would change nothing."""
    later = RoundPage.objects.filter(
        ~Q(left_out=LeftOut.UNFINISHED),
        page=page.page_id,
        snapshot=page.snapshot_id,
        pk__gt=page.pk,
        round__is_second_look=True,
        round__rubric_version__in=page.round.rubric_version.wordings(),
    )
    if number := later.values_list("round__number", flat=True).last():
        raise Refused(
            "This page was sent for a second look in round %(round)s. Settle it or leave it out "
            "there.",
            round=number,
        )


def _combine(page: RoundPage, reviews: list[Answers]) -> None:
    found = outcome(page.round, reviews)
    if found.answers is not None:
        record(page, found.answers, found.how)
        return
    if found.state == State.IN_REVIEW:
        Assignment.objects.create(round=page.round, round_page=page, position=0)
    _set_state(page, found.state, left_out=found.left_out)


def _put_in_force(page: RoundPage, settled: Consensus) -> None:
    found = settled_as(page.round, settled.answers, settled.how)
    _set_state(page, found.state, settled=settled, left_out=found.left_out)


def _set_state(
    page: RoundPage, state: str, *, settled: Consensus | None = None, left_out: str = ""
) -> None:
    page.state, page.consensus, page.left_out = state, settled, left_out
    update(page, ["state", "consensus", "left_out"])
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
