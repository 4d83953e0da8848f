"""Reads Qualtrics' exports of responses.

Above the responses are a row of export tags, a row with the questions' words, and a row of import
ids. Workbooks and the legacy format lack the last, and a file that was tidied has only the first.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple
from zoneinfo import ZoneInfo

from manyvoices.errors import InputError
from manyvoices.importers.batch import ImportBatch, ImportOptions, note_skipped
from manyvoices.importers.tools.export_reader import times_in
from manyvoices.importers.tools.signatures import qualtrics_header_rows
from manyvoices.importers.tools.survey import Response, Survey, read_survey
from manyvoices.importers.tools.survey_columns import Answer, SurveyColumn, split_checkboxes
from manyvoices.importers.tools.survey_headings import shared_start, split_ends
from manyvoices.progress import ProgressReporter
from manyvoices.tables.cells import is_missing_among_words, trimmed
from manyvoices.tables.table import Table
from manyvoices.text.strings import counted, digest, fold

# What Qualtrics records of every response. None of it is imported as it stands.
_METADATA = re.compile(
    r"startdate|enddate|recordeddate|status|responsetype|ipaddress|progress|finished|recordid"
    r"|duration(inseconds)?|response(id|set)|recipient(lastname|firstname|email)|name|emailaddress"
    r"|external(data)?reference|location(latitude|longitude|accuracy)|distributionchannel"
    r"|userlanguage|lastmodifieddate"
)
# Timers, display orders, browsers, uploads and scores, by the ends of their ids or tags.
_TECHNICAL_ID = re.compile(
    r".*_(FIRST_CLICK|LAST_CLICK|PAGE_SUBMIT|CLICK_COUNT|BROWSER|VERSION|OS|RESOLUTION|NPS_GROUP"
    r"|FILE_(ID|NAME|SIZE|TYPE)|A?DO(_.*)?|TEXT_\w{20}.*)|DO-.*|SC\d+|SC_.*"
    r"|.*_((First|Last).Click|Page.Submit|Click.Count|Browser|Version|Operating.System|Resolution)"
)
_TECHNICAL_WORDS = re.compile(
    r"- ?((First|Last) Click|Page Submit|Click Count)\Z|Display Order|Meta Info ?-"
    r"|\AQ_\w+\Z|\AQ\S+ - (Topics|Sentiment)"
)
_PARTS = re.compile(r"(?:(\w*?\d+)_)??((?:QID|Q)\d+(?:\.\d+)?(?:#\d+)?)(_.+?)?(?:\((\d+)\))?")
_ANY_PARTS = re.compile(r"(?:(\d+)_)?(.+?)(_\d+(?:_\d+)?)?(?:\((\d+)\))?")
# Bits of a response's status, and the words that an export with choice text has for them.
_DISCARDED = (
    (8, "spam", "Spam in Qualtrics"),
    (1, "preview", "Preview in Qualtrics"),
    (2, "test", "Test in Qualtrics"),
    (256, "synthetic", "Synthetic in Qualtrics"),
)
# Seen but not answered.
_UNANSWERED = ("-99", "-99.0")


class _Header(NamedTuple):
    column: str
    tag: str
    words: str
    # The cell of the third row, if there is one.
    import_cell: str

    def setting(self, name: str) -> str:
        found = re.search(rf"""["']{name}["']: ?["']([^"']*)""", self.import_cell)
        return found[1] if found else ""

    @property
    def import_id(self) -> str:
        return self.setting("ImportId")

    @property
    def metadata(self) -> str:
        """Which of Qualtrics' own columns this is, if any."""
        # The legacy format tags its first ten columns V1 to V10.
        name = self.words if re.fullmatch(r"V\d+", self.tag) else self.tag
        names = (re.sub(r"[\W_]", "", fold(x)) for x in (self.import_id, name))
        is_question = "QID" in self.import_id
        return "" if is_question else next(filter(_METADATA.fullmatch, names), "")


def read_table(table: Table, options: ImportOptions, feedback: ProgressReporter) -> ImportBatch:
    words, ids = qualtrics_header_rows(table)
    headers = [_header(table, column, words, ids) for column in table.columns]
    meta = {x.metadata: x for x in reversed(headers) if x.metadata}
    # Exports that were pasted together repeat these rows.
    above = [list(table.rows[n].cells.values()) for n in (words, ids) if n is not None]
    table = table.take([n for n, x in enumerate(table.rows) if list(x.cells.values()) not in above])
    if not len(table):
        raise InputError(f"{table.name}: holds no responses.")

    def cells(*names: str) -> list[str]:
        found = next((meta[name].column for name in names if name in meta), "")
        return [trimmed(x) for x in table.cells(found)] if found else [""] * len(table)

    times = times_in(
        cells("enddate", "recordeddate", "startdate"), table.name, options.dates, feedback
    )
    zone = next(filter(None, (x.setting("timeZone") for x in headers)), "UTC")
    keys = cells("recordid", "responseid")
    responses = [
        Response(row.place, key or f"{digest(row.cells)[:12]}-{n}", _in_zone(time, zone))
        for n, (row, key, time) in enumerate(zip(table, keys, times, strict=True))
    ]
    statuses = zip(cells("status", "responsetype"), cells("distributionchannel"), strict=True)
    for response, (status, channel) in zip(responses, statuses, strict=True):
        response.discarded = _why_discarded(status, channel)
    if all(x.discarded for x in responses):
        raise InputError(f"{table.name}: has only previews, tests and spam.")
    _mark_unfinished(table.name, responses, cells("finished"), feedback)
    survey = Survey(table.name, "qualtrics", responses, [])
    _add_columns(survey, table, [x for x in headers if not x.metadata], feedback)
    batch = read_survey(survey, options, feedback)
    batch.number = table.number
    return batch


def _mark_unfinished(
    file: str, responses: Sequence[Response], cells: Sequence[str], feedback: ProgressReporter
) -> None:
    """People often stop before the last page, and what they answered by then is as good as any."""
    pairs = zip(responses, cells, strict=True)
    counting = [(x, fold(cell) in ("0", "false")) for x, cell in pairs if not x.discarded]
    if count := sum(is_unfinished for _, is_unfinished in counting):
        for response, is_unfinished in counting:
            response.attributes["finished"] = "no" if is_unfinished else "yes"
        feedback.note(
            f"{file}: what was answered in {counted(count, 'unfinished response')} counts. Those "
            "annotators have 'no' under 'finished'."
        )


def _header(table: Table, column: str, words: int | None, ids: int | None) -> _Header:
    tag = table.headings[column]
    # A file may have kept only the third row of headings.
    if import_id := _Header(column, "", "", tag).import_id:
        return _Header(column, import_id, import_id, tag)
    return _Header(column, tag, _cell(table, column, words) or tag, _cell(table, column, ids))


def _cell(table: Table, column: str, row: int | None) -> str:
    return "" if row is None else str(table.data[column][row].as_py())


def _in_zone(time: datetime | None, zone: str) -> datetime | None:
    with suppress(LookupError, ValueError, OSError, OverflowError):
        return time and time.replace(tzinfo=ZoneInfo(zone)).astimezone(UTC)
    return time


def _why_discarded(status: str, channel: str) -> str:
    """The status is in the account's language, but the channel is always in English."""
    bits = int(status) if re.fullmatch(r"[0-9]{1,6}", status) else 0
    words = fold(f"{status} {channel}").split()
    return next((why for bit, word, why in _DISCARDED if bits & bit or word in words), "")


def _add_columns(
    survey: Survey, table: Table, headers: Sequence[_Header], feedback: ProgressReporter
) -> None:
    technical = [x for x in headers if _is_technical(x, table)]
    what = "timers, display orders and other technical columns"
    note_skipped(feedback, table.name, what, [x.tag for x in technical])
    tags = Counter(x.tag for x in headers)
    has_words = any(x.words != x.tag for x in headers)
    columns: dict[_Header, SurveyColumn] = {}
    boxes: dict[str, SurveyColumn] = {}
    for header in (x for x in headers if x not in technical):
        cells = [trimmed(x) for x in table.cells(header.column)]
        if set(cells).intersection(_UNANSWERED):
            feedback.note(f"{table.name}: -99 was taken for a question that was seen but skipped.")
        answers: list[Answer] = [
            "" if x in _UNANSWERED or is_missing_among_words(x) else x for x in cells
        ]
        name = header.column if tags[header.tag] > 1 else header.tag or header.column
        words = trimmed(header.words.removesuffix(" - Selected Choice"))
        column = SurveyColumn(name, words, answers, typed=_is_typed(header))
        if header.setting("choiceId"):
            if _add_box(boxes, header, column):
                columns[header] = boxes[header.import_id]
        elif _is_question(header, has_words):
            columns[header] = column
        else:
            survey.embedded.append(column)
    _find_loops_and_grids(columns)
    survey.columns = list(columns.values())
    # A spreadsheet that separates by semicolons writes 1,5 for one and a half.
    split_checkboxes([x for x in survey.columns if table.separator != ";" or not x.is_numeric], ",")


def _is_question(header: _Header, has_words: bool) -> bool:
    """Embedded data has no id of a question, and its name stands in place of a question's words."""
    if header.import_id:
        return "QID" in header.import_id
    return not has_words or header.words != header.tag or bool(_PARTS.fullmatch(header.tag))


def _is_technical(header: _Header, table: Table) -> bool:
    name = header.import_id or header.tag
    if _TECHNICAL_ID.fullmatch(name) or _TECHNICAL_WORDS.search(header.words):
        return True
    # The legacy format has a 1 for everybody who was shown a page of instructions.
    is_statement = "v1" in table.columns and len(header.words) > 90 and "?" not in header.words
    return is_statement and set(table.cells(header.column)) <= {"1", ""}


def _is_typed(header: _Header) -> bool | None:
    if header.tag.endswith("_TEXT") or header.import_id.endswith(("_TEXT", "-TEXT")):
        return True
    # The fields of a form have ids like those of a grid's rows.
    return False if re.fullmatch(r"(\d+_)?QID\d+", header.import_id) else None


def _add_box(boxes: dict[str, SurveyColumn], header: _Header, box: SurveyColumn) -> bool:
    """Joins checkboxes that were split into a column each. Returns whether this is the first."""
    stem, _, option = box.heading.rpartition(" - ")
    if is_first := header.import_id not in boxes:
        name, stem = (
            box.name.rpartition("_")[0] or box.name,
            stem.removesuffix(" - Selected Choice"),
        )
        boxes[header.import_id] = SurveyColumn(name, stem, [""] * len(box.answers), typed=False)
    answers = boxes[header.import_id].answers
    for n, cell in enumerate(box.answers):
        if cell not in ("", "0"):
            answers[n] = (*answers[n], option)
    return is_first


def _find_loops_and_grids(columns: dict[_Header, SurveyColumn]) -> None:
    """`3_QID7_2` is the second row of a grid, in the third pass through a loop."""
    passes, grids = defaultdict(list), defaultdict(list)
    loop, number = "", ""
    for header, column in columns.items():
        found = _PARTS.fullmatch(header.import_id) or _ANY_PARTS.fullmatch(column.name)
        if not found:
            continue
        first, question, row, last = found.groups("")
        if (own := first or last) != number:
            loop, number = column.name if own else "", own
        column.loop = loop
        if loop:
            passes[question, row].append(column)
        if row and not column.typed:
            grids[own, question].append(column)
    for same in (x for x in passes.values() if len(x) > 1):
        # A pass's label is the part of the heading that changes.
        start, labels, end = split_ends([column.heading.split(" - ") for column in same])
        for column, label in zip(same, labels, strict=True) if start or end else ():
            column.loop_label = " - ".join(label)
            column.stem = " - ".join([*start, *end])
    for rows in (x for x in grids.values() if len(x) > 1):
        # The legacy format has no spaces around the dash.
        shared = "".join(shared_start([x.stem for x in rows]))
        if found := re.match(r"(.*) - |(.*)-", shared, re.DOTALL):
            for column in rows:
                column.grid = rows[0].name.rpartition("_")[0] or rows[0].name
                column.stem, column.row = found[1] or found[2] or "", column.stem[found.end() :]
