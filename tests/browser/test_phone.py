import pytest
from django.urls import reverse
from playwright.sync_api import expect

from tests import factories
from tests.browser.conftest import PHONE

pytestmark = pytest.mark.django_db(transaction=True)


def test_a_long_address_does_not_push_the_decision_off_a_phone(tab_for, study, lead):
    factories.make_page(study, title="", url=f"https://site.example/{'a' * 80}")
    tab = tab_for(lead, "ar", PHONE)

    tab.goto(reverse("pages", args=[study.pk]))

    assert tab.locator(".table").evaluate("table => table.scrollWidth == table.clientWidth")


def test_a_lead_finds_a_page_that_was_left_out_on_a_phone(tab_for, study, lead, reviewers):
    factories.make_pages(study, 1)
    round_ = factories.start_round(study, reviewers, sample_size=1)
    pages = reverse("round-pages", args=[round_.pk])
    tab = tab_for(lead, "en", PHONE)
    tab.goto(f"{pages}?state=in+review")

    tab.get_by_role("button", name="Leave out").click()
    expect(tab.get_by_text("The page is now under “Left out”")).to_be_visible()

    tab.goto(f"{pages}?state=left+out")
    expect(tab.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=0.9)
    expect(tab.get_by_role("button", name="Send back")).to_be_visible()
