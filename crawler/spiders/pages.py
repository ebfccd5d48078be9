"""Fetching addresses and making their snapshots."""

import contextlib
import itertools
from collections import Counter
from typing import Any, NamedTuple

from msgspec.structs import replace
from scrapy import Request
from scrapy import exceptions as errors
from scrapy.http import Response

from child.events import Emit
from crawler.addresses import clean_address, host_of, site_of
from crawler.contract import Fetched, FetchJob, Options, Outcome, Target
from crawler.embedding import MAX_ASSET, Embedder, Source
from crawler.guard import Guard, private
from crawler.lanes import Reporter, in_lanes
from crawler.markup import Document
from crawler.outcomes import Failure, for_status, timed_out, too_large
from crawler.page.reading import Reading, Wanted, is_page, not_a_page, read_page
from crawler.snapshots import completed, failed, start_workers, succeeded
from crawler.spiders.base import JobSpider, crawl
from crawler.spiders.manners import ROBOTS_NAME, GuardedResolver, Manners, Turned
from crawler.spiders.rendering import Renderer, rendering
from crawler.workers import Workers
from language.messages import Refused, message

LANES = 24
MAX_REDIRECTS = 10
HOPELESS = 50
"""A host that has refused this many styles and images, and served none, is asked for no more."""
_UNUSED = [
    f"scrapy.downloadermiddlewares.{name}Middleware"
    for name in ("offsite.Offsite", "httpauth.HttpAuth", "jsonvalidation.JsonValidation")
]


class Visit(NamedTuple):
    document: Document
    status: int
    reading: Reading


def run(job: FetchJob, emit: Emit) -> None:
    reporter = Reporter(emit, message("Fetching pages"), len(job.targets))
    with start_workers(job.options, len(job.targets)) as workers:
        crawl(FetchSpider, settings(job.options), job=job, reporter=reporter, workers=workers)


def settings(options: Options) -> dict[str, Any]:
    return {
        "MIYAR_GUARD": (options.allow, options.only_hosts),
        "TWISTED_DNS_RESOLVER": GuardedResolver,
        "DOWNLOADER_MIDDLEWARES": {Manners: 10} | dict.fromkeys(_UNUSED),
        # A proxy would look names up itself, out of the guard's sight.
        "HTTPPROXY_ENABLED": False,
        "ROBOTSTXT_OBEY": True,
        "ROBOTSTXT_USER_AGENT": ROBOTS_NAME,
        "DOWNLOAD_DELAY": options.delay,
        "DOWNLOAD_DELAY_JITTER": 0,
        "CONCURRENT_REQUESTS": 64,
        "CONCURRENT_REQUESTS_PER_DOMAIN": max(options.per_host, 1),
        "DOWNLOAD_TIMEOUT": options.timeout,
        "DNS_TIMEOUT": options.timeout,
        "DOWNLOAD_MAXSIZE": options.max_bytes,
        "RETRY_TIMES": options.retries,
        "REDIRECT_MAX_TIMES": MAX_REDIRECTS,
        # A longer wait is a page to read that later reloads or moves on.
        "METAREFRESH_MAXDELAY": 6,
        "DEFAULT_REQUEST_HEADERS": {
            "Accept": "text/html,application/xhtml+xml,*/*;q=0.8",
            "Accept-Language": f"{options.language},*;q=0.5" if options.language else "*",
        },
        # Every failure is reported in an event.
        "LOG_LEVEL": "CRITICAL",
    }


