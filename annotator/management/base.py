"""What all of Miyar's commands share: --json, tables, and errors without a traceback."""

import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.db import DatabaseError

from language.messages import Refused


class Command(BaseCommand):
    """A command that uses the database. Its `help` is a literal, which `miyar --help` shows."""

    requires_system_checks: Any = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--no-color", "--force-color",
        "--traceback",
    }  # fmt: skip
    offers_json = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        if self.offers_json:
            parser.add_argument("--json", action="store_true", help="print JSON, not a table")
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            return super().execute(*args, **options)
        except Refused as refusal:
            raise Failure(str(refusal)) from refusal
        except DatabaseError as error:
            cause = " ".join(str(error).split())
            raise Failure(f"The database failed ({cause}). `miyar doctor` says more.") from error
        except BrokenPipeError:
            # The reader, such as `head`, has seen enough. Python flushes once more as it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            sys.exit(1)
        except OSError as error:
            cause = error.strerror or str(error)
            raise Failure(f"{error.filename}: {cause}." if error.filename else cause) from error
        except KeyboardInterrupt:
            raise Failure("Stopped.", returncode=130) from None
        except _errors_of_s3() as error:
            raise Failure(f"The file store failed ({error}). `miyar doctor` says more.") from error

    def print_json(self, value: object) -> None:
        """Structs, dicts and lists. A number that is not finite becomes null."""
        self.stdout.write(msgspec.json.format(msgspec.json.encode(value)).decode())

    def print_table(self, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        self.stdout.write(table(header, rows))

    def note(self, text: object) -> None:
        """Progress and remarks go to standard error, so that the output stays parseable."""
        self.stderr.write(str(text), style_func=str)


class FileCommand(Command):
    """A command on plain files. It runs without settings, so it must import no model."""

    def run_from_argv(self, argv: list[str]) -> None:
        # Django's own version ends by closing the database connections, which loads the settings.
        self._called_from_command_line = True
        options = vars(self.create_parser(argv[0], argv[1]).parse_args(argv[2:]))
        try:
            self.execute(*options.pop("args", ()), **options)
        except CommandError as error:
            if options["traceback"]:
                raise
            self.stderr.write(f"Error: {error}")
            sys.exit(error.returncode)


# Django prints an error after its class's name.
Failure = type("Error", (CommandError,), {})


def _errors_of_s3() -> tuple[type[Exception], ...]:
    """Imported only once something has gone wrong, so that commands start quickly."""
    from botocore.exceptions import BotoCoreError, ClientError

    return BotoCoreError, ClientError


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Aligned columns, numbers to the right with three decimals, and a dash for None."""
    rows = list(rows)
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    columns = range(len(header))
    widths = [max(len(line[at]) for line in lines) for at in columns]
    numeric = [all(isinstance(row[at], int | float | None) for row in rows) for at in columns]
    lines.insert(1, ["-" * width for width in widths])
    pads = [str.rjust if is_number else str.ljust for is_number in numeric]
    return "\n".join(
        "  ".join(pads[at](line[at], widths[at]) for at in columns).rstrip() for line in lines
    )


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.3f}"
    # A line break or an escape code in someone's file must not reach the terminal.
    return "".join(c if c.isprintable() else " " for c in str(value))
