import os
import zlib
from pathlib import Path

import pytest
from django.apps import apps
from django.contrib.contenttypes.management import create_contenttypes
from django.db import connection
from django.db.models.signals import post_migrate
from hypothesis import settings
from hypothesis.internal.conjecture import providers

settings.register_profile("miyar", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("miyar")
# Otherwise it also draws the constants of whichever modules earlier tests have loaded.
providers.is_local_module_file = lambda path: False


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("MIYAR_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "data").is_dir():
        pytest.skip(f"The shared data is not at {folder}. Set MIYAR_SHARED.")
    return folder


def pytest_sessionstart():
    # Miyar uses neither, and Django would make them all again after each test that commits.
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")


def pytest_addoption(parser):
    parser.addoption("--database-only", action="store_true", help="only tests that use a database")


def _uses_test_database(item):
    fixtures = {"db", "transactional_db", "live_server"}
    return item.get_closest_marker("django_db") or fixtures & set(item.fixturenames)


def pytest_collection_modifyitems(config, items):
    def uses_database(item):
        # These are about the screens. The walks over every address try their queries.
        if "tab_for" in item.fixturenames:
            return False
        return _uses_test_database(item) or "server" in item.fixturenames

    def is_wanted(item):
        if item.get_closest_marker("sqlite_only") and os.environ.get("MIYAR_TEST_DATABASE_URL"):
            return False
        return uses_database(item) or not config.getoption("--database-only")

    config.hook.pytest_deselected(items=[item for item in items if not is_wanted(item)])
    items[:] = filter(is_wanted, items)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip fails in CI. {report.longrepr[-1]}"
    return report


@pytest.fixture(autouse=True)
def same_ids(request):
    """Ids seed the folds, so a test gets the same ones whatever ran before it.

    Each table has its own range, so that one table's id cannot pass for another's.
    """
    if not _uses_test_database(request.node):
        return
    request.getfixturevalue("db")
    tables = [model._meta.db_table for model in apps.get_app_config("annotator").get_models()]
    last_ids = [(table, zlib.crc32(table.encode()) % 90_000) for table in tables]
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence")
            cursor.executemany("INSERT INTO sqlite_sequence VALUES (%s, %s)", last_ids)
        else:
            cursor.executemany("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", last_ids)


@pytest.fixture
def study(db):
    from tests import factories

    return factories.make_study()


@pytest.fixture
def lead(study):
    return study.members.get(role="lead").user


@pytest.fixture
def reviewers(study):
    from tests import factories

    return [factories.make_user(f"Reviewer {letter}", study=study) for letter in "ABC"]


@pytest.fixture
def admin(db):
    from tests import factories

    return factories.make_user("Admin", is_admin=True)


@pytest.fixture
def server(tmp_path):
    """The real `miyar serve`, with its workers, on a database of its own."""
    from tests.serving import Server

    with Server(tmp_path / "home") as server:
        yield server
