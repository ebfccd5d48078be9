"""Buying search results from SerpApi and DataForSEO."""

import asyncio
import base64
import logging
from typing import Any, NoReturn, TypeVar
from urllib.parse import quote, quote_plus, urlencode

import iso3166
import msgspec
from scrapy import Request
from scrapy import exceptions as errors

from child.events import Emit
from crawler.addresses import canonical_address, clean_address
from crawler.contract import MAX_DEPTH, Hit, Search, Searched, SearchEnd, SearchJob
from crawler.lanes import Reporter, in_lanes
from crawler.markup import tidy
from crawler.search.replies import PARTIAL_RESULTS, DataForSeoReply, SerpApiReply, Task
from crawler.search.terms import PAGE_SIZE, SPARE_PAGES, pages_for
from crawler.spiders.base import JobSpider, crawl
from language.messages import Message, Refused, message

_SETTINGS = {
    # Retrying costs money, so it is decided here. A redirect would take the key elsewhere.
    "RETRY_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    # On a connection that the provider has dropped, a POST fails and a GET is sent twice.
    "CONNECTION_KEEPALIVE_TIMEOUT": 0,
    "DOWNLOAD_MAXSIZE": 20_000_000,
    # SerpApi's key is in the address, and Scrapy logs addresses.
    "LOG_ENABLED": False,
    "LOG_INSTALL_ROOT_HANDLER": False,
}
_SEARCHES_AT_ONCE = 2
_ENGINE_FAILURE, _PAYMENT, _BAD_LOGIN = 40101, (40200, 40210), (40100, 40104)
_RATE_LIMITS = (40202, 40209)

T = TypeVar("T")


class Stop(Exception):
    """A request that brought no results."""

    def __init__(self, end: SearchEnd, words: str, *, retry: bool = False, paid: int = 0) -> None:
        self.end = end
        self.words = words
        self.retry = retry
        self.paid = paid


def run(job: SearchJob, emit: Emit) -> None:
    for search in job.searches:
        _check(search, job)
    logging.disable()
    reporter = Reporter(emit, message("Searching"), len(job.searches))
    spider = SerpApiSpider if job.provider == "serpapi" else DataForSeoSpider
    crawl(spider, _SETTINGS | {"DOWNLOAD_TIMEOUT": job.timeout}, job=job, reporter=reporter)


def _check(search: Search, job: SearchJob) -> None:
    if not job.secret.strip() or (job.provider == "dataforseo" and not job.login.strip()):
        raise Refused("The search provider's key is missing. An admin can enter it.")
    if not search.term.strip():
        raise Refused("A search term is empty.")
    if not 1 <= search.depth <= MAX_DEPTH:
        raise Refused("A search goes from 1 to %(most)s results deep.", most=MAX_DEPTH)
    is_needed = search.country or job.provider == "dataforseo"
    if is_needed and search.country.upper() not in iso3166.countries_by_alpha2:
        raise Refused("“%(code)s” is not a country's code, such as SA.", code=search.country)


