from typing import Any

from annotator.management.base import FileCommand


class Command(FileCommand):
    help = "List the built-in recipes."

    def handle(self, *args: Any, **options: Any) -> None:
        from training.contract import RECIPES

        rows = [(recipe.name, str(recipe.description)) for recipe in RECIPES.values()]
        if options["json"]:
            self.print_json([{"name": name, "description": text} for name, text in rows])
        else:
            self.print_table(["Name", "Description"], rows)
