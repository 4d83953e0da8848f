"""Brings answers and clusters in ProtoQA's layout into a study.

The answers become judgements of a `collect` stage, by unknown people. A file's clusters become
one clusterer's judgements in a `cluster` stage, so a second file adds a second clusterer.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from annotation.importers.base import Importer
from annotation.lineage.snapshots import read_stage
from annotation.models import Stage
from annotation.stages import lifecycle
from annotation.stages.items import (
    ItemChanges,
    NewJudgement,
    active_items,
    change_items,
    compare_items,
)
from manyvoices.errors import InputError, listed
from manyvoices.files.json_records import JsonRecord
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportOptions
from manyvoices.importers.roles import HEADER_NAMES
from manyvoices.importers.tools.options import refuse_options
from manyvoices.progress import ProgressReporter
from manyvoices.records import ItemRecord
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import Question
from manyvoices.text.strings import digest, fold
from methods.commonsense.tasks.cluster import board, clustered_questions, stored_answer
from methods.commonsense.tasks.collect import collected_questions
from projects.database.transactions import write_transaction
from projects.models import Annotator, Study
from projects.studies import create_study


class ProtoQAFile(NamedTuple):
    source: Source
    questions: list[Question]


class ProtoQAImporter(Importer[ProtoQAFile]):
    tools = ("ProtoQA",)
    stage_types = ("collect",)

    def read_json(
        self, source: Source, records: Sequence[JsonRecord], options: ImportOptions
    ) -> ProtoQAFile | None:
        keys = records[0].values.keys()
        # A table of judgements may have a column called `metadata` too.
        if "answers" in keys or ("metadata" in keys and not HEADER_NAMES & keys):
            refuse_options(source.name, options)
            return ProtoQAFile(source, read_reference(source, self.feedback))
        return None

    def count_answers(self, contents: ProtoQAFile) -> int:
        return sum(sum(question.raw.values()) for question in contents.questions)

    def write(self, files: Sequence[ProtoQAFile], stage_key: str | None) -> None:
        for file in files:
            _add_file(file, self.study_key, self.feedback, stage_key)


def _add_file(
    file: ProtoQAFile, key: str, feedback: ProgressReporter, stage_key: str | None
) -> None:
    source, questions = file
    answers, groups = _find_stages(key, stage_key)
    _refuse_conflicts(source, questions, answers, groups)
    with write_transaction():
        study = Study.objects.filter(key=key).first() or create_study(key, key)
        if answers is None:
            answers = _new_stage(study, stage_key or "answers", "collect", None)
            sizes = [sum(question.raw.values()) for question in questions if question.raw]
            lifecycle.set_per_item(answers, min(sizes, default=1))
            lifecycle.set_state(answers, Stage.State.CLOSED)
        if groups is None:
            groups = _new_stage(study, "groups", "cluster", answers)
            _new_stage(study, "matches", "match", groups)
    _add_answers(answers, questions, feedback)
    _add_clusters(groups, [x for x in questions if x.clusterings and x.raw], feedback)


def _find_stages(study: str, key: str | None) -> tuple[Stage | None, Stage | None]:
    """The `collect` stage and the `cluster` stage that the file belongs to, where they exist."""
    existing = Stage.objects.filter(study__key=study)
    found = list(existing.filter(key=key) if key else existing.filter(type="collect"))
    if len(found) > 1:
        raise InputError(f"say with --stage which stage is meant: {listed(x.key for x in found)}.")
    if not found:
        return None, None
    [stage] = found
    if stage.type == "cluster":
        return stage.source, stage
    if stage.type != "collect":
        raise InputError(f"the file has answers and clusters, but {key!r} is a {stage.type} stage.")
    return stage, stage.followers.filter(type="cluster").first()


def _refuse_conflicts(
    source: Source, questions: Sequence[Question], answers: Stage | None, groups: Stage | None
) -> None:
    """A question whose id the study has must have the same wording, and the same answers."""
    known = collected_questions(read_stage(answers)) if answers else []
    worded = {question.id: _wordings(question) for question in questions}
    if others := [x.id for x in known if x.id in worded and not worded[x.id] & _wordings(x)]:
        raise source.error(f"the study has other questions under the ids {listed(others)}.")
    known += [x for x in clustered_questions(read_stage(groups)) if x.clusterings] if groups else []
    given = {question.id: _counts(question) for question in questions}
    if differing := {x.id for x in known if x.raw and given.get(x.id, _counts(x)) != _counts(x)}:
        raise source.error(
            f"the study already has other answers for {listed(sorted(differing))}. "
            "Bring this file into a new study or stage."
        )


def _wordings(question: Question) -> set[str]:
    return {fold(question.text), fold(f"{question.context} {question.text}")}


def _counts(question: Question) -> Counter[str]:
    return Counter({fold(text): count for text, count in question.answers.items()})


def _new_stage(study: Study, key: str, type_: str, source: Stage | None) -> Stage:
    return lifecycle.create_stage(study, lifecycle.unused_key(study, key), type_, source)


def _add_answers(stage: Stage, questions: Sequence[Question], feedback: ProgressReporter) -> None:
    known = {question.id: question.raw for question in collected_questions(read_stage(stage))}
    items = [
        ItemRecord(question.id, {"context": question.context, "question": question.text})
        for question in questions
        if question.id not in known
    ]
    imported = [
        NewJudgement(question.id, {"answers": [text]})
        for question in questions
        if not known.get(question.id)
        for text in Counter(question.raw).elements()
    ]
    change_items(stage, ItemChanges(items), feedback, imported)


def _add_clusters(stage: Stage, questions: Sequence[Question], feedback: ProgressReporter) -> None:
    known = {x.id: x for x in clustered_questions(read_stage(stage))}
    stale = [x.id for x in questions if _counts(known.get(x.id, x)) != _counts(x)]
    boards = [board(x) for x in questions if x.id not in known or x.id in stale]
    changes = compare_items(stage, boards)
    if changes.altered:
        raise InputError(f"somebody is grouping other answers for {listed(changes.altered)}.")
    replace = list(active_items(stage).filter(key__in=stale).values_list("pk", flat=True))

    imported = []
    for automatic in (False, True):
        clustered = [x for x in questions if x.clusterings[0].automatic == automatic]
        if clustered:
            clusterer = _clusterer(stage.study, clustered, automatic)
            judgements = clusterer.judgements.filter(item__stage=stage, status="counted")
            done = set(judgements.values_list("item__key", flat=True))
            imported += [
                NewJudgement(x.id, stored_answer(x, x.clusterings[0].clusters), clusterer)
                for x in clustered
                if x.id not in done
            ]
    change_items(stage, ItemChanges(changes.add, replace), feedback, imported)
    if imported and stage.state == Stage.State.DRAFT:
        lifecycle.set_state(stage, Stage.State.CLOSED)


def _clusterer(study: Study, questions: Sequence[Question], automatic: bool) -> Annotator:
    """The name is a hash of the clusters, so importing a file again adds no second clusterer."""
    name = digest([automatic, {x.id: x.clusterings[0].fingerprint for x in questions}])[:8]
    kind = Annotator.Kind.MODEL if automatic else Annotator.Kind.PERSON
    with write_transaction():
        return study.annotators.get_or_create(pseudonym=f"imported-{name}", kind=kind)[0]