class ProviderSpider(JobSpider):
    job: SearchJob
    reporter: Reporter
    base_url: str
    # A bad key or an empty account ends every search, not just the one that met it.
    _halt: Stop | None = None

    async def ask(self, search: Search, pages_done: int, seen: set[str]) -> Searched:
        """Make one request. Raises Stop if it brings nothing to keep."""
        raise NotImplementedError

    async def work(self) -> None:
        await in_lanes(self._search, self.job.searches, _SEARCHES_AT_ONCE)

    async def _search(self, search: Search) -> None:
        pages_done, seen = search.pages_done, set(map(_name, search.seen))
        failures = billed = 0
        while True:
            try:
                if self._halt:
                    raise self._halt
                event, failures = await self.ask(search, pages_done, seen), 0
            except Stop as stop:
                failures, billed = failures + 1, billed + bool(stop.paid)
                event = Searched(key=search.key, pages_done=pages_done, paid=stop.paid)
                if not stop.retry or failures > self.job.retries or billed > 1:
                    event = self._stopped(event, stop)
            if event.end or event.paid or not failures:
                await self.reporter.send(event, steps=1 if event.end else 0)
            if event.end:
                return
            pages_done = event.pages_done
            await asyncio.sleep(self.job.retry_wait * 2 ** (failures - 1) if failures else 0)

    def _stopped(self, event: Searched, stop: Stop) -> Searched:
        if stop.end in (SearchEnd.BAD_KEY, SearchEnd.NO_CREDIT, SearchEnd.RATE_LIMIT):
            self._halt = Stop(stop.end, stop.words)
        cause = _cause(stop.end, self._redacted(stop.words))
        return msgspec.structs.replace(event, end=stop.end, cause=cause)

    async def call(self, path: str, reply_type: type[T], **request: Any) -> tuple[int, T | None]:
        """The HTTP status, and the reply if it can be read."""
        try:
            url = (self.job.base_url or self.base_url).rstrip("/") + path
            response = await self.download(Request(url, **request))
        except Exception as error:
            # Any other request may have arrived and been billed. The error's text holds the key.
            unsent = errors.CannotResolveHostError | errors.DownloadConnectionRefusedError
            raise Stop(
                SearchEnd.ERROR, type(error).__name__, retry=isinstance(error, unsent)
            ) from None
        try:
            return response.status, msgspec.json.decode(
                response.body, type=reply_type, strict=False
            )
        except (msgspec.DecodeError, RecursionError, UnicodeError):
            return response.status, None

    @property
    def basic(self) -> str:
        return base64.b64encode(f"{self.job.login.strip()}:{self.secret}".encode()).decode()

    @property
    def secret(self) -> str:
        return self.job.secret.strip()

    def _redacted(self, words: str) -> str:
        secrets = (self.basic, quote_plus(self.secret), quote(self.secret), self.secret)
        for secret in filter(None, (*secrets, self.job.login.strip())):
            words = words.replace(secret, "…")
        return tidy(words)[:300]


class SerpApiSpider(ProviderSpider):
    name = "serpapi"
    base_url = "https://serpapi.com"

    async def ask(self, search: Search, pages_done: int, seen: set[str]) -> Searched:
        allowed = pages_for(search.depth) + SPARE_PAGES
        # Hits whose links differ but lead to one page were stored once, so `seen` counts ranks.
        if len(seen) >= search.depth or pages_done >= allowed:
            end = SearchEnd.DEPTH if len(seen) >= search.depth else SearchEnd.PAGE_LIMIT
            return _ended(search, [], pages_done, 0, end)
        query = urlencode(self._parameters(search, pages_done * PAGE_SIZE))
        status, reply = await self.call(f"/search.json?{query}", SerpApiReply)
        if status != 200 or not reply or not reply.succeeded:
            self._stop(status, reply.error if reply else "")
        found, hits = reply.hits(search.engine, 1), []
        for hit in found:
            name = _name(hit.url) or f"no link at {len(seen)}"
            if name not in seen and len(seen) < search.depth:
                seen.add(name)
                hits.append(msgspec.structs.replace(hit, rank=len(seen)))
        ends = {
            SearchEnd.DEPTH: len(seen) >= search.depth,
            SearchEnd.REPEATED: found and not hits,
            SearchEnd.NO_MORE: not found or not reply.serpapi_pagination.next,
            SearchEnd.PAGE_LIMIT: pages_done + 1 >= allowed,
        }
        reached = next((end for end, is_reached in ends.items() if is_reached), None)
        return _ended(search, hits, pages_done + 1, 1, reached)

    def _parameters(self, search: Search, skip: int) -> dict[str, Any]:
        asked: dict[str, Any] = {"engine": search.engine, "q": search.term, "api_key": self.secret}
        if search.engine == "google":
            asked |= {"hl": search.language, "gl": search.country.lower(), "start": skip}
        elif search.language and search.country:
            asked |= {"mkt": f"{search.language}-{search.country.upper()}", "first": skip + 1}
        else:
            asked |= {"cc": search.country.upper(), "first": skip + 1}
        return {name: value for name, value in asked.items() if value != ""}

    def _stop(self, status: int, error: str) -> NoReturn:
        words = error or f"HTTP {status}"
        if status in (401, 403):
            raise Stop(SearchEnd.BAD_KEY, words)
        if "out of searches" in error.lower():
            raise Stop(SearchEnd.NO_CREDIT, words)
        if status == 429:
            raise Stop(SearchEnd.RATE_LIMIT, words, retry=True)
        # SerpApi bills only successful searches.
        raise Stop(SearchEnd.ERROR, words, retry=status >= 500 or (status == 200 and bool(error)))


