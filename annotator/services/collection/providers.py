"""Searching through a provider. Its key goes from its row to the child, and no further."""

from collections.abc import Sequence
from typing import cast
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import F, QuerySet
from django.views.decorators.debug import sensitive_variables

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.searches import PROVIDERS, Hit, Search, SearchAccount
from annotator.models.studies import Study
from annotator.services import history, jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import fetching, searches
from crawler import contract
from language.messages import Refused, message

FINAL = [end.value for end in contract.SearchEnd if end.is_final]


@sensitive_variables()
def save_account(
    *, by: User, provider: str, secret: str, login: str = "", base_url: str = ""
) -> None:
    access.require_admin(by)
    values = {"secret": secret, "login": login, "base_url": base_url}
    SearchAccount.objects.update_or_create(provider=provider, defaults=values)


def remove_account(*, by: User, provider: str) -> None:
    access.require_admin(by)
    SearchAccount.objects.filter(provider=provider).delete()


def with_account() -> list[str]:
    return list(SearchAccount.objects.order_by("pk").values_list("provider", flat=True))


def unfinished(study: Study, provider: str) -> QuerySet[Search]:
    """Those that nobody is working on."""
    running = Job.objects.filter(state__in=Job.ACTIVE)
    return study.searches.filter(provider=provider).exclude(end__in=FINAL).exclude(job__in=running)


def requests_needed(study: Study, provider: contract.Provider) -> contract.Requests:
    return contract.requests_needed(provider, _as_left(unfinished(study, provider)))


@transaction.atomic
def start(*, by: User, study: Study, provider: contract.Provider, most: int) -> Job:
    """Start or resume. `most` is the number of requests that the lead saw and agreed to."""
    access.require_lead(by, study)
    study.lock()
    _account(provider)
    left = unfinished(study, provider)
    if not left.exists():
        raise Refused("These searches are finished or already running.")
    if (needed := requests_needed(study, provider).most) > most:
        raise Refused("The searches now take up to %(most)s requests. Confirm again.", most=needed)
    title = message("Search with %(provider)s", provider=PROVIDERS[provider])
    job = jobs.enqueue(
        by=by, study=study, kind="search", title=title, queue=Queue.CRAWL, provider=provider
    )
    left.update(job=job, end="", cause=None)
    started = message(
        "Started searching with %(provider)s: %(most)s requests at most.",
        provider=PROVIDERS[provider],
        most=needed,
    )
    history.record(study, by, started)
    return job


@sensitive_variables()
def search(attempt: Attempt, provider: contract.Provider) -> None:
    """Every paid page is stored as it arrives, so another attempt goes on after it."""
    job, account = attempt.job, _account(provider)
    left = job.searches.exclude(end__in=FINAL)
    rows = left.select_related("study").in_bulk()
    asked = contract.SearchJob(
        provider, account.secret, _as_left(left), account.login, account.base_url
    )
    for event in attempt.run(contract.MODULE, asked, contract.EVENTS) if rows else ():
        with attempt.writing():
            searches.add_hits(rows[event.key], event.hits)
            Search.objects.filter(pk=event.key).update(
                pages_done=event.pages_done,
                paid=F("paid") + event.paid,
                end=event.end.value if event.end else "",
                cause=event.cause,
            )
    with attempt.writing():
        fetching.fetch_new(job.created_by, job.study)
    if (stopped := left.first()) and stopped.cause:
        raise Refused.because(stopped.cause)


def _account(provider: str) -> SearchAccount:
    account = SearchAccount.objects.filter(provider=provider).first()
    if not account:
        raise Refused("The search provider's key is missing. An admin can enter it.")
    only = settings.MIYAR_CRAWL_ONLY
    if only and urlsplit(account.base_url).hostname not in only:
        raise Refused(
            "MIYAR_CRAWL_ONLY is set, so the account needs a service address on one of its hosts."
        )
    return account


def _as_left(left: QuerySet[Search]) -> list[contract.Search]:
    rows: Sequence[Search] = list(left.select_related("term").order_by("pk"))
    seen: dict[int, list[str]] = {row.pk: [] for row in rows}
    for key, url in Hit.objects.filter(search__in=rows).order_by("pk").values_list("search", "url"):
        seen[key].append(url)
    return [
        contract.Search(
            key=row.pk,
            engine=cast(contract.Engine, row.engine),
            term=row.term.text,
            language=row.language,
            country=row.country,
            depth=row.depth,
            pages_done=row.pages_done,
            seen=seen[row.pk],
        )
        for row in rows
    ]
