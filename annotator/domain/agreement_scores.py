"""Agreement on numbers: intraclass correlations, and Bland and Altman's limits of agreement.

The ICCs follow Shrout and Fleiss's numbering, with intervals from the F distribution.
"""

import math
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from annotator.domain.estimates import (
    NO_VARIATION,
    NOTHING_SHARED,
    ONE_PAGE,
    Estimate,
    Floats,
    Integers,
    around,
    beyond_chance,
    error_of_mean,
    f_quantile,
    mean_of,
    undefined,
)
from language.messages import message

ROUNDING = 1e-12
NORMAL_95 = 1.96
ROTATING = message("This statistic needs the same reviewers on every page.")
NO_SPREAD = message("The pages do not differ enough from each other for this statistic.")


class Ratings(NamedTuple):
    """One entry for each answer given, with pages and reviewers numbered."""

    page: Integers
    reviewer: Integers
    value: Floats

    def where(self, keep: np.ndarray) -> "Ratings":
        return Ratings(self.page[keep], self.reviewer[keep], self.value[keep])

    def shared(self) -> "Ratings":
        """Those of pages with at least two, renumbered in the same order without gaps."""
        kept = self.where(np.bincount(self.page)[self.page] > 1)
        return Ratings(renumbered(kept.page), renumbered(kept.reviewer), kept.value)

    @property
    def pages(self) -> int:
        return int(np.count_nonzero(np.bincount(self.page)))

    @property
    def reviewers(self) -> int:
        return int(np.count_nonzero(np.bincount(self.reviewer)))

    def grid(self) -> Floats | None:
        """Shared ratings as pages by reviewers, if the same reviewers rated every page."""
        if len(self.value) != self.pages * self.reviewers:
            return None
        grid = np.empty((self.pages, self.reviewers))
        grid[self.page, self.reviewer] = self.value
        return grid


def renumbered(numbers: Integers) -> Integers:
    return (np.cumsum(np.bincount(numbers) > 0) - 1)[numbers]


def intraclass(shared: Ratings) -> dict[str, Estimate]:
    names = ("icc_1_1", "icc_2_1", "icc_3_1", "icc_2_k")
    if not shared.pages:
        return dict.fromkeys(names, undefined(NOTHING_SHARED))
    if np.ptp(shared.value) == 0:
        return dict.fromkeys(names, undefined(NO_VARIATION))
    if shared.pages == 1:
        return dict.fromkeys(names, undefined(ONE_PAGE))
    # No ICC depends on the unit, and this one lets ROUNDING mean the same on every scale.
    shared = shared._replace(value=(shared.value - shared.value.mean()) / shared.value.std())
    grid, kept = shared.grid(), _information_kept(shared)
    two_way = [undefined(ROTATING)] * 3 if grid is None else _two_way(grid, kept)
    return dict(zip(names, [_one_way(shared, kept), *two_way], strict=True))


def _squares(shared: Ratings) -> tuple[Floats, Floats]:
    """What each page adds to the mean squares between pages and within them."""
    sizes = np.bincount(shared.page)
    means = np.bincount(shared.page, shared.value) / sizes
    within = np.bincount(shared.page, (shared.value - means[shared.page]) ** 2)
    return sizes * means**2 / (len(sizes) - 1), within / (sizes.sum() - len(sizes))


def _information_kept(shared: Ratings) -> float:
    """The variance of log F for normal data over its variance here, at most 1.

    Degrees of freedom are cut by this share. Scores are skewed where most pages are poor, and the
    uncut interval then misses the true value up to a quarter of the time.
    """
    between, within = _squares(shared)
    if min(between.sum(), within.sum()) < ROUNDING:
        return 1
    normal = 2 / (shared.pages - 1) + 2 / (len(shared.value) - shared.pages)
    seen = ((between / between.sum() - within / within.sum()) ** 2).sum()
    return normal / max(float(seen), normal)


