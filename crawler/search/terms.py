"""What a search is, what it yields, and what it takes to run one."""

import math
from collections.abc import Iterable
from typing import Literal
from urllib.parse import urlencode

from msgspec import Struct

Engine = Literal["google", "bing"]
Provider = Literal["serpapi", "dataforseo"]
ENGINES: tuple[Engine, ...] = ("google", "bing")
PROVIDERS: tuple[Provider, ...] = ("serpapi", "dataforseo")
PAGE_SIZE = 10
MAX_DEPTH = 200
SPARE_PAGES = 2
"""Pages often hold fewer than ten results, so a search may take this many more to get deep."""


class Hit(Struct, frozen=True):
    """One organic result. If not `resolved`, `url` is the engine's opaque link: never fetch it."""

    rank: int
    url: str
    title: str
    resolved: bool = True


class ResultPage(Struct, frozen=True):
    """One saved result page or provider reply.

    `first_rank` is None where the page does not say which page of results it is; the ranks then
    count from 1. Otherwise they count from `first_rank`. `query` is "" where it is not shown.
    """

    engine: Engine
    status: Literal["ok", "no results", "captcha"]
    query: str = ""
    first_rank: int | None = None
    results: list[Hit] = []
    format: Literal["html", "serpapi", "dataforseo"] = "html"


class Search(Struct, frozen=True):
    """One term on one engine. `language` is ISO 639-1 ("ar"), `country` ISO 3166-1 ("SA").

    To resume, give the `pages_done` of the last `Searched` event stored, and in `seen` the
    addresses of all the hits stored so far.
    """

    key: int
    engine: Engine
    term: str
    language: str
    country: str
    depth: int = 100
    pages_done: int = 0
    seen: list[str] = []


class SearchLink(Struct, frozen=True):
    first_rank: int
    last_rank: int
    url: str


class Requests(Struct, frozen=True):
    """Result pages to pay for: `expected` if all are full, and never more than `most`."""

    expected: int
    most: int


def search_links(
    term: str, engine: Engine, language: str, country: str, depth: int = 100
) -> list[SearchLink]:
    """The result pages that a person opens and saves, ten ranks each. `country` may be ""."""
    links = []
    for skip in range(0, depth, PAGE_SIZE):
        if engine == "google":
            query = {"q": term, "hl": language, "gl": country.lower(), "start": str(skip)}
        else:
            query = {"q": term, "setlang": language, "cc": country.upper(), "first": str(skip + 1)}
        given = {name: value for name, value in query.items() if value}
        url = f"https://www.{engine}.com/search?{urlencode(given)}"
        links.append(SearchLink(skip + 1, min(skip + PAGE_SIZE, depth), url))
    return links


def pages_for(results: int) -> int:
    return math.ceil(max(results, 0) / PAGE_SIZE)


def requests_needed(provider: Provider, searches: Iterable[Search]) -> Requests:
    """What is left to pay for. DataForSEO takes one call a search, but bills each page in it."""
    expected = most = 0
    for search in searches:
        if provider == "dataforseo":
            left = allowed = 0 if search.pages_done else pages_for(search.depth)
        else:
            left = pages_for(search.depth - len(search.seen))
            allowed = max(pages_for(search.depth) + SPARE_PAGES - search.pages_done, 0)
        expected += min(left, allowed)
        most += allowed if left else 0
    return Requests(expected, most)
