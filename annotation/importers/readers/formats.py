"""Recognises a file's format, and reads it."""

from collections.abc import Sequence

from annotation.importers.readers import labelstudio, lewidi, mturk
from annotation.importers.readers.batch import LEVELS, ImportBatch, ImportOptions
from annotation.importers.readers.roles import EXPECTED, QUESTION
from annotation.importers.readers.tables import TableReader, settle_roles
from manyvoices.errors import InputError, listed
from manyvoices.files.json_records import is_json, read_records
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Question
from manyvoices.scoring.corrections.files import Sentences, sentence_table
from manyvoices.scoring.corrections.m2 import is_m2
from manyvoices.tables.reader import Table, read_table
from manyvoices.text.strings import fold
from methods.pyramids.importers import reader

# Judgements or annotators, ProtoQA's answers and clusters, part of a pyramid study, or an M2 file.
Contents = ImportBatch | list[Question] | reader.PyramidFile | Sentences
Files = Sequence[tuple[Source, ImportOptions]]


def recognise(
    files: Files, for_pyramids: bool, feedback: ProgressReporter
) -> list[Contents | Table]:
    """A plain table comes back as it is, since its columns have yet to get their roles.

    `for_pyramids` says that the study has a `pyramid` stage.
    """

    def again(x: Contents | Table, wishes: ImportOptions, expected: bool) -> Contents | Table:
        if not isinstance(x, Table) or any(vars(wishes).values()):
            return x
        return reader.table_material(x, expected, feedback) or x

    found = [(again(_recognise(*x, feedback), x[1], for_pyramids), x[1]) for x in files]
    beside = any(isinstance(x, reader.PyramidFile) for x, _ in found)
    return [again(x, wishes, True) if beside else x for x, wishes in found]


def _recognise(
    source: Source, wishes: ImportOptions, feedback: ProgressReporter
) -> Contents | Table:
    options = wishes.item, wishes.annotators, wishes.labels, wishes.level
    if material := reader.ducview_material(source, feedback):
        _refuse_options(source, *options)
        return material
    if is_m2(source):
        _refuse_options(source, *options)
        return Sentences(sentence_table(source, "id"))
    records = read_records(source) if is_json(source) else []
    first = records[0].values if records else {}
    if labelstudio.is_task(first):
        batch = labelstudio.TaskReader(source.name).read(records, feedback)
    elif len(records) == 1 and lewidi.is_lewidi(first):
        batch = lewidi.read_lewidi(source.name, first)
    elif len(records) == 1 and first and lewidi.describes_annotators(first):
        batch = lewidi.read_annotators(source.name, first)
    elif "answers" in first or ("metadata" in first and not EXPECTED & first.keys()):
        _refuse_options(source, *options)
        return read_reference(source, feedback)
    else:
        named = map(fold, (wishes.item, *wishes.annotators, *wishes.labels))
        table = read_table(source, EXPECTED.union(reader.EXPECTED, filter(None, named)))
        if mturk.is_mturk(table):
            _refuse_options(source, [x for x in wishes.annotators if fold(x) != "workerid"])
            return mturk.read_mturk(table, wishes, feedback)
        if not labelstudio.is_flat_export(table):
            return table
        tasks = labelstudio.flat_tasks(table, wishes)
        batch = labelstudio.TaskReader(source.name).read(tasks, feedback)
    _refuse_options(source, wishes.item, wishes.annotators)
    if wanted := set(map(fold, wishes.labels)):
        if unknown := wanted - set(map(fold, batch.questions)):
            raise source.error(
                f"has no question {listed(unknown)}. Found {listed(batch.questions)}."
            )
        batch.questions = {x: y for x, y in batch.questions.items() if fold(x) in wanted}
    return batch


def read_files(
    files: Files, for_pyramids: bool, feedback: ProgressReporter
) -> list[tuple[Source, Contents]]:
    found = zip(files, recognise(files, for_pyramids, feedback), strict=True)
    return [(source, _read(source, x, wishes, feedback)) for (source, wishes), x in found]


def _read(
    source: Source, found: Contents | Table, wishes: ImportOptions, feedback: ProgressReporter
) -> Contents:
    if isinstance(found, Table):
        found = TableReader(found, settle_roles(found, wishes, feedback)).read()
        found.previewed = QUESTION in wishes.roles.values()
    if isinstance(found, ImportBatch):
        if not (found.entries or found.attributes):
            raise source.error("holds no judgements.")
        found.level = wishes.level
        for asked in found.questions.values():
            if wishes.level and asked.kind not in ("spans", "text"):
                asked.kind, asked.chosen = LEVELS[wishes.level], True
    return found


def _refuse_options(source: Source, *given: object) -> None:
    if any(given):
        raise InputError(
            f"{source.name}: its format says what its parts are, so leave out the options for that."
        )
