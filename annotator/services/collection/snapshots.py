"""Storing what the crawler brought back for one page."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q

from annotator.models.pages import Page, Snapshot
from annotator.services.collection import pages
from crawler.contract import Exclusion, Fetched, clean_address
from language import near_duplicates
from language.messages import Refused

# A site may declare one canonical address for all of its pages.
MOST_CANDIDATES = 20


@contextmanager
def prepared(study_id: int, event: Fetched) -> Iterator[Snapshot | None]:
    """The event's snapshot, unsaved. Its files are in storage, and stay only if it is saved."""
    if not (taken := event.snapshot):
        yield None
        return
    name = f"snapshots/{study_id}/{uuid.uuid4().hex}"
    snapshot = Snapshot(
        url=event.final_url,
        text=taken.text,
        blocks=taken.blocks,
        language=taken.language,
        author=taken.author,
        medical_reviewer=taken.medical_reviewer,
        published=taken.published,
        updated=taken.updated,
        references=taken.references,
        signals=taken.signals,
        policy_links=taken.policy_links,
        signature=taken.signature,
        content_type=taken.content_type,
        is_rendered=taken.rendered,
        # Not named .html: a store opened to the web by mistake must not serve them as pages.
        original=default_storage.save(f"{name}.original", ContentFile(taken.original)),
        view=default_storage.save(f"{name}.view", ContentFile(taken.view.encode())),
    )
    is_kept = False
    try:
        yield snapshot
        is_kept = snapshot.pk is not None
    finally:
        if not is_kept:
            delete_files(snapshot)


def delete_files(snapshot: Snapshot) -> None:
    for file in (snapshot.original, snapshot.view):
        if file.name:
            default_storage.delete(file.name)


def is_frozen(page: Page) -> bool:
    return page.snapshot_id is not None and page.in_rounds.exists()


def record(page: Page, event: Fetched, snapshot: Snapshot | None) -> None:
    """Needs the study's lock. A failure never takes away a snapshot that the page has."""
    changes: dict[str, Any] = {"waits_for": None}
    if not is_frozen(page):
        changes |= {"outcome": event.outcome.value, "cause": event.cause}
        if snapshot or not page.snapshot_id:
            changes["proposal"] = event.exclusion.value if event.exclusion else ""
        if snapshot:
            snapshot.page = page
            snapshot.save(force_insert=True)
            changes |= _as_fetched(page, event, snapshot)
    Page.with_staged.filter(pk=page.pk).update(**changes)


def _as_fetched(page: Page, event: Fetched, snapshot: Snapshot) -> dict[str, Any]:
    assert event.snapshot
    page.title = event.snapshot.title or page.title
    page.final_key = page.final_key or page.key
    if event.final_url != page.url:
        page.final_key = _key(event.final_url) or page.final_key
    page.declared_key = _key(event.snapshot.canonical_url)
    changes = {
        "snapshot": snapshot,
        "title": page.title,
        "final_key": page.final_key,
        "declared_key": page.declared_key,
        "search_text": pages.search_text(page, snapshot.text),
    }
    if page.snapshot_id:
        return changes
    was_unreachable = page.reason and page.reason.code == Exclusion.UNREACHABLE
    if was_unreachable or page.decision == Page.Decision.UNDECIDED:
        twin = _twin(page, snapshot)
        decision = Page.Decision.DUPLICATE if twin else Page.Decision.UNDECIDED
        changes |= {"decision": decision, "reason": None, "merged_into": twin}
    return changes


def _key(url: str) -> str:
    try:
        return pages.address_key(clean_address(url)) if url else ""
    except Refused:
        return ""


def _twin(page: Page, snapshot: Snapshot) -> int | None:
    """A saved page at the same final address, or with the same canonical link and text."""
    keys = {page.key, page.final_key, page.declared_key} - {""}
    alike = Page.with_staged.filter(
        Q(key__in=keys) | Q(final_key__in=keys) | Q(declared_key__in=keys)
    )
    columns = "pk", "study", "staged_in", "decision", "snapshot", "final_key"
    # Narrowed here, so that the database searches by key and not by study.
    others = [
        (final_key != page.final_key, pk, snapshot_id)
        for pk, study, staged, decision, snapshot_id, final_key in alike.values_list(*columns)
        if study == page.study_id
        and snapshot_id
        and not staged
        and decision != Page.Decision.DUPLICATE
    ]
    for is_elsewhere, pk, snapshot_id in sorted(others)[:MOST_CANDIDATES]:
        if not is_elsewhere:
            return pk
        theirs = Snapshot.objects.values_list("signature", flat=True).get(pk=snapshot_id)
        if near_duplicates.groups([bytes(theirs), bytes(snapshot.signature)]) == [0, 0]:
            return pk
    return None
