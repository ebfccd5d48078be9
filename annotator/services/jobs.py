"""Queueing, cancelling and recovering background jobs."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue, Worker
from annotator.models.studies import Study
from language.messages import Message, Refused, message

# Longer than SQLite's wait for its write lock, so that a busy database does not look like a crash.
STALE_AFTER = timedelta(seconds=90)
RESEND_AFTER = timedelta(minutes=5)
MOST_INTERRUPTIONS = 3

logger = logging.getLogger(__name__)


def enqueue(
    *, by: User | None, study: Study, kind: str, title: Message, queue: Queue, **arguments: Any
) -> Job:
    """Add a job, which a worker hears of once the transaction commits. The caller checks access."""
    job = Job.objects.create(
        created_by=by, study=study, kind=kind, title=title, queue=queue, arguments=arguments
    )
    _send_on_commit(job)
    return job


def cancel(*, by: User, job: Job) -> None:
    access.require_lead(by, job.study)
    Job.objects.filter(pk=job.pk, state__in=Job.ACTIVE).update(
        state=Job.State.CANCELLED, finished_at=timezone.now()
    )


def retry(*, by: User, job: Job) -> None:
    access.require_lead(by, job.study)
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if not stopped.update(**_queued_again(), interruptions=0):
        raise Refused("Only a job that failed or was cancelled can be run again.")
    _send_on_commit(job)


def has_worker(queue: str) -> bool:
    return Worker.objects.filter(queue=queue, seen_at__gt=timezone.now() - STALE_AFTER).exists()


def report_for_work(*, name: str, queues: list[str]) -> None:
    now = timezone.now()
    Worker.objects.filter(seen_at__lt=now - timedelta(days=1)).delete()
    for queue in queues:
        Worker.objects.update_or_create(name=name, queue=queue, defaults={"seen_at": now})


def sign_off(*, name: str) -> None:
    Worker.objects.filter(name=name).delete()


def sweep(*, resend_after: timedelta = RESEND_AFTER) -> None:
    """Requeue jobs whose worker died, and resend those whose message the broker may have lost."""
    now = timezone.now()
    stale = Job.objects.filter(state=Job.State.RUNNING, heartbeat_at__lt=now - STALE_AFTER)
    stale.filter(interruptions__gte=MOST_INTERRUPTIONS - 1).update(
        state=Job.State.FAILED,
        finished_at=now,
        cause=message("The worker stopped during this job several times. Check its memory."),
    )
    for job in stale:
        if stale.filter(pk=job.pk).update(**_queued_again(), interruptions=F("interruptions") + 1):
            _send(job)
    waiting = Job.objects.filter(state=Job.State.QUEUED, heartbeat_at__lte=now - resend_after)
    for job in waiting.order_by("pk"):
        if waiting.filter(pk=job.pk).update(heartbeat_at=timezone.now()):
            _send(job)


def hand_back(job: Job) -> None:
    """Return a running job to its queue, as its worker is being shut down."""
    current = Job.objects.filter(pk=job.pk, attempt=job.attempt, state=Job.State.RUNNING)
    if current.update(**_queued_again()):
        _send(job)


def _queued_again() -> dict[str, Any]:
    progress = {"stage": None, "done": 0, "total": 0, "seconds_left": None, "cause": None}
    return {
        "state": Job.State.QUEUED,
        "heartbeat_at": timezone.now(),
        "finished_at": None,
    } | progress


def _send_on_commit(job: Job) -> None:
    transaction.on_commit(lambda: _send(job))


def _send(job: Job) -> None:
    # Celery is slow to import, and most requests queue nothing.
    from annotator.queues import RUN_JOB, app

    try:
        app.send_task(RUN_JOB, args=[job.pk], queue=str(job.queue))
    except Exception:
        logger.exception("The broker did not take job %s. A worker's sweep will send it.", job.pk)
