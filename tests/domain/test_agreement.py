import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.domain.agreement import Panel
from annotator.domain.rubric import Condition, Review
from annotator.domain.scoring import Cutoff
from tests.domain.builders import item, reviews, rubric

FIVE = item(points=range(1, 6))
TEN = rubric(item(points=range(1, 11)), rule="published")
tables = st.integers(1, 4).flatmap(
    lambda k: st.lists(st.tuples(*[st.none() | st.integers(1, 5)] * k), max_size=8)
)


def values(found):
    return {name: estimate.value for name, estimate in found.statistics.items()}


@given(tables)
def test_a_statistic_is_finite_and_inside_its_interval_or_says_why_not(pages):
    panel = Panel(reviews(*pages))
    overall = panel.overall(rubric(FIVE, rule="published"))

    for found in (panel.on_item(FIVE), overall.total, overall.label):
        assert str(found.meaning)
        for estimate in found.statistics.values():
            assert (estimate.value is None) == (estimate.reason is not None)
            assert estimate.value is None or -math.inf < estimate.value <= 1 + 1e-9
            if estimate.low is not None:
                assert estimate.low - 1e-9 <= estimate.value <= estimate.high + 1e-9 <= 1 + 1e-8


@given(tables)
def test_the_statistic_to_report_is_the_same_when_it_is_worked_out_alone(pages):
    panel = Panel(reviews(*pages))

    assert panel.estimate_on(FIVE) == panel.on_item(FIVE).estimate


@given(tables)
def test_the_order_of_pages_reviewers_and_the_scale_changes_nothing(pages):
    mirrored = [[answer and 6 - answer for answer in reversed(page)] for page in reversed(pages)]

    ours, theirs = (values(Panel(reviews(*p)).on_item(FIVE)) for p in (pages, mirrored))

    assert ours == pytest.approx(theirs)


def test_the_iccs_and_their_intervals_match_shrout_and_fleiss():
    pages = [(9, 2, 5, 8), (6, 1, 3, 2), (8, 4, 6, 8), (7, 1, 2, 6), (10, 5, 6, 9), (6, 2, 4, 7)]

    found = Panel(reviews(*pages)).overall(TEN).total.statistics

    assert {n: [round(x, 2) for x in (e.value, e.low, e.high)] for n, e in found.items()} == {
        "icc_1_1": [0.17, -0.13, 0.72],
        "icc_2_1": [0.29, 0.02, 0.76],
        "icc_3_1": [0.71, 0.34, 0.95],
        "icc_2_k": [0.62, 0.07, 0.93],
    }


@pytest.mark.parametrize(
    ("pages", "binary", "ordinal", "total"),
    [
        ([(1, 2), (2, 2), (None, None, 1)], "cohen_kappa", "cohen_kappa_quadratic", "icc_2_1"),
        ([(1, 2, 1), (2, 2, 2)], "fleiss_kappa", "alpha_ordinal", "icc_2_1"),
        ([(1, 2, None), (None, 2, 2)], "fleiss_kappa", "alpha_ordinal", "icc_1_1"),
        ([(1, 2, 1), (None, 2, 2)], "alpha_nominal", "alpha_ordinal", "icc_1_1"),
    ],
)
def test_the_statistic_suits_the_scale_and_the_reviewers(pages, binary, ordinal, total):
    panel = Panel(reviews(*pages))

    assert panel.on_item(item(points=(1, 2))).recommended == binary
    assert panel.on_item(FIVE).recommended == ordinal
    assert panel.overall(TEN).total.recommended == total


def test_not_applicable_is_a_category_but_has_no_place_in_the_order():
    optional = item(points=range(1, 6), allows_not_applicable=True)

    found = values(Panel(reviews((1, 1), (5, 5), ("na", "na"), ("na", 3))).on_item(optional))

    assert found["percent_agreement"] == 0.75
    assert found["cohen_kappa_quadratic"] == found["alpha_ordinal"] == 1


def test_an_item_counts_only_where_reviewers_were_asked_it():
    child = item("b", shown_if=Condition("a", ["1"]))
    hidden = [Review("1", who, {"a": "0", "b": "na"}) for who in "xy"]
    asked = [Review("2", who, {"a": "1", "b": b}) for who, b in zip("xy", "01", strict=True)]

    found = Panel(hidden + asked).on_item(child)

    assert (found.pages, values(found)["percent_agreement"]) == (1, 0)


@pytest.mark.parametrize("scale", [item(), FIVE], ids=["yes or no", "steps"])
def test_perfect_agreement_on_few_pages_is_not_certainty(scale):
    rows = [(option.key, option.key) for option in scale.options]
    few, many = (Panel(reviews(*rows * n)).on_item(scale) for n in (5, 50))

    for name, estimate in few.statistics.items():
        assert estimate.low < many.statistics[name].low < estimate.value == 1


def test_weights_do_not_widen_the_interval_of_perfect_agreement():
    found = Panel(reviews(*[(option.key, option.key) for option in FIVE.options] * 4)).on_item(FIVE)

    assert min(estimate.low for estimate in found.statistics.values()) > 0.75
    assert found.remark is None


def test_a_lopsided_item_carries_a_caution_about_kappa():
    found = Panel(reviews(*[(1, 1)] * 90, *[(0, 1), (1, 0)] * 4, (0, 0), (0, 0))).on_item(item())

    assert found.strength == "fair"
    assert "94% of the time" in str(found.remark)


def test_limits_of_agreement_for_one_pair_surround_their_mean_difference():
    limits = Panel(reviews((3, 2), (6, 4), (9, 6))).overall(TEN).limits

    assert [limits.bias.value, limits.lower.value, limits.upper.value] == pytest.approx(
        [2, 2 - 1.96, 2 + 1.96]
    )


def test_limits_of_agreement_are_symmetric_where_pairs_rotate():
    limits = Panel(reviews((3, 1, None), (None, 6, 4), (7, None, 9))).overall(TEN).limits

    assert limits.bias.value is None
    assert limits.upper.value == -limits.lower.value == pytest.approx(1.96 * 2)


def test_each_reviewers_label_uses_the_cutoff_of_all_pages():
    panel = Panel(reviews((2, 3), (4, 5)))

    assert values(panel.overall(TEN).label)["percent_agreement"] == 1
    assert values(panel.overall(TEN, Cutoff("published", 1, 9)).label)["percent_agreement"] == 0.5
