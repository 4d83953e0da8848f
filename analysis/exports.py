"""A study's two tables, items and judgements, as JSON Lines and CSV."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, Q

from annotation.models import Item, Judgement
from projects.errors import InputError
from projects.files.records import cell_text
from projects.files.writing import csv_rows, json_line, replacing
from projects.models import Annotator, Study
from projects.transactions import reading

ITEM_COLUMNS = ("stage", "item", "fields", "private", "withdrawn")
JUDGEMENT_COLUMNS = (
    *("stage", "item", "annotator", "annotator_kind", "answer", "status"),
    *("protocol", "revision", "seconds", "created"),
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
    kept = Q(state=Item.State.ACTIVE) | Q(judged, state=Item.State.WITHDRAWN)
    for stage in study.stages.all():
        rows = stage.items.filter(kept).order_by("pk")
        for key, fields, private, state in rows.values_list(
            "key", "fields", "private", "state"
        ).iterator():
            yield stage.key, key, private | fields, sorted(private), state == Item.State.WITHDRAWN


def _judgements(study: Study) -> Iterator[Sequence[Any]]:
    for stage in study.stages.all():
        rows = Judgement.objects.filter(round__stage=stage).exclude(status=Judgement.Status.PENDING)
        columns = (
            *("item__key", "item__state", "annotator__pseudonym", "annotator__kind", "answer"),
            *("status", "protocol__version", "revision", "lease__claimed", "created"),
        )
        for row in rows.order_by("pk").values_list(*columns).iterator():
            item, state, annotator, kind, answer, status, version, revision, claimed, created = row
            if state == Item.State.WITHDRAWN and status == Judgement.Status.COUNTED:
                status = Judgement.Status.SURPLUS.value
            timed = claimed and not revision and kind == Annotator.Kind.PERSON
            seconds = round((created - claimed).total_seconds(), 3) if timed else None
            yield (
                *(stage.key, item, annotator, kind or Annotator.Kind.PERSON.value, answer, status),
                *(version, revision, seconds, created.isoformat(timespec="milliseconds")),
            )


def _write(stem: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Path]:
    paths = [stem.with_suffix(".jsonl"), stem.with_suffix(".csv")]
    with replacing(paths[0]) as lines, replacing(paths[1]) as table:
        write_row = csv_rows(table, columns)
        for row in rows:
            lines.write(json_line(dict(zip(columns, row, strict=True))))
            write_row(map(cell_text, row))
    return paths
