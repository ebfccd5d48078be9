"""Views and rendering in a real Chromium."""

import base64
import shutil

import pytest

from crawler.contract import Outcome
from crawler.embedding import filled
from language.messages import Refused
from tests.crawler.helpers import PROSE, Reply, Site, article, fetch, reading, redirect

GIF = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")
SCRIPT = "text/javascript"


@pytest.fixture
def chromium():
    return shutil.which("chromium") or pytest.skip("Chromium is not installed.")


@pytest.fixture
def tab(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        browser = playwright.chromium.launch(executable_path=chromium, args=offline)
        yield browser.new_page()
        browser.close()


def busy_page(url):
    """Every usual way in which a page loads something, runs something or leaves."""
    return article(
        head=f'<base href="{url}/"><meta http-equiv="refresh" content="60;url=/next">'
        '<link rel="stylesheet" href="/look.css"><link rel="prefetch" href="/next">'
        r"<style>@\69mport '/other.css'; b{background:u\72l(/x)} i{background:image-set('/x' 1x)}"
        r"u{content:'\3c/style><img>'} @font-face{font-family:f;src:url(/x)}</style>"
        "<script>document.title = 'ran'</script>",
        inside='<img id="photo" src="data:," data-src="/photo" srcset="/x 2x" onload="name=1">'
        '<a id="link" href="/next" ping="/x" target="_top">رابط</a>'
        "<b>ب</b><i>ت</i><u>ث</u>"
        '<form action="/next"><button id="send" formaction="/next">أرسل</button></form>'
        '<iframe src="/x" width="300" height="250"></iframe><video poster="/x" src="/x"></video>'
        '<table background="/x"><tr><td style="background:URL(/x);font-family:f">ج</table>'
        '<svg><image href="/x"/><use href="/x#a"/><a href="/next"><rect/></a></svg>'
        '<input type="image" src="/x"><object data="/x"></object><div id="preloader">…</div>',
    ).replace("<body>", '<body class="post" onload="name=1" background="/x">')


def test_a_view_looks_like_its_page_and_does_nothing_even_without_its_policy(tab):
    look = ".post h1{color:rgb(1,2,3)} a:link{color:rgb(4,5,6)} u:after{content:'</style><img>'}"
    routes = {"/look.css": Reply(look, content_type="text/css")}
    with Site(routes | {"/photo": Reply(GIF, content_type="image/gif")}) as site:
        site.routes["/"] = busy_page(site.url)
        view = fetch({"page": site.url})["page"].snapshot.view
    requests = []
    tab.on("request", lambda request: requests.append(request.url))

    tab.set_content(view.replace('http-equiv="Content-Security-Policy"', ""))
    tab.click("#link")
    tab.click("#send")

    assert (requests, tab.url, tab.evaluate("name + document.title")) == ([], "about:blank", "")
    assert "/x" not in view and "/next" not in view
    colour = "element => getComputedStyle(element).color"
    assert tab.eval_on_selector("h1", colour) == "rgb(1, 2, 3)"
    assert tab.eval_on_selector("#link", colour) == "rgb(4, 5, 6)"
    assert tab.evaluate("[...document.images].map(image => image.naturalWidth)") == [1]
    assert tab.evaluate("document.dir") == "rtl" and not tab.is_visible("#preloader")


def test_one_image_used_again_and_again_cannot_swell_a_view():
    view = reading(article('<img src="/a">' * 500)).view

    assert len(filled(view, dict.fromkeys(view.assets, "x" * 1_000_000))) < 5_100_000


def test_a_page_built_by_scripts_is_rendered_under_the_guard(chromium):
    with Site({"/": "secret"}, host="127.0.0.2") as inner, Site({}) as site:
        script = f"""
            fetch("/moved").then(r => r.text()).then(html => app.innerHTML = html);
            for (const url of ["{inner.url}", "/to-private", "/closed"]) fetch(url).catch(() => 0);
            new WebSocket("{inner.url.replace("http", "ws")}");
            navigator.sendBeacon("{inner.url}");
            const style = document.head.appendChild(document.createElement("style"));
            style.sheet.insertRule("p{{top:7px}}");
        """
        site.routes |= {
            "/robots.txt": Reply("User-agent: *\nDisallow: /closed", content_type="text/plain"),
            "/": f'<main id="app"></main><iframe src="{inner.url}"></iframe>'
            '<script src="a.js"></script>',
            "/a.js": Reply(script, content_type=SCRIPT),
            "/moved": redirect("/text"),
            "/text": f"<h1>الضغط</h1>{PROSE}",
            "/to-private": redirect(inner.url),
            "/swelling": "<body><script>document.body.innerText = 'x'.repeat(300000)</script>",
            "/endless": "<script>while (true);</script>",
        }
        urls = {path: site.url + path for path in ("/", "/swelling", "/endless")}
        listed = ["127.0.0.1", "127.0.0.2"]
        results = fetch(urls, render=True, only_hosts=listed, max_bytes=200_000, timeout=8)

    page = results["/"].snapshot
    assert (page.title, page.rendered) == ("الضغط", True)
    assert "يبدأ العلاج" in page.text and "top: 7px" in page.view
    assert inner.asked == [] and "/closed" not in site.paths
    assert results["/swelling"].outcome is Outcome.TOO_LARGE
    assert results["/endless"].outcome is Outcome.TIMEOUT


def test_rendering_without_chromium_is_refused(monkeypatch):
    monkeypatch.setenv("PATH", "")

    with Site({}) as site, pytest.raises(Refused, match="needs Chromium"):
        fetch({"page": site.url}, render=True)
