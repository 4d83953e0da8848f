"""The base of task types that only hold material for a later stage."""

from abc import abstractmethod
from random import Random
from typing import ClassVar

from annotation.tasktypes.base import Answer, Hints, InvalidAnswer, S, TaskType
from annotation.tasktypes.capabilities import ReadsTable
from manyvoices.records import JSON, Coding, ItemRecord, Variable


class MaterialTask(ReadsTable, TaskType[S, Answer]):
    answer_model = Answer
    instructions = ""
    # What annotators must not learn from the table, such as "a topic", for the page on its columns.
    withheld: ClassVar[str] = ""

    @abstractmethod
    def group_of(self, item: ItemRecord) -> str:
        """Items of one group share a split. The keys of items derived from it begin with it."""

    def can_ask(self, item: ItemRecord) -> bool:
        return False

    def show(self, fields: JSON, layout: JSON) -> JSON:
        return {}

    def check(self, fields: JSON, answer: Answer) -> None:
        raise InvalidAnswer("This stage takes no answers.")

    def variables(self) -> dict[str, Variable]:
        return {}

    def codings(self, item: ItemRecord, stored: JSON) -> list[Coding]:
        return []

    def simulate(self, item: ItemRecord, layout: JSON, hints: Hints, random: Random) -> JSON:
        return {}
