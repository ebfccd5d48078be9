"""Backing up a whole installation while it runs, and restoring it into either database."""

import hashlib
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import IO, Any

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.core.management.color import no_style
from django.core.management.commands import migrate
from django.db import connection, transaction
from django.utils import timezone

from annotator.models.accounts import User
from annotator.models.jobs import Queue
from annotator.models.studies import Study
from annotator.services import jobs, stored_files
from annotator.services.archive import bundles, container, contents, files, rows, schema
from language.messages import Refused

# They tell of the moment only.
NOT_BACKED_UP = {"worker", "signinattempt"}


@dataclass(frozen=True)
class Restored:
    made_at: datetime
    studies: int
    # A backup of what it replaced.
    replaced: Path | None


def back_up(path: Path | None = None) -> Path:
    """Write a new file at `path`, or in that folder, or else in the home's `backups`."""
    if not (migration := schema.applied()):
        raise Refused("There is nothing to back up here yet. Check MIYAR_HOME and DATABASE_URL.")
    if not path or path.is_dir():
        path = (path or _folder()) / f"miyar-{_stamp()}.backup"
    tables = schema.tables(migration)
    kept = [table for name, table in tables.items() if name not in NOT_BACKED_UP]
    with _new_file(path) as file:
        with schema.one_moment():
            owners = _owners_of_files(migration)
            head = chain([bundles.manifest("backup", migration)], bundles.whole(kept))
            file.writelines(container.packed(head, is_last=False))
        # A file is stored before its row and never changes, so listing them later misses none.
        file.writelines(container.packed(files.members(stored_files.under("")), is_last=True))
        if owners - _owners_of_files(migration):
            raise Refused("A study or a model was deleted during the backup. Back up again.")
    return path


def missing_files() -> set[str]:
    """The files and folders that rows name, and that the store lacks."""
    named = {
        name
        for table in schema.tables(schema.applied()).values()
        for column in contents.file_columns(table) + contents.folder_columns(table)
        for name in contents.named_in(table._base_manager.all(), column)
    }
    for name in stored_files.under(""):
        named.difference_update([name, *map(str, PurePosixPath(name).parents)])
    return named


def restore(file: IO[bytes], *, replace: bool = False) -> Restored:
    with bundles.opened(file, "backup") as bundle:
        if not replace:
            _require_empty()
        elif schema.applied() and any(map(jobs.has_worker, Queue.values)):
            raise Refused("Stop Miyar and its workers before replacing its data.")
        upgrade()
        replaced = back_up() if replace else None
        with _files_restored(bundle, replace), rows.refusing_bad_rows(), transaction.atomic():
            if not replace:
                _require_empty()
            _replace_rows(bundle)
    return Restored(bundle.manifest.made_at, Study.objects.filter(hidden_at=None).count(), replaced)


def upgrade() -> Path | None:
    """Make the tables, or bring them up to date. Gives the copy that it made first, if any."""
    if not schema.applied() and not connection.introspection.table_names():
        schema.create()
        return None
    copy = before_migrating()
    # Django's own, as Miyar's command of that name would make a second copy.
    call_command(migrate.Command(), verbosity=0)
    return copy


def before_migrating(target: str | None = None) -> Path | None:
    """Copy a SQLite database that is not at that migration, by default the latest."""
    migration = schema.applied()
    if migration in (None, target or schema.latest()) or connection.vendor != "sqlite":
        return None
    path = _folder() / f"miyar-{_stamp()}-at-{migration}.sqlite3"
    with _new_file(path) as file, closing(sqlite3.connect(file.name)) as copy:
        connection.connection.backup(copy)
    return path


def _folder() -> Path:
    folder = Path(settings.MIYAR_HOME) / "backups"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def _stamp() -> str:
    return f"{timezone.localtime():%Y-%m-%d-%H%M%S}"


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """Only its owner can read it, and it takes its name only once it is whole and on the disk."""
    if path.exists():
        raise Refused("%(path)s already exists. Choose another name.", path=str(path))
    if not path.parent.is_dir():
        raise Refused("There is no folder %(path)s.", path=str(path.parent))
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".unfinished-") as folder:
        draft = Path(folder, path.name)
        draft.touch(mode=0o600)
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.rename(path)


def _owners_of_files(migration: str) -> set[int | str]:
    """The studies' ids and the models' folders. One that goes takes its files along."""
    tables = schema.tables(migration)
    studies = [
        row["id"] for row in tables["study"]._base_manager.values() if not row.get("hidden_at")
    ]
    return {*studies, *contents.named_in(tables["run"]._base_manager.all(), "folder")}


def _require_empty() -> None:
    if schema.applied() and (User.objects.exists() or Study.objects.exists()):
        raise Refused(
            "This installation already has accounts or studies. Restore into a new one, or add "
            "--replace, which first backs up what is here."
        )


@contextmanager
def _files_restored(bundle: bundles.Bundle, replace: bool) -> Iterator[None]:
    """The files that it adds are taken away again if the rows cannot be restored."""
    added = []
    try:
        for name, content in bundle.files():
            with files.set_down(content) as copy:
                if not default_storage.exists(name):
                    added.append(name)
                elif _is_stored_as(name, copy):
                    continue
                elif replace:
                    default_storage.delete(name)
                else:
                    raise Refused(
                        "The file store already has another “%(name)s”. Add --replace to "
                        "overwrite it.",
                        name=name,
                    )
                files.save(name, copy)
        yield
    except BaseException:
        for name in added:
            default_storage.delete(name)
        raise


def _is_stored_as(name: str, copy: Any) -> bool:
    def digest(file: Any) -> bytes:
        summed = hashlib.sha256()
        for chunk in file.chunks():
            summed.update(chunk)
        return summed.digest()

    with default_storage.open(name) as stored:
        return digest(stored) == digest(copy)


def _replace_rows(bundle: bundles.Bundle) -> None:
    tables = list(schema.tables(bundle.migration).values())
    # A browser that was signed in must not come back as whoever now has its user's id.
    names = [table._meta.db_table for table in [*tables, Session]]
    connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), names))
    bundle.load()
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), tables):
            cursor.execute(statement)
