"""Recognises a file's format, and reads it."""

from collections.abc import Sequence

from annotation.commonsense.protoqa import read_reference
from annotation.commonsense.questions import Question
from annotation.corrections.files import Sentences, sentence_table
from annotation.corrections.m2 import is_m2
from annotation.elsewhere import labelstudio, lewidi, mturk, pyramids
from annotation.elsewhere.batch import LEVELS, Batch, Wishes
from annotation.elsewhere.roles import EXPECTED, QUESTION
from annotation.elsewhere.tables import TableReader, settle_roles
from projects.errors import InputError, listed
from projects.feedback import Feedback
from projects.files.records import is_json, read_records
from projects.files.source import Source
from projects.files.tables import Table, read_table
from projects.text import fold

# Judgements or annotators, ProtoQA's answers and clusters, part of a pyramid study, or an M2 file.
Contents = Batch | list[Question] | pyramids.Material | Sentences
Files = Sequence[tuple[Source, Wishes]]


def recognise(files: Files, for_pyramids: bool, feedback: Feedback) -> list[Contents | Table]:
    """A plain table comes back as it is, since its columns have yet to get their roles.

    `for_pyramids` says that the study has a `pyramid` stage.
    """

    def again(x: Contents | Table, wishes: Wishes, expected: bool) -> Contents | Table:
        if not isinstance(x, Table) or any(vars(wishes).values()):
            return x
        return pyramids.table_material(x, expected, feedback) or x

    found = [(again(_recognise(*x, feedback), x[1], for_pyramids), x[1]) for x in files]
    beside = any(isinstance(x, pyramids.Material) for x, _ in found)
    return [again(x, wishes, True) if beside else x for x, wishes in found]


def _recognise(source: Source, wishes: Wishes, feedback: Feedback) -> Contents | Table:
    options = wishes.item, wishes.annotators, wishes.labels, wishes.level
    if material := pyramids.ducview_material(source, feedback):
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
        table = read_table(source, EXPECTED.union(pyramids.EXPECTED, filter(None, named)))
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
    files: Files, for_pyramids: bool, feedback: Feedback
) -> list[tuple[Source, Contents]]:
    found = zip(files, recognise(files, for_pyramids, feedback), strict=True)
    return [(source, _read(source, x, wishes, feedback)) for (source, wishes), x in found]


def _read(source: Source, found: Contents | Table, wishes: Wishes, feedback: Feedback) -> Contents:
    if isinstance(found, Table):
        found = TableReader(found, settle_roles(found, wishes, feedback)).read()
        found.previewed = QUESTION in wishes.roles.values()
    if isinstance(found, Batch):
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
