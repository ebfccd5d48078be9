import pytest
from playwright.sync_api import expect

from annotator.models.studies import Study
from tests import factories
from tests.browser.test_learning import check
from tests.learning.conftest import one_training_process, trainer  # noqa: F401
from tests.learning.helpers import choose
from tests.protocols import helpers


@pytest.mark.parametrize("language", ["ar", pytest.param("en", marks=pytest.mark.slow)])
def test_a_lead_follows_the_credibility_protocol_and_adds_a_rubric(admin, tab_for, language):
    tab = tab_for(admin, language)
    tab.goto("/studies/new/")
    tab.locator("[href='?protocol=credibility']").click()
    expect(tab.locator("[name=reviewers_a_page]")).to_have_value("3")
    check(tab, "protocols")
    tab.locator("[name=name]").fill("مصداقية المواقع الصحية")
    tab.locator("main button.primary").click()
    expect(tab.locator("h1")).to_have_text("مصداقية المواقع الصحية")

    study = Study.objects.get()
    here = f"/studies/{study.pk}"
    tab.goto(f"{here}/rubric/add/")
    tab.locator("[name=preset]").select_option("discern")
    tab.locator("main button.primary").click()
    expect(tab.locator(".tabs a")).to_have_count(2)
    check(tab, "second-rubric")

    choose(study, "hybrid", "logistic-signals", folds=2)
    helpers.settle(study, lambda _: {"credibility": "not_working"}, high=3)
    helpers.settle(study, helpers.credibility, high=9, low=9, unsure=8)
    factories.run_jobs()
    tab.goto(f"{here}/models/")
    expect(tab.locator("#comparison td a")).to_have_count(2)
    check(tab, "comparison-table")
    tab.goto(f"{here}/models/settings/")
    check(tab, "protocol-recipes")


def test_the_suggested_terms_follow_the_language_until_they_are_edited(admin, tab_for):
    tab = tab_for(admin, "en")
    tab.goto("/studies/new/")
    language, terms = tab.locator("main [name=language]"), tab.locator("[name=terms]")

    language.select_option("en")
    assert terms.input_value().startswith("hypertension\nstroke")
    terms.fill("asthma")
    language.select_option("ar")

    expect(terms).to_have_value("asthma")
