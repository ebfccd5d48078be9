"""Options that several commands take."""

import sys
from pathlib import Path

from annotator.domain import presets
from annotator.domain.rubric import Rubric
from annotator.domain.rubric_file import read_rubric
from annotator.tables.reader import Table, read_table

TABLE_HELP = "CSV, TSV, XLSX or JSON Lines, plain or gzipped; - reads standard input"
RUBRIC_HELP = "a built-in rubric (see `miyar rubrics`) or a rubric file"


def rubric_from(name_or_path: str) -> Rubric:
    path = Path(name_or_path)
    name = name_or_path.strip().lower()
    if name in presets.built_in_names() or not (path.suffix or path.is_file()):
        return presets.built_in(name)
    with path.open("rb") as file:
        return read_rubric(file, path.name)


def table_from(path: str) -> Table:
    return read_table(sys.stdin.buffer if path == "-" else path)
