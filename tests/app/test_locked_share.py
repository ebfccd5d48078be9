from collections import defaultdict
from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from annotator.domain.locked_share import Candidate, assign_sides, choose_unit

rows = st.lists(
    st.tuples(st.integers(0, 25), st.integers(0, 60), st.sampled_from(["high", "low"])),
    min_size=2,
    max_size=70,
)


def candidates(rows):
    return [Candidate(n, f"s{site}", copy, label) for n, (site, copy, label) in enumerate(rows)]


@given(rows, st.sampled_from(["site", "page"]), st.integers(1, 69))
def test_tied_pages_never_straddle_and_no_page_changes_side(rows, unit, first):
    pages = candidates(rows)
    earlier = assign_sides(pages[:first], unit, {}, 0)

    sides = assign_sides(pages, unit, earlier, 0)

    assert earlier.items() <= sides.items()
    assert len(sides) == len(pages)
    by_tie = defaultdict(set)
    for page in pages:
        for tie in page.ties(unit):
            by_tie[tie].add(sides[page.id])
    assert not any({"test", "develop"} <= found for found in by_tie.values())


@given(rows, st.sampled_from(["site", "page"]), st.integers(0, 69))
def test_an_assisted_page_is_never_a_test_page_whatever_it_is_tied_to(rows, unit, first):
    pages = candidates(rows)
    earlier = assign_sides(pages[:first], unit, {}, 0)
    assisted = {page.id for page in pages[first::2]}
    pages = [replace(page, is_assisted=page.id in assisted) for page in pages]

    sides = assign_sides(pages, unit, earlier, 0)

    assert "test" not in {sides[page] for page in assisted}
    tested = {tie for page in pages if sides[page.id] == "test" for tie in page.ties(unit)}
    assert not any(tested & set(page.ties(unit)) for page in pages if sides[page.id] == "develop")


def test_about_three_in_ten_of_each_label_are_locked():
    pages = [Candidate(n, "", n, "high" if n < 50 else "low") for n in range(200)]

    sides = assign_sides(pages, "page", {}, 0)

    assert sum(sides[n] == "test" for n in range(50)) == 15
    assert sum(sides[n] == "test" for n in range(50, 200)) == 45


def test_a_page_that_bridges_both_sides_is_left_out_alone():
    pages = candidates([(0, 0, "low"), (1, 1, "low"), (0, 1, "low"), (0, 2, "low")])

    sides = assign_sides(pages, "site", {0: "develop", 1: "test"}, 0)

    assert (sides[2], sides[3]) == ("left out", "develop")


def test_sites_are_the_unit_only_when_many_and_even():
    assert choose_unit(candidates([(n % 20, n, "low") for n in range(100)])) == "site"
    assert choose_unit(candidates([(n % 4, n, "low") for n in range(100)])) == "page"
    assert choose_unit(candidates([(max(n - 65, 0), n, "low") for n in range(100)])) == "page"
