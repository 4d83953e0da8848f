"""A stage's results as tables of plain text, for LaTeX and HTML alike. Imports no Django."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from statistics import mode

from analysis.paper.captions import Caption, Captions
from analysis.paper.measures import KINDS, REMARKS, SELECTED, may_rest_on_models, setting
from analysis.paper.sources import PaperSources
from analysis.paper.table_layout import Place, placed
from annotation.export_format.schema import FEWEST_HOLDERS
from manyvoices.inference.rounding import rounded
from manyvoices.records import JSON


@dataclass(frozen=True)
class PaperCell:
    text: str = ""
    interval: str = ""
    # The letter of the note that gives its reason, or its n where that is an exception.
    mark: str = ""


@dataclass(frozen=True)
class PaperRow:
    label: str
    cells: Sequence[PaperCell]
    # A rule parts rows of different bands: results, baselines and ceilings, and n.
    band: int = 0


@dataclass(frozen=True)
class PaperTable:
    name: str
    caption: Caption
    corner: str
    columns: Sequence[str]
    rows: Sequence[PaperRow]
    # By mark.
    notes: dict[str, str]
    signatures: Sequence[str]

    @property
    def has_sizes(self) -> bool:
        """Whether n is its last column, and not its last row."""
        return self.rows[-1].band < 2


def tables(material: PaperSources, stage: str, captions: Captions) -> Iterator[PaperTable]:
    found: defaultdict[tuple[str, str, str], dict[Place, JSON]] = defaultdict(dict)
    for place, result in placed(material, stage):
        cells = found[place.kind, place.question, place.of]
        # Two options may have one label, and two results may differ only in their signatures.
        labels = (f"{place.row} ({n})" if n > 1 else place.row for n in count(1))
        cells[next(x for row in labels if (x := replace(place, row=row)) not in cells)] = result
    for kind, question, of in sorted(found, key=lambda x: list(KINDS).index(x[0])):
        cells, (title, corner, _) = found[kind, question, of], KINDS[kind]
        title += f": {of}" * bool(of)
        columns, rows, notes = _pivot(cells)
        origin = captions.origin(stage, may_rest_on_models(kind, cells.values()))
        caption = captions.caption(stage, question, origin, title, *_remarks(kind, cells))
        signatures = list(dict.fromkeys(x["signature"] for x in cells.values()))
        name = captions.name(stage, kind, question)
        yield PaperTable(name, caption, corner, columns, rows, notes, signatures)


def _remarks(kind: str, cells: dict[Place, JSON]) -> Iterator[str]:
    levels = {x.column: setting(y, "level") for x, y in cells.items() if y["measure"] == "alpha"}
    if kind == "agreement" and levels:
        each = ", ".join(f"{level} for {name}" for name, level in levels.items())
        same = set(levels.values())
        yield f"The level of measurement is {same.pop() if len(same) == 1 else each}."
    defined = [x for x in cells.values() if x["value"] is not None]
    if kind == "pairs" and any(setting(x, "correction") == "holm" for x in defined):
        yield "Each p is corrected by Holm's method."
        yield "Two systems with a p of 0.05 or more cannot be told apart."
        yield "The interval of their difference is then stretched to 0, if it does not hold 0."
    if any(setting(x, "inputs").startswith("most-separable") for x in cells.values()):
        yield SELECTED
    if kind == "groups":
        yield f"Only groups of {FEWEST_HOLDERS} or more are shown."
        yield "Each of a group's judgements weighs the same."
    yield from (
        text for name, text in REMARKS.items() if any(x["measure"] == name for x in defined)
    )
    if any(setting(x, "ranked_by") for x in defined):
        yield "The systems gave different numbers of answers, so only the rescaled KL compares."
    if any(setting(x, "method") == "ppi++" for x in defined):
        yield "Estimates correct a model's labels on the sealed sample, by PPI++."
    if any(setting(x, "items").startswith("common-") for x in defined):
        yield "Systems are scored on the items that they have in common."
    if any(x["low"] is not None for x in cells.values()):
        yield "Brackets hold 95% intervals."


def _pivot(cells: dict[Place, JSON]) -> tuple[list[str], list[PaperRow], dict[str, str]]:
    """n is a last column or a last row, whichever leaves fewer exceptions."""
    across: defaultdict[tuple[bool, str], dict[str, JSON]] = defaultdict(dict)
    down: defaultdict[str, list[JSON]] = defaultdict(list)
    for place, result in cells.items():
        across[place.below, place.row][place.column] = result
        down[place.column].append(result)
    of_row = {key: _usual(list(own.values())) for key, own in across.items()}
    of_column = {key: _usual(own) for key, own in down.items()}
    defined = [(x, y["n"]) for x, y in cells.items() if y["value"] is not None]
    odd_across = sum(n != of_row[x.below, x.row] for x, n in defined)
    odd_down = sum(n != of_column[x.column] for x, n in defined)
    at_foot = (odd_down, len(down)) < (odd_across, len(across))

    marks: dict[str, str] = {}
    rows = []
    for key in sorted(across, key=lambda x: (x[0], x[1] * x[0])):
        own = [
            _cell(across[key].get(x), of_column[x] if at_foot else of_row[key], marks) for x in down
        ]
        rows.append(PaperRow(key[1], own + [PaperCell(f"{of_row[key]:,}")] * (not at_foot), key[0]))
    if at_foot:
        rows.append(PaperRow("n", [PaperCell(f"{n:,}") for n in of_column.values()], 2))
    return [*down, *["n"] * (not at_foot)], rows, {mark: text for text, mark in marks.items()}


def _usual(results: Sequence[JSON]) -> int:
    return int(mode(x["n"] for x in [x for x in results if x["value"] is not None] or results))


def _cell(result: JSON | None, n: int, marks: dict[str, str]) -> PaperCell:
    def mark(note: str) -> str:
        turns, letter = divmod(len(marks), 26)
        return marks.setdefault(note, chr(ord("a") + letter) * (turns + 1))

    if result is None:
        return PaperCell()
    if result["value"] is None:
        return PaperCell("–", mark=mark(result["reason"]))
    value, *ends = (
        rounded(result["measure"], x)
        for end in ("value", "low", "high")
        if (x := result[end]) is not None
    )
    interval = f"[{', '.join(ends)}]".replace("%", "") if ends else ""
    notes = [f"n = {result['n']:,}."] if result["n"] != n else []
    if result["reason"]:
        notes.append(f"No interval. {result['reason']}")
    if setting(result, "ranked_by") == "none":
        notes.append("It gave too few answers to be ranked.")
    return PaperCell(value, interval, mark(" ".join(notes)) if notes else "")
