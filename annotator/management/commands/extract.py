from pathlib import Path
from typing import Any

import msgspec
from django.core.management.base import CommandParser

from annotator.management.base import Failure, FileCommand

_FIELDS = ("title", "author", "medical_reviewer", "published", "updated", "language", "text")


class Command(FileCommand):
    help = "Read the title, author, date, text and signals of saved pages."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("files", nargs="+", type=Path, metavar="file", help=".html or .mhtml")

    def handle(self, *args: Any, **options: Any) -> None:
        from child.process import Child
        from crawler.contract import EVENTS, MODULE, Fetched, Options, Outcome, SavedFile, SavedJob

        paths = options["files"]
        files = [SavedFile(key, str(path.absolute())) for key, path in enumerate(paths)]
        rows: dict[int, dict[str, Any]] = {}
        with Child(MODULE, EVENTS, log=lambda line: None) as child:
            for event in child.run(SavedJob(files, Options(assets=False))):
                if isinstance(event, Fetched):
                    rows[event.key] = _row(paths[event.key], event)
        pages = [rows[key] for key in range(len(paths))]
        # A page with no text is a finding. A file that is no page at all is a mistake.
        mistakes = (Outcome.UNREADABLE, Outcome.NOT_HTML, Outcome.TOO_LARGE)
        bad = [page for page in pages if page["outcome"] in mistakes]
        if len(bad) < len(pages):
            self._show(pages, options["json"])
        if bad:
            raise Failure("\n".join(f"{page['file']}: {page['cause']}" for page in bad))

    def _show(self, pages: list[dict[str, Any]], as_json: bool) -> None:
        if as_json:
            self.print_json(pages)
            return
        columns = ("file", "outcome", "language", "date", "author", "title")
        rows = [(len(page["text"].split()), *(page[name] for name in columns)) for page in pages]
        self.print_table(("words", *columns), rows)


def _row(path: Path, event: Any) -> dict[str, Any]:
    from crawler.contract import Signals

    page = event.snapshot
    row: dict[str, Any] = {name: getattr(page, name, "") or None for name in _FIELDS}
    return {
        "file": str(path),
        **row,
        "text": row["text"] or "",
        "date": row["published"] or row["updated"],
        "signals": msgspec.to_builtins(page.signals if page else Signals()),
        "references": page.references if page else [],
        "exclusion": event.exclusion,
        "outcome": event.outcome,
        "cause": str(event.cause),
    }
