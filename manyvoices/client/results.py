"""A study's results, which belong to its stages and questions."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, overload

from manyvoices.client.replies import ResultRow
from manyvoices.errors import InputError, listed, quoted, suggestion
from manyvoices.presentation.results import Key, Results
from manyvoices.records import JSON
from manyvoices.results import Result

if TYPE_CHECKING:
    from pandas import DataFrame


class StudyResults(Results):
    """Where several stages or questions have a measure, choose one with `of`.

    For example, `results.of(question="tone")["alpha"]`.
    """

    def __init__(self, rows: Iterable[ResultRow]) -> None:
        self._rows = list(rows)
        fields = (row.model_dump(exclude={"stage", "question"}) for row in self._rows)
        super().__init__(Result(**each) for each in fields)

    def of(self, stage: str | None = None, question: str | None = None) -> "StudyResults":
        """The results of one stage, one question or both, by their keys."""
        rows = self._rows
        for name, key in (("stage", stage), ("question", question)):
            if key is not None:
                keys = dict.fromkeys(filter(None, (getattr(row, name) for row in rows)))
                if key not in keys:
                    hint = suggestion(key, keys)
                    raise KeyError(f"There are no results for the {name} {quoted(key)}. {hint}")
                rows = [row for row in rows if getattr(row, name) == key]
        return StudyResults(rows)

    @overload
    def __getitem__(self, key: Key | int) -> Result: ...
    @overload
    def __getitem__(self, key: slice) -> list[Result]: ...
    def __getitem__(self, key: Key | int | slice) -> Result | list[Result]:
        if isinstance(key, int | slice):
            return super().__getitem__(key)
        found = super().__getitem__(key)
        alike = (x for x in self._rows if (x.measure, x.subject) == (found.measure, found.subject))
        if problem := _ambiguity(alike):
            raise KeyError(problem)
        return found

    def chart(self, name: str | None = None) -> JSON:
        if problem := _ambiguity(row for row in self._rows if name in (None, row.measure)):
            raise InputError(problem)
        return super().chart(name)

    def rows(self) -> list[JSON]:
        return [row.model_dump() for row in self._rows]

    def to_pandas(self) -> "DataFrame":
        frame = super().to_pandas()
        frame.insert(0, "stage", [row.stage for row in self._rows])
        frame.insert(1, "question", [row.question for row in self._rows])
        return frame


def _ambiguity(rows: Iterable[ResultRow]) -> str:
    """Says how to choose, if the rows come from more than one stage or question."""
    places = list(dict.fromkeys((row.stage, row.question) for row in rows))
    if len(places) < 2:
        return ""
    return f"Choose a stage and question with .of(stage, question), from {listed(places, 25)}."
