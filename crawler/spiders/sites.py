"""Crawling whole sites: for their pages, their policies, or their texts."""

import hashlib
import re
from collections import deque
from urllib.parse import urljoin, urlsplit

from child.events import Emit, Event
from crawler.addresses import canonical_address, clean_address, host_of, site_of
from crawler.contract import CorpusText, Crawled, CrawlJob, Outcome, Policy, PolicyLink, Target
from crawler.lanes import Reporter, in_lanes
from crawler.outcomes import Failure
from crawler.page.policies import stated_policies
from crawler.page.reading import Wanted
from crawler.snapshots import failed, start_workers
from crawler.spiders.base import crawl
from crawler.spiders.pages import LANES, PageSpider, Visit, settings
from language.messages import message

_NOT_CONTENT = re.compile(
    r"\.(?:jpe?g|png|gif|webp|svg|ico|css|js|json|xml|rss|zip|rar|pdf|docx?|pptx?|xlsx?|mp[34]|apk)$"
    r"|/(?:wp-admin|wp-json|wp-login\.php|feed|log-?(?:in|out)|sign-?(?:in|up)|register|cart)(?:/|$)",
    re.IGNORECASE,
)
# These name a page that the crawl meets anyway, once for each comment or button on it.
_SAME_PAGE = re.compile(r"[?&](?:replytocom|share|print|add-to-cart)=")
# Links waiting for each request allowed. More would never be reached.
_WAITING = 3


def run(job: CrawlJob, emit: Emit) -> None:
    total = len(job.sites) * job.page_limit
    reporter = Reporter(emit, message("Crawling sites"), total)
    with start_workers(job.options, total) as workers:
        crawl(SiteSpider, settings(job.options), job=job, reporter=reporter, workers=workers)


class Site:
    """What is known of one site so far, and what to visit next."""

    def __init__(self, url: str, job: CrawlJob) -> None:
        self.waiting = deque([url])
        self.requests = self.pages = 0
        self.first_failure: Failure | None = None
        self._job = job
        self._host = ""
        self._queued: set[str] = set()
        self._read: set[str] = set()
        self._leads: set[str] = set()
        self._dead: set[str] = set()
        self._linked: dict[PolicyLink, None] = {}
        self._stated: dict[Policy, PolicyLink] = {}

    def note_failure(self, url: str, failure: Failure) -> None:
        self.first_failure = self.first_failure or failure
        if failure.outcome is Outcome.NOT_FOUND:
            self._dead.add(url)
        # A dead article says nothing of whether its site has policies.
        if self.requests == 1 and self._job.purpose == "policies" and failure.status:
            self._queue([urljoin(clean_address(url), "/")])

    def note_visit(self, url: str, visit: Visit) -> bool:
        """Learn from a page. False if it was read before, or redirected to another site."""
        final, reading = visit.document.url, visit.reading
        self._host = self._host or _host(final)
        name = canonical_address(final)
        if name in self._read or site_of(final) != site_of(f"//{self._host}"):
            return False
        self._read.add(name)
        self._queued |= {name, canonical_address(clean_address(url))}
        if reading.failure and reading.failure.outcome is not Outcome.NO_TEXT:
            self.note_failure(url, reading.failure)
            return True
        self.pages += 1
        if len(self._linked) < 100:
            self._linked |= dict.fromkeys(reading.policy_links)
        if reading.snapshot and (url in self._leads or any(p.url == url for p in self._linked)):
            self._stated = {
                p.kind: p for p in stated_policies(final, reading.snapshot.text)
            } | self._stated
        self._leads.update(reading.leads[:20])
        if self._job.purpose == "policies":
            linked = [link.url for link in reading.policy_links]
            self._queue([*linked, urljoin(final, "/"), *reading.leads])
        else:
            self._queue([link for link in reading.links if self._is_content(link)])
        return True

    def policies(self) -> list[PolicyLink]:
        """A page of its own comes before a statement on another page."""
        best = dict(self._stated)
        best |= {link.kind: link for link in reversed(self._linked) if link.url not in self._dead}
        return [best[kind] for kind in Policy if kind in best]

    def _is_content(self, url: str) -> bool:
        is_other = _NOT_CONTENT.search(urlsplit(url).path) or _SAME_PAGE.search(url)
        return _host(url) == self._host and not is_other

    def _queue(self, urls: list[str]) -> None:
        for url in urls:
            name = canonical_address(url)
            if name not in self._queued and len(self.waiting) < _WAITING * self._job.page_limit:
                self._queued.add(name)
                self.waiting.append(url)


class SiteSpider(PageSpider):
    name = "sites"
    job: CrawlJob

    async def visit_all(self) -> None:
        self._texts: set[bytes] = set()
        await in_lanes(self._crawl, self.job.sites, LANES)

    async def _crawl(self, target: Target) -> None:
        job, site = self.job, Site(target.url, self.job)
        wanted = Wanted(job.options.language, job.purpose == "pages", job.purpose != "policies")
        while site.waiting and site.requests < job.page_limit:
            site.requests += 1
            url = site.waiting.popleft()
            try:
                visit = await self.visit(url, wanted)
            except Failure as failure:
                site.note_failure(url, failure)
                events = [failed(target.key, url, failure)] if job.purpose == "pages" else []
                await self.reporter.send(*events)
                continue
            is_new = site.note_visit(url, visit)
            await self.reporter.send(*await self._results(target.key, url, visit) if is_new else ())
        await self.reporter.send(_summary(target.key, site), steps=job.page_limit - site.requests)

    async def _results(self, key: int, url: str, visit: Visit) -> list[Event]:
        if self.job.purpose == "pages":
            return [await self.fetched(key, url, visit)]
        page, language = visit.reading.snapshot, self.job.options.language
        if self.job.purpose != "corpus" or not page or language not in ("", page.language):
            return []
        digest = hashlib.blake2b(page.text.encode(), digest_size=12).digest()
        if digest in self._texts:
            return []
        self._texts.add(digest)
        return [CorpusText(key, visit.document.url, page.title, page.text, page.signature)]


def _summary(key: int, site: Site) -> Crawled:
    failure = None if site.pages else site.first_failure
    return Crawled(
        key=key,
        outcome=failure.outcome if failure else Outcome.OK,
        cause=failure.cause if failure else message("Pages read: %(pages)s.", pages=site.pages),
        pages=site.pages,
        reached_limit=bool(site.waiting),
        policies=site.policies(),
    )


def _host(url: str) -> str:
    return host_of(url).removeprefix("www.")
