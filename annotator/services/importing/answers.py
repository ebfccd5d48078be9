"""Storing imported reviews and final answers in a round, for the lead to settle and close."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import msgspec
from django.db.models import OuterRef, Subquery

from annotator import access
from annotator.domain.batches import batches
from annotator.domain.review import Work
from annotator.domain.rubric import Answers
from annotator.models import bulk, statistics
from annotator.models.accounts import User
from annotator.models.pages import Page
from annotator.models.rounds import Assignment, Consensus, Review, Round, RoundPage
from annotator.models.studies import ConsensusRule, RubricVersion
from annotator.services import assignments, consensus, history, rounds, studies
from annotator.services.attempts import Attempt
from annotator.services.collection import fetching
from annotator.services.importing.additions import DECIDED, Addition, Answered, additions
from annotator.services.importing.reviewers import Reviewers
from annotator.tables.faults import FaultList
from annotator.tables.given import FINAL, Given
from language.messages import Refused, message

KIND = "fetch and import"


class Stored(NamedTuple):
    round: Round | None
    new: list[Addition]
    waiting: list[Addition]
    """For pages that have yet to be fetched."""


def store(*, by: User, version: RubricVersion, answered: Answered) -> Stored:
    """What is new of these answers. The caller holds the study's lock."""
    study, people, faults = version.study, Reviewers(version.study), FaultList()
    for round_ in study.rounds.filter(kind=Round.Kind.IMPORTED, closed_at=None).order_by("pk"):
        assignments.locked(round_)
    found = additions(by, version, answered, people, faults)
    faults.refuse()
    saved = [one for one in found if one.page.snapshot_id]
    waiting = [one for one in found if not one.page.snapshot_id]
    if not saved:
        return Stored(None, [], waiting)
    # A page that somebody has scored needs no screening.
    for batch in batches([o.page.pk for o in saved if o.page.decision == Page.Decision.UNDECIDED]):
        Page.objects.filter(pk__in=batch).update(decision=Page.Decision.INCLUDED)
    people.save_new(given.reviewer for one in saved for given in one.reviews)
    by_round: dict[Round, list[Addition]] = defaultdict(list)
    joined = [one.round_page.round for one in saved if one.round_page]
    target = joined[0] if joined else _new_round(by, version)
    for one in saved:
        by_round[one.round_page.round if one.round_page else target].append(one)
    for round_, own in by_round.items():
        _fill(by, round_, own, people)
    statistics.after_adding(len(saved), RoundPage, Assignment, Review, Consensus)
    return Stored(target, saved, waiting)


def store_once_fetched(*, by: User, version: RubricVersion, waiting: Sequence[Addition]) -> None:
    given = msgspec.to_builtins([(one.page.pk, one.given) for one in waiting])
    untried = fetching.unsaved(version.study).filter(outcome="")
    fetching.enqueue(by, version.study, untried, KIND, rubric_version=version.pk, answers=given)


def fetch_and_import(attempt: Attempt, rubric_version: int, answers: object) -> None:
    fetching.fetch(attempt)
    by, study = attempt.job.created_by, attempt.job.study
    assert by
    # A job may also hold a page's final answers bare, with no row.
    given = [
        (pk, own if isinstance(own, list) else [Given(0, FINAL, [Work(own)])])
        for pk, own in msgspec.convert(answers, list[tuple[int, list[Given] | Answers]])
    ]
    with attempt.writing():
        study.lock()
        found = study.pages.in_bulk([pk for pk, _ in given])
        # Excluding a page that cannot be saved is how a lead gives its answers up.
        given_up = {pk for pk, p in found.items() if p.decision == Page.Decision.EXCLUDED}
        answered = [(found[pk], own) for pk, own in given if pk in found and pk not in given_up]
        version = study.rubric_versions.get(pk=rubric_version)
        unsaved = store(by=by, version=version, answered=answered).waiting
    if unsaved:
        raise Refused(
            "Pages that could not be saved, whose answers still wait: %(pages)s. Upload a copy of "
            "each or exclude it, then try again.",
            pages=len(unsaved),
        )


def _new_round(by: User, version: RubricVersion) -> Round:
    rule = studies.settings_for(version).consensus_rule
    # Nobody can be called in: a third review counts if the file has one, and else the lead settles.
    rule = ConsensusRule.MAJORITY if rule == ConsensusRule.THIRD_REVIEWER else rule
    return rounds.add_round(by, version, [], kind=Round.Kind.IMPORTED, consensus_rule=rule)


