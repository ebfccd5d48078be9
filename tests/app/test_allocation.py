from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from annotator.domain import allocation
from language.messages import Refused

terms = st.lists(st.integers(0, 5), min_size=1, max_size=80)


@given(terms, st.integers(0, 100), st.integers(0, 99))
def test_a_sample_takes_each_term_in_proportion(terms, size, seed):
    strata = dict(enumerate(terms))

    sample = allocation.draw_sample(strata, size, seed)

    wanted = min(size, len(terms))
    assert len(set(sample)) == len(sample) == wanted
    drawn = Counter(strata[page] for page in sample)
    assert all(abs(drawn[t] - n * wanted / len(terms)) < 1 for t, n in Counter(terms).items())
    assert sample == allocation.draw_sample(dict(reversed(strata.items())), size, seed)


def test_every_page_is_equally_likely_to_be_drawn():
    strata = {page: page % 2 for page in range(20)}

    drawn = Counter(p for seed in range(2000) for p in allocation.draw_sample(strata, 5, seed))

    assert all(420 < drawn[page] < 580 for page in strata)


@given(st.integers(1, 60), st.integers(3, 7), st.integers(1, 3), st.integers(0, 99))
def test_loads_differ_by_at_most_one_page(pages, reviewers, a_page, seed):
    teams = allocation.deal(range(pages), range(reviewers), a_page, set(), seed)

    assert all(len(set(team)) == a_page for team in teams.values())
    load = [sum(r in team for team in teams.values()) for r in range(reviewers)]
    assert max(load) - min(load) <= 1


@given(st.integers(3, 6), st.integers(0, 99))
def test_every_pair_shares_about_as_many_pages(reviewers, seed):
    teams = allocation.deal(range(120), range(reviewers), 2, set(), seed)

    shared = Counter(tuple(sorted(team)) for team in teams.values())
    counts = [shared[pair] for pair in combinations(range(reviewers), 2)]
    assert max(counts) - min(counts) <= 3


def test_a_page_never_goes_to_someone_who_has_seen_its_answers():
    seen = {(1, page) for page in range(10)}

    assert all(1 not in t for t in allocation.deal(range(10), [1, 2, 3], 2, seen, 0).values())
    with pytest.raises(Refused, match="still blind"):
        allocation.deal(range(10), [1, 2], 2, seen, 0)
