"""How well reviewers agree: on each item, on the total score and on the label. Never pooled."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache, partial

import numpy as np
from msgspec import Struct

from annotator.domain import agreement_categories as categories
from annotator.domain import agreement_words as words
from annotator.domain.agreement_scores import (
    Limits,
    Ratings,
    intraclass,
    limits_of_agreement,
    renumbered,
)
from annotator.domain.estimates import Estimate, Floats, undefined
from annotator.domain.rubric import HIGH, LOW, NOT_APPLICABLE, Item, Review, Rubric
from annotator.domain.scoring import Cutoff, Scorer, fit_cutoff
from language.messages import Message, Refused, message

NOT_TWO = message("Cohen's kappa needs the same two reviewers on every page.")
LABEL = Item(
    key="label",
    group="",
    scale="binary",
    label={"en": "Final label", "ar": "التصنيف النهائي"},
    options=[LOW, HIGH],
)


class Agreement(Struct, frozen=True):
    pages: int  # with answers from at least two reviewers
    reviewers: int
    statistics: dict[str, Estimate]
    recommended: str  # the statistic to report
    remark: Message | None = None

    @property
    def estimate(self) -> Estimate:
        return self.statistics[self.recommended]

    @property
    def name(self) -> Message:
        return words.NAMES[self.recommended]

    @property
    def gwet(self) -> Estimate | None:
        """The coefficient that suits the scale and is not held down by one common answer."""
        return self.statistics.get("gwet_ac2_quadratic") or self.statistics.get("gwet_ac1")

    @property
    def verdict(self) -> Message:
        return words.STRENGTHS[self.strength]

    @property
    def strength(self) -> words.Strength:
        return words.strength(self.recommended, self.estimate)

    @property
    def meaning(self) -> Message:
        return words.meaning(self.recommended, self.estimate)


class Overall(Struct, frozen=True):
    total: Agreement
    limits: Limits
    cutoff: Cutoff
    label: Agreement


class Panel:
    """Reviews with their pages and reviewers numbered once. Reviewers go in order of name."""

    def __init__(self, reviews: Sequence[Review]) -> None:
        self.reviews = reviews
        pages: dict[str, int] = {}
        names = {name: at for at, name in enumerate(sorted({r.reviewer for r in reviews}))}
        self._page = np.array([pages.setdefault(r.page, len(pages)) for r in reviews], np.intp)
        self._reviewer = np.array([names[review.reviewer] for review in reviews], np.intp)

    def ratings(self, values: Sequence[float | None]) -> Ratings:
        """From a value, or None, for each review."""
        ratings = Ratings(self._page, self._reviewer, np.array(values, float))
        return ratings.where(~np.isnan(ratings.value))

    def on_item(self, item: Item) -> Agreement:
        return self.on_answers(item, self._answers(item))

    def estimate_on(self, item: Item) -> Estimate:
        """`on_item(item).estimate`, without working out the other statistics."""
        ratings = self._placed(item, self._answers(item))
        return _statistics(item, ratings)[_recommended(item, ratings.shared())]()

    def on_answers(self, item: Item, answers: Sequence[str | None]) -> Agreement:
        return _on_categories(item, self._placed(item, answers))

    def _answers(self, item: Item) -> list[str | None]:
        return [answer_to(item, review) for review in self.reviews]

    def _placed(self, item: Item, answers: Sequence[str | None]) -> Ratings:
        positions: dict[str | None, int] = {choice: at for at, choice in enumerate(item.choices)}
        return self.ratings(list(map(positions.get, answers)))

    def overall(self, rubric: Rubric, cutoff: Cutoff | None = None) -> Overall:
        """Without a cut-off, its bounds come from these reviews' scores."""
        scores = scores_of(rubric, self.reviews)
        cutoff = cutoff or fit_cutoff(rubric, set(scores))
        shared = self.ratings([None if s is None else float(s) for s in scores]).shared()
        recommended = "icc_1_1" if shared.grid() is None else "icc_2_1"
        iccs = intraclass(shared)
        remark = words.remark_on_width(iccs[recommended])
        total = Agreement(shared.pages, shared.reviewers, iccs, recommended, remark)
        if rubric.label_item:
            label = self.on_item(rubric.label_item)
        else:
            label = self.on_answers(LABEL, list(map(cache(cutoff.label), scores)))
        if cutoff.reason:
            lacking = dict.fromkeys(label.statistics, undefined(cutoff.reason))
            label = Agreement(0, 0, lacking, label.recommended)
        return Overall(total, limits_of_agreement(shared), cutoff, label)


