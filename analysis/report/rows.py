"""The shapes in which a report's results and sections are stored and exported."""

from typing import TypedDict, cast

from manyvoices.records import JSON
from manyvoices.results import Result


class ResultRow(TypedDict):
    """The reported fields of a `Result`, with the stage and the question that it belongs to."""

    measure: str
    subject: str | None
    value: float | None
    low: float | None
    high: float | None
    n: int
    reason: str | None
    signature: str
    stage: str
    question: str | None


class ReportSection(TypedDict):
    """What the results page shows for one chain of stages."""

    # The key and the title of the chain's last stage.
    key: str
    title: str
    # The type and the key of the stage whose analysis made the section.
    type: str
    stage: str
    pilot: bool
    simulated: bool
    answered: bool
    notes: list[str]
    # Its shape is up to the analysis, and only that analysis's templates and figures read it.
    summary: JSON
    # The number of items that have a page of their own.
    details: int
    # An outline of each set of human scores that metrics can be checked against.
    grids: list[JSON]


def result_row(result: Result, stage: str, question: str | None = None) -> ResultRow:
    return cast(ResultRow, result.as_json() | {"stage": stage, "question": question})


def result_of(row: ResultRow) -> Result:
    fields: JSON = {name: x for name, x in row.items() if name not in ("stage", "question")}
    return Result(**fields)
