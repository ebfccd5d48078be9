"""CSV and JSON Lines."""

from collections.abc import Iterator
from typing import Any

import msgspec

from annotator.domain.batches import batches
from annotator.exports.sheets import Kind, Sheet
from annotator.tables.cells import guarded

ROWS_A_PIECE = 50


def as_csv(sheet: Sheet) -> Iterator[bytes]:
    """With a byte-order mark, without which Excel misreads Arabic."""
    yield "\ufeff".encode() + _csv_lines([sheet.names])
    for rows in batches(sheet.rows, ROWS_A_PIECE):
        yield _csv_lines([[_cell(c.kind, row.get(c.name)) for c in sheet.columns] for row in rows])


def as_json_lines(sheet: Sheet) -> Iterator[bytes]:
    encoder, names = msgspec.json.Encoder(), sheet.names
    for rows in batches(sheet.rows, ROWS_A_PIECE):
        yield encoder.encode_lines([{name: row.get(name) for name in names} for row in rows])


def json_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def _cell(kind: Kind, value: Any) -> str:
    if value is None:
        return ""
    if kind not in ("text", "json"):
        return str(value)
    # Quoted here, as the csv module looks at each character twice and takes most of the time.
    text = json_text(value) if kind == "json" else guarded(value)
    return '"' + text.replace('"', '""') + '"' if text else ""


def _csv_lines(rows: list[list[str]]) -> bytes:
    return b"".join(",".join(row).encode() + b"\r\n" for row in rows)
