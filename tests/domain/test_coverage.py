"""Do the 95% intervals hold the true value 95% of the time? `pytest -s` prints the shares."""

from statistics import NormalDist

import numpy as np
import pytest

from annotator.domain.agreement import Panel
from annotator.domain.agreement_scores import Ratings, intraclass, limits_of_agreement
from annotator.domain.rubric import Review
from tests.domain.builders import item

PAGES, STUDIES, POPULATION = 100, 1000, 200_000
FIVE = item(points=range(5))


def panel(pages):
    return Panel([Review(str(page), who, {}) for page in range(pages) for who in "ab"])


def steps_of(seen, prevalence, steps):
    """`prevalence` is the share of answers above the lowest."""
    shares = np.linspace(1 - prevalence, 1, steps)[:-1]
    return np.digitize(seen, [NormalDist().inv_cdf(share) for share in shares])


def answers(rng, pages, prevalence, steps):
    """Two reviewers see each page's true quality through noise."""
    seen = rng.normal(size=(pages, 1)) * 0.8**0.5 + rng.normal(size=(pages, 2)) * 0.2**0.5
    return steps_of(seen, prevalence, steps).astype(str).ravel()


def coverage(truth, studies):
    covered = {
        name: np.mean([study[name].low <= value <= study[name].high for study in studies])
        for name, value in truth.items()
    }
    print({name: round(100 * float(share), 1) for name, share in covered.items()})
    return covered


@pytest.fixture(scope="module")
def population():
    return panel(POPULATION)


@pytest.mark.parametrize("prevalence", [0.5, 0.2])
@pytest.mark.parametrize("scale", [item(), FIVE], ids=["binary", "ordinal"])
def test_intervals_for_an_item(population, scale, prevalence):
    rng, study, steps = np.random.default_rng(1), panel(PAGES), len(scale.options)
    truth = population.on_answers(scale, answers(rng, POPULATION, prevalence, steps).tolist())

    studies = [
        study.on_answers(scale, answers(rng, PAGES, prevalence, steps).tolist()).statistics
        for _ in range(STUDIES)
    ]

    covered = coverage({name: e.value for name, e in truth.statistics.items()}, studies)
    assert all(0.92 <= share <= 0.98 for share in covered.values()), covered


def totals(rng, pages, prevalence):
    """Sums of nine yes/no items and six 1-5 items, which share the page's quality."""
    seen = rng.normal(size=(pages, 1, 1)) + rng.normal(size=(pages, 1, 15))
    seen = (seen + rng.normal(size=(pages, 2, 15)) * 0.5**0.5) / 2.5**0.5
    points = np.dstack(
        [steps_of(seen[..., :9], prevalence, 2), steps_of(seen[..., 9:], prevalence, 5)]
    )
    scores = points.sum(axis=2).ravel() + 6.0
    ratings = Ratings(np.repeat(np.arange(pages), 2), np.tile([0, 1], pages), scores)
    limits = limits_of_agreement(ratings)
    return intraclass(ratings) | {"bias": limits.bias, "lower": limits.lower, "upper": limits.upper}


@pytest.mark.parametrize("prevalence", [0.5, 0.2])
def test_intervals_for_the_total(prevalence):
    rng = np.random.default_rng(1)
    truth = {name: e.value for name, e in totals(rng, POPULATION, prevalence).items()}

    covered = coverage(truth, [totals(rng, PAGES, prevalence) for _ in range(STUDIES)])

    # At 20% the totals are very skewed: a few pages carry the variance, and some studies miss them.
    least = 0.92 if prevalence == 0.5 else 0.90
    assert all(least <= share <= 0.98 for share in covered.values()), covered
