"""The whole loop, in a browser, against the real server and workers."""

import csv
import re

import pytest
from playwright.sync_api import expect

from tests.crawler.helpers import Reply, Site
from tests.factories import PASSWORD
from tests.training.libre import libretranslate
from tests.training.tiny import tiny_encoder

HIGH, LOW = "111111111444444", "000000000112111"
WORKER = {"timeout": 300_000}


@pytest.fixture
def pages(shared):
    """The real Arabic pages, as their bytes, on a loopback site."""
    files = sorted((shared / "data/arabic-pages").glob("*.html"))
    routes = {f"/{f.name}": Reply(f.read_bytes(), content_type="text/html") for f in files}
    with Site(routes) as site:
        yield [site.url + path for path in routes]


def click(tab, name, role="button"):
    tab.get_by_role(role, name=name, exact=True).first.click()


def go(tab, name):
    click(tab, name, role="link")


def sign_up(tab, link, name):
    tab.goto(link)
    tab.get_by_label("Name").fill(name)
    tab.get_by_label("Email address").fill(f"{name}@example.org")
    tab.locator("[name=password1]").fill(PASSWORD)
    tab.locator("[name=password2]").fill(PASSWORD)
    click(tab, "Create my account")
    return tab


def invite(lead, tab, name):
    go(lead, "Team")
    lead.get_by_label("Who is it for?").fill(name)
    click(lead, "Create a link")
    return sign_up(tab, lead.get_by_label("One-time link").input_value(), name)


def review_all(tab, keys_for):
    """Returns how many pages were reviewed."""
    tab.goto("/")
    go(tab, "Review the next page")
    reviewed = 0
    while "/mine/" not in (address := tab.url):
        expect(tab.locator(".item.current")).to_be_visible()
        tab.keyboard.type(keys_for(tab.locator(".sheet h1").inner_text()) + "\n")
        expect(tab).not_to_have_url(address)
        reviewed += 1
    return reviewed


def tile(tab, name):
    return tab.locator(".tile", has_text=name).locator(".big")


