from typing import Any

from django.core.management.commands import migrate

from annotator.management import base
from annotator.services.archive import backups


class Command(base.Command, migrate.Command):
    help = "Bring the database up to date, as `serve` does. SQLite is copied first."
    offers_json = False

    def handle(self, *args: Any, **options: Any) -> None:
        only_looks = options["plan"] or options["check_unapplied"]
        if not only_looks and (copy := backups.before_migrating(options["migration_name"])):
            self.note(f"The database as it was before is kept in {copy}")
        super().handle(*args, **options)
