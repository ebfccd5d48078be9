import itertools
from urllib.parse import quote

import pytest

from crawler.contract import CorpusText, Crawled, CrawlJob, Fetched, Outcome, Policy, Target
from tests.crawler.helpers import PROSE, Reply, Site, article, options, redirect, run

CONTACT = quote("/اتصل-بنا")


def links(*hrefs):
    return "".join(f'<a href="{href}">رابط</a>' for href in hrefs)


@pytest.fixture
def site():
    footer = (
        f'<footer><a href="/p1">سياسة الخصوصية</a><a href="{CONTACT}">✉</a>'
        '<a href="/p2">من نحن</a><a href="/gone">Advertising policy</a></footer>'
    )
    others = links("/a", "/a#top", "/a?utm_source=x", "/again", "/copy", "/english", "/photo.jpg")
    routes = {
        "/": article(after=others + links("http://127.0.0.2/", "mailto:a@b.example") + footer),
        "/a": article(prose=PROSE.replace("ضغط", "سكر"), after=links("/", "/deep")),
        "/again": redirect("/a"),
        "/copy": article(prose=PROSE.replace("ضغط", "سكر")),
        "/english": article(title="Salt", prose="<p>Eat less salt and walk more every day.</p>"),
        "/deep": article(title="صفحة عميقة"),
        "/p1": article(title="الخصوصية"),
        "/p2": article(
            title="من نحن", prose="<p>يمول هذا الموقع من تبرعات جمعية القلب الأهلية.</p>"
        ),
        CONTACT: "<form><textarea></textarea></form>",
    }
    with Site(routes) as site:
        yield site


def crawl(urls, purpose, limit=20, **changes):
    sites = [Target(key, url) for key, url in enumerate(urls)]
    return run(CrawlJob(sites, purpose, limit, options(**changes)))


def test_a_crawl_reads_each_page_of_its_own_site_once(site):
    *pages, summary = crawl([site.url], "pages")

    stored = [page.final_url.removeprefix(site.url) for page in pages if page.snapshot]
    assert stored == ["/", "/a", "/copy", "/english", "/p1", "/p2", "/deep"]
    assert [page.outcome for page in pages if not page.snapshot] == ["no_text", "not_found"]
    assert "/photo.jpg" not in site.paths
    assert (summary.outcome, summary.reached_limit) == (Outcome.OK, False)


def test_an_endless_site_is_crawled_to_the_limit_at_the_pace_that_it_asks_for():
    numbers = itertools.count()
    routes = {
        "/robots.txt": Reply("User-agent: *\nCrawl-delay: 0.3", content_type="text/plain"),
        "/": lambda asked: article(after=links(f"/?{next(numbers)}", f"/?{next(numbers)}")),
    }
    with Site(routes) as site:
        *pages, summary = crawl([site.url], "pages", limit=4)

    assert all(isinstance(page, Fetched) for page in pages)
    assert (len(pages), len(site.asked), summary.reached_limit) == (4, 5, True)
    # A lower bound, which a busy machine can only exceed.
    assert site.asked[-1].at - site.asked[0].at >= 0.9


def test_policies_are_found_from_any_page_without_reading_the_articles(site):
    found, missing = sorted(
        crawl([f"{site.url}/deep", "no address"], "policies"), key=lambda e: e.key
    )

    assert [(link.kind, link.url.removeprefix(site.url)) for link in found.policies] == [
        (Policy.PRIVACY, "/p1"),
        (Policy.CONTACT, CONTACT),
        (Policy.FUNDING, "/p2"),
    ]
    assert "/a" not in site.paths
    assert (missing.outcome, missing.pages, missing.policies) == (Outcome.BAD_ADDRESS, 0, [])


def test_a_corpus_holds_each_text_in_the_studys_language_once(site):
    *texts, summary = crawl([site.url], "corpus")

    assert isinstance(summary, Crawled) and all(isinstance(text, CorpusText) for text in texts)
    assert [text.url.removeprefix(site.url) for text in texts] == ["/", "/a", "/p1", "/p2", "/deep"]
    assert "يرتفع سكر الدم" in texts[1].text
