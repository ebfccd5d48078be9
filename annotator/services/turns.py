"""Keeping apart the short transactions that many people make at once."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction

from annotator.services import flushing


def alone_in(round_id: int) -> None:
    """Until the transaction ends, nobody else writes to the round."""
    _on_postgresql("SELECT pg_advisory_xact_lock(%s)", round_id)


def beside_others_in(round_id: int, reviewer_id: int) -> None:
    """Keeps out whoever needs the round alone and the reviewer's other tabs, but no colleague."""
    # A pair of keys never clashes with a single one.
    both = "SELECT pg_advisory_xact_lock_shared(%s), pg_advisory_xact_lock(%s, %s)"
    _on_postgresql(both, round_id, round_id, reviewer_id)


def _on_postgresql(lock: str, *keys: int) -> None:
    """On SQLite, every transaction has the whole database to itself."""
    if not connection.in_atomic_block:
        raise transaction.TransactionManagementError("A lock needs a transaction.")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(lock, keys)


@contextmanager
def atomic_in_turn() -> Iterator[None]:
    """`transaction.atomic()`, but woken as soon as the writer before has finished.

    SQLite's own writers sleep for up to 100 ms between tries. Its lock still keeps them apart.
    """
    # Inside a transaction it holds SQLite's lock, which the head of the queue is waiting for.
    if not flushing.applies():
        with transaction.atomic():
            yield
        return
    with flushing.afterwards(), flushing.opened(flushing.database().parent) as folder:
        fcntl.flock(folder, fcntl.LOCK_EX)
        with transaction.atomic():
            yield
