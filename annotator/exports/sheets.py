"""A table to be written, with what its codebook says of each column."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

# A "code" is our own word or a rubric's key, and needs no quoting.
Kind = Literal["text", "code", "integer", "number", "json"]
Row = Mapping[str, Any]


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    meaning: str
    # What each value that it can take stands for.
    values: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Sheet:
    """`rows` is read once. A row holds None, or nothing, where a column has no value."""

    name: str
    columns: Sequence[Column]
    rows: Iterable[Row]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


def codebook(sheets: Iterable[Sheet]) -> Sheet:
    columns = [
        Column("table", "code", "The table."),
        Column("column", "code", "The column of that table."),
        Column("type", "code", "What the column holds."),
        Column("value", "text", "One of its values, or empty for the column as a whole."),
        Column("meaning", "text", "What the column or the value stands for."),
    ]
    rows = [
        {"table": s.name, "column": c.name, "type": c.kind, "value": value, "meaning": meaning}
        for s in sheets
        for c in s.columns
        for value, meaning in [(None, c.meaning), *c.values.items()]
    ]
    return Sheet("codebook", columns, rows)
