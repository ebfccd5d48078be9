"""Putting SQLite's commits on the disk without keeping the next writer waiting."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from django.db import DatabaseError, connection

# Some 130 MB of log. Past that, a writer copies it into the database itself, as usual.
LONGEST_LOG_PAGES = 8000
CHECKPOINT_EVERY_SECONDS = 0.01


def applies() -> bool:
    return connection.vendor == "sqlite" and not connection.in_atomic_block


def database() -> Path:
    return Path(connection.settings_dict["NAME"]).resolve()


@contextmanager
def afterwards() -> Iterator[None]:
    """The block's commits are on the disk when it ends.

    With a write-ahead log, NORMAL differs from FULL only in not flushing the log at a commit.
    """
    with _setting("synchronous", "NORMAL", usually="FULL"):
        yield
    # Closing a file drops the process's locks on it, but SQLite keeps none on the log.
    with opened(Path(f"{database()}-wal")) as log:
        os.fsync(log)


@contextmanager
def meanwhile() -> Iterator[None]:
    """`afterwards` for a run of large commits, which another core copies out of the log."""
    if not applies():
        yield
        return
    done = threading.Event()
    copier = threading.Thread(target=_checkpoint_until, args=[done])
    with afterwards(), _setting("wal_autocheckpoint", LONGEST_LOG_PAGES, usually=1000):
        copier.start()
        try:
            yield
        finally:
            done.set()
            copier.join()


def _checkpoint_until(done: threading.Event) -> None:
    # A full disk is the writer's to report.
    with closing(connection), suppress(DatabaseError):
        while not done.wait(CHECKPOINT_EVERY_SECONDS):
            connection.cursor().execute("PRAGMA wal_checkpoint(PASSIVE)").fetchall()


@contextmanager
def _setting(name: str, value: object, *, usually: object) -> Iterator[None]:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA {name}={value}").fetchall()
        try:
            yield
        finally:
            cursor.execute(f"PRAGMA {name}={usually}").fetchall()


@contextmanager
def opened(path: Path) -> Iterator[int]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
