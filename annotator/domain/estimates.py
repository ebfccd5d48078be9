"""A statistic with its 95% interval, or the reason why it is undefined."""

import math

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from language.messages import Message, message

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

UPPER_TAIL = 0.975
NOTHING_SHARED = message("No page has answers from two reviewers.")
NO_VARIATION = message(
    "Every answer is the same, so agreement beyond chance cannot be told from chance."
)
ONE_PAGE = message("One page is too few for this statistic.")


class Estimate(Struct, frozen=True):
    """The interval is None when the value rests on one page."""

    value: float | None
    low: float | None = None
    high: float | None = None
    reason: Message | None = None
    standard_error: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return self.low is not None and self.high is not None and not self.low <= 0 <= self.high


def undefined(reason: Message) -> Estimate:
    return Estimate(None, reason=reason)


def t_quantile(degrees: float) -> float:
    from scipy.special import stdtrit  # slow to load, and most pages never need it

    return float(stdtrit(degrees, UPPER_TAIL))


def f_quantile(numerator: float, denominator: float) -> float:
    from scipy.special import fdtri

    return float(fdtri(numerator, denominator, UPPER_TAIL))


def error_of_mean(values: Floats) -> float:
    return float(values.std(ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else 0.0


def around(value: float, error: float, degrees: int) -> Estimate:
    """Student's t interval."""
    if degrees < 1:
        return Estimate(float(value))
    margin = t_quantile(degrees) * error
    return Estimate(float(value), float(value - margin), float(value + margin), None, float(error))


def mean_of(values: Floats) -> Estimate:
    if not len(values):
        return undefined(NOTHING_SHARED)
    return around(float(values.mean()), error_of_mean(values), len(values) - 1)


def beyond_chance(observed: float, expected: float, error: float, pages: int) -> Estimate:
    """1 - observed / expected disagreement, given that coefficient's standard error.

    Disagreement is a share, often near zero, where value ± t × error covers too seldom and has no
    width at all for perfect agreement. So this is Wilson's interval for the share, on the sample
    size that would give it that error.
    """
    value = float(1 - observed / expected)
    if pages < 2:
        return Estimate(value)
    share = min(max(float(observed), 0), 1)
    variance = (error * expected) ** 2
    size = share * (1 - share) / variance if variance > 1e-18 and 0 < share < 1 else pages
    pull = t_quantile(pages - 1) ** 2 / size
    centre = (share + pull / 2) / (1 + pull)
    margin = math.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    low = min(max(1 - (centre + margin) / expected, -1), value)
    high = max(min(1 - (centre - margin) / expected, 1), value)
    return Estimate(value, float(low), float(high), None, float(error))
