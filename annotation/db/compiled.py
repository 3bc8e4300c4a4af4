"""Functions that describe a query with the ORM, and are turned into SQL on their first call.

    @compiled
    def seats_on(subjects: list[int], *, free: bool) -> QuerySet[Seat]: ...

    seats_on([7], free=True)  # a list of seats

Positional arguments are the values: numbers, text, times, JSON objects, a list of one of them, or a
list of ids. The function is called once with a stand-in for each, so it may only pass them to the
ORM, and a list only to `__in`. Keyword arguments may decide the query's shape, and each combination
is compiled by itself. With any other value, the function's query simply goes through the ORM. An
empty list stands for no rows, and nothing is run.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from datetime import datetime
from operator import itemgetter
from typing import Any, Generic, NamedTuple, ParamSpec, TypeVar

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import Expression, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.query import FlatValuesListIterable, ModelIterable
from django.db.models.sql import UpdateQuery

from annotation.db.chunks import select_ids
from annotation.db.cursors import database, execute

_P = ParamSpec("_P")
_Query = TypeVar("_Query")
_Result = TypeVar("_Result")
_Row = TypeVar("_Row")

_BOUND_TYPES = (str, datetime, dict)


class Change(NamedTuple):
    """An update of rows that are chosen without a join."""

    rows: QuerySet[Any]
    values: dict[str, Any]


class _Slot(Expression):
    """Stands for an argument, and leaves itself among the parameters where that belongs."""

    def __init__(self, position: int, is_list: bool) -> None:
        super().__init__()
        self.position, self.is_list = position, is_list

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        return select_ids(connection.vendor) if self.is_list else "%s", (self,)


class _Placeholder(_Slot):
    """What the function gets in place of an argument. It raises if it is used as a boolean."""

    def resolve_expression(self, *args: Any, **kwargs: Any) -> Any:
        # Django itself tests the truth of resolved expressions.
        return _Slot(self.position, self.is_list)

    def __bool__(self) -> bool:
        raise TypeError(
            "A compiled query cannot test a positional argument, since its SQL is built only once. "
            "Make it a keyword argument."
        )


class _Statement(NamedTuple, Generic[_Result]):
    sql: str
    parameters: Sequence[Any]
    read: Callable[[CursorWrapper], _Result]


class _Compiled(ABC, Generic[_P, _Query, _Result]):
    def __init__(self, describe: Callable[_P, _Query]) -> None:
        self.describe = describe
        self._statements: dict[Hashable, _Statement[_Result]] = {}

    def __call__(self, *arguments: _P.args, **shape: _P.kwargs) -> _Result:
        if [] in arguments:
            return self._nothing()
        values: list[Any] = [a[0] if isinstance(a, list) and len(a) == 1 else a for a in arguments]
        if not all(map(_is_plain, values)):
            return self._evaluate(self.describe(*arguments, **shape))
        are_lists = tuple(isinstance(value, list) for value in values)
        db, key = database(), (are_lists, *shape.items())
        if (statement := self._statements.get(key)) is None:
            placeholders = map(_Placeholder, range(len(values)), are_lists)
            describe: Callable[..., _Query] = self.describe
            statement = self._statements[key] = self._compile(describe(*placeholders, **shape), db)
        values = [_adapt(value, db) for value in values]
        bound = [values[p.position] if isinstance(p, _Slot) else p for p in statement.parameters]
        return statement.read(execute(db, statement.sql, bound))

    @abstractmethod
    def _nothing(self) -> _Result: ...

    @abstractmethod
    def _evaluate(self, query: _Query) -> _Result: ...

    @abstractmethod
    def _compile(self, query: _Query, db: BaseDatabaseWrapper) -> _Statement[_Result]: ...


class _Select(_Compiled[_P, QuerySet[Any, _Row], list[_Row]]):
    def _nothing(self) -> list[_Row]:
        return []

    def _evaluate(self, query: QuerySet[Any, _Row]) -> list[_Row]:
        return list(query)

    def _compile(
        self, query: QuerySet[Any, _Row], db: BaseDatabaseWrapper
    ) -> _Statement[list[_Row]]:
        compiler: Any = query.query.get_compiler(connection=db)
        sql, parameters = compiler.as_sql()
        converters = compiler.get_converters([column for column, _, _ in compiler.select])
        build: Callable[[Sequence[Any]], Any] = tuple
        if query._iterable_class is ModelIterable:
            build = _model_builder(compiler, compiler.klass_info)
        elif query._iterable_class is FlatValuesListIterable:
            build = itemgetter(0)

        def read(cursor: CursorWrapper) -> list[_Row]:
            return [build(row) for row in compiler.apply_converters(cursor.fetchall(), converters)]

        return _Statement(sql, parameters, read)


class _Update(_Compiled[_P, Change, int]):
    def _nothing(self) -> int:
        return 0

    def _evaluate(self, query: Change) -> int:
        return query.rows.update(**query.values)

    def _compile(self, query: Change, db: BaseDatabaseWrapper) -> _Statement[int]:
        update: Any = query.rows.query.chain(UpdateQuery)
        update.add_update_values(query.values)
        sql, parameters = update.get_compiler(connection=db).as_sql()
        return _Statement(sql, parameters, lambda cursor: int(cursor.rowcount))


def compiled(describe: Callable[_P, QuerySet[Any, _Row]]) -> _Select[_P, _Row]:
    """Compile a query for models or a `values_list`. Calling the result returns a list."""
    return _Select(describe)


def compiled_change(describe: Callable[_P, Change]) -> _Update[_P]:
    """Compile an update. Calling the result returns the number of changed rows."""
    return _Update(describe)


def _is_plain(value: object) -> bool:
    """Return whether a value can be bound directly. The ORM handles numbers that overflow."""
    if isinstance(value, list):
        return all(type(member) is int and _is_plain(member) for member in value)
    return abs(value) < 2**63 if isinstance(value, int) else isinstance(value, _BOUND_TYPES)


def _adapt(value: Any, db: BaseDatabaseWrapper) -> Any:
    if isinstance(value, datetime):
        return db.ops.adapt_datetimefield_value(value)
    if isinstance(value, dict):
        return db.ops.adapt_json_value(value, None)
    return json.dumps(value) if isinstance(value, list) else value


def _model_builder(compiler: Any, info: dict[str, Any]) -> Callable[[Sequence[Any]], Model | None]:
    """Return a function that builds a model and its selected relations from a row.

    It gives what Django's `ModelIterable` does, but skips `__init__` as unpickling would.
    """
    model: type[Model] = info["model"]
    own = slice(info["select_fields"][0], info["select_fields"][-1] + 1)
    names = [column.target.attname for column, _, _ in compiler.select[own]]
    primary_key, alias = own.start + names.index(model._meta.pk.attname), compiler.connection.alias
    relations = [
        (_model_builder(compiler, related), related["local_setter"], related["remote_setter"])
        for related in info.get("related_klass_infos", ())
    ]

    def build(row: Sequence[Any]) -> Model | None:
        if row[primary_key] is None:  # An outer join found nothing.
            return None
        instance, state = model.__new__(model), ModelState()
        state.adding, state.db = False, alias
        vars(instance).update(zip(names, row[own], strict=True), _state=state)
        for build_related, set_related, set_reverse in relations:
            set_related(instance, related := build_related(row))
            if related is not None:
                set_reverse(related, instance)
        return instance

    return build
