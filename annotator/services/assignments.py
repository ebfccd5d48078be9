"""Who reviews what: reviewers' queues, and the pool of reviews that nobody has taken."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from annotator import access
from annotator.models.accounts import User
from annotator.models.prepared import prepared, update
from annotator.models.rounds import (
    Assignment,
    Review,
    Round,
    RoundPage,
    Sighting,
    happens_to_be_for,
)
from annotator.services import history, turns
from language.messages import Refused, message


def locked(round_: Round) -> Round:
    """The round as it now is. Every write to it takes its lock, so none overlaps its closing."""
    turns.alone_in(round_.pk)
    (round_.closed_at,) = _closing(round_)
    return round_


@prepared
def _closing(round_: Round) -> QuerySet[Round, Any]:
    return Round.objects.filter(pk=round_.pk).values_list("closed_at", flat=True)


def locked_open(round_: Round) -> Round:
    return require_open(locked(round_))


def require_open(round_: Round) -> Round:
    if round_.is_closed:
        raise Refused("This round is closed. A lead can reopen it.")
    return round_


def to_do(round_: Round) -> QuerySet[Assignment]:
    waiting = Assignment.objects.filter(round=round_, state=Assignment.State.OPEN)
    left_out = RoundPage.objects.filter(round=round_, state=RoundPage.State.LEFT_OUT)
    return waiting.exclude(round_page__in=left_out)


def pool_for(user: User, round_: Round) -> QuerySet[Assignment]:
    """The untaken reviews that the user could still do independently."""
    own = Assignment.objects.filter(happens_to_be_for(user), round_page=OuterRef("round_page"))
    earlier = Review.objects.filter(
        assignment__round_page__page=OuterRef("round_page__page"), assignment__reviewer=user
    )
    # Inside an OR, PostgreSQL checks this row after row, and stops at the first that passes.
    # Standing alone, it may be joined to the whole study.
    is_seen = access.seen_by(user, "round_page__page")
    is_not_blind = is_seen | (Q(round__is_second_look=True) & Exists(earlier))
    # Likewise a subquery for a value, which it never turns into a join.
    is_new = IsNull(Subquery(own.values("pk")), True)
    return to_do(round_).filter(~is_not_blind, is_new, reviewer=None, round__reviewers=user)


def untakeable(round_: Round) -> int:
    """How many reviews no reviewer of the round can do."""
    left = to_do(round_).filter(reviewer=None)
    for reviewer in round_.reviewers.all():
        left = left.exclude(pk__in=pool_for(reviewer, round_))
        if not left.exists():
            return 0
    return left.count()


def next_for(*, by: User, round_: Round) -> int | None:
    """The id of the reviewer's next assignment: their own, then the pool's, then those skipped."""
    if round_.is_closed:
        return None
    for own, is_skipped in _first_own(by, round_):
        if not is_skipped:
            return own
    with turns.atomic_in_turn():
        turns.beside_others_in(round_.pk, by.pk)
        return None if _closing(round_)[0] else take_next(by, round_)


def take_next(by: User, round_: Round) -> int | None:
    """`next_for`, for a caller who holds the open round's lock, alone or beside others."""
    own, is_skipped = next(iter(_first_own(by, round_)), (None, True))
    if is_skipped and (taken := _first_free(by, round_)):
        update(Assignment(pk=taken[0], reviewer_id=by.pk), ["reviewer"])
        return taken[0]
    return own


@prepared
def _first_own(user: User, round_: Round) -> QuerySet[Assignment, Any]:
    queue = to_do(round_).filter(reviewer=user).order_by("is_skipped", "position")
    return queue.values_list("pk", "is_skipped")[:1]


def pool_in_order(user: User, round_: Round) -> QuerySet[Assignment, int]:
    # The reviewer is always empty, but PostgreSQL reads the index in order only if it is named.
    pool = pool_for(user, round_).order_by("reviewer", "is_skipped", "position")
    return pool.values_list("pk", flat=True)


@prepared
def _first_free(user: User, round_: Round) -> QuerySet[Assignment, int]:
    """Passes over those that colleagues are taking at this moment."""
    pool = pool_in_order(user, round_)
    return pool.select_for_update(of=["self"], no_key=True, skip_locked=True)[:1]


def skip(*, by: User, assignment: Assignment) -> None:
    own = access.own_assignments(by).filter(round=assignment.round_id)
    last = own.aggregate(last=Max("position"))["last"] or 0
    own.filter(pk=assignment.pk).update(is_skipped=True, position=last + 1)


@transaction.atomic
def add_reviewer(*, by: User, round_: Round, reviewer: User) -> None:
    access.require_lead(by, round_.study)
    locked_open(round_).reviewers.add(reviewer)
    if round_.is_aside:
        missing = round_.pages.exclude(assignments__reviewer=reviewer)
        Assignment.objects.bulk_create(
            Assignment(round=round_, round_page=page, reviewer=reviewer, position=page.pk)
            for page in missing
        )
    added = message("Added %(name)s to round %(round)s.", name=reviewer.name, round=round_.number)
    history.record(round_.study, by, added)


@transaction.atomic
def remove_reviewer(*, by: User, round_: Round, reviewer: User) -> None:
    access.require_lead(by, round_.study)
    release(locked_open(round_), reviewer)
    removed = message("Took %(name)s off round %(round)s.", name=reviewer.name, round=round_.number)
    history.record(round_.study, by, removed)


def release(round_: Round, reviewer: User) -> None:
    round_.reviewers.remove(reviewer)
    unfinished = round_.assignments.filter(reviewer=reviewer, state=Assignment.State.OPEN)
    if round_.is_aside:
        unfinished.delete()
    else:
        _return_to_pool(unfinished)


def release_unblinded(round_: Round) -> None:
    """A page that comes back into review may have been seen meanwhile by one who owes a review."""
    if round_.is_aside:
        return
    seen = Sighting.objects.filter(user=OuterRef("reviewer"), page=OuterRef("round_page__page"))
    unassisted = round_.assignments.filter(state=Assignment.State.OPEN, is_assisted=False)
    _return_to_pool(unassisted.filter(Exists(seen)))


def _return_to_pool(assignments: QuerySet[Assignment]) -> None:
    # The next reviewer must not inherit a colleague's draft.
    assignments.update(
        reviewer=None,
        draft=None,
        rival_draft=None,
        is_skipped=False,
        is_assisted=False,
        seconds=0,
        flag_note="",
    )