def _fill(by: User, round_: Round, own: list[Addition], people: Reviewers) -> None:
    ids = _round_pages(round_, own)
    placed = list(zip(ids, own, strict=True))
    for batch in batches(placed):
        _add_reviews(round_, batch, people)
        _settle(by, round_, batch)
    round_.save(update_fields=["reviewers_a_page"])
    access.reveal(by, round_.pages.all())
    _unblind_reviewers(round_)
    imported = message(
        "Imported into round %(round)s. Reviews: %(reviews)s. Final answers: %(finals)s.",
        round=round_.number,
        reviews=sum(len(one.reviews) for one in own),
        finals=sum(bool(one.final) for one in own),
    )
    history.record(round_.study, by, imported)


def _round_pages(round_: Round, own: list[Addition]) -> list[int]:
    rows = [(one.page.pk, one.page.snapshot_id) for one in own if not one.round_page]
    pattern = RoundPage(round=round_, state=RoundPage.State.IN_REVIEW)
    new = iter(bulk.insert(pattern, ["page", "snapshot"], rows))
    return [one.round_page.pk if one.round_page else next(new) for one in own]


def _add_reviews(round_: Round, placed: Sequence[tuple[int, Addition]], people: Reviewers) -> None:
    """No revision is marked blind, as Miyar did not see it made. Agreement still uses one."""
    given = [(pk, review) for pk, one in placed for review in one.reviews]
    pattern = Assignment(round=round_, position=0, state=Assignment.State.DONE)
    rows = [(pk, people[review.reviewer].pk) for pk, review in given]
    ids = bulk.insert(pattern, ["round_page", "reviewer"], rows)
    revisions = []
    by_independent: dict[int | None, list[int]] = defaultdict(list)
    for pk, (_, review) in zip(ids, given, strict=True):
        by_independent[review.independent].append(pk)
        revisions += [
            (pk, number, work.answers, work.highlights, work.note)
            for number, work in enumerate(review.works, 1)
        ]
    columns = ["assignment", "revision", "answers", "highlights", "note"]
    bulk.insert(Review(is_blind=False), columns, revisions)
    own = Review.objects.filter(assignment=OuterRef("pk")).order_by("-revision").values("pk")
    for place, alike in by_independent.items():
        counted = None if place is None else Subquery(own.filter(revision=place + 1))
        Assignment.objects.filter(pk__in=alike).update(review=own[:1], blind_review=counted)


def _settle(by: User, round_: Round, placed: Sequence[tuple[int, Addition]]) -> None:
    reviews = _counted_reviews(round_, [pk for pk, _ in placed])
    most = max(map(len, reviews.values()), default=1)
    round_.reviewers_a_page = max(round_.reviewers_a_page, most)
    settlements = []
    alike: dict[tuple[str, str, bool], list[int]] = defaultdict(list)
    for pk, one in placed:
        earlier = one.round_page and one.round_page.consensus
        if one.final:
            found = consensus.settled_as(round_, one.final, Consensus.How.IMPORTED)
        elif earlier and earlier.how in DECIDED:
            continue
        else:
            found = consensus.outcome(round_, reviews[pk])
        alike[found.state, found.left_out, found.answers is not None].append(pk)
        if found.answers is not None:
            settlements.append((pk, found.answers, found.how, by.pk if one.final else None))
    bulk.insert(Consensus(), ["round_page", "answers", "how", "by"], settlements)
    last = Consensus.objects.filter(round_page=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    for (state, left_out, is_settled), ids in alike.items():
        in_force = last if is_settled else None
        RoundPage.objects.filter(pk__in=ids).update(
            state=state, left_out=left_out, consensus=in_force
        )
    shared = [pk for pk, own in reviews.items() if len(own) > 1]
    RoundPage.objects.filter(pk__in=shared).update(in_sample=True)


def _counted_reviews(round_: Round, ids: list[int]) -> dict[int, list[Answers]]:
    """By round page. Where a difference leaves a page out, a later correction does not count."""
    rows = Assignment.objects.filter(round_page__in=ids, review__isnull=False)
    found = defaultdict(list)
    for pk, latest, independent in rows.values_list(
        "round_page", "review__answers", "blind_review__answers"
    ):
        found[pk].append((latest, independent or latest))
    is_strict = round_.consensus_rule in consensus.LEAVING_OUT
    return {pk: [both[is_strict and len(own) > 1] for both in own] for pk, own in found.items()}


def _unblind_reviewers(round_: Round) -> None:
    """Whoever scored a page elsewhere may have seen the others' answers there."""
    for reviewer in User.objects.filter(
        is_active=True, pk__in=round_.assignments.values("reviewer")
    ):
        access.reveal(reviewer, round_.pages.filter(assignments__reviewer=reviewer))
