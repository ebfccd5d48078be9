"""Putting SQLite's commits on the disk without keeping the next writer waiting."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from django.db import connection

# Some 130 MB of log. Past that, it is copied into the database at once, as usual.
LONGEST_LOG_PAGES = 8000
FLUSH_EVERY_SECONDS = 0.02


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
    _flush(_log())


@contextmanager
def meanwhile() -> Iterator[None]:
    """`afterwards` for a run of large commits. The next writer copies them out of the log.

    The thread must not checkpoint: before SQLite 3.51.3, one that races a commit can lose pages.
    """
    if not applies():
        yield
        return
    done = threading.Event()
    long_log = _setting("wal_autocheckpoint", LONGEST_LOG_PAGES, usually=1000)
    # A statement of many rows keeps what it would need to undo them, by default in a file.
    undoing = _setting("temp_store", "MEMORY", usually="DEFAULT")
    with afterwards(), long_log, undoing, ThreadPoolExecutor(1) as thread:
        flushes = thread.submit(_flush_until, done, _log())
        try:
            yield
        finally:
            done.set()
        flushes.result()


def _flush_until(done: threading.Event, log: Path) -> None:
    while not done.wait(FLUSH_EVERY_SECONDS):
        _flush(log)


def _log() -> Path:
    return Path(f"{database()}-wal")


def _flush(log: Path) -> None:
    # Closing a file drops the process's locks on it, but SQLite keeps none on the log.
    with opened(log) as descriptor:
        os.fsync(descriptor)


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
