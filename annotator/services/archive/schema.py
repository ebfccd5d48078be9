"""The tables as they were at a migration: plain columns, with no manager or rule of today's."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder
from django.db.utils import ConnectionHandler

from language.messages import Refused

APP = "annotator"

# A model class that was built from the migrations.
Table = Any


@cache
def _loader() -> MigrationLoader:
    return MigrationLoader(None)


def migrations() -> list[str]:
    """The earliest first."""
    graph = _loader().graph
    return [name for app, name in graph.forwards_plan(graph.leaf_nodes(APP)[0]) if app == APP]


def latest() -> str:
    return migrations()[-1]


def applied() -> str | None:
    """The migration that the database has reached, or None for a new database."""
    _require_unicode()
    done = {name for app, name in MigrationRecorder(connection).applied_migrations() if app == APP}
    if done - set(migrations()):
        raise Refused("The database belongs to a later release of Miyar. Upgrade Miyar first.")
    return next((name for name in reversed(migrations()) if name in done), None)


def _require_unicode() -> None:
    if connection.vendor != "postgresql":
        return
    connection.ensure_connection()
    if (encoding := connection.connection.get_parameter_status("server_encoding")) != "UTF8":
        raise Refused(
            "The database's encoding, %(encoding)s, cannot hold Arabic. Create one with UTF8.",
            encoding=encoding,
        )


def require_latest() -> None:
    """Today's code cannot read the tables of another release."""
    if not (migration := applied()):
        raise Refused("There is no study here yet. Run `miyar serve` or `miyar demo` first.")
    if migration != latest():
        raise Refused(
            "The database belongs to an earlier release of Miyar. Run `miyar serve` or "
            "`miyar migrate` first."
        )


def migrate(name: str) -> None:
    MigrationExecutor(connection).migrate([(APP, name)])


def create() -> None:
    """Give an empty database today's tables at once: replaying their history takes seconds."""
    recorded: Any = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        for model in [recorded, *apps.get_models()]:
            editor.create_model(model)
        history = _loader().graph.nodes
        recorded.objects.bulk_create(recorded(app=app, name=name) for app, name in history)


@cache
def tables(migration: str) -> dict[str, Table]:
    """By name, each after those that it refers to. A circle is broken at a column that is null."""
    app = _loader().project_state((APP, migration)).apps.get_app_config(APP)
    left = sorted(app.get_models(include_auto_created=True), key=name_of)
    for field in (field for table in left for field in columns(table)):
        # A copied row keeps its times. These classes are this module's own.
        field.auto_now = field.auto_now_add = False
    ordered = {}
    while left:
        waits = {t: [k for k in keys(t) if k.related_model in left] for t in left}
        free = [table for table in left if all(key.null for key in waits[table])]
        wanted = Counter(key.related_model for table in left for key in waits[table])
        table = min(free, key=lambda table: (bool(waits[table]), -wanted[table]))
        ordered[name_of(table)] = table
        left.remove(table)
    return ordered


def name_of(table: Table) -> str:
    return table._meta.model_name


def columns(table: Table) -> list[Any]:
    return list(table._meta.concrete_fields)


def keys(table: Table) -> list[Any]:
    return [field for field in columns(table) if field.is_relation]


def forward_keys(table: Table, order: list[str]) -> list[Any]:
    """Those that may point at a row which comes later, when tables come in this order."""
    earlier = order[: order.index(name_of(table))]
    return [key for key in keys(table) if key.null and name_of(key.related_model) not in earlier]


@cache
def path_to_study(table: Table) -> str | None:
    """The shortest lookup from a row to its study's id, or None for a table of the installation."""
    if name_of(table) == "study":
        return "pk"
    paths = [
        f"{key.name}__{rest}"
        for key in keys(table)
        if not key.null and (rest := path_to_study(key.related_model))
    ]
    return min(paths, key=lambda path: path.count("__"), default=None)


def rows_of_study(table: Table, study_id: int) -> Any:
    return table._base_manager.filter(**{str(path_to_study(table)): study_id})


@contextmanager
def one_moment() -> Iterator[None]:
    """Every query inside sees the database as the first did, and no writer has to wait."""
    database: Any = connections[DEFAULT_DB_ALIAS]
    if database.in_atomic_block:
        yield
    elif database.vendor == "sqlite":
        database.ensure_connection()
        usual, database.transaction_mode = database.transaction_mode, "DEFERRED"
        try:
            with transaction.atomic():
                yield
        finally:
            database.transaction_mode = usual
    else:
        with transaction.atomic(), database.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


@contextmanager
def database_in(path: Path) -> Iterator[None]:
    """For this thread, a SQLite file stands in for the database, so no migration can miss it."""
    # The file is scratch, so nothing waits for the disk.
    options = {"init_command": "PRAGMA synchronous=OFF"}
    settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": path, "OPTIONS": options}
    stand_in = ConnectionHandler({DEFAULT_DB_ALIAS: settings})[DEFAULT_DB_ALIAS]
    real, connections[DEFAULT_DB_ALIAS] = connections[DEFAULT_DB_ALIAS], stand_in
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = real
        stand_in.close()
