import logging
import os
import signal
import threading
from contextlib import suppress
from datetime import timedelta
from queue import Empty, SimpleQueue
from typing import Any

from django.core.management.base import CommandParser
from django.db import connection

from annotator.management import base
from annotator.models.jobs import Queue
from annotator.services import attempts, jobs, workers
from annotator.services.archive import schema
from language.messages import Refused

SWEEP_SECONDS = 15


class Command(base.Command):
    help = "Run background jobs, one at a time, from the given queues."
    offers_json = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--queues",
            nargs="+",
            choices=Queue.values,
            default=[Queue.CRAWL.value, Queue.TRAIN.value, Queue.ASSESS.value],
            help="default: all but gpu",
        )
        parser.add_argument(
            "--check",
            action="store_true",
            help="only check that these queues have a live worker on this machine",
        )

    def handle(self, *, queues: list[str], check: bool, **options: Any) -> None:
        schema.require_latest()
        if not check:
            self._work(queues)
        elif lacking := set(queues) - {worker.queue for worker in workers.alive_here()}:
            raise Refused("No worker here has reported for: %(queues)s", queues=" ".join(lacking))

    def _work(self, queues: list[str]) -> None:
        from celery.signals import worker_ready
        from kombu.transport import sqlalchemy

        from annotator.queues import app

        # This transport hands its options to the database engine, so it cannot be set as one.
        sqlalchemy.Transport.polling_interval = 0.2
        name = workers.name_of(os.getpid())
        # A container that is started again has the name, and the process id, that it died with.
        jobs.recover_from(worker=name)
        connection.close()

        @worker_ready.connect(weak=False)
        def begin(**details: Any) -> None:
            # Celery would wait for the running job, perhaps for hours. Hand it back instead.
            # Not an Event, whose lock a second signal would wait on inside the first one's handler.
            stopping: SimpleQueue[bool] = SimpleQueue()
            for stop in (signal.SIGTERM, signal.SIGINT):
                signal.signal(stop, lambda *_: stopping.put(True))
            threading.Thread(target=_keep_watch, args=(name, queues, stopping), daemon=True).start()

        worker = app.Worker(
            hostname=name,
            queues=queues,
            pool_cls="solo",
            quiet=True,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        )
        worker.start()


def _keep_watch(name: str, queues: list[str], stopping: SimpleQueue[bool]) -> None:
    # A message that a dead worker had fetched is gone, so a new worker asks for all waiting jobs.
    resend_after = timedelta(0)
    while True:
        try:
            workers.report(name=name, queues=queues)
            jobs.sweep()
            if attempts.is_idle():
                jobs.resend(queues=queues, after=resend_after)
            resend_after = timedelta(seconds=SWEEP_SECONDS / 3)
        except Exception:
            logging.getLogger(__name__).exception("The sweep for stale jobs failed")
        connection.close()
        with suppress(Empty):
            stopping.get(timeout=SWEEP_SECONDS)
            break
    try:
        workers.sign_off(name=name)
        attempts.hand_back_running()
    finally:
        # An exception raised into the main thread can be swallowed by whatever it interrupts.
        os._exit(0)
