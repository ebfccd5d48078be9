"""Queueing, ordering, cancelling and recovering background jobs."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Case, F, QuerySet, Subquery, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from annotator import access
from annotator.models.accounts import User
from annotator.models.jobs import Job, Queue
from annotator.models.studies import Study
from annotator.services import workers
from language.messages import Message, Refused, message

MOST_INTERRUPTIONS = 3
# Only runs are timed. Pretraining counts as slower than any of them, and other jobs as quicker.
_SECONDS = Case(
    When(encoder__isnull=False, then=1e12), default=Coalesce("run__expected_seconds", 0.0)
)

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


def quicker_than(job_id: int) -> QuerySet[Job]:
    """The waiting jobs that go before this one, if it waits too. The quickest first."""
    own = _timed().filter(pk=job_id, state=Job.State.QUEUED)
    return _timed().filter(
        state=Job.State.QUEUED,
        queue=Subquery(own.values("queue")),
        seconds__lt=Subquery(own.values("seconds")),
    )


def waited_for(job: Job) -> QuerySet[Any]:
    """The jobs that hold the workers of a waiting job's queue, the slowest first."""
    running = _timed().filter(state=Job.State.RUNNING, queue=job.queue).reverse()
    return running.select_related("study") if job.state == Job.State.QUEUED else running.none()


def can_overtake(user: User, job: Job) -> Job | None:
    """The slower job that this user may interrupt for a waiting one."""
    own = _timed().filter(pk=job.pk).values("seconds")
    slower = waited_for(job).filter(seconds__gt=Subquery(own))
    return next((one for one in slower if access.is_lead(user, one.study)), None)


def overtake(*, by: User, job: Job) -> None:
    """The slower job returns to the queue, where the quicker ones go before it."""
    access.require_lead(by, job.study)
    if not (slower := can_overtake(by, job)):
        raise Refused("This job no longer waits for a slower one that you can interrupt.")
    hand_back(slower)


def _timed() -> QuerySet[Any]:
    return Job.objects.annotate(seconds=_SECONDS).order_by("seconds", "pk")


def has_worker(queue: str) -> bool:
    return workers.alive().filter(queue=queue).exists()


def sweep() -> None:
    """Requeue the jobs whose worker has gone silent."""
    _recover(Job.objects.filter(heartbeat_at__lt=timezone.now() - workers.STALE_AFTER))


def recover_from(*, worker: str) -> None:
    """Requeue the job of a worker that is known to have died."""
    _recover(Job.objects.filter(worker=worker))
    workers.sign_off(name=worker)


def resend(*, queues: Sequence[str], after: timedelta) -> None:
    """A job that waits while its worker is idle was lost by the broker, or by another worker."""
    waiting = Job.objects.filter(
        state=Job.State.QUEUED, queue__in=queues, heartbeat_at__lte=timezone.now() - after
    )
    for job in waiting.order_by("pk"):
        if waiting.filter(pk=job.pk).update(heartbeat_at=timezone.now()) and not _send(job):
            return


def _recover(jobs: QuerySet[Job]) -> None:
    lost = jobs.filter(state=Job.State.RUNNING)
    for job in lost:
        this = lost.filter(pk=job.pk, attempt=job.attempt)
        if job.interruptions >= MOST_INTERRUPTIONS - 1:
            cause = message("The worker stopped during this job several times. Check its memory.")
            this.update(state=Job.State.FAILED, finished_at=timezone.now(), cause=cause)
        elif this.update(**_queued_again(), interruptions=F("interruptions") + 1):
            _send(job)


def hand_back(job: Job) -> None:
    """Return a running job to its queue. Its attempt no longer counts, and so ends."""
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


def _send(job: Job) -> bool:
    # Celery is slow to import, and most requests queue nothing.
    from annotator.queues import RUN_JOB, app

    try:
        app.send_task(RUN_JOB, args=[job.pk], queue=str(job.queue))
    except Exception as error:
        logger.warning("The broker did not take job %s (%s). It will be sent again.", job.pk, error)
        return False
    return True
