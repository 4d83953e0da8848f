"""Files that come together: the parts of one table, or a file from each annotator."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import combinations, pairwise, takewhile
from pathlib import PurePath
from typing import NamedTuple

import pyarrow as pa

from manyvoices.errors import InputError, listed, quoted
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportBatch
from manyvoices.importers.packed_rows import row_numbers
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.roles import FILE
from manyvoices.tables.joining import joined_tables
from manyvoices.tables.table import Table


class FileScope(NamedTuple):
    """Who judged what in one file. An annotator who is not named is an empty text."""

    name: str
    annotators: Collection[str]
    items: Collection[str]


def refuse_mixed_encodings(sources: Sequence[Source]) -> None:
    """The same label would otherwise be spelled in two ways, and count as a disagreement."""
    guessed = [source for source in sources if not source.is_binary and source.encoding_notes]
    for one, other in pairwise(guessed):
        for source in (one, other):
            if len({source.content.decode(x.encoding, "replace") for x in (one, other)}) > 1:
                raise InputError(
                    f"{one.name} and {other.name}: are not UTF-8, and seem to be {one.encoding} "
                    f"and {other.encoding}, which spell their letters differently. Save both as "
                    "UTF-8."
                )


def file_owners(names: Sequence[str]) -> list[str]:
    """The annotator whom each file is named after. Equal names are told apart by their folders."""
    paths = [PurePath(name) for name in names]
    levels = zip(*(path.parent.parts for path in paths), strict=False)
    shared = sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, levels))
    folders = ["/".join(path.parent.parts[shared:]) for path in paths]
    stems = [path.stem for path in paths]
    whole = [
        f"{folder}/{path.name}".lstrip("/") for folder, path in zip(folders, paths, strict=True)
    ]
    for owners in (stems, folders, whole):
        if all(owners) and len(set(owners)) == len(owners):
            return owners
    return [f"{stem} {number}" for number, stem in enumerate(stems, 1)]


def one_table(tables: Sequence[Table], owners: Sequence[str], per_file: bool) -> Table:
    """Joins tables that have the same columns. The column `FILE` has each row's owner."""
    if len(tables) == 1 and not per_file:
        return tables[0]
    marked = [
        replace(table, data=table.data.append_column(FILE, pa.repeat(owner, len(table))))
        for table, owner in zip(tables, owners, strict=True)
    ]
    names = [table.name for table in tables]
    name = ", ".join(names) if len(names) < 4 else f"{names[0]} and {len(names) - 1} more"
    table = joined_tables(name, marked, names, splits=not per_file)
    if not per_file:
        return table
    # If nothing names the items, the same row of each file is about the same one.
    numbers = [row_numbers(len(x)) if x.index is None else x.index for x in tables]
    return replace(table, index=pa.chunked_array([chunk for x in numbers for chunk in x.chunks]))


def name_after_file(batch: ImportBatch, owner: str) -> None:
    """Gives all that people said in a tool's export to one annotator."""
    entries = [*batch.judgements, *(x.judgement for x in batch.retracted)]
    entries = [entry for entry in entries if not entry.by_model]
    if len(names := {entry.annotator for entry in entries} - {owner}) > 1:
        raise InputError(
            f"{batch.name}: has the work of several annotators: {listed(sorted(names))}. Leave "
            "out --annotator-per-file."
        )
    for entry in entries:
        entry.annotator = owner
    if known := next(iter(batch.attributes.values()), None):
        batch.attributes = {owner: known}


def scope_of(batch: ImportBatch) -> FileScope:
    entries = [x for x in batch.judgements if not x.by_model]
    return FileScope(batch.name, {x.annotator for x in entries}, {x.item for x in entries})


def ask_whose_files(files: Sequence[FileScope]) -> None:
    """Stops if two files have the same items, and do not tell their annotators apart.

    People who each run their own copy of a tool are all its user 1.
    """
    alone = [file for file in files if len(file.annotators) == 1]
    for one, other in combinations(alone, 2):
        [who] = one.annotators
        if who in other.annotators and not set(one.items).isdisjoint(other.items):
            whose = f"{quoted(who)} is the only annotator" if who else "no annotator is named"
            raise AmbiguousFile(
                f"{one.name} and {other.name}",
                f"they have the same items, and in both {whose}.",
                Reading(
                    "each file is another person's work",
                    "give --annotator-per-file",
                    {"annotator_per_file": True},
                ),
                Reading(
                    "both are that person's" if who else "it is not known who judged what",
                    "give --layout long",
                    {"annotator_per_file": False},
                ),
            )
