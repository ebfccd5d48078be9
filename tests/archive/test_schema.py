from django.db.migrations.loader import MigrationLoader
from django.db.migrations.operations.base import OperationCategory

from annotator.services.archive import schema

IN_THE_MODELS = {
    OperationCategory.ADDITION,
    OperationCategory.REMOVAL,
    OperationCategory.ALTERATION,
}


def test_no_migration_does_what_a_new_database_would_miss():
    """A new database is made from the models. Mark a step `elidable` if it only mends old rows."""
    steps = [
        (name, step)
        for (app, name), migration in MigrationLoader(None).disk_migrations.items()
        for step in migration.operations
        if app == schema.APP
    ]

    assert [name for name, s in steps if s.category not in IN_THE_MODELS and not s.elidable] == []
