"""From a file's bytes to numbered rows of text. The content tells the format, not the name."""

import csv
import json
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from annotator.tables import limits, packed
from annotator.tables.cells import KNOWN_HEADINGS, excerpt, is_blank, name_key, trimmed, unguarded
from annotator.tables.lines import encoding_of, lines
from language.messages import Message, Refused, message

DELIMITERS = ",;\t|،؛"
HEADER_WITHIN_ROWS = 30

csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE_CHARACTERS))


class Row(NamedTuple):
    number: int  # as a spreadsheet shows it
    cells: list[str]

    @property
    def is_empty(self) -> bool:
        return all(map(is_blank, filter(None, self.cells)))


class Sheet(NamedTuple):
    rows: Iterable[Row]
    # In delimited text a missing or extra delimiter shifts cells, so every row's length matters.
    is_delimited: bool = False
    notes: tuple[Message, ...] = ()


def likeness_to_header(row: Row) -> tuple[int, int]:
    """A header has headings that we know, and more cells than a title above it."""
    names = [cell for cell in row.cells[: limits.MAX_COLUMNS] if not is_blank(cell)]
    return len({name_key(name[:100]) for name in names} & KNOWN_HEADINGS), len(names)


def first_rows(rows: Iterable[Row]) -> list[Row]:
    """The rows among which the header must be."""
    return list(islice(filled(rows), HEADER_WITHIN_ROWS))


def filled(rows: Iterable[Row]) -> Iterator[Row]:
    cells = 0
    for row in rows:
        cells += len(row.cells)
        if row.number > limits.MAX_ROWS_WITH_EMPTY:
            raise too_many_rows()
        if cells > limits.MAX_CELLS_WITH_EMPTY:
            raise too_many_cells()
        if not row.is_empty:
            yield row


def too_many_rows() -> Refused:
    return Refused("The file has more than %(limit)s rows. Split it.", limit=f"{limits.MAX_ROWS:,}")


def too_many_cells() -> Refused:
    return Refused(
        "The file has more than %(columns)s columns or %(cells)s cells. Remove what is not needed.",
        columns=f"{limits.MAX_COLUMNS:,}",
        cells=f"{limits.MAX_CELLS:,}",
    )


def open_sheet(file: IO[bytes]) -> Sheet:
    """Rows are read from the seekable file as they are asked for."""
    file = packed.gunzipped(file)
    if packed.is_zip(file):
        return _workbook(file)
    if not (encoding := encoding_of(file)):
        raise not_a_table()
    first = [line[:100_000] for line in islice(lines(file, encoding), 10 * HEADER_WITHIN_ROWS)]
    opening = trimmed("".join(line[:100] for line in first))
    if opening.startswith("{"):
        return Sheet(_json_rows(lines(file, encoding)))
    if opening.startswith("<") or "".join(opening.split()).startswith("[{"):
        raise not_a_table()
    return Sheet(_delimited_rows(first, lines(file, encoding)), is_delimited=True)


def not_a_table() -> Refused:
    return Refused(
        "The file is not a table that Miyar reads. Save it, without a password, as CSV, TSV, "
        "XLSX or JSON Lines."
    )


def _delimited_rows(first: list[str], whole: Iterable[str]) -> Iterator[Row]:
    def header(delimiter: str) -> Row:
        rows = (
            Row(number, next(csv.reader([line], delimiter=delimiter), []))
            for number, line in enumerate(first, 1)
        )
        return max(first_rows(rows), key=likeness_to_header, default=Row(0, []))

    headers = {delimiter: header(delimiter) for delimiter in DELIMITERS}
    delimiter = max(headers, key=lambda d: likeness_to_header(headers[d]))
    spaced = any(name.startswith(" ") for name in headers[delimiter].cells[1:])
    records = csv.reader(whole, delimiter=delimiter, skipinitialspace=spaced, strict=True)
    number = 0
    try:
        for number, cells in enumerate(records, 1):
            yield Row(number, [unguarded(cell) for cell in cells])
    except csv.Error as error:
        raise Refused(
            "Row %(row)s has a quotation mark that is not closed, or one inside a quoted cell that "
            "is not doubled.",
            row=number + 1,
        ) from error


def _json_rows(whole: Iterable[str]) -> Iterator[Row]:
    """A header of every key used, then each line's values in that order."""
    positions: dict[str, int] = {}
    rows: list[Row] = []
    for number, (line,) in filled(Row(n, [line]) for n, line in enumerate(whole, 1)):
        record = {
            positions.setdefault(key, len(positions)): value
            for key, value in _json_record(number, line)
        }
        if len(rows) >= limits.MAX_ROWS:
            raise too_many_rows()
        if len(positions) > limits.MAX_COLUMNS or len(positions) * len(rows) > limits.MAX_CELLS:
            raise too_many_cells()
        rows.append(Row(number, [record.get(at, "") for at in range(len(positions))]))
    return chain([Row(0, list(positions))], rows)


def _json_record(number: int, line: str) -> list[tuple[str, str]]:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record: dict[str, Any] = {}
        for key, value in pairs:
            if key in record:
                raise Refused(
                    "Row %(row)s has “%(column)s” twice.", row=number, column=excerpt(key)
                )
            record[key] = value
        return record

    with suppress(ValueError, RecursionError):
        record = json.loads(
            line.lstrip("\ufeff"), object_pairs_hook=once_each, parse_constant=lambda _: None
        )
        if isinstance(record, dict):
            nested = record.pop("answers") if isinstance(record.get("answers"), dict) else {}
            flat = once_each([*record.items(), *nested.items()])
            return [(_text(key), _text(value)) for key, value in flat.items()]
    raise Refused("Row %(row)s is not one complete JSON object.", row=number)


def _text(value: object) -> str:
    if value is None:
        return ""
    # A larger one has lost digits, and its exponent is how a rounded id is recognised.
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e16:
        return str(int(value))
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else str(value)
    # JSON can spell half of an emoji, which no database stores.
    return text.replace("\0", "").encode(errors="replace").decode()


def _workbook(file: IO[bytes]) -> Sheet:
    import openpyxl

    archive = packed.opened_zip(file)
    for member in archive.infolist():
        # Counting the rows that end in a value takes a moment, where reading them takes minutes.
        rows_with_values = packed.count(b"</c></row>", packed.unzipped(archive, member))
        if rows_with_values > limits.MAX_ROWS + HEADER_WITHIN_ROWS:
            raise too_many_rows()
    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except Exception as error:  # openpyxl lets through whatever a damaged part raises
        raise not_a_table() from error
    headers = {
        sheet.title: max(rows, key=likeness_to_header)
        for sheet in book.worksheets
        if (rows := first_rows(_sheet_rows(sheet)))
    }
    if not headers:
        return Sheet([])
    chosen = max(headers, key=lambda title: likeness_to_header(headers[title]))
    best = likeness_to_header(headers[chosen])
    if len(alike := [t for t, header in headers.items() if likeness_to_header(header) == best]) > 1:
        raise Refused(
            "More than one sheet holds such a table: %(sheets)s. Put all the rows on one sheet.",
            sheets=", ".join(alike),
        )
    notes = [
        message("The sheet “%(sheet)s” was not read.", sheet=t) for t in headers if t != chosen
    ]
    return Sheet(_sheet_rows(book[chosen]), notes=tuple(notes))


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # some programs record them wrongly
    number = 0
    try:
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield Row(number, [_text(unescape(v) if isinstance(v, str) else v) for v in values])
    except Exception as error:  # as above
        raise Refused("The workbook is damaged at row %(row)s.", row=number + 1) from error
