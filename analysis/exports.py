"""A study's tables: items, judgements and any final answers, as JSON Lines and CSV."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from analysis.corrections.export import m2_files
from analysis.pyramids.ducview import export_ducview
from annotation.crowd.adjudicating import final_answers
from annotation.models import Item, Judgement, Ruling, Stage, seconds_taken
from annotation.records import ItemRecord
from annotation.searching import judgements_of
from projects.errors import InputError
from projects.files.records import cell_text
from projects.files.writing import csv_rows, json_line, replacing
from projects.models import Annotator, Study
from projects.transactions import reading

# What the start and end of a mark count, in a field as exported.
OFFSETS = "code points"
ITEM_COLUMNS = (
    "stage",
    "item",
    "fields",
    "private",
    "withdrawn",
    "reason",
    "item_version",
    "offsets",
    "use",
)
JUDGEMENT_COLUMNS = (
    *("stage", "item", "annotator", "annotator_kind", "answer", "status"),
    *("round", "protocol", "revision", "seconds", "created", "item_version"),
    *("repeat", "passed", "reason", "assisted"),
)
FINAL_COLUMNS = ("stage", "item", "answer", "note", "protocol", "created")


def export_study(study: Study, folder: Path) -> list[Path]:
    """Streams the tables as of one moment, while annotators go on working."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is a file, not a folder.")
    with reading():
        final = [row for stage in study.stages.all() for row in final_rows(stage)]
        ruled = Ruling.objects.filter(item__stage__study=study).exists()
        return [
            *_write(folder / "items", ITEM_COLUMNS, _items(study)),
            *_write(folder / "judgements", JUDGEMENT_COLUMNS, _judgements(study)),
            *(_write(folder / "final_answers", FINAL_COLUMNS, final) if ruled else ()),
            *export_ducview(study, folder / "ducview"),
            *(_write_text(folder / "m2" / name, text) for name, text in m2_files(study)),
        ]


def final_rows(stage: Stage) -> Iterator[Sequence[Any]]:
    for x in final_answers(stage).values():
        created = x.created.isoformat(timespec="milliseconds")
        yield stage.key, x.item.key, x.answer, x.note, x.protocol.version, created


def _kept_items(stage: Stage) -> QuerySet[Item]:
    judged = Exists(Judgement.objects.filter(item=OuterRef("pk")))
    kept = Q(state__in=[Item.State.ACTIVE, Item.State.WITHDRAWN, Item.State.KNOWN])
    gone = Q(judged, state__in=[Item.State.REPLACED, Item.State.RETIRED])
    return stage.items.filter(kept | gone).order_by("pk")


def _versions(stage: Stage) -> dict[int, int]:
    """A number for each of the items that have had one id in turn."""
    gone = _kept_items(stage).exclude(state=Item.State.ACTIVE).values("key")
    counters: defaultdict[str, Iterator[int]] = defaultdict(lambda: count(1))
    rows = _kept_items(stage).filter(key__in=gone).values_list("pk", "key")
    return {pk: next(counters[key]) for pk, key in rows}


def _items(study: Study) -> Iterator[Sequence[Any]]:
    columns = ("pk", "state", "reason", "use", "key", "fields", "private", "media")
    for stage in study.stages.all():
        versions, hidden = _versions(stage), stage.task_type.private_columns
        for pk, state, reason, use, *parts in _kept_items(stage).values_list(*columns).iterator():
            item = ItemRecord(*parts)
            yield (
                *(stage.key, item.key, item.private | item.fields, sorted(hidden(item))),
                *(state not in ("active", "known"), reason, versions.get(pk, 1), OFFSETS, use),
            )


def _judgements(study: Study) -> Iterator[Sequence[Any]]:
    columns = (
        *("item", "item__key", "annotator__pseudonym", "annotator__kind", "answer", "standing"),
        *("round__purpose", "protocol__version", "revision", "lease__claimed", "created"),
        *("repeat", "lease__passed", "exclusion__reason", "assisted"),
    )
    for stage in study.stages.all():
        versions = _versions(stage)
        rows = judgements_of(stage).values_list(*columns)
        for pk, item, annotator, kind, *rest, repeat, passed, reason, assisted in rows.iterator():
            *as_stored, revision, claimed, created = rest
            yield (
                *(stage.key, item, annotator, kind or Annotator.Kind.PERSON.value, *as_stored),
                *(revision, seconds_taken(kind, revision, claimed, created)),
                *(created.isoformat(timespec="milliseconds"), versions.get(pk, 1)),
                *(repeat, passed, reason or "", assisted),
            )


def _write_text(path: Path, text: str) -> Path:
    with replacing(path) as file:
        file.write(text)
    return path


def _write(stem: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> list[Path]:
    paths = [stem.with_suffix(".jsonl"), stem.with_suffix(".csv")]
    with replacing(paths[0]) as lines, replacing(paths[1]) as table:
        write_row = csv_rows(table, columns)
        for row in rows:
            lines.write(json_line(dict(zip(columns, row, strict=True))))
            write_row(map(cell_text, row))
    return paths
