"""Grouping pages whose texts are copies of each other."""

from collections import Counter

from django.db import transaction

from annotator.domain.batches import batches
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.pages import Page, Snapshot
from annotator.models.studies import Study
from annotator.services import jobs
from annotator.services.attempts import Attempt
from language import near_duplicates
from language.messages import message


def sign_texts(study: Study, attempt: Attempt | None = None) -> None:
    """Give imported texts their MinHash signatures, if the job that does so has not yet."""
    unsigned = Snapshot.objects.filter(page__study=study, page__staged_in=None, signature=b"")
    ids = list(unsigned.values_list("pk", flat=True))
    for number, batch in enumerate(batches(ids, 100)):
        texts = Snapshot.objects.filter(pk__in=batch, signature=b"").values_list("pk", "text")
        signed = [Snapshot(pk=pk, signature=near_duplicates.signature(text)) for pk, text in texts]
        with attempt.writing() if attempt else transaction.atomic():
            Snapshot.objects.bulk_update(signed, ["signature"])
        if attempt:
            attempt.progress(message("Comparing texts"), number * 100 + len(batch), len(ids))


def group_soon(by: User, study: Study) -> None:
    if not study.jobs.filter(kind="copies", state=Job.State.QUEUED).exists():
        title = message("Look for copied texts")
        jobs.enqueue(by=by, study=study, kind="copies", title=title, queue=Queue.CRAWL)


def group(attempt: Attempt) -> None:
    study = attempt.job.study
    sign_texts(study, attempt)
    pages = study.pages.filter(snapshot__isnull=False).order_by("pk")
    rows = list(pages.values_list("pk", "copy_group", "snapshot__signature"))
    firsts = near_duplicates.groups([bytes(signature) for _, _, signature in rows])
    sizes = Counter(firsts)
    changed = [
        Page(pk=pk, copy_group=now)
        for (pk, before, _), first in zip(rows, firsts, strict=True)
        if (now := rows[first][0] if sizes[first] > 1 else None) != before
    ]
    for batch in batches(changed):
        with attempt.writing():
            Page.objects.bulk_update(batch, ["copy_group"])
