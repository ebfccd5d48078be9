"""The provider spiders, against loopback servers that follow the providers' documentation."""

import base64
import json
from collections import Counter, defaultdict
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest

from crawler.contract import Requests, Search, SearchEnd, SearchJob, requests_needed
from language.messages import Refused
from tests.crawler.helpers import Reply, Site, run

# Its start survives any quoting, and is too long for a random token to hold by chance.
KEY_START = "k3y0fTheAccount"
KEY = f"{KEY_START}/with+signs"
BASIC = base64.b64encode(f"lab@example.org:{KEY}".encode()).decode()


def answer(content, status=200):
    return Reply(json.dumps(content), status, "application/json")


def search(key, term, engine="google", depth=30, **resumed):
    return Search(key, engine, term, "ar", "SA", depth, **resumed)


def run_searches(provider, site, searches):
    job = SearchJob(provider, KEY, searches, "lab@example.org", site.url, 0.01, retries=2)
    log, events = [], defaultdict(list)
    for event in run(job, log.append):
        events[event.key].append(event)
    assert KEY_START not in repr((job, log, events)) and BASIC not in repr((log, events))
    assert all(sum(bool(event.end) for event in one) == 1 for one in events.values())
    return [
        SimpleNamespace(
            hits=[hit for event in events[one.key] for hit in event.hits],
            paid=sum(event.paid for event in events[one.key]),
            last=events[one.key][-1],
        )
        for one in searches
    ]


class SerpApi:
    """Each term stands for one way in which the service behaves."""

    def __init__(self, credit=1000):
        self.credit, self.asked, self.tries = credit, defaultdict(list), Counter()

    def __call__(self, asked):
        query = {name: value for name, [value] in parse_qs(asked.path.partition("?")[2]).items()}
        term = query["q"]
        self.asked[term].append(query)
        self.tries[term] += 1
        if term == "bad key" or query["api_key"] != KEY:
            return answer({"error": f"Invalid API key {KEY}."}, 401)
        if self.credit <= 0:
            return answer({"error": "Your account has run out of searches."}, 429)
        if term == "always busy" or (term == "busy" and self.tries[term] in (2, 3)):
            return answer({"error": "You have exceeded the hourly throughput limit."}, 429)
        if term == "failing":
            return answer({"search_metadata": {"status": "Error"}, "error": f"At {asked.path}"})
        if term == "gateway":
            return Reply("<h1>Bad gateway</h1>", 502)
        self.credit -= 1
        return answer(self.page(term, int(query.get("start") or int(query.get("first", 1)) - 1)))

    def page(self, term, skip):
        reply = {"search_metadata": {"status": "Success"}}
        if term == "nothing":
            return reply | {"error": "Google hasn't returned any results for this query."}
        skip = min(skip, 10) if term == "repeating" else skip
        size = {"short": 8, "sparse": 2}.get(term, 10)
        links = [f"https://shifa.example/{n}" for n in range(skip, skip + size)]
        if term == "opaque":
            links[1] = f"/goto?url=CAES{skip}"
        results = [{"position": n, "link": link, "title": "ضغط"} for n, link in enumerate(links, 1)]
        more = {} if term == "one page" else {"next": "https://serpapi.example/search.json"}
        return reply | {"organic_results": results, "serpapi_pagination": more}


@pytest.fixture(scope="module")
def serpapi():
    terms = ["ضغط & سكر", "short", "sparse", "one page", "nothing", "repeating", "opaque", "busy"]
    searches = [search(key, term) for key, term in enumerate([*terms, "failing", "gateway"])]
    searches.append(search(99, "on bing", "bing", 15))
    with Site({"/search.json": (service := SerpApi())}) as site:
        results = run_searches("serpapi", site, searches)
    return service, {one.term: result for one, result in zip(searches, results, strict=True)}


