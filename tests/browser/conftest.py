import os
import shutil
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.test import Client
from playwright.sync_api import expect, sync_playwright

DESKTOP, PHONE = {"width": 1366, "height": 860}, {"width": 390, "height": 800}
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("Chromium is not on the PATH.")
    with sync_playwright() as playwright:
        # No name resolves, so nothing but the test's own servers can be reached.
        offline = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
        yield playwright.chromium.launch(executable_path=chromium, args=[offline, "--disable-quic"])


@pytest.fixture
def new_tab(browser):
    """A tab in a browser of its own. A script error or a blocked resource fails the test."""
    contexts, errors = [], []

    def new_tab(address, language="en", viewport=DESKTOP):
        context = browser.new_context(base_url=address, locale=language, viewport=viewport)
        contexts.append(context)
        context.on("weberror", lambda error: errors.append(error.error.message))
        context.on("console", lambda m: "Content Security" in m.text and errors.append(m.text))
        return context.new_page()

    yield new_tab
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def tab_for(live_server, new_tab):
    """A tab in which the user is signed in to the test's own database."""

    def tab_for(user, language="en", viewport=DESKTOP):
        client = Client()
        client.force_login(user)
        tab = new_tab(live_server.url, language, viewport)
        session = client.cookies["sessionid"].value
        tab.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
        return tab

    return tab_for


def check_screen(tab, name):
    """No serious accessibility finding and no sideways scrolling, on a desktop and on a phone.

    Set MIYAR_SCREENSHOTS to a folder to keep a picture of each.
    """
    # A click returns before the page that it leads to has its styles and scripts.
    tab.wait_for_load_state()
    language = tab.get_attribute("html", "lang")
    for device, viewport in [("phone", PHONE), ("desktop", DESKTOP)]:
        tab.set_viewport_size(viewport)
        if folder := os.environ.get("MIYAR_SCREENSHOTS"):
            path = Path(folder) / f"{name}-{language}-{device}.png"
            tab.screenshot(path=path, full_page=True, caret="initial")
        overflow = tab.evaluate("document.documentElement.scrollWidth - innerWidth")
        assert overflow <= 0, f"{name} scrolls sideways on a {device}"
        options = {"runOnly": WCAG, "resultTypes": ["violations"], "iframes": False}
        found = Axe().run(tab, options=options | {"preload": False}).response["violations"]
        serious = [
            (finding["id"], finding["nodes"][0]["html"])
            for finding in found
            if finding["impact"] in ("serious", "critical")
        ]
        assert not serious, f"{name} on a {device}"
