from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from annotator.management import base
from annotator.services.archive import backups
from language.messages import Refused


class Command(base.Command):
    help = "Back up the database and the files as one file. Miyar can keep running."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "to", nargs="?", help="a new file, or a folder (default: MIYAR_HOME/backups)"
        )

    def handle(self, *, to: str | None, **options: Any) -> None:
        if to and to.endswith("/") and not Path(to).is_dir():
            raise Refused("There is no folder %(path)s.", path=to)
        path = backups.back_up(Path(to) if to else None)
        if options["json"]:
            self.print_json({"file": str(path), "bytes": path.stat().st_size})
        else:
            self.stdout.write(str(path))
        self.note("It holds password hashes and the keys of search accounts. Keep it private.")
        # As when a scheduled job has the server's DATABASE_URL, but not its file store.
        if missing := backups.missing_files():
            raise base.Failure(
                f"The backup has the database, but the file store lacks {len(missing)} of its "
                f"files or models, such as {min(missing)}. Check MIYAR_HOME and the MIYAR_S3_ "
                "variables."
            )
