"""Adding many pages at once: staged in short transactions, then published in one."""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from operator import attrgetter
from typing import NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from annotator import access
from annotator.domain.batches import batches
from annotator.models import bulk, statistics
from annotator.models.accounts import User
from annotator.models.pages import Page, Snapshot
from annotator.models.studies import Study, Term
from annotator.services import flushing, history
from annotator.services.collection import copies, pages
from language.messages import Refused, message

ABANDONED_AFTER = timedelta(hours=6)
# All that a new page has of its own. The rest is the same for a whole import.
OWN_COLUMNS = [
    "key", "final_key", "url", "site", "title", "given_id", "search_text", "term_id",
    "decision", "proposal",
]  # fmt: skip


@dataclass(frozen=True)
class Text:
    """`url` is a cleaned address or "". With an empty `text`, the page is one to fetch from it."""

    text: str
    title: str = ""
    url: str = ""
    id: str = ""
    term: Term | None = None


class Plan(NamedTuple):
    """The page of each text, and those of them that are unsaved, each with its text."""

    pages: list[Page]
    new: list[tuple[Page, str]]


def add_texts(*, by: User, study: Study, texts: Sequence[Text]) -> list[Page]:
    """The page of each text. New ones are included at once, and a repeat adds nothing."""
    planned = plan(study, texts)
    with adding(by=by, study=study, new=planned.new):
        return planned.pages


def plan(study: Study, texts: Sequence[Text]) -> Plan:
    """Nothing is written."""
    wanted = [_page_for(study, text) for text in texts]
    found = _already_there(study, wanted, texts)
    pairs = zip(wanted, texts, strict=True)
    new = [(page, text.text) for page, text in pairs if found.setdefault(page.key, page) is page]
    return Plan([found[page.key] for page in wanted], new)


@contextmanager
def adding(
    *, by: User, study: Study, new: Sequence[tuple[Page, str]], source: str = Page.Source.TABLE
) -> Iterator[None]:
    """Saves the pages. The block runs inside the transaction that publishes them."""
    access.require_lead(by, study)
    stamp = uuid.uuid4()
    unpublished = Page.with_staged.filter(study=study, staged_in__isnull=False)
    _discard(unpublished.filter(added_at__lt=timezone.now() - ABANDONED_AFTER))
    try:
        with flushing.meanwhile():
            for batch in batches(new):
                _stage(Page(study=study, source=source, staged_in=stamp), batch)
            with transaction.atomic():
                _publish(by, study, unpublished.filter(staged_in=stamp))
                if any(text for _, text in new):
                    copies.group_soon(by, study)
                yield
    finally:
        _discard(unpublished.filter(staged_in=stamp))


def _page_for(study: Study, text: Text) -> Page:
    address = pages.address_key(text.url) if text.url else ""
    return pages.new_page(
        study,
        text.url,
        text=text.text,
        key=pages.digest(address, text.id, text.text) if text.text else address,
        final_key=address,
        title=text.title,
        given_id=text.id,
        term_id=text.term and text.term.pk,
        decision=Page.Decision.INCLUDED if text.text else Page.Decision.UNDECIDED,
    )


def _already_there(study: Study, wanted: list[Page], texts: Sequence[Text]) -> dict[str, Page]:
    """By key: a page from an earlier import, or else one with the same address and text."""
    if not study.pages.exists():
        return {}
    found = pages.known(study, {page.key for page in wanted})
    pairs = zip(wanted, texts, strict=True)
    others = [(p, t) for p, t in pairs if t.url and t.text and p.key not in found]
    for batch in batches(others):
        there = pages.known(study, {page.final_key for page, _ in batch})
        snapshots = Snapshot.objects.filter(pk__in=[page.snapshot_id for page in there.values()])
        stored = dict(snapshots.values_list("page", "text"))
        for page, text in batch:
            if (twin := there.get(page.final_key)) and stored.get(twin.pk) == text.text:
                found[page.key] = twin
    return found


@transaction.atomic
def _stage(pattern: Page, batch: Sequence[tuple[Page, str]]) -> None:
    own = attrgetter(*OWN_COLUMNS)
    ids = bulk.insert(pattern, OWN_COLUMNS, [own(page) for page, _ in batch])
    for (page, _), pk in zip(batch, ids, strict=True):
        page.pk, page.source, page._state.adding = pk, pattern.source, False
    written = [(page, text) for page, text in batch if text]
    # Copies, as SQLite's driver leaves its UTF-8 inside a string, which would double the memory.
    rows = [(page.pk, "".join([text, ""])) for page, text in written]
    ids = bulk.insert(Snapshot(language=pattern.study.language), ["page", "text"], rows)
    for (page, _), pk in zip(written, ids, strict=True):
        page.snapshot_id = pk


def _publish(by: User, study: Study, staged: QuerySet[Page]) -> None:
    study.lock()
    snapshot = Snapshot.objects.filter(page=OuterRef("pk")).values("pk")
    try:
        count = staged.update(staged_in=None, snapshot=snapshot)
    except IntegrityError:
        raise Refused("Another import has just added some of these pages. Try again.") from None
    statistics.after_adding(count, Page, Snapshot)
    if count:
        history.record(study, by, message("Pages added: %(pages)s.", pages=count))


def _discard(staged: QuerySet[Page]) -> None:
    for batch in batches(list(staged.values_list("pk", flat=True))):
        Page.with_staged.filter(pk__in=batch).delete()
