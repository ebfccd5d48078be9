"""Databases and servers for a benchmark, each made for it and gone afterwards."""

import argparse
import json
import os
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psycopg2

from benchmarks.visitor import HOST, Visitor

ROOT = Path(__file__).parents[1]
# What is slow to make and is kept between runs.
KEPT = Path(os.environ.get("MIYAR_BENCHMARK_CACHE", "~/.cache/miyar-benchmarks")).expanduser()
MIYAR = [sys.executable, "-m", "annotator"]
LONGEST_START = 900
_ANALYSE_FILLED = """
DO $$ DECLARE name regclass; is_filled boolean; BEGIN
    FOR name IN SELECT relid FROM pg_stat_user_tables LOOP
        EXECUTE format('SELECT EXISTS (SELECT FROM %s OFFSET 50)', name) INTO is_filled;
        IF is_filled THEN EXECUTE format('ANALYZE %s', name); END IF;
    END LOOP;
END $$
"""


def add_database_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--postgresql",
        metavar="URL",
        default=os.environ.get("DATABASE_URL", ""),
        help="a server on which to make new databases; default: DATABASE_URL, or else SQLite",
    )


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def on_postgresql(server: str, statement: str) -> None:
    _execute(database_url(server, "postgres"), statement)


def analyse(database: str) -> None:
    """PostgreSQL would soon gather statistics on new rows by itself, but at a time of its own.

    Like its autovacuum, this passes over tables of up to 50 rows. Told that a table is empty,
    PostgreSQL would keep plans that read all of it, however it grows.
    """
    if database:
        _execute(database, _ANALYSE_FILLED)


def _execute(database: str, statement: str) -> None:
    with closing(psycopg2.connect(database)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)


def database_url(server: str, name: str) -> str:
    return server and urlsplit(server)._replace(path=f"/{name}").geturl()


@contextmanager
def new_database(server: str) -> Iterator[str]:
    """The address of an empty database on the PostgreSQL server, or "" for SQLite."""
    if not server:
        yield ""
        return
    name = f"benchmark_{uuid.uuid4().hex}"
    on_postgresql(server, f"CREATE DATABASE {name}")
    try:
        yield database_url(server, name)
    finally:
        on_postgresql(server, f"DROP DATABASE {name} WITH (FORCE)")


def miyar_environment(home: Path, database: str) -> dict[str, str]:
    """Miyar's defaults, and none of the data, file store or broker of whoever runs this."""
    others = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith(("MIYAR_", "CELERY_"))
    }
    return others | {
        "DJANGO_SETTINGS_MODULE": "annotator.settings",
        "MIYAR_HOME": str(home),
        "DATABASE_URL": database,
        "MIYAR_CRAWL_ONLY": HOST,
    }


def in_miyar(environment: Mapping[str, str], function: str, **arguments: Any) -> Any:
    """Call `module:function` in a process that has this installation's settings and database."""
    code = (
        "import django, json, pkgutil, sys; django.setup(); "
        "print(json.dumps(pkgutil.resolve_name(sys.argv[1])(**json.loads(sys.argv[2]))))"
    )
    command = [sys.executable, "-c", code, function, json.dumps(arguments)]
    printed = subprocess.check_output(command, env=environment, cwd=ROOT)
    return json.loads(printed.splitlines()[-1])


def free_port() -> int:
    with socket.create_server((HOST, 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(
    command: Sequence[str | Path], environment: Mapping[str, str], port: int, path: str, log: Path
) -> Iterator[float]:
    """Runs a server, and yields the seconds from its start until it had served `path`."""
    began = time.perf_counter()
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            env=environment,
            cwd=ROOT,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        while not _serves(port, path):
            if process.poll() is not None or time.perf_counter() - began > LONGEST_START:
                raise SystemExit(f"{command[0]} did not start:\n{log.read_text()[-3000:]}")
            time.sleep(0.05)
        yield time.perf_counter() - began
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _serves(port: int, path: str) -> bool:
    with suppress(ConnectionError):
        return bool(Visitor(port).get(path).body)
    return False
