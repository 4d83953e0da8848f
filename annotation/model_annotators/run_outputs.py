"""Turns a run's labels into a system's outputs, and its labels and replies into files."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from annotation.models import Item, Judgement, Run
from annotation.tasktypes.capabilities import HasScheme, Promptable, TakesOutputs
from manyvoices.files.json_records import cell_text
from manyvoices.files.writers import json_line
from manyvoices.records import JSON
from manyvoices.tables.label_sets import join_labels
from manyvoices.text.strings import digest
from projects.database.transactions import write_transaction
from projects.models import Annotator

KIND = Annotator.Kind.MODEL.value
_REPLY_FIELDS = (
    "sample",
    "prompt",
    "raw",
    "failure",
    "reused",
    "replaced",
    "tokens_in",
    "tokens_out",
)
_RECORDED_BY_OLD_RUNS = ("temperature", "max_tokens")


def save_as_system(run: Run) -> None:
    """Stores the labels so far as a system's outputs, which the results score against people."""
    if run.stage.takes_outputs and (outputs := _outputs(run)):
        values = {"outputs": outputs, "item_count": len(outputs), "digest": digest(outputs)}
        with write_transaction():
            run.stage.systems.update_or_create(name=run.annotator.pseudonym, defaults=values)


def label_rows(run: Run, question: str = "") -> Iterator[Sequence[Any]]:
    """Yields a header and rows, in the layout that `score` reads if the stage takes outputs."""
    task_type, annotator = run.stage.task_type_under(run.protocol), (run.annotator.pseudonym, KIND)
    if isinstance(task_type, TakesOutputs):
        question = question or next(iter(task_type.scored_questions()), "")
        outputs = task_type.write_outputs(_outputs(run))
        if rows := [x for x in outputs if x.get("question", "") == question]:
            columns = [x for x, cell in rows[0].items() if x != "question" and cell is not None]
            yield *columns, "system", "annotator_kind"
            yield from ((*(row[x] for x in columns), *annotator) for row in rows)
            return
    if run.stage.has_scheme:
        yield from _scheme_table(run, question)
        return
    yield "item", "sample", "question", "part", "label", "annotator", "annotator_kind"
    for judgement in _labels(run).select_related("item").iterator():
        for coding in task_type.codings(judgement.item.record, judgement.answer):
            if question in ("", coding.variable):
                label = (
                    join_labels(coding.value) if coding.level == "set" else cell_text(coding.value)
                )
                yield (
                    judgement.item.key,
                    judgement.repeat,
                    coding.variable,
                    coding.unit,
                    label,
                    *annotator,
                )


def _scheme_table(run: Run, question: str) -> Iterator[Sequence[Any]]:
    """Yields the run's labels under their present names, following any merges."""
    task_type, now = run.stage.task_type_under(run.protocol), run.stage.task_type
    name = HasScheme.of(now).label_name
    yield "item", "sample", "question", "part", "label", "annotator", "annotator_kind", "label_key"
    annotator = (run.annotator.pseudonym, KIND)
    for label in _labels(run).select_related("item").iterator():
        for coding in task_type.codings(label.item.record, now.migrate_answer(label.answer)):
            if question not in ("", coding.variable):
                continue
            if coding.level == "span":
                named = [mark | {"label": name(mark["label"])} for mark in coding.value]
                names, keys = cell_text(named), cell_text(coding.value)
            else:
                codes = coding.value if coding.level == "set" else [coding.value]
                names, keys = join_labels(map(name, codes)), join_labels(codes)
            yield (
                label.item.key,
                label.repeat,
                coding.variable,
                coding.unit,
                names,
                *annotator,
                keys,
            )


def reply_lines(run: Run) -> Iterator[str]:
    same = {"annotator": run.annotator.pseudonym, "annotator_kind": KIND, "model": run.model}
    rows = run.replies.order_by("item", "sample", "pk")
    for row in rows.values("item__key", "created", "sent", *_REPLY_FIELDS).iterator(200):
        own = {"item": row["item__key"], "created": row["created"].isoformat("T", "milliseconds")}
        sent = row["sent"] or {name: run.settings.get(name) for name in _RECORDED_BY_OLD_RUNS}
        yield json_line(own | same | sent | {name: row[name] for name in _REPLY_FIELDS})


def _labels(run: Run) -> QuerySet[Judgement]:
    """The run's labels of active items, including those that a later run has superseded."""
    kept = run.round.judgements.filter(status__in=("counted", "superseded"))
    return kept.filter(item__state=Item.State.ACTIVE).order_by("item", "repeat")


def _outputs(run: Run) -> JSON:
    output = Promptable.of(run.stage.task_type_under(run.protocol)).prompter().output
    rows = _labels(run).values_list("item__key", "answer").iterator()
    by_item = groupby(rows, lambda row: row[0])
    return {key: x for key, own in by_item if (x := output([answer for _, answer in own]))}
