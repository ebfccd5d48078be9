"""The `miyar` command: Miyar's own commands first, and Django's behind them."""

import ast
import difflib
import io
import os
import sys
from importlib import import_module, metadata
from pathlib import Path

COMMANDS = Path(__file__).parent / "commands"


def main(argv: list[str] | None = None) -> None:
    name, *arguments = (sys.argv[1:] if argv is None else argv) or ["help"]
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.settings")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Arabic must survive a pipe, whatever the locale.
        sys.stdout.reconfigure(encoding="utf-8")
    if name in ("help", "--help", "-h") and not arguments:
        print(overview())
    elif name in ("version", "--version"):
        print(metadata.version("miyar"))
    elif name == "help" and not arguments[0].startswith("-"):
        run(arguments[0], ["--help"])
    else:
        run(name, arguments)


def run(name: str, arguments: list[str]) -> None:
    from django.core import management

    argv = ["miyar", name, *arguments]
    if name in own_commands() and works_on_files(name):
        # No settings are loaded, so no home folder, database or key appears.
        import_module(f"annotator.management.commands.{name}").Command().run_from_argv(argv)
        return
    known = own_commands() + management.find_commands(management.__path__[0])
    if name not in known and (close := difflib.get_close_matches(name, own_commands(), 1, 0.8)):
        sys.exit(f"There is no command “{name}”. Did you mean “{close[0]}”?")
    from django.core.exceptions import ImproperlyConfigured

    try:
        management.execute_from_command_line(argv)
    except ImproperlyConfigured as error:
        sys.exit(f"Error: {error}")


def own_commands() -> list[str]:
    return sorted(path.stem for path in COMMANDS.glob("[!_]*.py"))


def _definition(name: str) -> ast.ClassDef:
    """Read, not imported: importing a command that uses the database needs Django set up."""
    module = ast.parse((COMMANDS / f"{name}.py").read_bytes())
    return next(n for n in module.body if isinstance(n, ast.ClassDef) and n.name == "Command")


def works_on_files(name: str) -> bool:
    return any(ast.unparse(base).endswith("FileCommand") for base in _definition(name).bases)


def summary(name: str) -> str:
    """The first sentence of the command's `help`."""
    for node in _definition(name).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "help":
            return ast.literal_eval(node.value).split(". ")[0].removesuffix(".")
    return ""


def overview() -> str:
    def listing(on_files: bool) -> str:
        names = [name for name in own_commands() if works_on_files(name) == on_files]
        return "\n".join(f"  {name:<12}{summary(name)}" for name in names)

    return (
        "usage: miyar COMMAND [options]\n\n"
        "Judge the quality of online health information as a team, Arabic first.\n\n"
        f"With a study and a server:\n{listing(on_files=False)}\n\n"
        f"On plain files, with no server:\n{listing(on_files=True)}\n\n"
        "`miyar COMMAND --help` gives a command's options.\n"
        "Django's commands work too; `miyar help --commands` lists them."
    )
