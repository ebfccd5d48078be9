"""Parquet files, and a folder of them that Hugging Face `datasets` loads."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from annotator.domain.batches import batches
from annotator.exports.lines import json_text
from annotator.exports.sheets import Sheet
from annotator.exports.zipping import Member, pieces_of

ROWS_A_GROUP = 500
TYPES = {"integer": "int64", "number": "double"}


def as_parquet(sheet: Sheet) -> Iterator[bytes]:
    import pyarrow
    import pyarrow.parquet

    schema = pyarrow.schema([(c.name, TYPES.get(c.kind, "string")) for c in sheet.columns])
    with tempfile.TemporaryFile() as file:
        with pyarrow.parquet.ParquetWriter(file, schema, compression="zstd") as writer:
            for rows in batches(sheet.rows, ROWS_A_GROUP):
                cells = [
                    [_cell(column.kind, row.get(column.name)) for row in rows]
                    for column in sheet.columns
                ]
                writer.write_table(pyarrow.table(cells, schema=schema))
        yield from pieces_of(file)


def folder(
    splits: Mapping[str, Sequence[Sheet]], *, facts: Mapping[str, Any], card: str
) -> list[Member]:
    """Each split has the same tables, and the first is the default. No split may be empty."""
    files = {(s.name, split): s for split, sheets in splits.items() for s in sheets}
    tables = list(dict.fromkeys(table for table, _ in files))
    configs = [
        {
            "config_name": table,
            "default": table == tables[0],
            "data_files": [{"split": s, "path": f"{table}/{s}.parquet"} for s in splits],
        }
        for table in tables
    ]
    # JSON is YAML too, and keeps whatever a study is called from being read as anything else.
    header = "".join(f"{k}: {json_text(v)}\n" for k, v in {**facts, "configs": configs}.items())
    # A viewer that knows no front matter shows it as Markdown.
    header = header.replace("<", r"\u003c").replace("](", r"]\u0028")
    members: list[Member] = [("README.md", [f"---\n{header}---\n\n{card}".encode()])]
    return members + [(f"{t}/{split}.parquet", as_parquet(s)) for (t, split), s in files.items()]


def _cell(kind: str, value: Any) -> Any:
    return json_text(value) if kind == "json" and value is not None else value
