"""One attempt at a job, on a worker: its heartbeat, progress, log and child process."""

import logging
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from msgspec import Struct

from annotator.models.jobs import Job
from annotator.services import jobs
from child.events import Progress
from child.process import Child
from language.messages import Message, Refused, message

HEARTBEAT_SECONDS = 1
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
        self._current().update(**self._news(), state=state, cause=cause, finished_at=timezone.now())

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
            cause = f"{type(error).__name__}: {error}"
            return message("The job stopped on an error: %(cause)s", cause=cause)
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
            except DatabaseError:
                logger.exception("Job %s missed a heartbeat", self.job.pk)
                connection.close()
        connection.close()

    def _kill_child(self) -> None:
        if child := self._child:
            child.kill()


# Called with the attempt and the job's arguments. It may be called again after a crash.
Handler = Callable[..., None]


def run(job_id: int, handlers: Mapping[str, Handler]) -> None:
    """Run the job unless another worker has claimed it: a message may well arrive twice."""
    now = timezone.now()
    with _claiming, transaction.atomic():
        claimed = Job.objects.filter(pk=job_id, state=Job.State.QUEUED).update(
            state=Job.State.RUNNING, attempt=F("attempt") + 1, started_at=now, heartbeat_at=now
        )
        if not claimed:
            return
        job = Job.objects.select_related("study").get(pk=job_id)
        _running.add(job)
    try:
        Attempt(job).carry_out(handlers[job.kind])
    finally:
        _running.discard(job)


def hand_back_running() -> None:
    """For a worker that is about to exit. It claims nothing after this."""
    _claiming.acquire()
    for job in list(_running):
        jobs.hand_back(job)
