import pytest
from msgspec.structs import replace

from annotator.domain import presets
from annotator.domain.rubric import Condition
from tests import factories


@pytest.fixture
def rubric(study):
    return study.current_rubric().rubric


@pytest.fixture
def round_(study, reviewers):
    """Six pages, two of them in the sample for the first two reviewers."""
    factories.make_pages(study, 6)
    return factories.start_round(study, reviewers[:2], sample_size=2)


@pytest.fixture
def conflict(round_, reviewers, rubric):
    """A page on which the two reviewers differ about authorship only."""
    page = round_.pages.filter(in_sample=True).first()
    for reviewer, authorship in zip(reviewers, "01", strict=False):
        given = factories.answers(rubric, authorship=authorship)
        factories.submit(page.assignments.get(reviewer=reviewer), given)
    page.refresh_from_db()
    return page


@pytest.fixture
def conditional_rubric():
    """Currency is asked only of pages that meet authorship."""
    rubric = presets.built_in("quality-15")
    currency = replace(rubric.items[1], shown_if=Condition("authorship", ["1"]))
    return replace(rubric, items=[rubric.items[0], currency, *rubric.items[2:]], rule="share")
