"""Assessing addresses and texts with the model in service."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet

from annotator import access
from annotator.domain.batches import batches as in_parts
from annotator.models.accounts import User
from annotator.models.jobs import Queue
from annotator.models.studies import Study
from annotator.models.verdicts import Assessment, Batch
from annotator.services import jobs
from annotator.services.attempts import Attempt
from annotator.services.collection import fetching
from annotator.services.collection.duplicates import key_of
from annotator.services.learning import examples, seen_verdicts, serving, store, to_assess
from annotator.services.learning.warm import WarmChild
from crawler import contract as crawler
from language import near_duplicates
from language.messages import Refused, message
from training import contract as training

_PAGES_AT_ONCE = 20

warm = WarmChild()


@transaction.atomic
def ask(
    *, by: User, study: Study, pages: Sequence[to_assess.Given], name: str = "", rubric: str = ""
) -> Batch:
    access.require_lead(by, study)
    to_assess.require_few_enough(len(pages), sum(len(page.text) for page in pages))
    run = serving.in_service(study, rubric)
    if not run and serving.is_coming(study, rubric):
        raise Refused("The first model is being trained, or waits its turn. Try again soon.")
    if not run:
        raise Refused("This study has no model yet. Close a round to train one.")
    if run.version.rubric.unit == "sentence":
        raise Refused("This model reads sentences, not whole pages. Use the site report.")
    first, size = pages[0], len(pages)
    title = (
        message("Assess pages (%(pages)s)", pages=size) if size > 1 else message("Assess a page")
    )
    batch = study.batches.create(
        run=run,
        job=jobs.enqueue(by=by, study=study, kind="assess", title=title, queue=Queue.ASSESS),
        name=name or first.title or first.url or opening(first.text),
        size=size,
        created_by=by,
    )
    rows = [
        Assessment(batch=batch, given_id=p.id, url=p.url, title=p.title, text=p.text, cause=p.cause)
        for p in pages
    ]
    Assessment.objects.bulk_create(rows, batch_size=100)
    return batch


def batches() -> QuerySet[Batch]:
    rows = Batch.objects.select_related("study", "job", "run__version__rubric_version")
    return rows.defer("job__log")


def opening(text: str) -> str:
    return " ".join(text[:80].split())


def assess(attempt: Attempt) -> None:
    """Run again, it tries the pages that still have no verdict."""
    batch = batches().get(job=attempt.job)
    left = batch.assessments.filter(verdict__isnull=True).order_by("pk")
    _fetch(attempt, batch.study, left.filter(text="").exclude(url=""))
    ready = left.exclude(text="")
    numbers = list(ready.values_list("pk", flat=True))
    for part in in_parts(numbers, _PAGES_AT_ONCE):
        _sign(attempt, ready.filter(pk__in=part))
    # Before any verdict is stored, so that none is ever shown to a page's own reviewer.
    seen_verdicts.match(batch.study, ready, attempt)
    for number, part in enumerate(in_parts(numbers, _PAGES_AT_ONCE)):
        attempt.progress(message("Asking the model"), number * _PAGES_AT_ONCE, len(numbers))
        _judge(attempt, batch, list(ready.filter(pk__in=part)))
    if left.count() == batch.size:
        raise Refused.because(left[0].cause)


def _fetch(attempt: Attempt, study: Study, rows: QuerySet[Assessment]) -> None:
    targets = [crawler.Target(*row) for row in rows.values_list("pk", "url")]
    if not targets:
        return
    attempt.progress(message("Fetching the page"))
    job = crawler.FetchJob(targets, fetching.options(study, assets=False, workers=1))
    for fetched in attempt.run(crawler.MODULE, job, crawler.EVENTS):
        row = Assessment.objects.get(pk=fetched.key)
        row.cause = None if fetched.snapshot else fetched.cause
        if snapshot := fetched.snapshot:
            row.text, row.title = snapshot.text[: to_assess.MOST_LETTERS], snapshot.title
            row.blocks = [block for block in snapshot.blocks if block.start < len(row.text)]
            row.language, row.signals = snapshot.language, snapshot.signals
            row.keys = [key_of(fetched.final_url), key_of(snapshot.canonical_url)]
        with attempt.writing():
            row.save()


def _sign(attempt: Attempt, rows: QuerySet[Assessment]) -> None:
    signed = list(rows.only("url", "keys", "text"))
    for row in signed:
        row.keys = sorted({*row.keys, key_of(row.url)} - {""})
        row.signature = near_duplicates.signature(row.text)
    with attempt.writing():
        Assessment.objects.bulk_update(signed, ["keys", "signature"])


def _judge(attempt: Attempt, batch: Batch, rows: list[Assessment]) -> None:
    pages = [
        training.Page(
            id=str(row.pk), text=row.text, title=row.title, signals=examples.signals(row.signals)
        )
        for row in rows
    ]
    (assessed,) = warm.run(attempt, store.assess_job(batch.run, pages))
    for row, verdict in zip(rows, assessed.verdicts, strict=True):
        row.verdict = verdict
        best = verdict.probabilities.get(batch.run.version.rubric.positive, 0)
        row.quality = verdict.score.value if verdict.score else best
    with attempt.writing():
        for row in rows:
            row.save(update_fields=["verdict", "quality"])
