"""Settings for a server that a test can hold still in the middle of a transaction."""

import re
import time

from django.db.backends.signals import connection_created

from annotator.settings import *  # noqa: F403
from annotator.settings import MIYAR_HOME


def pause_after_insert(execute, sql, *rest):
    result = execute(sql, *rest)
    if table := re.match(r'(?:INSERT INTO "|EXECUTE insert_)([a-z_]*[a-z])', sql):
        order = MIYAR_HOME / f"pause-{table[1]}"
        if order.exists():
            (MIYAR_HOME / "paused").touch()
        while order.exists():
            time.sleep(0.02)
    return result


def watch(connection, **details):
    connection.execute_wrappers[:] = [pause_after_insert]


connection_created.connect(watch)
