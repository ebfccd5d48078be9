import pytest
from playwright.sync_api import expect

from annotator.models.studies import Study
from annotator.services import accounts
from tests.archive.conftest import home, study
from tests.browser.conftest import check_screen

__all__ = ["home", "study"]


@pytest.mark.parametrize("language", [pytest.param("en", marks=pytest.mark.slow), "ar"])
def test_a_lead_downloads_a_study_imports_it_and_deletes_the_copy(study, lead, tab_for, language):
    tab = tab_for(lead, language)
    tab.goto(f"/studies/{study.pk}/settings/")
    tab.click("a[href$='/archive/']")
    check_screen(tab, "archive")
    with tab.expect_download() as download:
        tab.click("main button.primary")

    tab.goto("/")
    tab.click("a[href='/studies/import/']")
    check_screen(tab, "import-study")
    tab.set_input_files("input[type=file]", download.value.path())
    # An impatient second press, while the first is on its way.
    tab.eval_on_selector(
        "main form", "f => { f.requestSubmit(); setTimeout(() => f.requestSubmit(), 150) }"
    )
    tab.click("nav a[href$='/settings/']")
    assert Study.objects.count() == 2

    tab.click("a[href$='/delete/']")
    check_screen(tab, "delete-study")
    tab.fill("input[name=name]", study.name)
    tab.click("main button.danger")
    tab.wait_for_url("/")
    assert list(Study.objects.all()) == [study]


def test_the_apis_page_works_with_nothing_from_another_host(study, lead, tab_for, live_server):
    tab, asked = tab_for(lead), []
    tab.on("request", lambda request: asked.append(request.url))
    tab.goto("/api/")
    tab.get_by_role("button", name="Authorize", exact=True).click()
    tab.fill(".auth-container input", accounts.create_token(by=lead, name="Page"))
    tab.click(".auth-btn-wrapper .authorize")
    tab.click(".auth-btn-wrapper .btn-done")
    check_screen(tab, "api")

    tab.locator(".opblock-summary-control").first.click()
    tab.get_by_role("button", name="Try it out").click()
    tab.get_by_role("button", name="Execute").click()

    expect(tab.locator(".live-responses-table")).to_contain_text("Stored study")
    assert [url for url in asked if not url.startswith((live_server.url, "data:"))] == []
