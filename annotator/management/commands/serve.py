import contextlib
import ctypes
import os
import signal
import socket
import subprocess
import sys
import time
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import DatabaseError, connection

from annotator.management import base
from annotator.models.jobs import Queue
from annotator.services import accounts, jobs, workers
from annotator.services.archive import backups, deleting
from language.messages import Refused

QUEUES = [Queue.CRAWL, Queue.TRAIN, Queue.ASSESS]
STOP_SECONDS = 10
PR_SET_PDEATHSIG = 1
PYTHON = [sys.executable, "-P", "-m"]


class Command(base.Command):
    help = "Migrate, then run the web server and the workers."
    offers_json = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--port", type=int, default=8000, help="default: 8000")
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine only")
        parser.add_argument("--no-workers", action="store_true", help="when they run elsewhere")

    def handle(self, *, host: str, port: int, no_workers: bool, **options: Any) -> None:
        listener = _listen(host, port)
        if copy := backups.upgrade():
            self.note(f"The database as it was before this upgrade is kept in {copy}")
        deleting.sweep()
        token = accounts.first_admin_token()
        connection.close()
        address = settings.MIYAR_URL or f"http://127.0.0.1:{listener.getsockname()[1]}"
        # Noted and not raised, so that a second Ctrl+C cannot cut the clean-up short.
        signals: list[int] = []
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda number, _: signals.append(number))
        processes = [_start_web(listener)]
        try:
            self.stdout.write(f"Miyar is at {address}/ and keeps its data in {settings.MIYAR_HOME}")
            if token:
                self.stdout.write(f"Create the first admin here: {address}/join/{token}/")
            self.stdout.write("Press Ctrl+C to stop.")
            self.stdout.flush()
            if not no_workers:
                if settings.CELERY_BROKER_URL.startswith("sqla"):
                    _prepare_broker()
                processes += [_start_worker(queue) for queue in QUEUES]
            self._supervise(listener, processes, signals)
        finally:
            for process in processes:
                process.terminate()
            for process in processes:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.wait(STOP_SECONDS)
                process.kill()
                process.wait()

    def _supervise(
        self, listener: socket.socket, processes: list[subprocess.Popen], signals: list[int]
    ) -> None:
        while not signals:
            if (status := processes[0].poll()) is not None:
                if status >= 0:
                    raise Refused("The web server stopped. Its last lines, above, say why.")
                self.note("The web server was killed, and is being started again.")
                processes[0] = _start_web(listener)
            for place, queue in enumerate(QUEUES[: len(processes) - 1], start=1):
                if processes[place].poll() is not None:
                    self.note(f"The {queue} worker stopped, and is being started again.")
                    # If this fails, a sweep finds the job a little later.
                    with contextlib.suppress(DatabaseError), contextlib.closing(connection):
                        jobs.recover_from(worker=workers.name_of(processes[place].pid))
                    processes[place] = _start_worker(queue)
            time.sleep(1)


def _listen(host: str, port: int) -> socket.socket:
    """Bound here, so that the printed address works at once and a busy port is named."""
    try:
        return socket.create_server((host, port), backlog=2048)
    except (OSError, OverflowError) as error:
        raise Refused(
            "Port %(port)s cannot be used (%(cause)s). Choose another with --port.",
            port=port,
            cause=str(error),
        ) from None


def _start_web(listener: socket.socket) -> subprocess.Popen:
    options = [
        f"--bind=fd://{listener.fileno()}",
        # Even on two cores: a thread that holds a lock waits for others of its process.
        "--workers=4",
        "--threads=4",
        "--graceful-timeout=3",
        "--log-level=warning",
        # Without this, a gunicorn.conf.py in the working directory would be run.
        "--config=python:annotator.web",
        "--no-control-socket",
        "--preload",
    ]
    command = [*PYTHON, "gunicorn", *options, "annotator.web.wsgi"]
    # Otherwise glibc grows a thread's heap a page at a time: a system call for each imported text.
    environment = {"MALLOC_TOP_PAD_": str(16 * 2**20), **os.environ}
    return subprocess.Popen(
        command, env=environment, pass_fds=[listener.fileno()], preexec_fn=_end_with_parent
    )


def _prepare_broker() -> None:
    """Workers that start together would race to create the SQLite broker's tables."""
    from annotator.queues import app

    with app.connection_for_write() as broker:
        for queue in QUEUES:
            declared = app.amqp.queues[queue.value](broker.default_channel)
            declared.declare()
            # That broker keeps every message for ever. A new worker asks for the waiting jobs.
            declared.purge()


def _start_worker(queue: str) -> subprocess.Popen:
    command = [*PYTHON, "annotator", "worker", f"--queues={queue}"]
    return subprocess.Popen(command, preexec_fn=_end_with_parent)


def _end_with_parent() -> None:
    """Otherwise a kill -9 of this command would leave the port taken and the workers running."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGTERM)