@pytest.mark.parametrize(
    ("term", "hits", "paid", "end"),
    [
        ("ضغط & سكر", 30, 3, SearchEnd.DEPTH),
        ("on bing", 15, 2, SearchEnd.DEPTH),
        ("short", 30, 4, SearchEnd.DEPTH),
        ("busy", 30, 3, SearchEnd.DEPTH),
        ("sparse", 10, 5, SearchEnd.PAGE_LIMIT),
        ("one page", 10, 1, SearchEnd.NO_MORE),
        ("nothing", 0, 1, SearchEnd.NO_MORE),
        ("repeating", 20, 3, SearchEnd.REPEATED),
        ("failing", 0, 0, SearchEnd.ERROR),
        ("gateway", 0, 0, SearchEnd.ERROR),
    ],
)
def test_a_serpapi_search_says_how_deep_it_got_and_why(serpapi, term, hits, paid, end):
    result = serpapi[1][term]

    assert [hit.rank for hit in result.hits] == list(range(1, hits + 1))
    assert (result.paid, result.last.end) == (paid, end)
    assert str(result.last.cause)
    assert result.paid <= requests_needed("serpapi", [search(0, term)]).most


def test_serpapi_is_asked_in_each_engines_terms(serpapi):
    google, bing = serpapi[0].asked["ضغط & سكر"], serpapi[0].asked["on bing"]

    assert [(one["hl"], one["gl"], one["start"]) for one in google][1] == ("ar", "sa", "10")
    assert [(one["mkt"], one["first"]) for one in bing] == [("ar-SA", "1"), ("ar-SA", "11")]
    assert "cc" not in bing[0]
    assert len(serpapi[0].asked["gateway"]) == 3


def test_an_opaque_link_keeps_its_rank(serpapi):
    assert [hit.rank for hit in serpapi[1]["opaque"].hits if not hit.resolved] == [2, 12, 22]


def test_an_empty_account_stops_at_once_and_resuming_pays_for_nothing_twice():
    with Site({"/search.json": (service := SerpApi(credit=2))}) as site:
        [first] = run_searches("serpapi", site, [search(1, "ضغط", depth=50)])
        assert (first.last.end, first.last.end.is_final) == (SearchEnd.NO_CREDIT, False)
        assert len(site.asked) == 3

        service.credit = 3
        seen = [hit.url for hit in first.hits]
        resumed = search(1, "ضغط", depth=50, pages_done=first.last.pages_done, seen=seen)
        assert requests_needed("serpapi", [resumed]) == Requests(expected=3, most=5)
        [second] = run_searches("serpapi", site, [resumed])

    found = [(hit.rank, hit.url) for hit in first.hits + second.hits]
    assert found == [(n + 1, f"https://shifa.example/{n}") for n in range(50)]
    assert (second.last.end, service.credit) == (SearchEnd.DEPTH, 0)


@pytest.mark.parametrize(
    ("term", "end", "most"),
    [("bad key", SearchEnd.BAD_KEY, 2), ("always busy", SearchEnd.RATE_LIMIT, 6)],
)
def test_a_fault_of_the_account_ends_every_search(term, end, most):
    with Site({"/search.json": SerpApi()}) as site:
        results = run_searches("serpapi", site, [search(key, term) for key in range(12)])

    assert {result.last.end for result in results} == {end}
    assert len(site.asked) <= most


