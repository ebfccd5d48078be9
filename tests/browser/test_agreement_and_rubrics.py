import random
import re

import pytest
from django.urls import reverse
from django.utils import translation
from playwright.sync_api import expect

from tests import factories as make
from tests.browser.conftest import check_screen

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(params=["en", "ar"])
def language(request):
    return request.param


def reviewed_study():
    """Three reviewers in rotating pairs. One is stricter, and all guess at `justifiability`."""
    study, rng = make.make_study(), random.Random(1)
    rubric = study.current_rubric().rubric
    people = [make.make_user(name, study=study) for name in ("هدى", "Omar", "سارة")]
    quality = {page: rng.random() for page in make.make_pages(study, 18)}
    round_ = make.start_round(study, people, sample_size=18)

    def answers(page, leaning):
        levels = {i.key: quality[page] + leaning + rng.gauss(0, 0.15) for i in rubric.items}
        given = {k: make.answers(rubric, min(max(level, 0), 1))[k] for k, level in levels.items()}
        return given | {"justifiability": rng.choice("01")}

    for person, leaning in zip(people, (0, -0.1, 0), strict=True):
        make.review_all(round_, person, lambda page, leaning=leaning: answers(page, leaning))
    for page in round_.pages.all():
        settled = page.settlements.create(answers=answers(page.page, 0), how="lead")
        round_.pages.filter(pk=page.pk).update(consensus=settled, state="settled")
    return study


def test_two_clicks_lead_from_the_weakest_item_to_the_pages_behind_a_cell(tab_for, language):
    study = reviewed_study()
    tab = tab_for(make.lead_of(study), language)

    tab.goto(reverse("agreement", args=[study.pk]))
    assert tab.locator("figure img").evaluate("image => image.naturalWidth") > 0
    check_screen(tab, "agreement")
    tab.click(".onward")
    assert "item=justifiability" in tab.url
    cell = tab.locator(".confusion .different a")
    count = int(cell.inner_text())
    cell.click()
    expect(tab.locator("a[href^='/compare/']")).to_have_count(count)
    check_screen(tab, "agreement-item")

    tab.click(".tabs a >> nth=1")
    check_screen(tab, "agreement-pairs")
    tab.click(".tabs a >> nth=2")
    check_screen(tab, "agreement-reviewers")

    tab.goto(reverse("agreement-item", args=[study.pk]) + "?item=treatment_risks")
    tab.select_option("#pair", index=1)
    tab.click(".scope button")
    tab.wait_for_url("**pair=*")
    expect(tab.locator(".confusion tbody td", has_text=re.compile(r"\d"))).to_have_count(25)


def test_a_lead_adds_a_conditional_item_tries_it_and_saves_a_version(tab_for, language):
    study = make.make_study()
    tab = tab_for(make.lead_of(study), language)

    def press(name):
        with translation.override(language):
            tab.get_by_role("button", name=translation.gettext(name)).click()

    tab.goto(reverse("rubrics", args=[study.pk]))
    tab.click("a[href$='group=source&scale=binary']")
    tab.wait_for_load_state()
    tab.fill("[name=label_ar]", "تخصص الكاتب")
    tab.fill("[name=label_en]", "Specialist author")
    tab.select_option("[name=scale]", "nominal")
    tab.fill("[name=weight]", "٠")
    tab.click(".condition summary")
    tab.check("[value='authorship:1']")
    press("Add an answer")
    tab.keyboard.type("غير واضح")
    check_screen(tab, "rubric-item")
    press("Apply to the draft")
    expect(tab.locator("#item-specialist_author")).to_be_visible()
    check_screen(tab, "rubric-draft")

    tab.click("a[href*='/preview/']")
    tab.wait_for_load_state()
    conditional = tab.locator("[data-item=specialist_author]")
    expect(conditional).to_be_hidden()
    tab.check("[name=item-authorship][value='1']")
    expect(conditional.locator("input")).to_have_count(3)
    expect(conditional).to_be_visible()
    for each in tab.locator("[data-item]").all():
        each.locator("input").last.check()
    expect(tab.locator("#outcome strong")).to_have_text("39")
    check_screen(tab, "rubric-preview")

    tab.goto(reverse("rubrics", args=[study.pk]))
    press("Save this version")
    expect(tab.locator("tbody tr").first).to_contain_text("quality-15 v2.1")
