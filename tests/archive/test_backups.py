import io
import json
import shutil
import threading
from pathlib import Path

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.utils import timezone

from annotator import environment
from annotator.models.accounts import User
from annotator.models.jobs import Worker
from annotator.models.studies import Study
from annotator.services import stored_files
from annotator.services.archive import backups, deleting, files, rows, schema
from language.messages import Refused
from tests import factories
from tests.archive.helpers import assert_whole, edited, everything, exported, members
from tests.crawler.helpers import Site


def miyar(*arguments):
    printed = io.StringIO()
    call_command(*map(str, arguments), "--json", stdout=printed, stderr=io.StringIO())
    return json.loads(printed.getvalue())


def start_afresh():
    call_command("flush", interactive=False, verbosity=0)
    for name in list(stored_files.under("")):
        default_storage.delete(name)


def test_a_restored_backup_has_every_row_and_file_and_the_same_predictions(study, lead, tmp_path):
    before, path = everything(), tmp_path / "monday.backup"
    assert miyar("backup", path)["file"] == str(path)
    start_afresh()

    assert miyar("restore", path)["studies"] == 1

    assert everything() == before
    assert path.stat().st_mode & 0o077 == 0
    assert_whole(Study.objects.get(), lead)


def test_what_is_written_during_a_backup_neither_waits_nor_shows_in_part(study, monkeypatch):
    read, before = rows.read, everything()

    def write():
        factories.make_page(factories.make_study())
        connection.close()

    def read_while_others_write(found):
        if schema.name_of(found.model) in ("user", "page", "snapshot"):
            writer = threading.Thread(target=write)
            writer.start()
            writer.join()
        return read(found)

    with monkeypatch.context() as patch:
        patch.setattr(rows, "read", read_while_others_write)
        path = backups.back_up()
    assert Study.objects.count() == 4
    start_afresh()
    miyar("restore", path)

    assert everything() == before


@pytest.mark.parametrize("gone", ["study", "model"])
def test_a_backup_that_a_deletion_overtook_is_not_kept(study, lead, home, monkeypatch, gone):
    listed = files.members

    def list_after_deleting(names):
        if gone == "study":
            deleting.delete_study(by=lead, study=study, name=study.name)
        else:
            study.runs.update(folder="")
        return listed(names)

    monkeypatch.setattr(files, "members", list_after_deleting)

    with pytest.raises(Refused, match="Back up again"):
        backups.back_up()

    assert not list((home / "backups").iterdir())


def test_nothing_is_overwritten_unless_asked_and_then_it_is_kept(study, lead, tmp_path, client):
    before, path = everything(), backups.back_up(tmp_path)
    factories.make_study(name="Made since")
    client.force_login(lead)
    with pytest.raises(CommandError, match="already exists"):
        miyar("backup", path)
    with pytest.raises(CommandError, match="already has accounts"):
        miyar("restore", path)
    worker = Worker.objects.create(name="here", queue="crawl", seen_at=timezone.now())
    with pytest.raises(CommandError, match="Stop Miyar"):
        miyar("restore", path, "--replace")
    worker.delete()

    kept = Path(miyar("restore", path, "--replace")["replaced"])

    assert b"Made since" in members(kept.read_bytes())["tables/study/1.jsonl"]
    assert everything() == before
    assert client.get("/").status_code == 302


def test_a_restore_that_fails_leaves_the_installation_empty(study, tmp_path):
    archive, good = exported(study), backups.back_up(tmp_path).read_bytes()
    taken = list(stored_files.under(""))[-1]
    start_afresh()
    empty = everything()

    for data, cause in [
        (good[:-9], "damaged"),
        (archive, "miyar import"),
        (edited(good, "review", assignment_id=10**6), "damaged"),
    ]:
        with pytest.raises(Refused, match=cause):
            backups.restore(io.BytesIO(data))
    assert everything() == empty
    default_storage.save(taken, ContentFile(b"someone else's"))
    with pytest.raises(Refused, match="already has another"):
        backups.restore(io.BytesIO(good))
    assert (list(stored_files.under("")), User.objects.count()) == ([taken], 0)


def test_a_new_database_takes_over_the_files_that_are_already_there(study, tmp_path):
    before, path = everything(), backups.back_up(tmp_path)
    call_command("flush", interactive=False, verbosity=0)

    miyar("restore", path)

    assert everything() == before


def test_a_backup_of_the_wrong_file_store_is_kept_but_fails(study, home, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "another"

    with pytest.raises(CommandError, match="the file store lacks"):
        miyar("backup")

    assert len(list((home / "backups").iterdir())) == 1


def test_a_file_store_that_refuses_is_named(study, settings, monkeypatch):
    with Site({}) as no_store:
        for name in ("BUCKET", "ACCESS_KEY", "SECRET_KEY"):
            monkeypatch.setenv(f"MIYAR_S3_{name}", "miyar")
        monkeypatch.setenv("MIYAR_S3_ENDPOINT", no_store.url)
        settings.STORAGES = settings.STORAGES | {"default": environment.s3("MIYAR_S3")}

        with pytest.raises(CommandError, match="The file store failed"):
            miyar("backup")


def test_a_damaged_database_is_named(transactional_db, home):
    (home / "miyar.sqlite3").write_bytes(b"Not a database." * 100)

    with (
        schema.database_in(home / "miyar.sqlite3"),
        pytest.raises(CommandError, match="The database failed"),
    ):
        miyar("backup")


@pytest.mark.slow
def test_backups_archives_and_deleting_work_on_s3(study, lead, tmp_path, settings, monkeypatch):
    from tests.archive.helpers import imported
    from tests.operations.programs import s3_store

    before, from_disk = everything(), backups.back_up(tmp_path / "disk.backup")
    start_afresh()
    shutil.rmtree(settings.MEDIA_ROOT)
    with s3_store(tmp_path) as variables:
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        settings.STORAGES = settings.STORAGES | {"default": environment.s3("MIYAR_S3")}
        miyar("restore", from_disk)
        from_s3 = backups.back_up()
        start_afresh()
        miyar("restore", from_s3)
        assert everything() == before

        copy = imported(exported(study), lead)
        assert_whole(copy, lead)
        deleting.delete_study(by=lead, study=copy, name=copy.name)
        assert everything()[1] == before[1]
    assert not settings.MEDIA_ROOT.exists()
