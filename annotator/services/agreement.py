"""The blind reviews that a lead may see, and the agreement among them."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from msgspec import structs

from annotator import access
from annotator.domain import agreement_sentences, differences
from annotator.domain.agreement import LABEL, Agreement, Overall, Panel, answer_to, scores_of
from annotator.domain.estimates import Estimate
from annotator.domain.rubric import Answers, Item, Review, Rubric
from annotator.domain.scoring import Cutoff, fit_cutoff
from annotator.models.accounts import User
from annotator.models.datasets import DatasetVersion
from annotator.models.pages import Page
from annotator.models.rounds import Assignment, Round, RoundPage
from annotator.models.studies import RubricVersion

Pair = tuple[str, str]
# A page ruled broken or ineligible is not the study's. One dropped for a difference still is.
OF_A_PAGE_THAT_COUNTS = Q(
    ~Q(round_page__left_out=RoundPage.LeftOut.BY_LEAD),
    round_page__page__decision=Page.Decision.INCLUDED,
)


class Seen(NamedTuple):
    """A review, whose page is the id of a round page and whose reviewer is the id of a user."""

    review: Review
    round_id: int
    consensus: Answers | None


@dataclass(frozen=True)
class Selection:
    """Pages with two or more blind reviews, in the order in which those were made."""

    rubric: Rubric
    cutoff: Cutoff
    seen: list[Seen]

    @cached_property
    def reviews(self) -> list[Review]:
        return [each.review for each in self.seen]

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.reviews)

    @cached_property
    def overall(self) -> Overall:
        return self.panel.overall(self.rubric, self.cutoff)

    @cached_property
    def items(self) -> list[tuple[Item, Agreement]]:
        return [(item, self.on(item)) for item in self.measured]

    @property
    def measured(self) -> list[Item]:
        return self.rubric.items

    @property
    def is_scored(self) -> bool:
        return self.rubric.label_item is None

    @property
    def label_item(self) -> Item:
        return self.rubric.label_item or LABEL

    @property
    def pages(self) -> int:
        return len({review.page for review in self.reviews})

    @property
    def weakest(self) -> tuple[Item, Agreement] | None:
        """None where reviewers agree on everything."""
        values = [(estimate.value, at) for at, estimate in enumerate(self._estimates())]
        short = [(value, at) for value, at in values if value is not None and value < 1]
        if not short:
            return None
        item = self.measured[min(short)[1]]
        return item, self.on(item)

    def _estimates(self) -> list[Estimate]:
        """Of `items`, whose other statistics are not worked out for this."""
        if "items" in vars(self) or self.rubric.unit == "sentence":
            return [found.estimate for _, found in self.items]
        return [self.panel.estimate_on(item) for item in self.measured]

    def on(self, item: Item) -> Agreement:
        return self.overall.label if item is LABEL else self.panel.on_item(item)

    def confusion(self, item: Item) -> differences.Confusion:
        answers: list[str | None]
        item = self.label_item if item is LABEL else item
        if item is LABEL:
            answers = list(map(cache(self.cutoff.label), scores_of(self.rubric, self.reviews)))
        else:
            answers = [answer_to(item, review) for review in self.reviews]
        return differences.confusion(item, self.reviews, answers)

    def by_round(self) -> dict[int, "Selection"]:
        return self._split((each.round_id, each) for each in self.seen)

    def by_pair(self) -> dict[Pair, "Selection"]:
        return self._split(
            ((first.reviewer, second.reviewer), each)
            for (first, one), (second, other) in differences.pairs(self.reviews, self.seen)
            for each in (one, other)
        )

    def against_consensus(self) -> dict[str, differences.Strictness]:
        settled = {each.review.page: each.consensus for each in self.seen if each.consensus}
        own = self._split((e.review.reviewer, e) for e in self.seen if e.review.page in settled)
        return {
            reviewer: differences.against_consensus(self.rubric, part.reviews, settled)
            for reviewer, part in own.items()
        }

    def _split(self, keyed: Iterable[tuple]) -> dict:
        parts = defaultdict(list)
        for key, each in keyed:
            parts[key].append(each)
        return {key: replace(self, seen=parts[key]) for key in sorted(parts)}


@dataclass(frozen=True)
class SentenceSelection(Selection):
    """Its items are the principle, each principle by itself, and the stance."""

    @cached_property
    def by_sentence(self) -> agreement_sentences.SentencePanel:
        return agreement_sentences.SentencePanel(self.rubric, self.reviews)

    @cached_property
    def aspects(self) -> dict[str, agreement_sentences.Aspect]:
        return {one.item.key: one for one in agreement_sentences.aspects(self.rubric)}

    @cached_property
    def overall(self) -> Overall:
        unscored = Panel([]).overall(self.rubric, self.cutoff)
        return structs.replace(unscored, label=self.on(LABEL))

    @property
    def measured(self) -> list[Item]:
        return [one.item for one in self.aspects.values()]

    def on(self, item: Item) -> Agreement:
        return self.by_sentence.on(self._aspect(item))

    def confusion(self, item: Item) -> differences.Confusion:
        return self.by_sentence.confusion(self._aspect(item))

    def _aspect(self, item: Item) -> agreement_sentences.Aspect:
        return self.aspects[(self.label_item if item is LABEL else item).key]


def measured_rounds() -> QuerySet[Round]:
    """Those in which a page can have several independent reviews."""
    imported = Q(kind=Round.Kind.IMPORTED, reviewers_a_page__gt=1)
    return Round.objects.filter(Q(kind=Round.Kind.REVIEW) | imported)


def rounds_of(rubric_version: RubricVersion) -> QuerySet[Round]:
    return measured_rounds().filter(rubric_version__in=rubric_version.wordings())


def select(*, by: User, rubric_version: RubricVersion, round_: Round | None = None) -> Selection:
    """Pages that `by` has yet to review are left out, and `by` is no longer blind to the rest."""
    access.require_lead(by, rubric_version.study)
    blind = _assignments(rubric_version, round_).filter(blind_review__isnull=False)
    shared = blind.values("round_page").annotate(n=Count("pk")).filter(n__gt=1).values("round_page")
    blind = blind.filter(OF_A_PAGE_THAT_COUNTS)
    # A third reviewer is called only to disputed pages, and would weigh those twice.
    earlier = Assignment.objects.filter(round_page=OuterRef("round_page"), pk__lt=OuterRef("pk"))
    place = Subquery(earlier.values("round_page").annotate(n=Count("pk")).values("n"))
    blind = blind.alias(place=Coalesce(place, 0)).filter(place__lt=F("round__reviewers_a_page"))
    rows = access.reveal(by, blind.filter(round_page__in=shared), page="round_page__page")
    fields = ("round_page", "reviewer", "blind_review__answers", "round", "round_page__state")
    counted = _counted(rows)
    seen = [
        Seen(
            Review(str(page), str(reviewer), answers),
            round_id,
            consensus if state == RoundPage.State.SETTLED else None,
        )
        for page, reviewer, answers, round_id, state, consensus in rows.order_by(
            "blind_review"
        ).values_list(*fields, "round_page__consensus__answers")
        if page in counted
    ]
    kind = Selection if rubric_version.rubric.unit == "page" else SentenceSelection
    return kind(rubric_version.rubric, _cutoff(rubric_version, seen), seen)


def _counted(reviews: QuerySet[Assignment]) -> set[int]:
    """Each page's first round page with several reviews.

    A page left in dispute can be sampled again by a later round, and would weigh twice.
    """
    shared = reviews.values_list("round_page__page", "round_page").annotate(n=Count("pk"))
    first = {page: pk for page, pk, _ in shared.filter(n__gt=1).order_by("-round_page")}
    return set(first.values())


def _assignments(rubric_version: RubricVersion, round_: Round | None) -> QuerySet[Assignment]:
    rows = Assignment.objects.filter(round__in=rounds_of(rubric_version))
    return rows.filter(round=round_) if round_ else rows


def _cutoff(rubric_version: RubricVersion, seen: list[Seen]) -> Cutoff:
    """The latest dataset version's, so that rounds compare. Before there is one, these reviews'."""
    versions = DatasetVersion.objects.filter(rubric_version__in=rubric_version.wordings())
    if frozen := versions.order_by("number").last():
        return frozen.cutoff
    rubric = rubric_version.rubric
    return fit_cutoff(rubric, scores_of(rubric, [each.review for each in seen]))


class Pace(NamedTuple):
    """Seconds a page. Half of the reviewer's pages took from `quick` to `slow`."""

    pages: int
    quick: float
    median: float
    slow: float
    total: int


def paces(*, by: User, rubric_version: RubricVersion, round_: Round | None) -> dict[str, Pace]:
    """By reviewer, over all their timed reviews. Time gives away no answer."""
    access.require_lead(by, rubric_version.study)
    timed = _assignments(rubric_version, round_).filter(review__isnull=False, seconds__gt=0)
    seconds = defaultdict(list)
    for reviewer, taken in timed.values_list("reviewer", "seconds"):
        seconds[str(reviewer)].append(taken)
    return {reviewer: _pace(own) for reviewer, own in seconds.items()}


def _pace(seconds: list[int]) -> Pace:
    quick, median, slow = np.percentile(seconds, [25, 50, 75]).tolist()
    return Pace(len(seconds), quick, median, slow, sum(seconds))
