"""Tells a survey's judgements from facts about the person, and from what is not to be kept."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from manyvoices.errors import listed
from manyvoices.importers.batch import note_skipped, shortened
from manyvoices.importers.tools import survey_headings as headings
from manyvoices.importers.tools.survey_columns import (
    Answer,
    SurveyColumn,
    by_kind,
    by_template,
    is_free_text,
)
from manyvoices.importers.tools.survey_layout import SurveyItem, SurveyLayout, SurveyQuestion
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import fold

_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
# An id of Prolific's or of MTurk's.
_CROWD_ID = re.compile(r"[0-9a-f]{24}|A[0-9A-Z]{9,20}")
_IP_ADDRESS = re.compile(r"\d{1,3}(\.\d{1,3}){3}")


def columns_named(columns: Sequence[SurveyColumn], name: str) -> list[SurveyColumn]:
    """A name may also be that of a grid, or a heading that several columns have."""
    return [x for x in columns if fold(name) in map(fold, (x.name, x.heading, x.grid, x.stem))]


class SurveyRoles:
    def __init__(
        self,
        columns: Sequence[SurveyColumn],
        embedded: Sequence[SurveyColumn],
        chosen: Sequence[SurveyColumn],
        keys: Collection[SurveyColumn],
        named: Sequence[SurveyColumn],
    ) -> None:
        """The user may have `chosen` the judgements, and `named` the column of the person."""
        self.identifiers: list[SurveyColumn] = []
        self._traits: list[SurveyColumn] = []
        self._unused: dict[str, list[SurveyColumn]] = {"free text": [], "other columns": []}
        self._named, self._is_chosen, self._has_ratings = named, bool(chosen), False
        self._candidates = list(dict.fromkeys(chosen))
        taken = {*chosen, *keys, *named}
        units = {(x.template, x.grid or x.name) for x in columns}
        self._askings = Counter(template for template, _ in units)
        for column in (x for x in (*columns, *embedded) if x not in taken):
            self._place(column, column in embedded)
        self._restore_items(columns)
        self._everywhere = Counter(x for column in columns for x in column.labels)

    def _place(self, column: SurveyColumn, is_embedded: bool) -> None:
        # "What is the gender of speaker 1?" is asked of every speaker, and is no trait.
        is_alone = is_embedded or self._askings[column.template] == 1
        names = [column.stem] if column.grid else [column.stem, column.name]
        if _holds_ids(column) or (is_alone and any(map(headings.is_identifier, names))):
            self.identifiers.append(column)
        elif is_embedded:
            self._set_aside(column)
        elif is_alone and any(map(headings.is_trait, names)):
            self._traits.append(column)
        elif self._is_chosen or headings.is_attention_check(column.row or column.heading):
            self._unused["other columns"].append(column)
        else:
            self._candidates.append(column)

    def _restore_items(self, columns: Sequence[SurveyColumn]) -> None:
        """Among sentences to be rated, "Are you a doctor?" is one more."""
        candidates = set(self._candidates)
        for n, column in enumerate(columns[2:-2], 2):
            around = [*columns[n - 2 : n], *columns[n + 1 : n + 3]]
            for aside in (self._traits, self.identifiers):
                is_amid = column in aside and candidates.issuperset(around)
                if is_amid and len(by_kind([x] for x in (column, *around))) == 1:
                    aside.remove(column)
                    self._candidates.append(column)

    def _set_aside(self, column: SurveyColumn) -> None:
        """A column in which everybody differs may identify them, and makes no groups."""
        labels = column.labels
        is_shared = len(set(labels)) < len(labels) and max(map(len, labels)) <= 100
        (self._traits if is_shared else self._unused["other columns"]).append(column)

    def person(self, given: Mapping[SurveyColumn, Sequence[Answer]], response: int) -> str:
        """Who gave a response, if a column says so in a way that no two people could share."""
        if self._named:
            return str(given[self._named[0]][response])
        for column in self.identifiers:
            cell = str(given[column][response])
            if _CROWD_ID.fullmatch(cell) and headings.is_crowd_id(f"{column.name} {column.stem}"):
                return cell
        cells = (str(given[column][response]) for column in self.identifiers)
        return fold(next(filter(_EMAIL.fullmatch, cells), ""))

    def answered(self) -> list[SurveyColumn]:
        return [x for x in self._candidates if x.labels]

    def questions(self, layout: SurveyLayout) -> list[SurveyQuestion]:
        groups = [x for x in by_template(self._candidates) if any(y.labels for y in x)]
        texts = [x for x in groups if is_free_text(x, self._everywhere)]
        rated = layout.questions(by_kind(x for x in groups if x not in texts))
        if not rated:
            columns = [column for group in texts for column in group]
            return [SurveyQuestion(columns, is_text=True)] if columns else []
        largest = max(len(x.columns) for x in rated)
        lone = [x for x in rated if len(x.columns) == 1]
        # In a quiz, every item has options of its own.
        if len(worded := [x for x in lone if not x.columns[0].is_numeric]) > max(largest, 1):
            quiz = SurveyQuestion([x.columns[0] for x in worded])
            rated, largest = [quiz, *(x for x in rated if x not in worded)], len(worded)
        kept = [x for x in rated if self._is_chosen or _is_about_items(x, largest)]
        for column in (y for x in rated if x not in kept for y in x.columns):
            self._set_aside(column)
        self._has_ratings = True
        return kept + [SurveyQuestion(group, is_text=True) for group in texts]

    def keeps(self, item: SurveyItem) -> bool:
        """Beside ratings, free text is kept only as a remark on an item that was rated."""
        if self._is_chosen or not self._has_ratings or not all(x.is_text for x in item.columns):
            return True
        self._unused["free text"] += item.columns.values()
        return False

    def attributes(self) -> dict[str, SurveyColumn]:
        """By heading, or by Qualtrics' export tag if somebody chose one."""
        return {
            shortened(fold(x.heading if re.match(r"Q\w*\d", x.name) else x.name), 100): x
            for x in self._traits
            if x.labels
        }

    def add_notes(self, file: str, feedback: ProgressReporter) -> None:
        if attributes := self.attributes():
            feedback.note(f"{file}: took {listed(attributes, 20)} for facts about the annotator.")
        unused = self._unused | {"columns that identify people": self.identifiers}
        for what, columns in unused.items():
            note_skipped(feedback, file, what, [x.heading for x in columns if x.labels])


def _holds_ids(column: SurveyColumn) -> bool:
    labels = column.labels
    return 2 * sum(bool(_EMAIL.fullmatch(x) or _IP_ADDRESS.fullmatch(x)) for x in labels) > len(
        labels
    )


def _is_about_items(question: SurveyQuestion, largest: int) -> bool:
    """A few columns unlike all the others ask about the person, or about the survey as a whole."""
    size = len(question.columns)
    return question.is_series or size == largest or size > 3 or (size > 1 and 4 * size > largest)
