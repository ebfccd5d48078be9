"""Reviews that a model contradicts, and sending their pages to a second, blind reviewer."""

import random
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db import transaction

from annotator import access
from annotator.domain.review import Highlight
from annotator.domain.rubric import Item
from annotator.models.accounts import User
from annotator.models.datasets import DatasetPage
from annotator.models.rounds import Assignment, Review, Round, RoundPage
from annotator.models.runs import Run, RunReport
from annotator.models.studies import ConsensusRule
from annotator.services import assignments, history, rounds
from annotator.services.learning import seen_verdicts
from language.messages import Refused, message


@dataclass(frozen=True)
class Contradiction:
    row: DatasetPage
    predicted: str
    # Each item that the model doubts, with the reviews' answer and its own.
    items: list[tuple[Item, str, str]]
    is_assisted: bool
    looked_again_in: Round | None


def worth_it(user: User, run: Run, stored: RunReport) -> list[Contradiction]:
    """The most contradicted first."""
    doubts, rubric_version = stored.analysis.doubts, run.version.rubric_version
    listed = access.reveal(user, run.version.pages.filter(page__in=[d.page for d in doubts]))
    rows = {row.page_id: row for row in listed.select_related("page")}
    helped = Assignment.objects.filter(round_page__in=listed.values("round_page"), is_assisted=True)
    assisted = set(helped.values_list("round_page__page", flat=True))
    sent = rounds.looked_at_again(rubric_version).filter(page__in=rows).select_related("round")
    sent_in = {page.page_id: page.round for page in sent}
    items = {item.key: item for item in rubric_version.rubric.items}
    return [
        Contradiction(
            row,
            doubt.label,
            [(items[key], row.answers[key], answer) for key, answer in doubt.answers],
            doubt.page in assisted,
            sent_in.get(doubt.page),
        )
        for doubt in doubts
        if (row := rows.get(doubt.page))
    ]


@transaction.atomic
def send(*, by: User, run: Run, pages: Collection[int]) -> Round:
    """A new round, in which each page's settled answers wait to be compared with a new review.

    None of its pages is in the sample, so none counts towards agreement.
    """
    access.require_lead(by, run.study)
    if not run.trained_at or run.version.rubric.unit == "sentence":
        raise Refused("Only a finished run on whole pages can send some for a second look.")
    rubric_version = run.version.rubric_version.wordings().latest("pk")
    team = list(run.study.reviewers_and_leads().filter(is_active=True))
    round_ = rounds.add_round(
        by, rubric_version, team, is_second_look=True, consensus_rule=ConsensusRule.DISCUSSION
    )
    doubted = {doubt.page for doubt in run.results.analysis.doubts} & set(pages)
    if not doubted:
        raise Refused("Tick the pages that you want reviewed again.")
    free = access.reveal(by, rounds.ready_for_second_look(rubric_version).filter(page__in=doubted))
    earlier = list(free.select_related("consensus").order_by("page"))
    if len(earlier) < len(doubted):
        raise Refused("Some of these pages were already sent, or are no longer settled.")
    seen_verdicts.catch_up(run.study)
    for page in earlier:
        _hand_out(round_, page)
    if count := assignments.untakeable(round_):
        raise Refused(
            "Everyone in the team has reviewed or seen some of these pages (%(pages)s). "
            "Invite another reviewer, or tick other pages.",
            pages=count,
        )
    round_.reviewers.set([u for u in team if assignments.pool_for(u, round_).exists()])
    what = message(
        "Sent pages for a second look (%(pages)s) as round %(round)s.",
        pages=len(earlier),
        round=round_.number,
    )
    history.record(round_.study, by, what)
    return round_


def _hand_out(round_: Round, earlier: RoundPage) -> None:
    assert earlier.consensus
    page = round_.pages.create(
        page_id=earlier.page_id, snapshot_id=earlier.snapshot_id, state=RoundPage.State.IN_REVIEW
    )
    done = list(earlier.assignments.exclude(review=None).select_related("review"))
    reviews = [one.review for one in done if one.review]
    # Answers that were imported, or settled between several people, are no one reviewer's.
    is_lone = [review.answers for review in reviews] == [earlier.consensus.answers]
    carried = page.assignments.create(
        round=round_,
        reviewer_id=done[0].reviewer_id if is_lone else None,
        position=0,
        state=Assignment.State.DONE,
        is_assisted=any(one.is_assisted for one in done),
        is_carried=True,
    )
    carried.review = Review.objects.create(
        assignment=carried,
        revision=1,
        answers=earlier.consensus.answers,
        highlights=_passages(reviews),
        note=reviews[0].note if is_lone else "",
        is_blind=False,
    )
    carried.save(update_fields=["review"])
    # Shuffled, so that a page's place does not tell how much the model doubts it.
    page.assignments.create(round=round_, position=random.getrandbits(40))


def _passages(reviews: Sequence[Review]) -> list[Highlight]:
    return sorted({highlight for review in reviews for highlight in review.highlights})
