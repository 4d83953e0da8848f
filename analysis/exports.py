"""A study's two tables, items and judgements, as JSON Lines and CSV."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, Q

from annotation.models import Item, Judgement, seconds_taken
from annotation.records import ItemRecord
from annotation.searching import judgements_of
from projects.errors import InputError
from projects.files.records import cell_text
from projects.files.writing import csv_rows, json_line, replacing
from projects.models import Annotator, Study
from projects.transactions import reading

ITEM_COLUMNS = ("stage", "item", "fields", "private", "withdrawn", "reason")
JUDGEMENT_COLUMNS = (
    *("stage", "item", "annotator", "annotator_kind", "answer", "status"),
    *("round", "protocol", "revision", "seconds", "created"),
)


def export_study(study: Study, folder: Path) -> list[Path]:
    """Streams both tables as of one moment, while annotators go on working."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder.")
    with reading():
        return [
            *_write(folder / "items", ITEM_COLUMNS, _items(study)),
            *_write(folder / "judgements", JUDGEMENT_COLUMNS, _judgements(study)),
        ]


def _items(study: Study) -> Iterator[Sequence[Any]]:
    judged = Exists(Judgement.objects.filter(item=OuterRef("pk")))
    kept = Q(state__in=[Item.State.ACTIVE, Item.State.WITHDRAWN])
    for stage in study.stages.all():
        rows = stage.items.filter(kept | Q(judged, state=Item.State.REPLACED)).order_by("pk")
        columns, hidden = ("key", "fields", "private", "media"), stage.task_type.private_columns
        for state, reason, *parts in rows.values_list("state", "reason", *columns).iterator():
            item = ItemRecord(*parts)
            fields, withdrawn = item.private | item.fields, state != Item.State.ACTIVE
            yield stage.key, item.key, fields, sorted(hidden(item)), withdrawn, reason


def _judgements(study: Study) -> Iterator[Sequence[Any]]:
    columns = (
        *("item__key", "annotator__pseudonym", "annotator__kind", "answer", "standing"),
        *("round__purpose", "protocol__version", "revision", "lease__claimed", "created"),
    )
    for stage in study.stages.all():
        for row in judgements_of(stage).values_list(*columns).iterator():
            item, annotator, kind, answer, status, round_, version, revision, claimed, created = row
            yield (
                *(stage.key, item, annotator, kind or Annotator.Kind.PERSON.value, answer, status),
                *(round_, version, revision, seconds_taken(kind, revision, claimed, created)),
                created.isoformat(timespec="milliseconds"),
            )


def _write(stem: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Path]:
    paths = [stem.with_suffix(".jsonl"), stem.with_suffix(".csv")]
    with replacing(paths[0]) as lines, replacing(paths[1]) as table:
        write_row = csv_rows(table, columns)
        for row in rows:
            lines.write(json_line(dict(zip(columns, row, strict=True))))
            write_row(map(cell_text, row))
    return paths
