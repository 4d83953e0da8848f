from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, overload

from manyvoices.errors import InputError, listed, quoted, suggestion
from manyvoices.interval_charts import IntervalChart
from manyvoices.presentation.base import CommandResult
from manyvoices.presentation.layout import data_frame
from manyvoices.presentation.result_rows import reasons, result_grid, result_text
from manyvoices.presentation.tables import ResultTable
from manyvoices.records import JSON
from manyvoices.results import Result
from manyvoices.text.strings import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from pandas import DataFrame

Key = str | tuple[str, str | None]
# By a measure, how it is charted; or by any name, a function that describes a chart if it can.
Charts = Mapping[str, IntervalChart | Callable[[], JSON | None]]
COLUMNS = ("measure", "subject", "value", "low", "high", "n", "reason", "signature")
SHOWN_ROWS = 100


class Results(CommandResult):
    """A command's figures. `results["alpha"]` and `results["rating", "gpt"]` are each a `Result`.

    Iterating gives every `Result` in the command's order, and `notes` has its warnings.
    """

    # Whether the tables have a row for each item too.
    per_item = False

    def __init__(
        self,
        results: Iterable[Result],
        charts: Charts | None = None,
        items: ResultTable | None = None,
        commentary: Callable[[], Iterable[str]] = tuple,
    ) -> None:
        """The first chart is the default. `commentary` gives paragraphs to go below the table."""
        self._results, self._charts, self._commentary = list(results), charts or {}, commentary
        # The command's table of items or, if it has none, the values that the means are of.
        self.items = ResultTable(self._part_rows) if items is None else items

    @property
    def measures(self) -> list[str]:
        return list(dict.fromkeys(result.measure for result in self))

    def __iter__(self) -> Iterator[Result]:
        return iter(self._results)

    def __len__(self) -> int:
        return len(self._results)

    def __contains__(self, key: Key | Result) -> bool:
        return any(key in (x, x.measure, (x.measure, x.subject)) for x in self)

    @overload
    def __getitem__(self, key: Key | int) -> Result: ...
    @overload
    def __getitem__(self, key: slice) -> list[Result]: ...
    def __getitem__(self, key: Key | int | slice) -> Result | list[Result]:
        if isinstance(key, int | slice):
            return self._results[key]
        measure, subject = key if isinstance(key, tuple) else (key, None)
        if not (of_measure := [x for x in self if x.measure == measure]):
            hint = suggestion(str(measure), self.measures)
            raise KeyError(f"There is no measure {quoted(measure)}. {hint}")
        if isinstance(key, str) and len(of_measure) == 1:
            return of_measure[0]
        wanted = None if subject is None else str(subject)
        subjects = [x.subject for x in of_measure]
        # A difference's subject has a minus sign, which keyboards lack.
        for spelling in (wanted, wanted and wanted.replace(" - ", " − ")):
            if spelling in subjects:
                return of_measure[subjects.index(spelling)]
        lacking = "needs a subject" if subject is None else f"has no subject {quoted(subject)}"
        raise KeyError(
            f"{measure!r} {lacking}. It has {listed(subjects, 25)}, as in "
            f"results[{measure!r}, {subjects[0]!r}]."
        )

    def rows(self) -> list[JSON]:
        """The results as dicts, as the command prints them with `--json`."""
        rows = [result.as_json() for result in self]
        if not self.per_item:
            return rows
        return [row | {"item": None} for row in rows] + [
            result.as_json() | {"item": item, "value": value, "low": None, "high": None, "n": 1}
            for result in self
            for item, value in result.parts.items()
        ]

    def as_json(self) -> JSON:
        return {"results": self.rows()}

    def to_pandas(self) -> "DataFrame":
        """A row for each result, in which a missing value or interval is NaN."""
        columns = [*COLUMNS, "item"] if self.per_item else COLUMNS
        frame = data_frame([[row[x] for x in columns] for row in self.rows()], columns)
        return frame.astype(dict.fromkeys(("value", "low", "high"), float))

    def plot(self, name: str | None = None) -> "Figure":
        """Draws the chart of the results page, or else the measure or chart that is named."""
        from manyvoices.charts import notebook_figure

        return notebook_figure(self.chart(name))

    def chart(self, name: str | None = None) -> JSON:
        """The description that `plot` draws."""
        names = list(dict.fromkeys([*self._charts, *self.measures]))
        if name is not None and name not in names:
            raise InputError(f"There is no chart {quoted(name)}. {suggestion(name, names)}")
        for each in names if name is None else [name]:
            how = self._charts.get(each, IntervalChart(each, unbounded=True))
            if chart := how.of(each, self._results) if isinstance(how, IntervalChart) else how():
                return chart
        raise InputError("These results have no values for that chart.")

    def text(self) -> str:
        return "\n\n".join([result_text(self.rows()), *self._commentary()])

    def __repr__(self) -> str:
        rows = self.rows()
        return "\n\n".join([result_grid(rows[:SHOWN_ROWS]).text(), *self._remarks(rows)])

    def _repr_html_(self) -> str:
        rows, warnings = self.rows(), (f"Warning: {note}" for note in self.notes)
        return result_grid(rows[:SHOWN_ROWS]).html([*self._remarks(rows), *warnings])

    def _remarks(self, rows: Sequence[JSON]) -> Iterator[str]:
        if (more := len(rows) - SHOWN_ROWS) > 0:
            yield f"And {counted(more, 'more row')}, which to_pandas() has."
        yield from reasons(rows)
        yield from self._commentary()

    def _part_rows(self) -> Iterator[Sequence[Any]]:
        yield "item", "measure", "subject", "value"
        for result in self:
            for item, value in result.parts.items():
                yield item, result.measure, result.subject, value
