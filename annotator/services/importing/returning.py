"""Rows of a study's own export that come back to it, perhaps with answers filled in."""

from collections.abc import Sequence

from annotator.domain.batches import batches
from annotator.models.pages import Page, Snapshot
from annotator.models.studies import Study
from annotator.services.exporting.columns import PageIds
from annotator.tables.entries import Entry
from language.messages import Message, message


def pages_of(study: Study, entries: Sequence[Entry], notes: list[Message]) -> dict[int, Page]:
    """By row, the pages whose exported id and text an entry has. An id alone proves too little."""
    by_id = {entry.id: entry for entry in entries if entry.id and entry.text}
    if not (by_id and study.pages.exists()):
        return {}
    ids = PageIds(study)
    saved = study.pages.filter(snapshot__isnull=False).values_list("pk", "given_id")
    named = [(pk, entry) for pk, given in saved if (entry := by_id.get(ids(pk, given)))]
    found, changed = {}, 0
    for batch in batches(named):
        own = Page.objects.in_bulk([pk for pk, _ in batch])
        snapshots = Snapshot.objects.filter(pk__in=[page.snapshot_id for page in own.values()])
        texts = dict(snapshots.values_list("page", "text"))
        for pk, entry in batch:
            if texts[pk] != entry.text:
                changed += 1
            elif entry.url in ("", own[pk].url):
                found[entry.row] = own[pk]
    if changed:
        others = message(
            "Rows with the id of one of this study's pages but another text are pages of their "
            "own: %(n)s.",
            n=changed,
        )
        notes.append(others)
    return found
