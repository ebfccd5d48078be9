import re

import pytest
from playwright.sync_api import expect

from annotator.services.collection import addresses, corpus, providers, searches, sites
from tests import factories
from tests.browser.conftest import check_screen
from tests.collection import helpers
from tests.crawler.helpers import Reply, Site, article

pytestmark = pytest.mark.django_db(transaction=True)

HOSTILE = (
    '<script>document.title = "ran"</script><img src="/late.png" onerror="document.title = 1">'
    '<p class="author">بقلم د. ليلى</p><a href="/privacy">سياسة الخصوصية</a>'
)


@pytest.fixture
def site():
    routes = {f"/{n}": helpers.distinct_article(n) for n in range(4)} | {
        "/": article(inside=HOSTILE),
        "/copy": helpers.distinct_article(1),
        "/leaflet.pdf": Reply(b"%PDF-1.4", content_type="application/pdf"),
    }
    with Site(routes) as site:
        yield site


def file(name, data):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": data}


def test_pages_arrive_three_ways_and_one_button_screens_them(tab_for, study, lead, site):
    tab, term = tab_for(lead), study.terms.first().text
    tab.goto(f"/studies/{study.pk}/pages/add/")
    results = helpers.google_page(term, [f"{site.url}/0", f"{site.url}/leaflet.pdf"], page=1)
    files = [file("first.html", results), file("notes.html", b"<p>Notes</p>")]
    tab.get_by_label("Saved result pages").set_input_files(files)
    tab.get_by_role("button", name="Upload result pages").click()
    expect(tab.get_by_text("Results: 2, from rank 1.")).to_be_visible()
    expect(tab.get_by_text("This is not a result page of Google or Bing")).to_be_visible()
    check_screen(tab, "receipts")

    tab.goto(f"/studies/{study.pk}/pages/add/")
    tab.get_by_role("link", name="Import a file").click()
    tab.get_by_label("File", exact=True).set_input_files(
        file("texts.csv", helpers.csv_of([{"id": "a", "text": "نص عن ضغط الدم"}]))
    )
    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.get_by_text("Pages added: 1.")).to_be_visible()

    tab.get_by_role("link", name="Add pages").click()
    tab.get_by_label("Addresses, one on each line").fill(f"{site.url}/0/\n{site.url}/1\n")
    tab.get_by_role("button", name="Add addresses").click()
    expect(tab.get_by_text("Already in the study: 1.")).to_be_visible()
    expect(tab.get_by_role("link", name="Fetch pages").first).to_be_visible()
    factories.run_jobs()

    tab.get_by_role("link", name="Screen pages (3)").click()
    tab.get_by_role("button", name="Accept all proposals").click()
    expect(tab.get_by_text("Included: 3. Excluded: 1.")).to_be_visible()


def test_one_key_screens_a_page_on_an_arabic_layout(tab_for, study, lead):
    _, second, third = (helpers.undecided(study, proposal=p) for p in ("", "news", ""))
    tab = tab_for(lead, "ar")
    tab.goto(f"/studies/{study.pk}/screening/")

    def press(code, key, then):
        with tab.expect_navigation():
            tab.dispatch_event("body", "keydown", {"code": code, "key": key})
        expect(tab.locator("article h2")).to_have_text(then.title)

    press("KeyA", "ش", then=second)
    press("KeyS", "س", then=third)
    press("Digit2", "٢", then=second)
    press("KeyU", "ع", then=third)
    press("KeyI", "ه", then=second)
    with tab.expect_navigation():
        tab.keyboard.press("a")

    decided = study.pages.order_by("pk").values_list("decision", "reason__code")
    assert list(decided) == [("included", None), ("excluded", "news"), ("included", None)]


def test_a_double_click_decides_only_the_page_that_was_seen(tab_for, study, lead):
    helpers.undecided(study), helpers.undecided(study)
    tab = tab_for(lead)
    tab.goto(f"/studies/{study.pk}/screening/")
    with tab.expect_navigation():
        tab.click("button[value=included]")

    # The next page has come, and its button lies under the pointer.
    tab.hover("button[value=included]")
    tab.mouse.down(click_count=2)
    tab.mouse.up(click_count=2)

    assert tab.locator("form[aria-busy]").count() == 0
    assert [page.decision for page in study.pages.order_by("pk")] == ["included", "undecided"]


def test_every_screen_is_accessible_and_a_snapshot_stays_inert(tab_for, study, lead, admin, site):
    plan = {"by": lead, "study": study, "terms": study.terms.all(), "language": "ar", "depth": 100}
    providers.save_account(by=admin, provider="serpapi", secret="key", base_url=site.url)
    searches.plan(**plan, engines=["bing"], country="EG", provider="serpapi")
    [search, _] = searches.plan(**plan, engines=["google"], country="SA")
    paths = ["/", "/1", "/copy", "/2", "/gone", "/leaflet.pdf"]
    urls = [site.url + path for path in paths] + ["https://www.google.com/goto?url=CAES"]
    helpers.add_results(study, {"saved.html": helpers.google_page(search.term.text, urls, page=1)})
    addresses.add_addresses(by=lead, study=study, text=f"{site.url}/3")
    factories.run_jobs()
    sites.start(by=lead, study=study, urls=[site.url], purpose="policies", page_limit=3)
    corpus.keep(study, [("نص طبي", "https://shifa.example/a")])
    page = study.pages.get(url=f"{site.url}/")
    site.asked.clear()

    at = f"/studies/{study.pk}"
    screens = {
        "searches": f"{at}/searches/",
        "plan": f"{at}/searches/plan/",
        "search": f"/searches/{search.pk}/",
        "add": f"{at}/pages/add/",
        "pages": f"{at}/pages/",
        "sites": f"{at}/sites/",
        "corpus": f"{at}/corpus/",
        "screening": f"{at}/screening/?from={page.pk + 1}",
        "reasons": f"{at}/screening/reasons/",
        "flow": f"{at}/screening/flow/",
        "accounts": "/search-accounts/",
        "page": f"/pages/{page.pk}/",
    }
    in_english = ("searches", "pages", "screening")
    for language, names in [("en", in_english), ("ar", screens)]:
        tab = tab_for(admin, language)
        for name in names:
            tab.goto(screens[name])
            check_screen(tab, name)

    expect(tab.frame_locator("iframe").get_by_text("بقلم د. ليلى")).to_be_visible()
    tab.goto(f"/snapshots/{page.snapshot_id}/view/")
    expect(tab).not_to_have_title(re.compile("^(ran|1)$"))
    assert tab.evaluate("origin") == "null"
    assert site.paths == []