class DataForSeo:
    def __init__(self):
        self.asked = defaultdict(list)

    def __call__(self, asked):
        if asked.headers["Authorization"] != f"Basic {BASIC}":
            return answer({"status_code": 40100, "status_message": "Not authorized."}, 401)
        [task] = json.loads(asked.body)
        term = task["keyword"]
        self.asked[term].append(task)
        if term == "no money":
            return answer({"status_code": 40200, "status_message": "Payment Required."})
        if term == "busy" and len(self.asked[term]) == 1:
            return answer({"status_code": 40202, "status_message": "Rate limit.", "tasks": None})
        codes = {"nothing": 40102, "engine fault": 40101, "invalid": 40501, "partial": 40106}
        code, pages = codes.get(term, 20000), 1 if term == "partial" else task["max_crawl_pages"]
        items = [{"type": "paid", "rank_group": 1, "url": "https://advert.example/"}] + [
            {"type": "organic", "rank_group": n, "rank_absolute": n + 1, "url": f"http://a.b/{n}"}
            for n in range(1, pages * 10 + 1)
        ]
        result = [{"pages_count": pages, "items": items}] if code in (20000, 40106) else None
        done = {"status_code": code, "status_message": "Its words.", "result": result}
        return answer({"status_code": 20000, "tasks": [done]})

    def routes(self):
        return {f"/v3/serp/{name}/organic/live/advanced": self for name in ("google", "bing")}


@pytest.fixture(scope="module")
def dataforseo():
    terms = ["busy", "nothing", "engine fault", "invalid", "partial"]
    searches = [search(key, term) for key, term in enumerate(terms)]
    searches += [search(8, "B12 + 5%", "bing", 100), search(9, "done", pages_done=3)]
    with Site((service := DataForSeo()).routes()) as site:
        results = run_searches("dataforseo", site, searches)
    return service, {one.term: result for one, result in zip(searches, results, strict=True)}


@pytest.mark.parametrize(
    ("term", "hits", "paid", "end"),
    [
        ("B12 + 5%", 100, 10, SearchEnd.DEPTH),
        ("busy", 30, 3, SearchEnd.DEPTH),
        ("partial", 10, 1, SearchEnd.NO_MORE),
        ("nothing", 0, 1, SearchEnd.NO_MORE),
        ("done", 0, 0, SearchEnd.NO_MORE),
        ("engine fault", 0, 2, SearchEnd.ERROR),
        ("invalid", 0, 0, SearchEnd.ERROR),
    ],
)
def test_a_dataforseo_search_says_how_deep_it_got_and_why(dataforseo, term, hits, paid, end):
    result = dataforseo[1][term]

    assert [hit.url for hit in result.hits] == [f"http://a.b/{n}" for n in range(1, hits + 1)]
    assert [hit.rank for hit in result.hits] == list(range(1, hits + 1))
    assert (result.paid, result.last.end) == (paid, end)


def test_dataforseo_is_asked_in_its_own_terms_and_billed_failures_are_retried_once(dataforseo):
    asked = dataforseo[0].asked

    [task] = asked["B12 %2B 5%25"]
    assert (task["location_code"], task["language_code"]) == (2682, "ar")
    assert (task["depth"], task["max_crawl_pages"]) == (100, 10)
    assert [len(asked[term]) for term in ("engine fault", "invalid", "done")] == [2, 1, 0]


def test_no_connection_to_a_provider_is_used_twice():
    with Site(DataForSeo().routes()) as site:
        run_searches("dataforseo", site, [search(1, "ضغط")])

    assert site.asked[0].headers["Connection"] == "close"


def test_an_empty_dataforseo_account_is_told_from_inside_http_200():
    with Site(DataForSeo().routes()) as site:
        [result] = run_searches("dataforseo", site, [search(1, "no money")])

    assert (result.last.end, len(site.asked)) == (SearchEnd.NO_CREDIT, 1)


def test_an_unknown_country_is_refused_before_anything_is_bought():
    with Site({}) as site, pytest.raises(Refused, match="not a country"):
        run_searches("dataforseo", site, [search(1, "a"), Search(2, "bing", "a", "ar", "KSA")])

    assert site.asked == []


def test_the_published_protocol_takes_120_result_pages():
    searches = [search(key, "ضغط", depth=100) for key in range(12)]

    assert requests_needed("serpapi", searches) == Requests(expected=120, most=144)
    assert requests_needed("dataforseo", searches) == Requests(expected=120, most=120)