class PageSpider(JobSpider):
    job: Any
    reporter: Reporter
    workers: Workers
    _renderer: Renderer | None
    _embedder: Embedder | None

    async def visit_all(self) -> None:
        raise NotImplementedError

    async def work(self) -> None:
        options = self.job.options
        self._guard = Guard(options.allow, options.only_hosts)
        self._misses: Counter[str] = Counter()
        self._serving: set[str] = set()
        self._embedder = None
        if options.assets:
            source = Source(self._may_have, self._asset)
            self._embedder = Embedder(source, self.workers, 2 * options.timeout)
        browser = rendering(self.download, options) if options.render else contextlib.nullcontext()
        async with browser as self._renderer:
            await self.visit_all()

    async def visit(self, url: str, wanted: Wanted) -> Visit:
        """Raises Failure, which says where the address led."""
        visited: list[str] = []
        status = None
        try:
            response = await self._page(url, visited)
            status, document = response.status, _document(response)
            if not 200 <= status < 300:
                raise for_status(status)
            if not is_page(document.content_type):
                raise not_a_page(document.content_type)
            if self._renderer:
                document = await self._renderer.render(document)
            return Visit(document, status, await self.workers.run(read_page, document, wanted))
        except Failure as failure:
            failure.url, failure.status = visited[-1] if visited else "", status
            raise

    async def fetched(self, key: int, url: str, visit: Visit) -> Fetched:
        try:
            snapshot = await completed(visit.reading, visit.document, self._embedder)
        except Failure as failure:
            failure.url, failure.status = visit.document.url, visit.status
            return failed(key, url, failure)
        snapshot = replace(snapshot, rendered=self._renderer is not None)
        return succeeded(key, url, visit.document.url, snapshot, visit.reading, visit.status)

    async def _page(self, url: str, visited: list[str]) -> Response:
        try:
            request = Request(clean_address(url), meta={"is_page": True, "visited": visited})
        except Refused as refusal:
            raise Failure(Outcome.BAD_ADDRESS, refusal.message) from None
        try:
            return await self.download(request)
        except Exception as error:
            host = host_of(visited[-1] if visited else request.url)
            raise _failure(error, host, self.job.options) from None

    def _may_have(self, url: str) -> bool:
        host = host_of(url)
        is_hopeless = self._misses[host] >= HOPELESS and host not in self._serving
        return url.startswith("http") and self._guard.lists(host) and not is_hopeless

    async def _asset(self, url: str) -> Document | None:
        if not self._may_have(url):
            return None
        meta = {"download_maxsize": MAX_ASSET, "dont_retry": True}
        with contextlib.suppress(Exception):
            response = await self.download(Request(url, headers={"Accept": "*/*"}, meta=meta))
            if response.status == 200:
                self._serving.add(host_of(url))
                return _document(response)
        self._misses[host_of(url)] += 1
        return None


class FetchSpider(PageSpider):
    name = "pages"
    job: FetchJob

    async def visit_all(self) -> None:
        await in_lanes(self._fetch, _taking_turns(self.job.targets), LANES)

    async def _fetch(self, target: Target) -> None:
        try:
            visit = await self.visit(target.url, Wanted(self.job.options.language))
        except Failure as failure:
            await self.reporter.send(failed(target.key, target.url, failure))
        else:
            await self.reporter.send(await self.fetched(target.key, target.url, visit))


def _taking_turns(targets: list[Target]) -> list[Target]:
    """Each site's pages spread evenly, so that the lanes do not all wait for one site."""
    sites = [site_of(target.url) for target in targets]
    totals = Counter(sites)
    turns = {site: itertools.count() for site in totals}
    places = [next(turns[site]) / totals[site] for site in sites]
    return [targets[at] for at in sorted(range(len(targets)), key=places.__getitem__)]


def _document(response: Response) -> Document:
    content_type = (response.headers.get("Content-Type") or b"").decode("latin-1")
    return Document(response.body, content_type, response.url)


def _failure(error: Exception, host: str, options: Options) -> Failure:
    words = str(error).lower()
    if isinstance(error, Turned):
        return error.failure
    if isinstance(error, errors.CannotResolveHostError):
        if host in GuardedResolver.refused:
            return private(host)
        return Failure(Outcome.UNREACHABLE, message("No site is named %(host)s.", host=host))
    if isinstance(error, errors.DownloadTimeoutError):
        return timed_out(options.timeout)
    if isinstance(error, errors.IgnoreRequest) and "robots.txt" in words:
        return Failure(Outcome.ROBOTS, message("The site's robots.txt forbids fetching this page."))
    if isinstance(error, errors.IgnoreRequest) and "redirections" in words:
        return Failure(Outcome.REDIRECTS, message("The address redirects without end."))
    is_inflated = isinstance(error, errors.IgnoreRequest) and "size" in words
    if is_inflated or isinstance(error, errors.DownloadCancelledError):
        return too_large(options.max_bytes)
    if "certificate" in words or "verificationerror" in words:
        cause = message("The certificate of %(host)s could not be verified.", host=host)
        return Failure(Outcome.CERTIFICATE, cause)
    detail = type(error).__name__
    cause = message("The connection to %(host)s failed (%(error)s).", host=host, error=detail)
    return Failure(Outcome.UNREACHABLE, cause)
