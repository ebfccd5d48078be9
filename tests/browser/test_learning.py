from playwright.sync_api import expect

from annotator.services.learning import assessments
from tests import factories
from tests.browser.conftest import check_screen
from tests.learning import helpers
from tests.learning.conftest import one_training_process, trainer  # noqa: F401
from tests.training.libre import libretranslate


def check(tab, name):
    tab.wait_for_function("() => [...document.images].every((image) => image.naturalWidth)")
    check_screen(tab, name)


def test_an_admin_chooses_set_ups_compares_models_and_assesses_a_text(study, admin, tab_for):
    tab = tab_for(admin)
    tab.goto(f"/studies/{study.pk}/models/")
    expect(tab.get_by_role("heading", name="No model yet")).to_be_visible()

    with libretranslate() as server:
        tab.get_by_role("link", name="Training settings").click()
        tab.get_by_label("pca+none").uncheck()
        tab.get_by_label("pca+back-translation").uncheck()
        tab.get_by_label("tfidf-svm+back-translation").check()
        tab.get_by_label("Translator", exact=True).select_option("libretranslate")
        tab.get_by_label("Server address").fill(server.url)
        tab.get_by_role("button", name="Save").click()
        expect(tab.get_by_text("Saved.")).to_be_visible()

        helpers.close_round(study, high=12, low=20, misleading=2)
        tab.get_by_role("link", name="Results").click()
        expect(tab.get_by_text("Expected on a CPU")).to_have_count(2)
        factories.run_jobs()

    expect(tab.locator("#models tbody tr")).to_have_count(3)
    expect(tab.locator("#differences tbody tr")).to_have_count(1)
    check(tab, "models")

    tab.locator("#models").get_by_role("link", name="tfidf-svm + back-translation").click()
    tab.get_by_role("link", name="Inside the model").click()
    expect(tab.locator(".copies tbody tr").first).to_be_visible()
    tab.get_by_role("link", name="Test share").click()
    tab.once("dialog", lambda dialog: dialog.accept())
    tab.get_by_role("button", name="Reveal the test results").click()
    expect(tab.get_by_text("Looks at the test share so far: 1.")).to_be_visible()

    tab.get_by_role("link", name="Assess", exact=True).click()
    tab.get_by_label("Address or text").fill(helpers.GOOD_TEXT)
    tab.get_by_role("button", name="Assess").click()
    expect(tab.get_by_role("button", name="Cancel")).to_be_visible()
    factories.run_jobs()
    expect(tab.locator("#verdict")).to_contain_text("High quality")
    expect(tab.locator("#verdict")).to_contain_text("does not say whether")


def test_the_main_screens_read_well_in_arabic(study, admin, tab_for):
    helpers.train(study)
    run, _ = helpers.train(study, "tfidf-svm", "tfidf-svm+oversample", high=16, misleading=4)
    assessment = assessments.ask(by=admin, study=study, given=helpers.POOR_TEXT)
    factories.run_jobs()
    helpers.add_corpus(study)
    screens = {
        "models": f"/studies/{study.pk}/models/",
        "training-settings": f"/studies/{study.pk}/models/settings/",
        "pretraining": f"/studies/{study.pk}/models/pretraining/",
        "verdict": f"/assessments/{assessment.pk}/",
        "run": f"/runs/{run.pk}/",
        "run-mistakes": f"/runs/{run.pk}/?tab=mistakes",
    }

    tab = tab_for(admin, "ar")
    for name, address in screens.items():
        assert tab.goto(address).ok
        check(tab, name)
