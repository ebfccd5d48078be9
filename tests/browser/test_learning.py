import re

from playwright.sync_api import expect

from tests import factories
from tests.browser.conftest import check_screen
from tests.learning import helpers
from tests.learning.conftest import encoder, one_training_process, trainer  # noqa: F401
from tests.training import tiny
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
        tab.get_by_label("rubric+none").uncheck()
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
    # While a job is shown, the page has yet to reload for its end.
    expect(tab.locator(".job")).to_have_count(0)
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
    helpers.add_corpus(study)
    screens = {
        "models": f"/studies/{study.pk}/models/",
        "training-settings": f"/studies/{study.pk}/models/settings/",
        "pretraining": f"/studies/{study.pk}/models/pretraining/",
        "run": f"/runs/{run.pk}/",
        "run-mistakes": f"/runs/{run.pk}/?tab=mistakes",
    }

    tab = tab_for(admin, "ar")
    for name, address in screens.items():
        assert tab.goto(address).ok
        check(tab, name)


def painted(tab, name):
    return tab.evaluate("(name) => [...CSS.highlights.get(name)].map(String)", name)


def test_a_model_shows_its_evidence_to_a_lead_and_to_a_reviewer(
    study,
    lead,
    reviewers,
    encoder,  # noqa: F811
    tab_for,
):
    run = helpers.train_rubric(study, encoder, high=40, low=40, misleading=3)
    tab = tab_for(lead, "ar")
    tab.goto(f"/studies/{study.pk}/assess/")
    rows = f"title,text\nعرض,{helpers.POOR_TEXT}\nدليل,🙂 {helpers.GOOD_TEXT}\nفارغة,12"
    file = {"name": "pages.csv", "mimeType": "text/csv", "buffer": rows.encode()}
    tab.set_input_files("[name=table]", file)
    tab.click("main button.primary")
    expect(tab.locator(".job")).to_be_visible()
    factories.run_jobs()
    expect(tab.locator("#verdicts a")).to_have_text(["دليل", "عرض"])
    check(tab, "assessed-list")

    tab.get_by_role("link", name="دليل").click()
    check(tab, "verdict")
    cited = tab.locator(".cited button").first
    cited.click()
    assert painted(tab, "focus") == [cited.inner_text()]
    assert cited.inner_text() in painted(tab, "evidence")

    tab.goto(f"/runs/{run.pk}/?tab=by-item")
    expect(tab.locator("#items tbody tr")).to_have_count(15)
    tab.goto(f"/runs/{run.pk}/?tab=second-look")
    check(tab, "run-second-look")
    tab.locator("#doubted input").first.check()
    tab.click("main button.primary")
    expect(tab).to_have_url(f"/rounds/{study.rounds.get(is_second_look=True).pk}/")

    for one in tiny.planted(high=2, seed=500):
        factories.make_page(study, one.text)
    round_ = factories.start_round(study, reviewers, sample_size=0)
    tab.goto(f"/rounds/{round_.pk}/")
    tab.click("#suggestions button")
    expect(tab.locator("#suggestions .job")).to_be_visible()
    factories.run_jobs()
    expect(tab.locator("#suggestions .job")).to_have_count(0)
    tab.goto("/account/tokens/")
    tab.fill("[name=name]", "Script")
    tab.click("main button.primary")
    expect(tab.locator("#secret")).to_have_value(re.compile("miyar_.+"))

    tab = tab_for(reviewers[0], "ar")
    tab.goto(f"/rounds/{round_.pk}/next/")
    check(tab, "review-suggested")
    for _ in range(2):
        address = tab.url
        expect(tab.locator(".suggestion")).to_have_count(15)
        expect(tab.locator("#review :checked")).to_have_count(0)
        assert painted(tab, "suggested") == tab.locator(".suggestion button").all_inner_texts()
        for _ in range(15):
            tab.keyboard.press("1")
        tab.keyboard.press("Enter")
        expect(tab).not_to_have_url(address)
    assert round_.assignments.filter(is_assisted=True, state="done").count() == 2
