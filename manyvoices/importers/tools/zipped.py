"""Reads a zip with a file for each user, as doccano exports it and as Potato's folder is packed."""

import io
from collections.abc import Callable
from dataclasses import replace

from manyvoices.errors import InputError
from manyvoices.files.bundles import Archive
from manyvoices.files.datasets import is_table_file, tables_among
from manyvoices.files.source import MAX_BYTES, Source
from manyvoices.importers.batch import ImportBatch, ImportOptions, note_skipped
from manyvoices.importers.tools.options import with_chosen_questions
from manyvoices.progress import ProgressReporter

FileReader = Callable[[Source, ImportOptions, ProgressReporter], ImportBatch | None]
# Potato keeps a few other files beside each user's. If this many are not a tool's, none is.
_MOST_OTHERS = 5


def read_zip(
    source: Source, options: ImportOptions, feedback: ProgressReporter, read: FileReader
) -> ImportBatch | None:
    try:
        archive = Archive(source.name, [io.BytesIO(source.content)])
    except InputError:
        return None
    paths = [path for path in archive.paths() if is_table_file(path)]
    # One table, even in shards, is read as a table.
    if len(tables_among(paths)) < 2 and not all(".json" in path for path in paths):
        return None
    batches, others, room = [], [], MAX_BYTES
    for path in paths:
        file = replace(archive.read(path), name=f"{source.name}/{path}")
        if (room := room - len(file.content)) < 0:
            raise source.error(f"unpacks to more than {MAX_BYTES >> 20} MB.")
        if batch := read(file, replace(options, labels=()), feedback):
            batches.append((path, batch))
        else:
            others.append(path)
        if not batches and len(others) >= _MOST_OTHERS:
            return None
    if not batches:
        return None
    note_skipped(feedback, source.name, "files", others)
    return with_chosen_questions(_joined(source.name, batches), options)


def _joined(name: str, batches: list[tuple[str, ImportBatch]]) -> ImportBatch:
    whole = ImportBatch(name, item_content=batches[0][1].item_content)
    # Potato has everybody's work a second time, in one file.
    seen: set[tuple[str, str]] = set()
    for path, batch in batches:
        for key, question in batch.questions.items():
            known = whole.questions.setdefault(key, question)
            if (known.kind, question.kind) == ("choice", "choices"):
                known.kind = "choices"
        new = [x for x in batch.judgements if (x.annotator, x.item) not in seen]
        seen |= {(x.annotator, x.item) for x in new if x.annotator}
        whole.judgements += [replace(x, place=f"{x.place} of {path}") for x in new]
        whole.items = batch.items | whole.items
        whole.attributes |= batch.attributes
        whole.show = list(dict.fromkeys([*whole.show, *batch.show]))
    return whole
