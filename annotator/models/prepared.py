"""Statements for the busiest paths. Building one takes ten times as long as a lookup by index."""

from collections.abc import Callable, Sequence
from functools import cache, wraps
from itertools import count
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BigIntegerField, Model, QuerySet
from django.db.models import query as orm

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)

# Stands for the first argument while the query is built. No id or constant is ever this low.
FIRST_MARK = -2_000_000_000

_numbers = count()
# The names of the statements that each open PostgreSQL connection knows.
_declared: WeakKeyDictionary[Any, set[str]] = WeakKeyDictionary()


class _Statement:
    """SQL with a `%s` for each of `values`. Those that are `marks` stand for its arguments."""

    def __init__(self, name: str, sql: str, values: Sequence[Any], marks: Sequence[Any]) -> None:
        self.sql, self.values, self.marks = sql, values, marks
        # PostgreSQL's logs and lists of activity show only this.
        self.name = f"{name}_{next(_numbers)}"
        # By name for SQLite, as Django searches the whole statement for nameless slots each time.
        self.names = [f"argument_{place}" for place in range(len(marks))]
        slots = [
            self.names[marks.index(value)] if value in marks else f"constant_{place}"
            for place, value in enumerate(values)
        ]
        self.named = sql % tuple(f"%({slot})s" for slot in slots)
        self.constants = dict(zip(slots, values, strict=True))

    def run(self, connection: Any, arguments: Sequence[Any]) -> list[Any]:
        with connection.cursor() as cursor:
            if connection.vendor == "postgresql":
                self._declare(connection, cursor)
                cursor.execute(f"EXECUTE {self.name}({_slots(arguments)})", arguments)
            else:
                given = dict(zip(self.names, arguments, strict=True))
                cursor.execute(self.named, self.constants | given)
            with connection.wrap_database_errors:
                return cursor.cursor.fetchall() if cursor.cursor.description else []

    def _declare(self, connection: Any, cursor: Any) -> None:
        """PostgreSQL takes longer to plan a statement than to run it, unless it keeps the plan."""
        names = _declared.setdefault(connection.connection, set())
        if self.name in names:
            return
        places = {mark: f"${place}" for place, mark in enumerate(self.marks, start=1)}
        sql = self.sql % tuple(places.get(value, "%s") for value in self.values)
        constants = [value for value in self.values if value not in places]
        # Straight to the driver, so that a request's count of queries is the same every time.
        with connection.wrap_database_errors:
            # Left to choose, it plans some of them anew each time on a large study.
            cursor.cursor.execute("SET plan_cache_mode = force_generic_plan")
            cursor.cursor.execute(f"PREPARE {self.name} AS {sql}", constants)
        names.add(self.name)


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows, and does so sooner.

    The function is called once. Its arguments must be ids, keys, or rows of which it uses only the
    id, and the query may depend on nothing else that changes, such as the time. It selects either
    models, with `select_related` if need be, or a `values_list`.
    """

    @cache
    def query(vendor: str, *kinds: Any) -> _Query:
        marks = [_stand_in(kind, FIRST_MARK - place) for place, kind in enumerate(kinds)]
        return _Query(build.__name__, build(*marks), _ids(marks))  # type: ignore[call-arg, arg-type]

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        ids = _ids(arguments)
        if any(isinstance(one, int) and one > BigIntegerField.MAX_BIGINT for one in ids):
            return []  # No row has this id, which SQLite would refuse to look for.
        connection = connections[DEFAULT_DB_ALIAS]
        kinds = [argument.__class__ for argument in arguments]
        return query(connection.vendor, *kinds).rows(connection, ids)

    return run  # type: ignore[return-value]


class _Query:
    def __init__(self, name: str, queryset: Any, marks: list[Any]) -> None:
        self.compiler = compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, values = compiler.as_sql()
        self.statement = _Statement(name, sql, values, marks)
        self.converters = compiler.get_converters([column for column, *_ in compiler.select])
        shapes: Any = {orm.FlatValuesListIterable: itemgetter(0), orm.ValuesListIterable: tuple}
        self.shape: Any = shapes.get(queryset._iterable_class) or _model_maker(compiler)

    def rows(self, connection: Any, ids: list[Any]) -> list[Any]:
        rows = self.statement.run(connection, ids)
        return list(map(self.shape, self.compiler.apply_converters(rows, self.converters)))


def _model_maker(compiler: Any) -> Callable[[Sequence[Any]], Model]:
    """What Django's `ModelIterable` does with each row, without working out how every time."""
    if compiler.annotation_col_map or not compiler.query.default_cols:
        raise TypeError("A prepared query selects plain models or a values_list.")
    model, places = compiler.klass_info["model"], compiler.klass_info["select_fields"]
    names = [compiler.select[place][0].target.attname for place in places]
    related = orm.get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[attr-defined]

    def make(row: Sequence[Any]) -> Model:
        made = model.from_db(DEFAULT_DB_ALIAS, names, row[places[0] : places[-1] + 1])
        for relation in related:
            relation.populate(row, made)
        return made

    return make


def _ids(arguments: Sequence[Any]) -> list[Any]:
    return [getattr(argument, "pk", argument) for argument in arguments]


def _stand_in(kind: Any, mark: int) -> Model | int | str:
    """A row has only its id, so a query that reads another field fails instead of keeping it."""
    return kind.from_db(DEFAULT_DB_ALIAS, ["id"], [mark]) if issubclass(kind, Model) else kind(mark)


def insert(row: M) -> M:
    """`row.save()` for a new row, without signals or the cost of building a query."""
    [(row.pk,)] = _write(row, _inserting(row.__class__))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


def update(row: Model, names: Sequence[str]) -> None:
    """`row.save(update_fields=names)`, likewise."""
    _write(row, _updating(row.__class__, *names))


@cache
def _inserting(model: type[Model]) -> _Statement:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    columns = ", ".join(f'"{field.column}"' for field in fields)
    sql = f'INSERT INTO "{model._meta.db_table}" ({columns}) VALUES ({_slots(fields)}) RETURNING id'
    return _Statement(f"insert_{model._meta.db_table}", sql, fields, fields)


@cache
def _updating(model: type[Model], *names: str) -> _Statement:
    changed: list[Any] = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in changed)
    sql = f'UPDATE "{model._meta.db_table}" SET {changes} WHERE id = %s'
    fields = [*changed, model._meta.pk]
    return _Statement(f"update_{model._meta.db_table}", sql, fields, fields)


def _write(row: Model, statement: _Statement) -> list[Any]:
    """The statement's marks are the fields whose values it takes."""
    connection, is_new = connections[DEFAULT_DB_ALIAS], row._state.adding
    values = [f.get_db_prep_save(f.pre_save(row, is_new), connection) for f in statement.marks]
    return statement.run(connection, values)


def _slots(values: Sequence[Any]) -> str:
    return ", ".join(["%s"] * len(values))
