import pytest

from annotator.domain.differences import against_consensus, confusion, score_points
from tests.domain.builders import item, reviews, rubric

TEN = item(points=range(1, 11))


def counts(*pages):
    given = reviews(*pages)
    found = confusion(TEN, given, [review.answers["x"] for review in given])
    return found.sides, {cell: len(behind) for cell, behind in found.cells.items()}


def test_one_pair_of_reviewers_has_a_side_each():
    sides, cells = counts((2, 1), (1, 2), (1, 2), (None, None, 5))

    assert sides == ("reviewer 0", "reviewer 1")
    assert cells == {("2", "1"): 1, ("1", "2"): 2}


def test_with_more_reviewers_every_two_reviews_count_once_in_the_order_of_the_scale():
    assert counts((10, 2, 2), (None, 2, 10)) == (None, {("2", "10"): 3, ("2", "2"): 1})


def test_the_plot_has_a_point_for_every_two_scores():
    assert score_points(rubric(TEN, rule="range"), reviews((5, 2), (3, None))) == [(3.5, 3)]


def strictness(answers):
    own = reviews(*[(answer,) for answer in answers])
    return against_consensus(rubric(TEN, rule="range"), own, {r.page: {"x": "6"} for r in own})


def test_a_reviewer_who_grows_stricter_shows_drift():
    found = strictness(range(10, 0, -1))

    assert found.drift.value == pytest.approx(-9)
    assert found.drift.excludes_zero
    assert (found.total.value, found.matching.value) == (-0.5, 0.1)


def test_a_steadily_strict_reviewer_shows_none():
    found = strictness([4, 5, 5, 4] * 4)

    assert found.items["x"].high < 0
    assert not found.drift.excludes_zero


def test_drift_needs_enough_pages():
    assert "10 settled pages" in str(strictness([4, 5]).drift.reason)
