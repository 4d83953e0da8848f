"""Finds the judgements that have the same codings, so that each such answer is coded only once."""

from typing import Any, NamedTuple

from annotation.tasktypes import TASK_TYPES
from manyvoices.judgement_table import JudgementTable
from manyvoices.records import ItemRecord, StageRecord
from manyvoices.stats.categorical import Categorical, distinct_rows
from manyvoices.text.strings import canonical, fold


class DistinctAnswer(NamedTuple):
    # One of the items that it was given for.
    item: ItemRecord
    protocol: int
    answer: Any


def distinct_answers(record: StageRecord, table: JudgementTable) -> Categorical[DistinctAnswer]:
    """Has a row for each judgement of `table`, which holds some or all of the record's."""
    by_item = [table.item.index] if TASK_TYPES[record.type].codings_need_item else []
    firsts, index = distinct_rows(*by_item, table.answer.index, table.protocol)
    items = {item.key: item for item in record.items}
    answers = map(
        DistinctAnswer,
        [items[key] for key in table.item.take(firsts).tolist()],
        table.protocol[firsts].tolist(),
        table.answer.take(firsts).tolist(),
    )
    return Categorical(list(answers), index)


def folded_answers(table: JudgementTable) -> Categorical[str]:
    """Each judgement's answer as a text that is the same whatever its capitals and spacing."""
    return table.answer.used().map(lambda answer: fold(canonical(answer)))
