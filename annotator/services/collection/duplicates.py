"""Merging pages that turn out, once fetched, to be one page."""

from collections import defaultdict
from collections.abc import Sequence

from django.db.models import Q

from annotator.models.pages import Page, Snapshot
from annotator.models.studies import Study
from annotator.services.collection import pages
from crawler.contract import clean_address
from language import near_duplicates
from language.messages import Refused

# A careless site declares one canonical address for all of its pages.
MOST_COMPARED = 20


def key_of(url: str) -> str:
    try:
        return pages.address_key(clean_address(url)) if url else ""
    except Refused:
        return ""


def merge(study: Study, arrived: Sequence[Page]) -> None:
    """Mark, but do not save, those that repeat a saved page or one that arrived before them."""
    keys = {key for page in arrived for key in _keys(page)}
    linked = Q(key__in=keys) | Q(final_key__in=keys) | Q(declared_key__in=keys)
    by_key: dict[str, list[Page]] = defaultdict(list)

    def remember(page: Page) -> None:
        for key in _keys(page):
            by_key[key].append(page)

    # Narrowed here, so that the database searches by key and not by study.
    for page in Page.objects.filter(linked).defer("search_text", "title", "cause"):
        is_kept = page.snapshot_id and page.decision != Page.Decision.DUPLICATE
        if is_kept and page.study_id == study.pk:
            remember(page)
    for page in arrived:
        others = {other.pk: other for key in _keys(page) for other in by_key[key]}
        if twin := _twin(page, [others[pk] for pk in sorted(others)]):
            page.decision, page.merged_into_id = Page.Decision.DUPLICATE, twin.pk
        else:
            remember(page)


def _keys(page: Page) -> set[str]:
    return {page.key, page.final_key, page.declared_key} - {""}


def _twin(page: Page, others: list[Page]) -> Page | None:
    """One at the same final address or, since a canonical link may be wrong, with the same text."""
    if same := [other for other in others if other.final_key == page.final_key]:
        return same[0]
    if not (others := others[:MOST_COMPARED]):
        return None
    ids = [one.snapshot_id for one in [*others, page]]
    signatures = dict(Snapshot.objects.filter(pk__in=ids).values_list("pk", "signature"))
    first = near_duplicates.groups([bytes(signatures[pk or 0]) for pk in ids])[-1]
    return others[first] if first < len(others) else None
