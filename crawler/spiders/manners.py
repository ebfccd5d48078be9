"""Scrapy components that keep every request, redirects included, safe and polite."""

from collections.abc import Sequence
from typing import Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, StopDownload
from scrapy.resolver import CachingThreadedResolver
from twisted.internet.defer import Deferred
from twisted.internet.error import DNSLookupError

from crawler.addresses import host_of, site_of
from crawler.guard import Guard
from crawler.outcomes import Failure
from crawler.page.reading import is_page

ROBOTS_NAME = "Miyar"
LONGEST_DELAY = 30.0
_ASSETS = {"delay": 0, "concurrency": 4}


class Turned(IgnoreRequest):
    """Carries the guard's refusal through Scrapy."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def guard_of(crawler: Crawler) -> Guard:
    return Guard(*crawler.settings["MIYAR_GUARD"])


class GuardedResolver(CachingThreadedResolver):
    """Checks the very address that is then connected to, so a name cannot change in between."""

    # Twisted hides a look-up's error from the request, so refusals are noted here.
    refused: set[str] = set()
    guard: Guard

    @classmethod
    def from_crawler(cls, crawler: Crawler, reactor: Any) -> Self:
        resolver = super().from_crawler(crawler, reactor)
        resolver.guard = guard_of(crawler)
        return resolver

    def getHostByName(self, name: str, timeout: Sequence[int] = ()) -> Deferred[str]:
        def check(address: str) -> str:
            if self.guard.permits(name, address):
                return address
            self.refused.add(name.lower().rstrip("."))
            raise DNSLookupError(name)

        return super().getHostByName(name, timeout).addCallback(check)


class Manners:
    """The first downloader middleware. It sees each hop of a redirect, and robots.txt requests."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._guard = guard_of(crawler)
        crawler.signals.connect(self._keep_crawl_delay, signals.robots_parsed)
        crawler.signals.connect(self._skip_other_files, signals.headers_received)

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(crawler)

    def process_request(self, request: Request) -> None:
        if "visited" in request.meta:
            request.meta["visited"].append(request.url)
        try:
            self._guard.check(host_of(request.url))
        except Failure as failure:
            raise Turned(failure) from None
        slot = site_of(request.url)
        if not request.meta.get("is_page"):
            slot = f"assets of {slot}"
            self._downloader.per_slot_settings[slot] = _ASSETS
        request.meta["download_slot"] = slot

    @property
    def _downloader(self) -> Any:
        assert self._crawler.engine
        return self._crawler.engine.downloader

    def _keep_crawl_delay(self, robotparser: Any, request: Request) -> None:
        asked = min(robotparser.crawl_delay(ROBOTS_NAME) or 0, LONGEST_DELAY)
        if asked > self._crawler.settings.getfloat("DOWNLOAD_DELAY"):
            site = site_of(request.url)
            self._downloader.per_slot_settings[site] = {"delay": asked}
            if site in self._downloader.slots:
                self._downloader.slots[site].delay = asked

    def _skip_other_files(self, headers: Any, request: Request) -> None:
        """A film or a PDF is known by its headers; its body is never downloaded."""
        content_type = (headers.get("Content-Type") or b"").decode("latin-1")
        if request.meta.get("is_page") and not is_page(content_type):
            raise StopDownload(fail=False)
