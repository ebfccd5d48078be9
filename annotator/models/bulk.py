"""Inserting many rows that differ in a few columns."""

from collections.abc import Sequence
from typing import Any, cast

from django.db import connection
from django.db.models import Field, JSONField, Model

from annotator.domain.batches import batches

# Any SQLite that knows RETURNING takes 32,766.
VALUES_AT_ONCE = 6000


def insert(
    pattern: Model, varying: Sequence[str], rows: Sequence[Sequence[Any]], *, if_new: bool = False
) -> list[int]:
    """The ids of new rows like `pattern`, but for the `varying` columns.

    Those hold text, numbers, booleans or JSON. `bulk_create` would convert every value of every
    row, which takes longer than storing them. With `if_new`, a row that is there is passed over.
    """
    if not rows:
        return []
    meta, quote = pattern._meta, connection.ops.quote_name
    own = [cast(Field, meta.get_field(name)) for name in varying]
    others = [field for field in meta.concrete_fields if field not in own and field is not meta.pk]
    given = {f: f.get_db_prep_save(f.pre_save(pattern, add=True), connection) for f in others}
    shared = {field: value for field, value in given.items() if value is not None}
    as_json = [(at, field) for at, field in enumerate(own) if isinstance(field, JSONField)]
    columns = [quote(str(field.column)) for field in [*own, *shared]]
    slots = f"({', '.join(['%s'] * len(columns))})"
    ending = f"{'ON CONFLICT DO NOTHING' if if_new else ''} RETURNING id"
    ids: list[int] = []
    with connection.cursor() as cursor:
        for batch in batches(rows, VALUES_AT_ONCE // len(columns)):
            values: list[Any] = []
            for row in batch:
                whole = [*row, *shared.values()]
                for at, field in as_json:
                    whole[at] = field.get_db_prep_save(whole[at], connection)
                values += whole
            cursor.execute(
                f"INSERT INTO {quote(meta.db_table)} ({', '.join(columns)}) "
                f"VALUES {', '.join([slots] * len(batch))} {ending}",
                values,
            )
            ids += sorted(pk for (pk,) in cursor.fetchall())
    return ids