class DataForSeoSpider(ProviderSpider):
    name = "dataforseo"
    base_url = "https://api.dataforseo.com"

    async def ask(self, search: Search, pages_done: int, seen: set[str]) -> Searched:
        if pages_done:
            end = SearchEnd.DEPTH if len(search.seen) >= search.depth else SearchEnd.NO_MORE
            return _ended(search, [], pages_done, 0, end)
        pages = pages_for(search.depth)
        status, reply = await self.call(
            f"/v3/serp/{search.engine}/organic/live/advanced",
            DataForSeoReply,
            method="POST",
            headers={"Authorization": f"Basic {self.basic}", "Content-Type": "application/json"},
            body=msgspec.json.encode([self._task(search, pages)]),
        )
        task = reply.all_tasks()[0] if reply else Task(0, f"HTTP {status}")
        if status != 200 or not task.succeeded:
            self._stop(status, task)
        hits = [hit for hit in task.hits(search.engine) if hit.rank <= search.depth]
        read = task.found.pages_count or (pages if hits else 1)
        if len(hits) >= search.depth:
            return _ended(search, hits, read, read, SearchEnd.DEPTH)
        if task.status_code == PARTIAL_RESULTS:
            cause = message("The provider could read only some of the result pages.")
            partial = _ended(search, hits, read, read, SearchEnd.NO_MORE)
            return msgspec.structs.replace(partial, cause=cause)
        is_capped = hits and task.found.pages_count == pages
        return _ended(
            search, hits, read, read, SearchEnd.PAGE_LIMIT if is_capped else SearchEnd.NO_MORE
        )

    def _task(self, search: Search, pages: int) -> dict[str, Any]:
        country = iso3166.countries_by_alpha2[search.country.upper()]
        return {
            # The provider URL-decodes the keyword.
            "keyword": search.term.replace("%", "%25").replace("+", "%2B"),
            # Google's geographical target for a country is 2000 plus its ISO number.
            "location_code": 2000 + int(country.numeric),
            "language_code": search.language,
            "depth": search.depth,
            # Left out, this is 1 for Bing whatever the depth.
            "max_crawl_pages": pages,
        }

    def _stop(self, status: int, task: Task) -> NoReturn:
        code, words = task.status_code, task.status_message
        if status == 401 or code in _BAD_LOGIN:
            raise Stop(SearchEnd.BAD_KEY, words)
        if status == 402 or code in _PAYMENT:
            raise Stop(SearchEnd.NO_CREDIT, words)
        if status == 429 or code in _RATE_LIMITS:
            raise Stop(SearchEnd.RATE_LIMIT, words, retry=True)
        is_billed = code == _ENGINE_FAILURE
        retry = is_billed or status >= 500 or code >= 50000
        raise Stop(SearchEnd.ERROR, words, retry=retry, paid=int(is_billed))


def _name(url: str) -> str:
    try:
        return canonical_address(clean_address(url))
    except Refused:
        return url


def _ended(
    search: Search, hits: list[Hit], done: int, paid: int, end: SearchEnd | None
) -> Searched:
    cause = _cause(end, "") if end else None
    return Searched(key=search.key, hits=hits, pages_done=done, paid=paid, end=end, cause=cause)


def _cause(end: SearchEnd, words: str) -> Message:
    return {
        SearchEnd.DEPTH: message("The search went as deep as asked."),
        SearchEnd.NO_MORE: message("The engine has no more results."),
        SearchEnd.REPEATED: message("The engine repeated results that it had already given."),
        SearchEnd.PAGE_LIMIT: message("Every result page allowed was read, and some were short."),
        SearchEnd.NO_CREDIT: message("The provider's account is empty. Top it up and resume."),
        SearchEnd.BAD_KEY: message("The provider refused the key. An admin can enter another."),
        SearchEnd.RATE_LIMIT: message("The provider's rate limit was reached. Resume later."),
        SearchEnd.ERROR: message("The search failed: %(cause)s", cause=words),
    }[end]
