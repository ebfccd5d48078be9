from argparse import ArgumentParser
from typing import Any

from annotator.domain.presets import built_in_rubrics
from annotator.domain.rubric import Rubric, in_language
from annotator.management.base import FileCommand
from annotator.management.options import rubric_from


class Command(FileCommand):
    help = "List the built-in rubrics, or one rubric's items. With --json, that is a rubric file."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", help="a built-in rubric, or a rubric file to check")

    def handle(self, *args: Any, **options: Any) -> None:
        if options["name"]:
            self.print_rubric(rubric_from(options["name"]), options["json"])
            return
        rows = [(r.name, in_language(r.description, "en")) for r in built_in_rubrics()]
        if options["json"]:
            self.print_json([{"name": name, "description": text} for name, text in rows])
        else:
            self.print_table(["Name", "Description"], rows)

    def print_rubric(self, rubric: Rubric, as_json: bool) -> None:
        if as_json:
            self.print_json(rubric)
            return
        rows = [(i.key, ", ".join(i.choices), in_language(i.label, "en")) for i in rubric.items]
        self.print_table(["Column", "Answers", "Item"], rows)
