"""Agreement on numbers: intraclass correlations, and Bland and Altman's limits of agreement.

The ICCs follow Shrout and Fleiss's numbering, with the usual intervals from the F distribution.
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
    grid = shared.grid()
    two_way = [undefined(ROTATING)] * 3 if grid is None else _two_way(grid)
    return dict(zip(names, [_one_way(shared), *two_way], strict=True))


def _within_pages(shared: Ratings) -> tuple[Floats, float, int]:
    """Each page's mean, and the mean square around those means with its degrees of freedom."""
    means = np.bincount(shared.page, shared.value) / np.bincount(shared.page)
    degrees = len(shared.value) - len(means)
    return means, float(((shared.value - means[shared.page]) ** 2).sum() / degrees), degrees


def _one_way(shared: Ratings) -> Estimate:
    sizes = np.bincount(shared.page)
    means, within, degrees = _within_pages(shared)
    between = (sizes * means**2).sum() / (len(sizes) - 1)
    # The effective number of reviews a page, where that number varies.
    size = (sizes.sum() - (sizes**2).sum() / sizes.sum()) / (len(sizes) - 1)
    return _from_mean_squares(between, within, size, len(sizes) - 1, degrees)


def _from_mean_squares(
    between: float, error: float, size: float, top: int, bottom: int
) -> Estimate:
    if between + error < ROUNDING:
        return undefined(NO_SPREAD)
    squares = (between, between / f_quantile(top, bottom), between * f_quantile(bottom, top))
    value, low, high = (float((b - error) / (b + (size - 1) * error)) for b in squares)
    return Estimate(value, low, high)


def _two_way(grid: Floats) -> list[Estimate]:
    n, k = grid.shape
    by_page, by_reviewer = grid.mean(axis=1), grid.mean(axis=0)
    pages = k * (by_page**2).sum() / (n - 1)
    reviewers = n * (by_reviewer**2).sum() / (k - 1)
    error = ((grid - by_page[:, None] - by_reviewer) ** 2).sum() / ((n - 1) * (k - 1))
    single = _absolute(pages, reviewers, error, n, k)
    consistency = _from_mean_squares(pages, error, k, n - 1, (n - 1) * (k - 1))
    return [single, consistency, _of_mean(single, k)]


def _absolute(pages: float, reviewers: float, error: float, n: int, k: int) -> Estimate:
    rest = (k * reviewers + (k * n - k - n) * error) / n
    if pages + rest < ROUNDING:
        return undefined(NO_SPREAD)
    value = float((pages - error) / (pages + rest))
    if rest < ROUNDING:
        return Estimate(value, value, value) if value > 0 else Estimate(value)
    # Satterthwaite's degrees of freedom.
    a, b = k * value * reviewers, (n * (1 + (k - 1) * value) - k * value) * error
    if abs(a + b) < ROUNDING:
        return Estimate(value)
    degrees = max((a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1))), 1)
    squares = (pages / f_quantile(n - 1, degrees), pages * f_quantile(degrees, n - 1))
    low, high = (float((square - error) / (square + rest)) for square in squares)
    return Estimate(value, low, high)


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
        centre, spread = float(differences.mean()), float(differences.std(ddof=1))
    else:
        # With no first and second reviewer, a difference has no sign and the limits are symmetric.
        bias = undefined(message("A mean difference needs the same two reviewers on every page."))
        _, within, degrees = _within_pages(shared)
        centre, spread = 0.0, math.sqrt(2 * within)
    error = math.hypot(bias.standard_error or 0, NORMAL_95 * spread / math.sqrt(2 * degrees))
    lower, upper = (around(centre + z * spread, error, degrees) for z in (-NORMAL_95, NORMAL_95))
    return Limits(bias, lower, upper)
