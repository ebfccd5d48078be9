from pathlib import Path
from typing import Any

import msgspec
from django.core.management.base import CommandParser

from annotator.management.base import Failure, FileCommand


class Command(FileCommand):
    help = "Read a saved Google or Bing result page, or a provider's reply."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help=".html, .mhtml, .json, or a .zip of those")

    def handle(self, *args: Any, **options: Any) -> None:
        from crawler.contract import read_result_files

        name = str(options["file"])
        with options["file"].open("rb") as file:
            files = list(read_result_files(name, file))
        for one in files:
            if one.page and not options["json"]:
                self._show(one.name, one.page)
        if options["json"] and any(one.page for one in files):
            pages = [{"file": f.name, **msgspec.to_builtins(f.page)} for f in files if f.page]
            # A zip gives a list, with a page for each file in it.
            self.print_json(msgspec.to_builtins(files[0].page) if files[0].name == name else pages)
        if problems := [f"{one.name}: {one.problem}" for one in files if one.problem]:
            raise Failure("\n".join(problems))

    def _show(self, name: str, page: Any) -> None:
        self.note(name)
        self.stdout.write(f"{page.engine.title()}, “{page.query}”: {page.status}")
        rows = [(h.rank, h.url if h.resolved else "(unresolved)", h.title) for h in page.results]
        if rows:
            self.print_table(("rank", "url", "title"), rows)
