"""Planning searches, and keeping their hits."""

from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

from django.db import transaction
from django.db.models import OuterRef, QuerySet

from annotator import access
from annotator.models.accounts import User
from annotator.models.pages import Page, Snapshot
from annotator.models.searches import Hit, SavedResults, Search
from annotator.models.studies import Study, Term
from annotator.services import history
from annotator.services.collection import pages, ranks, snapshots
from crawler import contract
from language.messages import Refused, message


@transaction.atomic
def plan(
    *,
    by: User,
    study: Study,
    terms: Sequence[Term],
    engines: Sequence[str],
    language: str,
    country: str,
    depth: int,
    provider: str = "",
) -> list[Search]:
    """Nothing is paid for yet. A search that a provider has begun keeps its depth."""
    access.require_lead(by, study)
    study.lock()
    if not 1 <= depth <= contract.MAX_DEPTH:
        raise Refused("A search goes from 1 to %(most)s results deep.", most=contract.MAX_DEPTH)
    if provider == "dataforseo" and not country:
        raise Refused("DataForSEO needs a country.")
    place: dict[str, Any] = {"language": language, "country": country, "provider": provider}
    planned = []
    for term, engine in product(terms, engines):
        search, _ = study.searches.get_or_create(term=term, engine=engine, **place)
        if not search.pages_done and not (search.job and search.job.is_active):
            search.depth = depth
            search.save(update_fields=["depth"])
        elif depth > search.depth:
            raise Refused(
                "The search for “%(term)s” was bought %(depth)s results deep, and ranks from "
                "another day would not continue it. To go deeper, use saved result pages or the "
                "other provider.",
                term=term.text,
                depth=search.depth,
            )
        if not provider:
            ranks.note_end(search)
        planned.append(search)
    history.record(study, by, message("Searches planned: %(searches)s.", searches=len(planned)))
    return planned


@transaction.atomic
def remove(*, by: User, search: Search) -> None:
    access.require_lead(by, search.study)
    search.study.lock()
    if search.paid or search.hits.exists() or (search.job and search.job.is_active):
        raise Refused("A search that is running, was paid for or has results must stay.")
    search.delete()
    history.record(
        search.study, by, message("Removed a search for “%(term)s”.", term=search.term.text)
    )


def add_hits(
    search: Search, hits: Sequence[contract.Hit], file: SavedResults | None = None
) -> list[Hit]:
    """Each hit is kept, also where several lead to one page. Needs a transaction."""
    wanted = {hit: page for hit in hits if (page := _page_for(search, hit))}
    found, _ = pages.find_or_add(search.study, list(wanted.values()))
    page_of = dict(zip(wanted, found, strict=True))
    Page.objects.filter(pk__in=[page.pk for page in found], term=None).update(term=search.term_id)
    return Hit.objects.bulk_create(
        Hit(search=search, file=file, page=page_of.get(h), rank=h.rank, url=h.url, title=h.title)
        for h in hits
    )


def _page_for(search: Search, hit: contract.Hit) -> Page | None:
    try:
        url = contract.clean_address(hit.url if hit.resolved else "")
    except Refused:
        return None
    return pages.new_page(
        search.study, url, title=hit.title, source=Page.Source.SEARCH, term_id=search.term_id
    )


@transaction.atomic
def remove_file(*, by: User, file: SavedResults) -> None:
    """Take back an upload, and the pages that only it found, unless they are in use."""
    search, study = file.search, file.search.study
    access.require_lead(by, study)
    study.lock()
    found = study.pages.filter(pk__in=list(file.hits.values_list("page", flat=True)))
    file.delete()
    first_hit = Hit.objects.filter(page=OuterRef("pk")).order_by("pk").values("search__term")[:1]
    found.filter(term=search.term_id).update(term=first_hit)
    orphans = found.filter(source=Page.Source.SEARCH, hits=None)
    unused = orphans.filter(in_rounds=None, duplicates=None).exclude(decision="included")
    # Deleting a duplicate can free the page that it was merged into.
    while unused.exists():
        _delete(unused.all())
    # With no hit to be counted by, those that stay count as listed addresses.
    orphans.update(source=Page.Source.LIST)
    ranks.note_end(search)
    history.record(study, by, message("Removed the result file “%(file)s”.", file=file.name))


def _delete(unused: QuerySet[Page]) -> None:
    for snapshot in Snapshot.objects.filter(page__in=unused).only("original", "view"):
        transaction.on_commit(partial(snapshots.delete_files, snapshot))
    unused.delete()
