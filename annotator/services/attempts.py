"""One attempt at a job, on a worker: its heartbeat, progress, log and child process."""

import logging
import os
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, InterfaceError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from msgspec import Struct

from annotator.models.jobs import Job
from annotator.services import disks, jobs, workers
from child.events import Progress
from child.failures import DISK_FULL, cause_of
from child.process import Child
from language.messages import Message, Refused

HEARTBEAT_SECONDS = 1
RETRY_SECONDS = 2
LOG_LINES = 500

logger = logging.getLogger(__name__)
# Held while a job is claimed, and for good once the worker is stopping.
_claiming = threading.Lock()
_running: set[Job] = set()


class Superseded(Exception):
    """The job was cancelled or given to another worker, so this attempt no longer counts."""


class Attempt:
    def __init__(self, job: Job) -> None:
        self.job = job
        self._progress: Progress | None = None
        self._log: deque[str] = deque(maxlen=LOG_LINES)
        self._child: Child | None = None
        self._over = threading.Event()

    def progress(self, stage: Message, done: int = 0, total: int = 0) -> None:
        self._progress = Progress(stage, done, total)

    def log(self, line: str) -> None:
        self._log.append(line.replace("\0", "")[:2000])

    def run(self, module: str, job: Struct, events: Any) -> Iterator[Any]:
        """Yield the results of `job` from a new child process."""
        with Child(module, events, log=self.log) as child:
            yield from self.follow(child, job)

    def follow(self, child: Child, job: Struct) -> Iterator[Any]:
        """Yield the results of `job` from `child`, which a cancel kills."""
        self._child = child
        for event in child.run(job):
            if isinstance(event, Progress):
                self._progress = event
            else:
                yield event
        self._child = None

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction for storing results, which only the current attempt can enter."""
        with transaction.atomic():
            if not self._current().update(heartbeat_at=timezone.now()):
                raise Superseded
            yield

    def carry_out(self, handler: "Handler") -> None:
        heartbeat = threading.Thread(target=self._beat, daemon=True)
        heartbeat.start()
        try:
            cause = self._cause_of_failure(handler)
        except (KeyboardInterrupt, SystemExit):
            jobs.hand_back(self.job)
            raise
        finally:
            self._over.set()
            self._kill_child()
            heartbeat.join()
        state = Job.State.FAILED if cause else Job.State.DONE
        ending = {"state": state, "cause": cause, "finished_at": timezone.now()}
        _persistently(lambda: self._current().update(**self._news(), **ending))

    def _cause_of_failure(self, handler: "Handler") -> Message | None:
        try:
            handler(self, **self.job.arguments)
        except Superseded:
            return None
        except Refused as refusal:
            return refusal.message
        except Exception as error:
            logger.exception("Job %s failed", self.job.pk)
            for line in traceback.format_exc().splitlines():
                self.log(line)
            return DISK_FULL if disks.is_full(error) else cause_of(error)
        return None

    def _current(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def _news(self) -> dict[str, Any]:
        news: dict[str, Any] = {"heartbeat_at": timezone.now(), "log": "\n".join(self._log.copy())}
        if now := self._progress:
            news |= {"stage": now.stage, "done": now.done, "total": now.total}
            news["seconds_left"] = now.seconds_left
        return news

    def _beat(self) -> None:
        while not self._over.wait(HEARTBEAT_SECONDS):
            try:
                if not self._current().update(**self._news()):
                    self._kill_child()
            except (DatabaseError, InterfaceError) as error:
                logger.warning("Job %s missed a heartbeat: %s", self.job.pk, error)
                connection.close()
        connection.close()

    def _kill_child(self) -> None:
        if child := self._child:
            child.kill()


# Called with the attempt and the job's arguments. It may be called again after a crash.
Handler = Callable[..., None]


def run(job_id: int, handlers: Mapping[str, Handler]) -> None:
    """Run the job, after any quicker ones that wait: the broker knows only the order of arrival."""
    while quicker := jobs.quicker_than(job_id).values_list("pk", flat=True).first():
        _run(quicker, handlers)
    _run(job_id, handlers)


def _run(job_id: int, handlers: Mapping[str, Handler]) -> None:
    """Unless another worker has claimed it: a message may well arrive twice."""
    if not (job := _claim(job_id)):
        return
    try:
        # Looked up inside the attempt, so that a kind which this version lacks fails the job.
        Attempt(job).carry_out(lambda attempt, **given: handlers[job.kind](attempt, **given))
    finally:
        _running.discard(job)


def is_idle() -> bool:
    return not _running


def _claim(job_id: int) -> Job | None:
    now = timezone.now()
    with _claiming:
        with transaction.atomic():
            claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
                state=Job.State.RUNNING,
                attempt=F("attempt") + 1,
                worker=workers.name_of(os.getpid()),
                started_at=now,
                heartbeat_at=now,
            )
            if not claimed:
                return None
            job = Job.objects.select_related("study").get(pk=job_id)
        _running.add(job)
    return job


def _persistently(write: Callable[[], object]) -> None:
    """Outlast a full disk or a restart of the database, so that a job's outcome is not lost."""
    while True:
        try:
            write()
            return
        except (OperationalError, InterfaceError) as error:
            logger.warning("A job's outcome cannot be stored yet: %s", error)
            connection.close()
            time.sleep(RETRY_SECONDS)


def hand_back_running() -> None:
    """For a worker that is about to exit. It claims nothing after this."""
    _claiming.acquire()
    for job in list(_running):
        jobs.hand_back(job)
