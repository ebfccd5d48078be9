"""A reviewer's writes: drafts, submissions, corrections and flags."""

from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from annotator import access
from annotator.domain import review
from annotator.domain.review import Work
from annotator.domain.rubric import Rubric
from annotator.models.accounts import User
from annotator.models.prepared import insert, prepared, update
from annotator.models.rounds import Assignment, Review
from annotator.services import assignments, consensus, history, turns
from annotator.services.sentences import questions
from language.messages import Refused, message

CHANGING = [
    *("draft", "rival_draft", "rival_tab", "version", "tab", "tab_sequence", "seconds"),
    *("state", "flag", "review_id", "blind_review_id", "is_assisted"),
]


@dataclass(frozen=True)
class Tab:
    """The browser tab that a save comes from."""

    id: str
    loaded_version: int
    sequence: int = 0
    seconds: int = 0


class StaleTab(Exception):
    """Another tab saved since this one loaded. Both versions are kept for the reviewer."""


def save_draft(*, by: User, assignment: Assignment, work: Work, tab: Tab) -> None:
    work, _ = _checked(assignment, work)
    with turns.atomic_in_turn():
        _lock(by, assignment)
        if tab.id == assignment.tab and tab.sequence <= assignment.tab_sequence:
            return  # Overtaken on the network by a later save from the same tab.
        if accepted := _accept(assignment, work, tab):
            submitted = assignment.review and assignment.review.work
            assignment.draft = None if work == submitted else work
        update(assignment, CHANGING)
    if not accepted:
        raise StaleTab


def submit(
    *, by: User, assignment: Assignment, work: Work, tab: Tab, take_next: bool = False
) -> int | None:
    """Add a revision, unless it equals the last: the same submission may arrive twice.

    With `take_next` it returns the reviewer's next assignment, and waits for the disk only once.
    """
    work, rubric = _checked(assignment, work)
    if missing := rubric.unanswered(work.answers):
        raise Refused("Some items have no answer yet (%(items)s).", items=len(missing))
    with turns.atomic_in_turn():
        if assignment.round_page.in_sample or assignment.round.is_second_look:
            # It depends on the page's other reviews, and may release the rest of the round.
            turns.alone_in(assignment.round_id)
        else:
            turns.beside_others_in(assignment.round_id, by.pk)
        is_blind = _lock(by, assignment)
        round_ = assignments.require_open(assignment.round)
        if accepted := _accept(assignment, work, tab):
            assignment.draft = None
        if accepted and not (assignment.review and assignment.review.work == work):
            _add_revision(by, assignment, work, is_blind)
        else:
            update(assignment, CHANGING)
        if accepted:
            return assignments.take_next(by, round_) if take_next else None
    raise StaleTab


@transaction.atomic
def choose_version(*, by: User, assignment: Assignment, rival: bool) -> None:
    """End a conflict between two tabs, keeping the saved version or the stale tab's."""
    _lock(by, assignment)
    draft = assignment.rival_draft if rival and assignment.rival_draft else assignment.draft
    Assignment.objects.filter(pk=assignment.pk).update(
        draft=draft, rival_draft=None, tab="", version=F("version") + 1
    )


@transaction.atomic
def flag(*, by: User, assignment: Assignment, reason: str, note: str) -> None:
    """Set the page aside for the lead, who leaves it out or sends it back."""
    round_ = assignments.locked_open(assignment.round)
    _lock(by, assignment)
    if assignment.review or round_.is_aside:
        raise Refused("This page can no longer be flagged. Tell your lead instead.")
    assignment.state, assignment.flag, assignment.flag_note = Assignment.State.FLAGGED, reason, note
    assignment.save(update_fields=["state", "flag", "flag_note"])
    page = assignment.round_page
    consensus.advance(page)
    history.record(round_.study, by, message("Flagged “%(page)s”.", page=str(page.page)))


def _checked(assignment: Assignment, work: Work) -> tuple[Work, Rubric]:
    rubric = assignment.round.rubric
    if rubric.unit == "sentence":
        return questions.checked(assignment, work)
    return review.checked(work, rubric, len(assignment.round_page.snapshot.text)), rubric


def _lock(by: User, assignment: Assignment) -> bool:
    """Reads it afresh, with its page and round. Tells whether the reviewer is still blind."""
    if not (found := _locked_row(by, assignment)):
        raise Refused("This page is no longer assigned to you.")
    page = assignment.round_page
    page.round = round_ = assignment.round
    [(is_seen, round_.closed_at, page.state, page.left_out, page.consensus_id, *own)] = found
    for name, value in zip(CHANGING, own, strict=True):
        setattr(assignment, name, value)
    # If it had to wait for a tab that was being shown suggestions, only the locked row is fresh.
    return not (is_seen or assignment.is_assisted)


@prepared
def _locked_row(user: User, assignment: Assignment) -> QuerySet[Assignment, Any]:
    own = access.own_assignments(user, assignment.pk).select_for_update(of=["self"], no_key=True)
    row = own.annotate(is_seen=access.seen_by(user, "round_page__page"))
    of_page = ("round_page__state", "round_page__left_out", "round_page__consensus")
    return row.values_list("is_seen", "round__closed_at", *of_page, *CHANGING)


def _accept(assignment: Assignment, work: Work, tab: Tab) -> bool:
    is_stale = tab.id != assignment.tab and tab.loaded_version != assignment.version
    if is_stale and work != assignment.work:
        if assignment.rival_draft not in (None, work) and assignment.rival_tab != tab.id:
            raise Refused(
                "Two other versions of this review await your choice. Reload to see them."
            )
        assignment.rival_draft, assignment.rival_tab = work, tab.id
        return False
    assignment.version += 1
    assignment.tab, assignment.tab_sequence = tab.id, tab.sequence
    if not assignment.review:
        assignment.seconds = max(assignment.seconds, tab.seconds)
    return True


def _add_revision(by: User, assignment: Assignment, work: Work, is_blind: bool) -> None:
    round_, page, earlier = assignment.round, assignment.round_page, assignment.review
    if earlier and round_.is_practice:
        raise Refused("A practice review cannot be changed once you have its feedback.")
    if earlier and round_.is_validation and access.is_lead(by, round_.study):
        raise Refused("A lead can see the others' checks, and so cannot change their own.")
    if not (is_blind or earlier or round_.is_aside or assignment.is_assisted):
        raise Refused("You have seen other answers for this page, so you cannot review it.")
    revision = Review(
        assignment=assignment,
        revision=earlier.revision + 1 if earlier else 1,
        answers=work.answers,
        highlights=work.highlights,
        note=work.note,
        is_blind=is_blind,
    )
    assignment.review = insert(revision)
    assignment.state, assignment.flag = Assignment.State.DONE, ""
    if is_blind:
        assignment.blind_review = revision
    update(assignment, CHANGING)
    if round_.is_aside:
        return
    consensus.advance(page)
    reviewed = message("Reviewed “%(page)s”.", page=str(page.page))
    corrected = message("Corrected their review of “%(page)s”.", page=str(page.page))
    history.record(round_.study, by, corrected if earlier else reviewed)
