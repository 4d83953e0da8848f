"""Works out which item each of a survey's columns is about, and which question it asks.

A survey's export has no notion of an item. Columns that are answered alike are one question about
many items, unless their headings repeat in several series: fluency, adequacy, fluency, adequacy.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise

from manyvoices.importers.tools.survey_columns import SurveyColumn
from manyvoices.importers.tools.survey_headings import (
    names_criterion,
    sentences,
    split_shared,
    template,
)

# More series than this are items that recur, such as the fillers of several lists.
_MOST_QUESTIONS = 12
Columns = Sequence[SurveyColumn]


@dataclass(eq=False)
class SurveyQuestion:
    columns: list[SurveyColumn]
    # Whether its headings repeat, which shows that it is asked of several items.
    is_series: bool = False
    is_text: bool = False


@dataclass
class SurveyItem:
    key: str
    text: str
    columns: dict[SurveyQuestion, SurveyColumn] = field(default_factory=dict)


class SurveyLayout:
    def __init__(self, columns: Columns, plain: bool = False) -> None:
        """With `plain`, every column is an item of its own."""
        self._position = {column: n for n, column in enumerate(columns)}
        self._plain = plain
        self._asking_rows = set() if plain else _grids_of_questions(columns)

    def asks(self, column: SurveyColumn) -> str:
        """The part of its heading that holds its question."""
        return column.row if column.grid in self._asking_rows else column.stem

    def questions(self, kinds: Sequence[Columns]) -> list[SurveyQuestion]:
        """`kinds` are the groups of columns that are answered alike."""
        found = [question for kind in kinds for question in self._series(self._in_order(kind))]
        of = {column: question for question in found for column in question.columns}
        columns = self._in_order(list(of))
        # A lone column amid another question's has a slip in its heading, or unusual answers.
        for before, column, after in zip(columns, columns[1:], columns[2:], strict=False):
            is_alike = before.is_numeric == column.is_numeric
            if of[before] is of[after] and len(of[column].columns) == 1 and is_alike:
                found.remove(of[column])
                of[column] = of[before]
                of[before].columns.append(column)
        for question in found:
            question.columns = self._in_order(question.columns)
        return sorted(found, key=lambda x: self._position[x.columns[0]])

    def name(self, question: SurveyQuestion) -> str:
        start, own, end = split_shared([self.asks(x) for x in question.columns])
        shared = " ".join(f"{start}{'…' if any(own) else ''}{end}".split())
        if len(shared) > 80:
            asking = [x for x in sentences(shared) if "?" in x or names_criterion(x)]
            shared = asking[-1] if asking else shared
        # A word or two that sentences happen to share is no question.
        is_chance = any(re.search(r"\w \w", x) for x in own) and len(shared) < 12
        return shared if re.search(r"[^\W\d]{2}", shared) and not is_chance else "label"

    def items(self, questions: Sequence[SurveyQuestion]) -> list[SurveyItem]:
        of = {column: question for question in questions for column in question.columns}
        items: dict[Hashable, SurveyItem] = {}
        for column, page in self._pages(of).items():
            by_row = column.grid not in self._asking_rows
            key: Hashable = (page, column.row if by_row else "")
            if self._plain or (key in items and of[column] in items[key].columns):
                key = column
            if key not in items:
                name = column.name if by_row or key is column else column.grid
                label = " - ".join(filter(None, (column.loop_label, column.row if by_row else "")))
                text = label if column.loop_label else column.heading if by_row else column.stem
                items[key] = SurveyItem(name, text)
            items[key].columns[of[column]] = column
        return list(items.values())

    def _in_order(self, columns: Columns) -> list[SurveyColumn]:
        return sorted(columns, key=self._position.__getitem__)

    def _series(self, columns: list[SurveyColumn]) -> list[SurveyQuestion]:
        """Splits columns of one kind by their whole headings, or else by the sentence that asks."""
        headings = [self.asks(column) for column in columns]
        for signatures in () if self._plain else (map(template, headings), _asking(headings)):
            groups = defaultdict(list)
            for column, signature in zip(columns, signatures, strict=True):
                groups[signature].append(column)
            series = {x: y for x, y in groups.items() if x and len(y) > 1}
            if self._are_questions(series, len(columns)):
                rest = [column for x, y in groups.items() if x not in series for column in y]
                questions = [SurveyQuestion(each, True) for each in series.values()]
                return questions + ([SurveyQuestion(rest)] if rest else [])
        return [SurveyQuestion(columns)]

    def _are_questions(self, series: Mapping[str, list[SurveyColumn]], total: int) -> bool:
        size = sum(map(len, series.values()))
        if 2 * size <= total or len(series) > _MOST_QUESTIONS:
            return False
        order = sorted((self._position[x], name) for name, each in series.items() for x in each)
        take_turns = len(list(groupby(name for _, name in order))) >= 2 * len(series)
        # A few short runs, such as one grid for each text, are items with several parts.
        return take_turns or len(series) ** 2 <= size or all(map(names_criterion, series))

    def _pages(self, of: Mapping[SurveyColumn, SurveyQuestion]) -> dict[SurveyColumn, Hashable]:
        """Columns get the same page if they ask different questions about the same thing."""
        subjects: dict[SurveyColumn, str] = {}
        askers = defaultdict(set)
        for question in dict.fromkeys(of.values()):
            own = split_shared([self.asks(x) for x in question.columns])[1]
            for column, subject in zip(question.columns, own, strict=True):
                subjects[column] = subject
                askers[subject].add(question)
        # A grid moves from page to page as a whole.
        units = [list(x) for _, x in groupby(self._in_order(list(of)), lambda x: x.grid or x.name)]
        follows = Counter((of[one[-1]], of[other[0]]) for one, other in pairwise(units))
        pages: dict[SurveyColumn, Hashable] = {}
        asked: dict[Hashable, set[SurveyQuestion]] = defaultdict(set)
        seen: Counter[Hashable] = Counter()
        for before, unit in zip([None, *units], units, strict=False):
            first = unit[0]
            question, subject = of[first], subjects[first]
            page: Hashable = first.loop or first.name
            if first.loop or first.grid in self._asking_rows:
                pass
            elif subject and len(askers[subject]) > 1:
                seen[question, subject] += 1
                page = subject, seen[question, subject]
            elif before and question not in asked[pages[before[0]]]:
                same_rows = first.row and [x.row for x in before] == [x.row for x in unit]
                is_follow_up = same_rows or follows[of[before[-1]], question] > 1
                if is_follow_up and not re.search(r"[^\W\d]", subject):
                    page = pages[before[0]]
            pages |= dict.fromkeys(unit, page)
            asked[page] |= {of[column] for column in unit}
        return pages


def _asking(headings: Sequence[str]) -> list[str]:
    """Of each heading, the sentences that ask something and that many other headings have too."""
    parts = [{template(x): x for x in sentences(heading)} for heading in headings]
    times = Counter(x for each in parts for x in each)
    least = max(2, len(headings) / _MOST_QUESTIONS)
    found = []
    for each in parts:
        common = {x: text for x, text in each.items() if times[x] >= least}
        asking = [x for x in common if names_criterion(x)]
        found.append(" ".join(asking or [x for x in common if common[x].endswith(("?", "？"))]))
    return found


def _grids_of_questions(columns: Columns) -> set[str]:
    """The grids whose rows are criteria, as in "Summary 1 [Fluency]". In others they are items."""
    grids = defaultdict(list)
    for column in (x for x in columns if x.grid):
        grids[column.grid].append(column)
    alike = defaultdict(list)
    for grid in grids.values():
        alike[frozenset(column.row for column in grid)].append(grid[0])
    found = set()
    for rows, firsts in alike.items():
        if len(firsts) > 1 and 1 < len({template(x) for x in rows}) <= _MOST_QUESTIONS:
            stems = {x.stem for x in firsts}
            are_criteria = 2 * sum(len(x) < 80 and names_criterion(x) for x in rows) >= len(rows)
            # "How fluent is it? [Alpha]" asks its question in the stem.
            stems_ask = all(map(names_criterion, stems))
            is_repeated = len({x.template for x in firsts}) == 1
            if are_criteria or (not stems_ask and (is_repeated or len(firsts) > len(rows))):
                found |= {x.grid for x in firsts}
    return found
