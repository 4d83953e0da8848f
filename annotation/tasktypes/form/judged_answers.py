"""The items of a form that draws on an earlier stage: one for each judgement that counts there.

Such an item holds the columns of the original item, and the answer as text. Its key is the
original's, a slash, and a stamp of when the answer was given. So it names nobody, and still leads
back to its judgement in an export or after an erasure, which may both change pseudonyms.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.base import TaskType
from annotation.tasktypes.capabilities import Pruner, Tracer, Upstream
from annotation.tasktypes.tabular import TabularTask
from manyvoices.files.json_records import cell_text
from manyvoices.records import ItemRecord, JudgementRecord, StageRecord
from manyvoices.text.strings import fold

# The column that holds the whole answer of a stage that is no form.
ANSWER = "answer"
# The number tells apart the answers to one item that have the same time, as imported ones may.
_KEY = re.compile(r"(?P<stamped>(?P<original>.+)/[0-9a-f]+)(?:-\d+)?", re.DOTALL)
# Right answers to the earlier stage's questions must not be taken for this stage's.
_GOLD = re.compile(r"gold($|[_ ])")


@dataclass(frozen=True)
class JudgedAnswer:
    """A judgement of the earlier stage, with its item and the text of its answer by column."""

    original: ItemRecord
    judgement: JudgementRecord
    cells: dict[str, str]


class AnswerMatcher:
    """Pairs derived items with the judgements that they were made from."""

    def __init__(self, source: StageRecord) -> None:
        self.task_types = [TASK_TYPES[source.type](settings) for settings in source.protocols]
        self._free: defaultdict[str, list[JudgedAnswer]] = defaultdict(list)
        for item, judgements in source.by_item():
            for judgement in (x for x in judgements if x.kind != "model"):
                cells = _answer_cells(self.task_types[judgement.protocol - 1], item, judgement)
                answer = JudgedAnswer(item, judgement, cells)
                self._free[stamped_key(item.key, judgement.time)].append(answer)

    def find(self, item: ItemRecord) -> JudgedAnswer | None:
        candidates = self._free.get(without_number(item.key), ())
        return next((x for x in candidates if x.cells.items() <= item.fields.items()), None)

    def take(self, item: ItemRecord) -> JudgedAnswer | None:
        """As `find`, but no other item can then have the same judgement."""
        if answer := self.find(item):
            self._free[without_number(item.key)].remove(answer)
        return answer

    def untaken(self) -> Iterator[tuple[str, JudgedAnswer]]:
        return ((key, answer) for key, answers in self._free.items() for answer in answers)


def stamped_key(original: str, time: float) -> str:
    """The stamp counts milliseconds, as that is all that an export keeps of a time."""
    return f"{original}/{max(round(time * 1e6) // 1000, 0):x}"


def without_number(key: str) -> str:
    return found["stamped"] if (found := _KEY.fullmatch(key)) else key


def original_key(key: str) -> str:
    return found["original"] if (found := _KEY.fullmatch(key)) else key


def answer_columns(task_types: Iterable[TaskType]) -> list[str]:
    """The columns that hold the answers given under these versions of the earlier stage."""
    names = (x.variables() if _has_questions(x) else [ANSWER] for x in task_types)
    return list(dict.fromkeys(fold(name) for each in names for name in each))


def derived_columns(task_types: Sequence[TaskType], kinds: Mapping[str, str]) -> dict[str, str]:
    """Takes the earlier stage's versions, and its columns with their kinds. Gives the new ones."""
    answers = answer_columns(task_types)
    kept = {new: kinds[old] for old, new in _new_names(kinds, answers).items()}
    return kept | dict.fromkeys(answers, "text")


def derive(upstream: Upstream) -> list[ItemRecord]:
    matcher = AnswerMatcher(upstream.source)
    for item in upstream.begun:
        matcher.take(item)
    blank = dict.fromkeys(answer_columns(matcher.task_types), "")
    used, items = {*upstream.set_aside, *(item.key for item in upstream.begun)}, []
    for stamped, answer in matcher.untaken():
        keys = (f"{stamped}-{n}" if n > 1 else stamped for n in count(1))
        used.add(key := next(x for x in keys if x not in used))
        items.append(joined(key, matcher.task_types[-1], answer.original, blank | answer.cells))
    return items


def joined(
    key: str, source_type: TaskType, original: ItemRecord, cells: Mapping[str, str]
) -> ItemRecord:
    """An item with the original's columns, apart from `private`, and an answer's cells."""
    texts = source_type.readable_fields(original)
    names = _new_names(texts, cells)
    fields = {new: cell_text(texts[old]) for old, new in names.items()}
    media = {names[old]: file for old, file in original.media.items() if old in names}
    return ItemRecord(key, fields | dict(cells), media=media)


def tracer(source: StageRecord) -> Tracer:
    matcher = AnswerMatcher(source)
    return lambda item: item if matcher.take(item) else None


def pruner(source: StageRecord) -> Pruner:
    matcher = AnswerMatcher(source)

    def stays(item: ItemRecord) -> bool:
        # A known item from the lead's own table was derived from nobody's answer.
        return not _KEY.fullmatch(item.key) or matcher.find(item) is not None

    return lambda item, answers: (item, answers) if stays(item) else None


def _has_questions(task_type: TaskType) -> bool:
    """Whether it is a form, whose stored answers are by the keys of its questions."""
    return isinstance(task_type, TabularTask) and hasattr(task_type.settings, "questions")


def _answer_cells(
    task_type: TaskType, item: ItemRecord, judgement: JudgementRecord
) -> dict[str, str]:
    if _has_questions(task_type):
        return {
            fold(key): text
            for key, value in judgement.answer.items()
            for _, text in task_type.readable_answer(item, {key: value})
        }
    rows = task_type.readable_answer(item, judgement.answer)
    several = len({label for label, _ in rows}) > 1
    return {ANSWER: "\n".join(f"{label}: {text}" if several else text for label, text in rows)}


def _new_names(columns: Iterable[str], answers: Iterable[str]) -> dict[str, str]:
    """A column gives way to an answer of the same name, as in post-editing."""
    names = {name: fold(name) for name in columns if not _GOLD.match(name)}
    taken = {*answers}
    for old in [old for old, new in names.items() if new in taken]:
        others = {new for name, new in names.items() if name != old}
        while names[old] in taken | others:
            names[old] = f"original_{names[old]}"
    return names