def test_from_a_new_installation_to_a_verdict(server, new_tab, shared, pages, tmp_path):
    with (shared / "data/arabic-pages/expected.csv").open(encoding="utf-8") as file:
        titles = [row["title"] for row in csv.DictReader(file)]
    keys = {title: HIGH if number % 2 else LOW for number, title in enumerate(titles)}

    # The first admin creates a study with the published defaults, and invites two reviewers.
    lead = sign_up(new_tab(server.url), server.admin_link, "lead")
    go(lead, "Create a study")
    lead.get_by_label("Name").fill("Arabic heart pages")
    expect(lead.get_by_label("Pages in the agreement sample")).to_have_value("100")
    click(lead, "Create the study")
    first, second = (invite(lead, new_tab(server.url), name) for name in ("first", "second"))
    expect(first.get_by_text("Nothing to review yet")).to_be_visible()

    # Pages arrive from saved result pages, whose hosts may not be fetched here, and from a list.
    go(lead, "Overview")
    go(lead, "Add pages")
    saved = [shared / "data/result-pages" / name for name in ("google-ads.html", "bing-ads.html")]
    lead.get_by_label("Saved result pages").set_input_files(saved)
    lead.get_by_label("Term, for files").select_option(index=1)
    click(lead, "Upload result pages")
    go(lead, "Pages")
    go(lead, "Add pages")
    lead.get_by_label("Addresses, one on each line").fill("\n".join(pages))
    click(lead, "Add addresses")
    expect(lead.get_by_role("link", name=f"Screen pages ({8 + 4 + 19})")).to_be_visible(**WORKER)
    go(lead, "Screening")
    click(lead, "Accept all proposals")
    go(lead, "Overview")
    included = int(tile(lead, "Pages included").inner_text())
    assert 16 <= included <= 19

    # Six pages go to both reviewers, blind. They differ on one item of every high page.
    go(lead, "Start a round")
    lead.get_by_label("Pages in the agreement sample").fill("6")
    lead.get_by_label("Seed").fill("1")
    click(lead, "Start the round")
    go(first, "Miyar")
    go(first, "Review the next page")
    expect(first.locator("#text")).to_have_attribute("dir", "rtl")
    expect(first.locator(".item.current")).to_be_visible()
    click(first, "As it looked")
    expect(first.frame_locator("iframe").locator("body")).to_contain_text(re.compile("[ء-ي]"))
    first.locator("iframe").click()
    expect(first.locator(".item.current")).to_be_focused()
    first.keyboard.type("01")
    expect(first.get_by_text("Draft saved")).to_be_visible()

    # A restart costs nobody their place or their draft.
    address = first.url
    server.restart()
    first.goto("/")
    go(first, "Review the next page")
    expect(first.locator("#review :checked")).to_have_count(2)
    assert first.url == address
    click(first, "Skip")
    expect(first).not_to_have_url(address)
    first.goto(address)
    expect(first.locator(".item.current")).to_be_visible()
    first.keyboard.press("ArrowUp")
    first.keyboard.press("ArrowUp")
    first.keyboard.type(keys[first.locator(".sheet h1").inner_text()] + "\n")
    expect(first).not_to_have_url(address)
    assert review_all(first, keys.get) == 5
    assert review_all(second, lambda title: keys[title].replace("44", "45", 1)) == 6

    # The lead sees agreement with intervals and settles. Then the rest go to one reviewer.
    go(lead, "Agreement")
    expect(lead.locator("main")).to_contain_text(re.compile(r"ICC\(2,1\)"))
    expect(lead.locator(".estimate small").first).to_contain_text(re.compile(r"\[.+, .+\]"))
    go(lead, "Overview")
    go(lead, "Settle differences")
    lead.locator("tbody a").first.click()
    while "/compare/" in (address := lead.url):
        expect(lead.get_by_text("Items that differ: 1")).to_be_visible()
        lead.locator("#settle input[value='5']").check()
        click(lead, "Settle and go on")
        expect(lead).not_to_have_url(address)
    assert review_all(first, lambda title: keys.get(title, LOW)) == included - 6

    with libretranslate() as translator:
        go(lead, "Models")
        go(lead, "Training settings")
        for set_up in ("rubric+none", "tfidf-svm+none", "pca+none", "pca+back-translation"):
            expect(lead.get_by_label(set_up, exact=True)).to_be_checked()
        lead.get_by_label("Encoder", exact=True).fill(str(tiny_encoder(tmp_path / "encoder")))
        lead.get_by_label("Translator", exact=True).select_option("libretranslate")
        lead.get_by_label("Server address").fill(translator.url)
        lead.get_by_label("Folds").fill("3")
        click(lead, "Save")

        # Closing freezes a dataset and, with no further click, trains on the worker.
        go(lead, "Overview")
        go(lead, "Go to the round")
        click(lead, "Close the round")
        expect(tile(lead, "Pages")).to_have_text(str(included))
        go(lead, "See the models")
        trained = lead.locator("#models").get_by_role("link", name="pca + back-translation")
        expect(trained).to_be_visible(**WORKER)
        expect(lead.get_by_role("button", name="Cancel")).to_have_count(0, **WORKER)
        assert translator.requests

    for name in ("tfidf-svm", "pca", "Majority baseline"):
        expect(lead.locator("#models")).to_contain_text(name)
    expect(lead.get_by_text("Failed")).to_have_count(0)

    for given in (pages[7], "يقاس ضغط الدم في العيادة، ويجب استشارة الطبيب قبل تغيير الدواء. " * 9):
        go(lead, "Arabic heart pages")
        go(lead, "Assess")
        lead.get_by_label("Address or text").fill(given)
        click(lead, "Assess")
        expect(lead.locator("#verdict")).to_contain_text(re.compile("(High|Low) quality"), **WORKER)
        expect(lead.locator("#verdict")).to_contain_text("does not say whether")
