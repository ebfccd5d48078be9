import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests import factories

pytestmark = pytest.mark.django_db(transaction=True)


def test_keys_settle_a_page_and_a_comment_keeps_the_choices(study, lead, reviewers, tab_for):
    factories.make_page(study)
    round_ = factories.start_round(study, reviewers[:2], sample_size=1)
    for given, assignment in zip("01", round_.assignments.all(), strict=True):
        factories.submit(
            assignment, factories.answers(round_.rubric, authorship=given, currency=given)
        )
    tab = tab_for(lead)
    tab.goto(reverse("compare", args=[round_.pages.get().pk]))
    expect(tab.locator(".item.current")).to_be_visible()

    tab.keyboard.type("10")
    tab.get_by_label("Your comment").fill("The byline is at the foot.")
    tab.get_by_role("button", name="Add the comment").click()
    expect(tab.locator(".remark")).to_contain_text("at the foot")
    tab.get_by_label("Your comment").fill("Agreed.")
    tab.get_by_role("button", name="Settle and go on").click()

    expect(tab.get_by_text("No differences are left")).to_be_visible()
    page = round_.pages.get()
    assert page.consensus.answers == factories.answers(round_.rubric, authorship="1")
    assert page.comments.count() == 2
