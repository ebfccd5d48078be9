from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from training.contract import Example
from training.splits import cut, join

rows = st.lists(st.tuples(st.sampled_from("abc"), st.integers(0, 12)), min_size=1, max_size=60)


def pages_of(rows):
    pages = [Example(id=str(n), text="", label=label) for n, (label, _) in enumerate(rows)]
    return pages, {str(n): f"g{group}" for n, (_, group) in enumerate(rows)}


@given(rows, st.integers(2, 8), st.integers(0, 99))
def test_every_page_is_held_out_once_and_with_its_whole_group(rows, folds, seed):
    pages, groups = pages_of(rows)

    cuts = cut(pages, groups, folds, seed)

    assert len(cuts) == min(folds, len(set(groups.values())))
    assert Counter(page.id for part in cuts for page in part.held_out) == Counter(list(groups))
    for part in cuts:
        assert part.held_out
        assert len(part.train) + len(part.held_out) == len(pages)
        assert not {groups[p.id] for p in part.train} & {groups[p.id] for p in part.held_out}


@given(rows, st.integers(2, 8), st.integers(0, 99))
def test_lone_pages_of_each_class_are_dealt_evenly(rows, folds, seed):
    pages, _ = pages_of(rows)

    cuts = cut(pages, {page.id: page.id for page in pages}, folds, seed)

    for label in "abc":
        counts = [sum(page.label == label for page in part.held_out) for part in cuts]
        assert max(counts) - min(counts) <= 1


@given(rows, st.randoms())
def test_the_order_of_pages_changes_no_fold(rows, random):
    pages, groups = pages_of(rows)

    def folds(pages):
        return [{page.id for page in part.held_out} for part in cut(pages, groups, 4, 0)]

    assert folds(random.sample(pages, len(pages))) == folds(pages)


def test_groups_chain_through_both_kinds_of_key_but_not_through_blanks():
    pages = [Example(id=id_, text="", label="") for id_ in "edcba"]

    groups = join(pages, ["x", "x", "", "", ""], ["", "site", "site", "", ""])

    assert groups == {"e": "c", "d": "c", "c": "c", "b": "b", "a": "a"}
