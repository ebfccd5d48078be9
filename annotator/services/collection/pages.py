"""What every way of adding pages shares: telling pages apart, and finding them again."""

import hashlib
from collections.abc import Collection, Iterable, Sequence
from typing import Any
from urllib.parse import unquote

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from annotator.domain.batches import batches
from annotator.models.pages import Crawl, Page, Snapshot
from annotator.models.studies import Study
from annotator.tables.cells import excerpt
from annotator.tables.pages import PageRow
from annotator.tables.reader import Table
from crawler.contract import Policy, PolicyLink, canonical_address, clean_address, site_of
from language.messages import Refused
from language.normalise import fold

BATCH = 500
OPENING = 300

_DEFAULTS = [field.get_default() for field in Page._meta.concrete_fields]


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


def address_key(url: str) -> str:
    return digest(canonical_address(url))


def address_in(table: Table, row: PageRow) -> str:
    try:
        return clean_address(row.url) if row.url else ""
    except Refused as refusal:
        raise Refused(
            "Row %(row)s, column “%(column)s” is not a usable http:// or https:// address: "
            "“%(text)s”.",
            row=row.row,
            column=table.columns[table.holding("url") or 0],
            text=excerpt(row.url),
        ) from refusal


def search_text(page: Page, text: str = "") -> str:
    """What the page list's search looks in."""
    address = unquote(page.url).replace("\0", "")
    return fold(f"{page.title} {address} {page.given_id} {text[:OPENING]}")


def new_page(study: Study, url: str, *, text: str = "", **fields: Any) -> Page:
    """An unsaved page. `url` is a cleaned address, or ""."""
    # By position, a model is built three times as fast as by name.
    page = Page(*_DEFAULTS)
    for name, value in {"study_id": study.pk, "url": url, "site": site_of(url), **fields}.items():
        setattr(page, name, value)
    page.key = page.key or address_key(url)
    page.search_text = search_text(page, text)
    return page


def known(study: Study, keys: Collection[str]) -> dict[str, Page]:
    """The study's pages that have these keys, or whose address led to them."""
    found: dict[str, Page] = {}
    for batch in batches(list(keys)):
        # The study is checked here, so that the database searches by key and not by study.
        rows = Page.objects.filter(Q(key__in=batch) | Q(final_key__in=batch)).order_by("pk")
        pages = [page for page in rows if page.study_id == study.pk]
        found = {page.final_key: page for page in reversed(pages)} | found
        found |= {page.key: page for page in pages}
    return found


def find_or_add(study: Study, wanted: Sequence[Page]) -> tuple[list[Page], list[Page]]:
    """The saved page for each one wanted, and those that are new. Needs a transaction."""
    study.lock()
    found = known(study, {page.key for page in wanted})
    new = [page for page in wanted if found.setdefault(page.key, page) is page]
    Page.objects.bulk_create(new, batch_size=BATCH)
    return [found[page.key] for page in wanted], new


def matching(pages: QuerySet[Page], words: str) -> QuerySet[Page]:
    """Those that hold every word, however it is spelt."""
    for word in fold(unquote(words).replace("\0", "")).split():
        # LIKE takes PostgreSQL twice as long on Arabic.
        pages = pages.filter(GreaterThan(StrIndex("search_text", Value(word)), 0))
    return pages


def in_use(page: Page) -> Page:
    """The page itself, or the one that it was merged into."""
    while page.merged_into:
        page = page.merged_into
    return page


def policy_links(page: Page, snapshot: Snapshot | None) -> list[PolicyLink]:
    """One link of each kind at most: the page's own, or else what a crawl of its site found."""
    crawls = Crawl.objects.filter(study=page.study_id, site=page.site).order_by("pk")
    crawled: Iterable[list[PolicyLink]] = crawls.values_list("policies", flat=True)
    own = snapshot.policy_links[::-1] if snapshot else []
    links = {link.kind: link for found in [*crawled, own] for link in found}
    return [links[kind] for kind in Policy if kind in links]
