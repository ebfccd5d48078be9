from typing import Any

from annotator.domain.presets import built_in_rubrics
from annotator.domain.rubric import in_language
from annotator.management.base import FileCommand


class Command(FileCommand):
    help = "List the built-in rubrics."

    def handle(self, *args: Any, **options: Any) -> None:
        rows = [(r.name, in_language(r.description, "en")) for r in built_in_rubrics()]
        if options["json"]:
            self.print_json([{"name": name, "description": text} for name, text in rows])
        else:
            self.print_table(["Name", "Description"], rows)
