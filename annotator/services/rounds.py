"""Starting, closing and reopening rounds."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, Q, QuerySet
from django.utils import timezone

from annotator import access
from annotator.domain import allocation
from annotator.models import statistics
from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.pages import Page
from annotator.models.rounds import Assignment, Consensus, Round, RoundPage, Sighting
from annotator.models.studies import ConsensusRule, RubricVersion, Study
from annotator.services import assignments, consensus, datasets, history
from annotator.services.collection import copies
from annotator.services.learning import runs, seen_verdicts
from language.messages import Refused, message

BATCH = 2000
UNSETTLED = [
    RoundPage.State.HELD,
    RoundPage.State.IN_REVIEW,
    RoundPage.State.FLAGGED,
    RoundPage.State.DIFFERS,
]


def taken_by(rubric_version: RubricVersion) -> QuerySet[RoundPage]:
    """The pages that some round has in hand, has settled or has ruled out, for this rubric."""
    unchanged = Page.objects.filter(pk=OuterRef("page"), snapshot=OuterRef("snapshot"))
    return RoundPage.objects.filter(
        ~Q(left_out=RoundPage.LeftOut.UNFINISHED),
        # A page that was left out as broken can be reviewed once it has a new snapshot.
        ~Q(left_out=RoundPage.LeftOut.BY_LEAD) | Exists(unchanged),
        ~Q(round__kind__in=Round.ASIDE),
        round__rubric_version__in=rubric_version.wordings(),
    )


def ready_for_review(rubric_version: RubricVersion) -> QuerySet[Page]:
    return Page.objects.filter(
        study=rubric_version.study_id, decision=Page.Decision.INCLUDED, snapshot__isnull=False
    ).exclude(pk__in=taken_by(rubric_version).values("page"))


def settled_by(rubric_version: RubricVersion) -> QuerySet[RoundPage]:
    """Where each included page has its final answers."""
    return datasets.in_force(taken_by(rubric_version)).filter(page__decision=Page.Decision.INCLUDED)


def looked_at_again(rubric_version: RubricVersion) -> QuerySet[RoundPage]:
    return taken_by(rubric_version).filter(round__is_second_look=True)


def ready_for_second_look(rubric_version: RubricVersion) -> QuerySet[RoundPage]:
    sent = looked_at_again(rubric_version)
    return settled_by(rubric_version).exclude(page__in=sent.values("page"))


@transaction.atomic
def start_round(
    *,
    by: User,
    rubric_version: RubricVersion,
    reviewers: Sequence[User],
    sample_size: int,
    seed: int,
    size: int | None = None,
    reviewers_a_page: int = 2,
    stratify: bool = True,
    hold_rest: bool = True,
    consensus_rule: str = ConsensusRule.DISCUSSION,
) -> Round:
    """Deal a random sample to several reviewers each. The other pages go to whoever asks next.

    A page to which none of the reviewers is still blind is passed over, and stays ready.
    """
    sample_size = sample_size if reviewers_a_page > 1 else 0
    needed = reviewers_a_page + (consensus_rule == ConsensusRule.THIRD_REVIEWER)
    if len(reviewers) < (needed if sample_size else 1):
        raise Refused("These settings need at least %(needed)s reviewers.", needed=needed)
    round_ = add_round(
        by,
        rubric_version,
        reviewers,
        reviewers_a_page=reviewers_a_page,
        is_stratified=stratify,
        seed=seed,
        consensus_rule=consensus_rule,
    )
    seen_verdicts.catch_up(round_.study)
    ready = ready_for_review(rubric_version)
    rows = list(ready.values_list("pk", "snapshot", "term"))
    if not rows:
        raise Refused("No pages are ready for review. Add pages and include them first.")
    ids = [reviewer.pk for reviewer in reviewers]
    seen = set(Sighting.objects.filter(user__in=ids, page__in=ready).values_list("user", "page"))
    unblinded = Counter(page for _, page in seen)
    strata = {p: term if stratify else None for p, _, term in rows if unblinded[p] < len(ids)}
    chosen = allocation.draw_sample(strata, size or len(rows), seed)
    shareable = {p: strata[p] for p in chosen if len(ids) - unblinded[p] >= reviewers_a_page}
    sample = allocation.draw_sample(shareable, sample_size, seed)
    if not chosen or (sample_size and not sample):
        raise allocation.too_few_blind()
    teams = allocation.deal(sample, ids, reviewers_a_page, seen, seed)
    snapshots = {page: snapshot for page, snapshot, _ in rows}
    _hand_out(round_, {page: snapshots[page] for page in chosen}, teams, hold_rest and bool(sample))
    statistics.after_adding(len(chosen), Page, RoundPage, Assignment)
    started = message(
        "Started round %(round)s: %(pages)s pages, a sample of %(sample)s, seed %(seed)s.",
        round=round_.number,
        pages=len(chosen),
        sample=len(sample),
        seed=seed,
    )
    history.record(round_.study, by, started)
    return round_


@transaction.atomic
def start_practice(
    *,
    by: User,
    rubric_version: RubricVersion,
    reviewers: Sequence[User],
    size: int,
    pass_mark: int,
    seed: int,
) -> Round:
    """Give each reviewer the same settled pages, if possible new to all and scored by several."""
    round_ = add_round(
        by, rubric_version, [], kind=Round.Kind.PRACTICE, pass_mark=pass_mark, seed=seed
    )
    settled = settled_by(rubric_version)
    pages = list(settled.order_by("pk").values_list("in_sample", "page", "snapshot", "consensus"))
    if not pages:
        raise Refused("Practice needs settled pages to compare with, and there are none yet.")
    random.Random(seed).shuffle(pages)
    done = Assignment.objects.filter(round__study=round_.study, reviewer__in=reviewers)
    known = set(done.exclude(review=None).values_list("round_page__page", flat=True))
    pages.sort(key=lambda page: (page[1] in known, not page[0]))
    RoundPage.objects.bulk_create(
        RoundPage(
            round=round_,
            page_id=page,
            snapshot_id=snapshot,
            consensus_id=answers,
            state=RoundPage.State.IN_REVIEW,
        )
        for _, page, snapshot, answers in pages[:size]
    )
    started = message("Started practice round %(round)s.", round=round_.number)
    history.record(round_.study, by, started)
    for reviewer in reviewers:
        assignments.add_reviewer(by=by, round_=round_, reviewer=reviewer)
    return round_


def close_round(*, by: User, round_: Round, unsettled: str = "") -> DatasetVersion | None:
    """Freeze a dataset version and retrain on it.

    `unsettled` says what happens to such pages: "leave out", or "keep lone" to settle
    those that have exactly one review so far with it, and leave out the rest.
    """
    access.require_lead(by, round_.study)
    # These read every text, so they are done before any lock is taken.
    copies.sign_texts(round_.study)
    return _close(by, round_, unsettled, {} if round_.is_aside else datasets.digests_for(round_))


@transaction.atomic
def _close(
    by: User, round_: Round, unsettled: str, digests: dict[int, str]
) -> DatasetVersion | None:
    _lock_study(by, round_.study)
    assignments.locked_open(round_)
    if not round_.is_aside:
        _dispose_of_unsettled(by, round_, unsettled)
    round_.closed_at = timezone.now()
    round_.save(update_fields=["closed_at"])
    history.record(round_.study, by, message("Closed round %(round)s.", round=round_.number))
    version = None if round_.is_aside else datasets.freeze(by=by, round_=round_, digests=digests)
    if version:
        runs.start_for(by=by, version=version)
    return version


@transaction.atomic
def reopen_round(*, by: User, round_: Round) -> None:
    """Its unfinished pages come back, unless a later round has taken them."""
    _lock_study(by, round_.study)
    if not assignments.locked(round_).is_closed:
        raise Refused("This round is already open.")
    round_.closed_at = None
    round_.rubric_version = version = round_.rubric_version.wordings().latest("pk")
    round_.save(update_fields=["closed_at", "rubric_version"])
    for leaver in round_.reviewers.filter(is_active=False):
        assignments.release(round_, leaver)
    if round_.is_second_look:
        earlier = ready_for_second_look(version).filter(round__number__lt=round_.number)
        is_free = Q(page__in=earlier.values("page"))
    else:
        is_free = Q(page__in=ready_for_review(version))
    unfinished = round_.pages.filter(is_free, left_out=RoundPage.LeftOut.UNFINISHED)
    consensus.bring_back(round_, unfinished)
    history.record(round_.study, by, message("Reopened round %(round)s.", round=round_.number))


def _lock_study(by: User, study: Study) -> None:
    """Two rounds that start or close together must not take the same pages or number."""
    access.require_lead(by, study)
    study.lock()


def add_round(
    by: User, rubric_version: RubricVersion, reviewers: Sequence[User], **settings: Any
) -> Round:
    study = rubric_version.study
    _lock_study(by, study)
    number = (study.rounds.aggregate(last=Max("number"))["last"] or 0) + 1
    settings.setdefault("consensus_rule", study.consensus_rule)
    round_ = study.rounds.create(number=number, rubric_version=rubric_version, **settings)
    round_.reviewers.set(reviewers)
    return round_


def _hand_out(
    round_: Round,
    snapshots: Mapping[int, int],
    teams: Mapping[int, Sequence[int | None]],
    hold: bool,
) -> None:
    held = {page for page in snapshots if hold and page not in teams}
    pages = RoundPage.objects.bulk_create(
        [
            RoundPage(
                round=round_,
                page_id=page,
                snapshot_id=snapshot,
                in_sample=page in teams,
                state=RoundPage.State.HELD if page in held else RoundPage.State.IN_REVIEW,
            )
            for page, snapshot in snapshots.items()
        ],
        batch_size=BATCH,
    )
    rng = random.Random(round_.seed)
    Assignment.objects.bulk_create(
        [
            Assignment(
                round=round_,
                round_page=page,
                reviewer_id=reviewer,
                position=rng.getrandbits(40),
                state=Assignment.State.HELD if page.page_id in held else Assignment.State.OPEN,
            )
            for page in pages
            for reviewer in teams.get(page.page_id) or [None]
        ],
        batch_size=BATCH,
    )


def _dispose_of_unsettled(by: User, round_: Round, choice: str) -> None:
    unsettled = round_.pages.filter(state__in=UNSETTLED)
    if unsettled.exists() and choice not in ("leave out", "keep lone"):
        raise Refused(
            "Some pages are not settled (%(pages)s). Choose what happens to them.",
            pages=unsettled.count(),
        )
    # In a second look, a page's one review is the earlier answers, which stand anyway.
    if choice == "keep lone" and not round_.is_second_look:
        begun = unsettled.filter(state=RoundPage.State.IN_REVIEW, assignments__review__isnull=False)
        for page in begun.distinct():
            reviews = consensus.latest_answers(page)
            if len(reviews) == 1:
                consensus.record(page, reviews[0], Consensus.How.LONE, by)
    unsettled.update(state=RoundPage.State.LEFT_OUT, left_out=RoundPage.LeftOut.UNFINISHED)
