"""Agreement on categories: raw, Cohen's and Fleiss's kappa, Krippendorff's alpha, Gwet's AC.

`counts` has a row for each page and a column for each answer on the declared scale, so the work
does not grow with the number of reviewers. `apart` gives the distance between two answers, from 0
to 1. Standard errors come from each page's influence on the coefficient (the delta method).
"""

import numpy as np
from msgspec.structs import replace

from annotator.domain.estimates import (
    NO_VARIATION,
    NOTHING_SHARED,
    Estimate,
    Floats,
    Integers,
    around,
    beyond_chance,
    error_of_mean,
    undefined,
)

ROUNDING = 1e-12


def distances(categories: int, power: int) -> Floats:
    """Nominal for power 0, linear for 1 and quadratic for 2."""
    steps = np.arange(categories)
    gaps = np.abs(steps[:, None] - steps) / (categories - 1)
    return np.where(gaps > 0, gaps**power, 0.0)


def _shared(counts: Floats) -> Floats:
    return counts[counts.sum(axis=1) > 1]


def _disagreement(counts: Floats, apart: Floats) -> Floats:
    """For each page, the mean distance between two of its answers; zero for a lone answer."""
    given = counts.sum(axis=1)
    return ((counts @ apart) * counts).sum(axis=1) / np.maximum(given * (given - 1), 1)


def percent_agreement(counts: Floats) -> Estimate:
    differing = _disagreement(_shared(counts), distances(counts.shape[1], 0))
    if not len(differing):
        return undefined(NOTHING_SHARED)
    return beyond_chance(differing.mean(), 1, error_of_mean(differing), len(differing))


def cohen_kappa(first: Integers, second: Integers, apart: Floats) -> Estimate:
    """From two reviewers' answers for the same pages."""
    pages = len(first)
    if not pages:
        return undefined(NOTHING_SHARED)
    rows, columns = (np.bincount(side, minlength=len(apart)) / pages for side in (first, second))
    expected = float(rows @ apart @ columns)
    if expected < ROUNDING:
        return undefined(NO_VARIATION)
    differing = apart[first, second]
    by_chance = (apart @ columns)[first] + (rows @ apart)[second]
    influence = (differing - differing.mean() / expected * by_chance) / expected
    return beyond_chance(differing.mean(), expected, error_of_mean(influence), pages)


def fleiss_kappa(counts: Floats) -> Estimate:
    """With Gwet's extension to missing answers: a lone answer counts towards chance."""
    given = counts.sum(axis=1)
    shared = given > 1
    if not shared.any():
        return undefined(NOTHING_SHARED)
    apart = distances(counts.shape[1], 0)
    shares = counts / given[:, None]
    by_chance = shares @ apart @ shares.mean(axis=0)
    expected = by_chance.mean()
    if expected < ROUNDING:
        return undefined(NO_VARIATION)
    differing = _disagreement(counts, apart)
    observed = differing[shared].mean()
    influence = (
        shared * (differing - observed) / shared.mean() - 2 * observed / expected * by_chance
    )
    return beyond_chance(observed, expected, error_of_mean(influence) / expected, shared.sum())


def gwet_ac(counts: Floats, apart: Floats) -> Estimate:
    """AC1 with nominal distances, otherwise AC2, with Gwet's own standard error and interval."""
    given = counts.sum(axis=1)
    shared = given > 1
    if not shared.any():
        return undefined(NOTHING_SHARED)
    categories = len(apart)
    shares = counts / given[:, None]
    by_chance = (
        shares @ (1 - shares.mean(axis=0)) * (1 - apart).sum() / (categories**2 - categories)
    )
    chance = by_chance.mean()
    differing = _disagreement(counts, apart)
    by_page = shared * (1 - differing - chance) / (1 - chance) / shared.mean()
    value = 1 - differing[shared].mean() / (1 - chance)
    error = error_of_mean(by_page - 2 * (1 - value) * by_chance / (1 - chance))
    if error < ROUNDING or shared.sum() < 2:
        # His interval would have no width, which claims certainty from a few alike pages.
        return beyond_chance(differing[shared].mean(), 1 - chance, 0, shared.sum())
    estimate = around(value, error, len(counts) - 1)
    return replace(estimate, high=min(estimate.high or 0, 1.0))


def krippendorff_alpha(counts: Floats, apart: Floats | None) -> Estimate:
    """With no distances given, by his ordinal ones: squared differences of mid-ranks."""
    counts = _shared(counts)
    if not len(counts):
        return undefined(NOTHING_SHARED)
    given, totals = counts.sum(axis=1), counts.sum(axis=0)
    if np.count_nonzero(totals) < 2:
        return undefined(NO_VARIATION)
    answers = totals.sum()
    ranks = _mid_ranks(totals) / answers
    gaps = ranks[:, None] - ranks
    distance = gaps**2 if apart is None else apart
    within = given * _disagreement(counts, distance)
    between = totals @ distance @ totals
    ratio = within.sum() / between
    influence = within + within.sum() * given / answers - 2 * ratio * (counts @ distance @ totals)
    if apart is None:
        # Each page also moves the ranks, and with them the distances.
        together = counts.T @ (counts / (given - 1)[:, None]) - ratio * np.outer(totals, totals)
        influence += _mid_ranks(counts) @ (4 * (together * gaps).sum(axis=1)) / answers
    expected = between / (answers * (answers - 1))
    error = error_of_mean(influence) * len(counts) / answers / expected
    return beyond_chance(within.sum() / answers, expected, error, len(counts))


def _mid_ranks(counts: Floats) -> Floats:
    return counts.cumsum(axis=-1) - counts / 2