def _with_interval(
    pages: float, error: float, rest: float, degrees: tuple[float, float], kept: float
) -> Estimate:
    """Every single-reviewer ICC is (pages - error) / (pages + rest), in mean squares."""
    if pages + rest < ROUNDING:
        return undefined(NO_SPREAD)
    if error + rest < ROUNDING:
        # The F interval would have no width, which claims certainty from a few alike pages.
        return beyond_chance(0, 1, 0, round(degrees[0]) + 1)
    top, bottom = (max(kept * number, 1) for number in degrees)
    squares = (pages, pages / f_quantile(top, bottom), pages * f_quantile(bottom, top))
    value, low, high = (float((square - error) / (square + rest)) for square in squares)
    return Estimate(value, low, high)


def _one_way(shared: Ratings, kept: float) -> Estimate:
    sizes = np.bincount(shared.page)
    between, within = (float(parts.sum()) for parts in _squares(shared))
    # The effective number of reviews a page, where that number varies.
    k = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    degrees = (len(sizes) - 1, len(shared.value) - len(sizes))
    return _with_interval(between, within, (k - 1) * within, degrees, kept)


def _two_way(grid: Floats, kept: float) -> list[Estimate]:
    n, k = grid.shape
    by_page, by_reviewer = grid.mean(axis=1), grid.mean(axis=0)
    degrees = (n - 1) * (k - 1)
    pages = k * (by_page**2).sum() / (n - 1)
    reviewers = n * (by_reviewer**2).sum() / (k - 1)
    error = ((grid - by_page[:, None] - by_reviewer) ** 2).sum() / degrees
    rest = (k * reviewers + (k * n - k - n) * error) / n
    # Satterthwaite's degrees of freedom for the mix of reviewers' and error variance.
    icc = (pages - error) / max(pages + rest, ROUNDING)
    a, b = k * icc * reviewers, (n * (1 + (k - 1) * icc) - k * icc) * error
    mixed = (a + b) ** 2 / max(a**2 / (k - 1) + b**2 / degrees, ROUNDING**2)
    absolute = _with_interval(pages, error, rest, (n - 1, mixed), kept)
    consistency = _with_interval(pages, error, (k - 1) * error, (n - 1, degrees), kept)
    return [absolute, consistency, _of_mean(absolute, k)]


def _of_mean(single: Estimate, k: int) -> Estimate:
    """Spearman and Brown's step from one reviewer to the mean of k."""
    value, low, high = (
        k * r / (1 + (k - 1) * r) if r is not None and 1 + (k - 1) * r > ROUNDING else None
        for r in (single.value, single.low, single.high)
    )
    if value is None:
        return undefined(NO_SPREAD)
    return Estimate(value) if low is None else Estimate(value, low, high)


class Limits(Struct, frozen=True):
    """95% of differences between two reviewers' scores lie from `lower` to `upper`."""

    bias: Estimate  # the first reviewer minus the second
    lower: Estimate
    upper: Estimate


def limits_of_agreement(shared: Ratings) -> Limits:
    if shared.pages < 2:
        lacking = undefined(ONE_PAGE if shared.pages else NOTHING_SHARED)
        return Limits(lacking, lacking, lacking)
    if shared.reviewers == 2 and (grid := shared.grid()) is not None:
        differences = grid[:, 0] - grid[:, 1]
        bias, degrees = mean_of(differences), shared.pages - 1
        centre, offsets = float(differences.mean()), differences - differences.mean()
        squares = offsets**2 / degrees
    else:
        # With no first and second reviewer, a difference has no sign and the limits are symmetric.
        bias = undefined(message("A mean difference needs the same two reviewers on every page."))
        degrees = len(shared.value) - shared.pages
        centre, offsets, squares = 0.0, np.zeros(shared.pages), 2 * _squares(shared)[1]
    spread = math.sqrt(squares.sum())
    usual = math.hypot(bias.standard_error or 0, NORMAL_95 * spread / math.sqrt(2 * degrees))

    def limit(z: float) -> Estimate:
        # As for the ICC: wider than the usual interval where a few differences are large.
        influence = offsets + z * shared.pages * squares / max(2 * spread, ROUNDING)
        return around(centre + z * spread, max(usual, error_of_mean(influence)), degrees)

    return Limits(bias, limit(-NORMAL_95), limit(NORMAL_95))
