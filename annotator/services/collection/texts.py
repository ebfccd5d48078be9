"""Adding many pages at once: staged in short transactions, then published in one."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import OuterRef, QuerySet
from django.utils import timezone

from annotator import access
from annotator.models.accounts import User
from annotator.models.pages import Page, Snapshot
from annotator.models.studies import Study, Term
from annotator.services import history
from annotator.services.collection import copies, pages
from language.messages import Refused, message

ABANDONED_AFTER = timedelta(hours=6)


@dataclass(frozen=True)
class Text:
    """`url` is a cleaned address or "", and `details` are further fields of the snapshot.

    With an empty `text`, the page is one to fetch from its address.
    """

    text: str
    title: str = ""
    url: str = ""
    id: str = ""
    term: Term | None = None
    details: Mapping[str, Any] = field(default_factory=dict)


def add_texts(*, by: User, study: Study, texts: Sequence[Text]) -> list[Page]:
    """The page of each text. New ones are included at once, and a repeat adds nothing."""
    with adding(by=by, study=study, texts=texts) as (found, _):
        return found


@contextmanager
def adding(
    *, by: User, study: Study, texts: Sequence[Text], source: str = Page.Source.TABLE
) -> Iterator[tuple[list[Page], list[Page]]]:
    """Yields each text's page, and the new ones, inside the transaction that publishes them."""
    access.require_lead(by, study)
    stamp = uuid.uuid4()
    wanted = [_page_for(study, text, source, stamp) for text in texts]
    found = _already_there(study, wanted, texts)
    new = [(p, t) for p, t in zip(wanted, texts, strict=True) if found.setdefault(p.key, p) is p]
    unpublished = Page.with_staged.filter(study=study, staged_in__isnull=False)
    _discard(unpublished.filter(added_at__lt=timezone.now() - ABANDONED_AFTER))
    try:
        for batch in pages.batches(new):
            _stage(study, batch)
        with transaction.atomic():
            _publish(by, study, unpublished.filter(staged_in=stamp))
            if any(text.text for _, text in new):
                copies.group_soon(by, study)
            for page, _ in new:
                page.staged_in = None
            yield [found[page.key] for page in wanted], [page for page, _ in new]
    finally:
        _discard(unpublished.filter(staged_in=stamp))


def _page_for(study: Study, text: Text, source: str, stamp: uuid.UUID) -> Page:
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
        source=source,
        decision=Page.Decision.INCLUDED if text.text else Page.Decision.UNDECIDED,
        staged_in=stamp,
    )


def _already_there(study: Study, wanted: list[Page], texts: Sequence[Text]) -> dict[str, Page]:
    """By key: a page from an earlier import, or else one with the same address and text."""
    if not study.pages.exists():
        return {}
    found = pages.known(study, {page.key for page in wanted})
    pairs = zip(wanted, texts, strict=True)
    others = [(p, t) for p, t in pairs if t.url and t.text and p.key not in found]
    for batch in pages.batches(others):
        there = pages.known(study, {page.final_key for page, _ in batch})
        snapshots = Snapshot.objects.filter(pk__in=[page.snapshot_id for page in there.values()])
        stored = dict(snapshots.values_list("page", "text"))
        for page, text in batch:
            if (twin := there.get(page.final_key)) and stored.get(twin.pk) == text.text:
                found[page.key] = twin
    return found


@transaction.atomic
def _stage(study: Study, batch: Sequence[tuple[Page, Text]]) -> None:
    Page.objects.bulk_create(page for page, _ in batch)
    written = [(page, text) for page, text in batch if text.text]
    snapshots = Snapshot.objects.bulk_create(
        Snapshot(page_id=page.pk, text=text.text, **{"language": study.language, **text.details})
        for page, text in written
    )
    for (page, _), snapshot in zip(written, snapshots, strict=True):
        page.snapshot = snapshot


def _publish(by: User, study: Study, staged: QuerySet[Page]) -> None:
    study.lock()
    snapshot = Snapshot.objects.filter(page=OuterRef("pk")).values("pk")
    try:
        count = staged.update(staged_in=None, snapshot=snapshot)
    except IntegrityError:
        raise Refused("Another import has just added some of these pages. Try again.") from None
    if count:
        history.record(study, by, message("Pages added: %(pages)s.", pages=count))


def _discard(staged: QuerySet[Page]) -> None:
    for batch in pages.batches(list(staged.values_list("pk", flat=True))):
        Page.with_staged.filter(pk__in=batch).delete()
