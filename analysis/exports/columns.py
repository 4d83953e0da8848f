"""Which of the items' private columns an export publishes."""

from collections.abc import Collection
from dataclasses import replace

from analysis.exports.options import ExportOptions
from analysis.metric_checks.form_columns import grid_columns
from annotation.lineage.snapshots import protocol_settings
from annotation.models import Stage
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.capabilities import ReadsTable
from annotation.tasktypes.tabular import TabularTask
from manyvoices.agreement.variables import gold_columns
from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.records import ItemRecord
from manyvoices.text.strings import fold
from projects.models import Study


class ColumnFilter:
    def __init__(self, stage: Stage, options: ExportOptions) -> None:
        self._kind = stage.task_type
        kinds = [TASK_TYPES[stage.type](x) for x in protocol_settings(stage)]
        # The items of a type that draws on another stage were made here, and not from a table.
        self._all = options.all_columns or not isinstance(self._kind, ReadsTable)
        self._kept = {"id", "split"}
        for kind in kinds:
            self._kept.update(kind.needed_columns() if isinstance(kind, ReadsTable) else ())
            self._kept.update(*(gold_columns(name, alone=True) for name in kind.variables()))
        # A check of metrics reads whose output a form's item is, its text and its references.
        checks = stage.study.metric_checks.filter(order__score__startswith=f"{stage.key}/")
        if stage.takes_any_columns and (checks.exists() or stage.study.own_metrics.exists()):
            self._kept.update(grid_columns(name for name, _ in stage.columns))
        self._ticked = set(map(fold, options.keep_columns))
        # Those that have been left out so far.
        self.left_out: set[str] = set()

    def published(self, item: ItemRecord) -> ItemRecord:
        private = () if self._all else self._kind.private_columns(item)
        if not (
            gone := {x for x in private if x not in self._kept and fold(x) not in self._ticked}
        ):
            return item
        self.left_out |= gone
        fields, own, media = (
            {name: x for name, x in part.items() if name not in gone}
            for part in (item.fields, item.private, item.media)
        )
        # The outputs and sentences of some types have a field under a private column's name.
        shown = fields if isinstance(self._kind, TabularTask) else item.fields
        return replace(item, fields=shown, private=own, media=media)


def optional_columns(study: Study) -> list[str]:
    """The private columns that no result needs, which are published only if the lead says so."""
    found: dict[str, None] = {}
    for stage in study.stages.all():
        columns, items = ColumnFilter(stage, ExportOptions()), stage.items.order_by("pk")
        if stage.takes_any_columns:
            columns.published(ItemRecord("", dict(stage.columns)))
        elif not stage.source_id:
            names = {x for own in items.values_list("private", flat=True).iterator() for x in own}
            columns.published(ItemRecord("", {}, dict.fromkeys(names)))
        found |= dict.fromkeys(sorted(columns.left_out))
    return list(found)


def check_columns(study: Study, names: Collection[str]) -> None:
    """A misspelt name would leave its column out without a word."""
    if not names:
        return
    optional = optional_columns(study)
    every = [*optional, *(x for stage in study.stages.all() for x, _ in stage.columns)]
    for name in (x for x in names if fold(x) not in map(fold, every)):
        raise InputError(f"the items have no column {quoted(name)}. {suggestion(name, optional)}")
