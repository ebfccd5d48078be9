"""What earlier releases stored must open whole, on whichever database the tests run."""

import io

import pytest
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

from annotator.management import checkup
from annotator.models.studies import Study
from annotator.services.archive import backups, schema
from tests import factories, stored
from tests.archive.helpers import assert_whole, imported, members, repacked

pytestmark = pytest.mark.django_db(transaction=True)

NEED_TODAYS_TABLES = [
    ["export", "1"],
    ["train", "1"],
    ["import", stored.ARCHIVES[0]],
    ["password", "admin@example.org"],
    ["worker", "--check"],
]


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda path: path.name)


def test_there_is_a_stored_file_of_every_kind():
    assert stored.HOMES and stored.ARCHIVES and stored.BACKUPS


@each(stored.ARCHIVES)
def test_a_stored_archive_imports(path, admin):
    assert_whole(imported(path.read_bytes(), admin), admin)


@each(stored.BACKUPS)
def test_a_stored_backup_restores(path):
    backups.restore(io.BytesIO(path.read_bytes()))

    study = Study.objects.get()
    assert_whole(study, factories.lead_of(study))


@each(stored.HOMES)
def test_a_stored_database_is_copied_and_then_migrates(path, home):
    stored.unpack(path, home)
    with schema.database_in(home / "miyar.sqlite3"):
        earlier = schema.applied()

        copy = backups.upgrade()

        assert (schema.applied(), backups.upgrade()) == (schema.latest(), None)
        migrated = backups.back_up()
    with schema.database_in(copy):
        assert schema.applied() == earlier != schema.latest()
        assert schema.tables(earlier)["page"].objects.count() == stored.EXPECTED["pages"]
    backups.restore(io.BytesIO(migrated.read_bytes()))
    study = Study.objects.get()
    assert_whole(study, factories.lead_of(study))


def test_an_earlier_database_is_refused_by_name_until_migrate_has_copied_it(home):
    stored.unpack(stored.HOMES[0], home)
    with schema.database_in(home / "miyar.sqlite3"):
        earlier = schema.applied()
        for command in NEED_TODAYS_TABLES:
            with pytest.raises(CommandError, match="earlier release"):
                call_command(*command)
        call_command("migrate", "--plan")
        assert not (home / "backups").exists()

        call_command("migrate")

        assert schema.applied() == schema.latest()
    (copy,) = (home / "backups").iterdir()
    with schema.database_in(copy):
        assert schema.applied() == earlier


def test_a_database_of_a_later_release_is_left_alone():
    recorder, later = MigrationRecorder(connection), (schema.APP, "9999_to_come")
    recorder.record_applied(*later)
    try:
        for command in [*NEED_TODAYS_TABLES, ["demo"], ["migrate"]]:
            with pytest.raises(CommandError, match="later release"):
                call_command(*command)
        (finding,) = checkup.CHECKS[0].findings()
        assert finding.status == "failed" and "later release" in finding.found
    finally:
        recorder.record_unapplied(*later)


def test_files_made_before_a_migration_go_through_it(home, settings, tmp_path):
    stored.unpack(stored.HOMES[0], home)
    with schema.database_in(home / "miyar.sqlite3"):
        backup = backups.back_up().read_bytes()
    settings.MEDIA_ROOT = tmp_path / "elsewhere"
    not_a_studys = ("tables/token/", "tables/invitation/", "tables/searchaccount/")
    contents = {n: data for n, data in members(backup).items() if not n.startswith(not_a_studys)}
    assert b"0001_initial" in contents["manifest.json"]
    contents["manifest.json"] = contents["manifest.json"].replace(b"backup", b"study")

    backups.restore(io.BytesIO(backup))
    study = Study.objects.get()
    lead = factories.lead_of(study)

    assert_whole(imported(repacked(contents), lead), lead)
    assert_whole(study, lead)
