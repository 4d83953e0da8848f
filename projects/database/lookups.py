"""Loads a model with its related ones, through a query that is built and prepared only once.

For a query of several tables, building the SQL costs more than all the rest, and an arrival makes
three. This takes apart what `QuerySet.__iter__` does, so check it when Django is upgraded.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db.models import Model, query

from projects.database.raw_sql import run_prepared

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class _Compiled:
    compiler: Any
    sql: str
    # The fields of the model itself, whose columns come first in a row.
    own_fields: list[str]
    converters: Any
    related: Any


class Lookup(Generic[M]):
    """Finds a row by a unique field. `related` is as for `select_related`."""

    def __init__(self, model: type[M], field: str, *related: str) -> None:
        self._model, self._field, self._related = model, field, related

    def find(self, value: int | str) -> M | None:
        compiled = self._compiled
        rows = run_prepared(compiled.sql, [value])
        for row in compiled.compiler.apply_converters(rows, compiled.converters):
            own = row[: len(compiled.own_fields)]
            found = self._model.from_db("default", compiled.own_fields, own)
            for populator in compiled.related:
                populator.populate(row, found)
            return found
        return None

    @cached_property
    def _compiled(self) -> _Compiled:
        # The value only stands in for the parameter.
        rows = self._model._default_manager.filter(**{self._field: 1}).order_by()
        compiler: Any = rows.select_related(*self._related).query.get_compiler("default")
        sql, _ = compiler.as_sql()
        columns = [column for column, *_ in compiler.select]
        return _Compiled(
            compiler,
            sql,
            [columns[n].target.attname for n in compiler.klass_info["select_fields"]],
            compiler.get_converters(columns),
            query.get_related_populators(compiler.klass_info, compiler.select, "default"),  # type: ignore[attr-defined]
        )
