"""Crawling whole sites: for their pages, their policy pages, or texts for the corpus."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Min, Q, QuerySet

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import Crawl, Page
from annotator.models.studies import Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import copies, corpus, fetching, pages, snapshots
from annotator.services.collection.snapshots import Arrival
from crawler import contract
from language.messages import Refused, message

MAX_PAGES = 10_000
MAX_SITES = 5_000
POLICY_PAGES = 8
TITLES = {
    Crawl.Purpose.PAGES.value: message("Crawl sites for pages"),
    Crawl.Purpose.POLICIES.value: message("Find policy pages"),
    Crawl.Purpose.CORPUS.value: message("Crawl sites for the corpus"),
}


@transaction.atomic
def start(*, by: User, study: Study, urls: Sequence[str], purpose: str, page_limit: int) -> Job:
    access.require_lead(by, study)
    if len(urls) > MAX_SITES or not 1 <= page_limit <= MAX_PAGES:
        raise Refused(
            "A crawl takes up to %(sites)s sites, and from 1 to %(pages)s pages of each.",
            sites=MAX_SITES,
            pages=MAX_PAGES,
        )
    given = {"purpose": purpose, "page_limit": page_limit}
    job = jobs.enqueue(
        by=by, study=study, kind="crawl", title=TITLES[purpose], queue=Queue.CRAWL, **given
    )
    distinct = {pages.address_key(url): url for url in urls}.values()
    Crawl.objects.bulk_create(
        Crawl(study=study, job=job, url=url, site=contract.site_of(url), purpose=purpose)
        for url in distinct
    )
    history.record(study, by, message("Sites to crawl: %(sites)s.", sites=len(distinct)))
    return job


def lacking_policies(study: Study) -> QuerySet[Page]:
    """One included page of each site that no crawl has read or is about to."""
    covered = study.crawls.filter(Q(outcome=contract.Outcome.OK) | Q(job__state__in=Job.ACTIVE))
    included = study.pages.filter(decision=Page.Decision.INCLUDED).exclude(url="")
    firsts = included.exclude(site__in=covered.values("site")).values("site").annotate(at=Min("pk"))
    return Page.objects.filter(pk__in=firsts.values("at"))


def find_policies(*, by: User, study: Study) -> Job:
    access.require_lead(by, study)
    urls = list(lacking_policies(study).order_by("pk").values_list("url", flat=True)[:MAX_SITES])
    if not urls:
        raise Refused("Every site of the included pages has been looked through.")
    purpose = Crawl.Purpose.POLICIES
    return start(by=by, study=study, urls=urls, purpose=purpose, page_limit=POLICY_PAGES)


def crawl(attempt: Attempt, purpose: Any, page_limit: int) -> None:
    """Another attempt starts the unfinished sites again, and keeps nothing twice."""
    study = attempt.job.study
    left = attempt.job.crawls.filter(outcome="").values_list("pk", "url")
    options = fetching.options(study, assets=purpose == Crawl.Purpose.PAGES)
    job = contract.CrawlJob([contract.Target(*row) for row in left], purpose, page_limit, options)
    events = attempt.run(contract.MODULE, job, contract.EVENTS) if job.sites else ()
    # A site counts as finished only once its last pages are stored.
    while ended := _store_until_a_site_ends(attempt, events):
        with attempt.writing():
            _finish(ended)
    if purpose == Crawl.Purpose.PAGES:
        copies.group(attempt)


def _store_until_a_site_ends(attempt: Attempt, events: Iterable[Any]) -> contract.Crawled | None:
    study, ended = attempt.job.study, None

    def fetched() -> Iterator[contract.Fetched]:
        nonlocal ended
        for event in events:
            if isinstance(event, contract.Crawled):
                ended = event
                return
            if isinstance(event, contract.Fetched):
                yield event
            else:
                with attempt.writing():
                    corpus.keep(study, [(event.text, event.url)])

    snapshots.store(attempt, fetched(), partial(_unsaved_pages, study))
    return ended


def _unsaved_pages(study: Study, arrivals: Sequence[Arrival]) -> Iterable[tuple[Page, Arrival]]:
    urls = [contract.clean_address(arrival.event.url) for arrival in arrivals]
    wanted = [pages.new_page(study, url, source=Page.Source.CRAWL) for url in urls]
    found, _ = pages.find_or_add(study, wanted)
    pairs = zip(found, arrivals, strict=True)
    return {page.pk: (page, arrival) for page, arrival in pairs if not page.snapshot_id}.values()


def _finish(event: contract.Crawled) -> None:
    Crawl.objects.filter(pk=event.key).update(
        outcome=event.outcome.value,
        cause=event.cause,
        pages=event.pages,
        reached_limit=event.reached_limit,
        policies=event.policies,
    )