def answer_to(item: Item, review: Review) -> str | None:
    """None where a condition hid the item: its parent already counts that (dis)agreement."""
    answer = review.answers.get(item.key)
    return None if answer == NOT_APPLICABLE and not item.applies(review.answers) else answer


def scores_of(rubric: Rubric, reviews: Sequence[Review]) -> list[Fraction | None]:
    """None for a review that leaves an item blank."""
    scorer = Scorer(rubric)

    def score(review: Review) -> Fraction | None:
        try:
            return scorer(review.answers)
        except Refused:
            return None

    return [score(review) for review in reviews]


def _on_categories(item: Item, ratings: Ratings) -> Agreement:
    shared = ratings.shared()
    statistics = {name: work() for name, work in _statistics(item, ratings).items()}
    if item.scale == "ordinal":
        statistics |= intraclass(_in_order(item, ratings).shared())
    recommended = _recommended(item, shared)
    commonest = np.bincount(shared.value.astype(np.intp), minlength=1).max() / max(
        len(shared.value), 1
    )
    remark = words.remark(statistics, recommended, float(commonest))
    return Agreement(shared.pages, shared.reviewers, statistics, recommended, remark)


def _statistics(item: Item, ratings: Ratings) -> dict[str, Callable[[], Estimate]]:
    """By name, how to work each out."""
    width = len(item.choices)
    counts, nominal = _counts(ratings, width), categories.distances(width, 0)
    statistics: dict[str, Callable[[], Estimate]] = {
        "percent_agreement": partial(categories.percent_agreement, counts),
        "cohen_kappa": partial(_cohen, ratings, nominal),
        "fleiss_kappa": partial(categories.fleiss_kappa, counts),
        "alpha_nominal": partial(categories.krippendorff_alpha, counts, nominal),
        "gwet_ac1": partial(categories.gwet_ac, counts, nominal),
    }
    if item.scale != "ordinal":
        return statistics
    ordered, steps = _in_order(item, ratings), len(item.options)
    counts = _counts(ordered, steps)
    linear, quadratic = categories.distances(steps, 1), categories.distances(steps, 2)
    by_rank = None
    if (np.count_nonzero(counts, axis=1) < 2).all():
        # Weights change no value here, but the interval would take every difference that it
        # allows for to span the whole scale, and be far wider than after a near miss.
        linear = quadratic = by_rank = categories.distances(steps, 0)
    return statistics | {
        "cohen_kappa_linear": partial(_cohen, ordered, linear),
        "cohen_kappa_quadratic": partial(_cohen, ordered, quadratic),
        "alpha_ordinal": partial(categories.krippendorff_alpha, counts, by_rank),
        "alpha_interval": partial(categories.krippendorff_alpha, counts, quadratic),
        "gwet_ac2_quadratic": partial(categories.gwet_ac, counts, quadratic),
    }


def _in_order(item: Item, ratings: Ratings) -> Ratings:
    """“Not applicable” is an answer of its own, but it has no place in an order."""
    return ratings.where(ratings.value < len(item.options))


def _counts(ratings: Ratings, width: int) -> Floats:
    cells = renumbered(ratings.page) * width + ratings.value.astype(np.intp)
    return np.bincount(cells, minlength=ratings.pages * width).reshape(-1, width).astype(float)


def _cohen(ratings: Ratings, apart: Floats) -> Estimate:
    shared = ratings.shared()
    if shared.reviewers > 2 or (grid := shared.grid()) is None:
        return undefined(NOT_TWO)
    first, second = grid.reshape(-1, 2).astype(np.intp).T
    return categories.cohen_kappa(first, second, apart)


def _recommended(item: Item, shared: Ratings) -> str:
    is_one_pair = shared.reviewers <= 2
    if item.scale == "ordinal":
        return "cohen_kappa_quadratic" if is_one_pair else "alpha_ordinal"
    if is_one_pair:
        return "cohen_kappa"
    return "fleiss_kappa" if np.ptp(np.bincount(shared.page)) == 0 else "alpha_nominal"
