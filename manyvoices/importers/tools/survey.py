"""Makes judgements of a survey, in which a row is a person and a column an item or a question."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from manyvoices.errors import InputError, listed, quoted
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    ImportedQuestion,
    ImportOptions,
    Retraction,
    note_skipped,
    question_key,
    shortened,
)
from manyvoices.importers.options import BY_ANNOTATOR, BY_ITEM, LONG
from manyvoices.importers.readings import AmbiguousFile, Reading
from manyvoices.importers.same_items import content_of
from manyvoices.importers.tools.options import with_chosen_questions
from manyvoices.importers.tools.survey_columns import Answer, SurveyColumn, unlabel_points
from manyvoices.importers.tools.survey_layout import SurveyItem, SurveyLayout, SurveyQuestion
from manyvoices.importers.tools.survey_roles import SurveyRoles, columns_named
from manyvoices.progress import ProgressReporter
from manyvoices.tables.label_sets import join_labels
from manyvoices.text.strings import counted, fold


@dataclass
class Response:
    place: str
    # The tool's id of it. It stands for the person too, unless a column names them.
    key: str
    time: datetime | None
    attributes: dict[str, str] = field(default_factory=dict)
    # Why it does not count, such as "Spam in Qualtrics".
    discarded: str = ""


@dataclass
class Survey:
    name: str
    platform: str
    responses: list[Response]
    # Each has an answer for every response.
    columns: list[SurveyColumn]
    # What the tool or a link recorded about each response, without asking.
    embedded: list[SurveyColumn] = field(default_factory=list)


def read_survey(survey: Survey, options: ImportOptions, feedback: ProgressReporter) -> ImportBatch:
    everything = [*survey.columns, *survey.embedded]
    if len(options.annotators) > 1 or options.layout == BY_ANNOTATOR:
        raise InputError(f"{survey.name}: is a survey, so each row is one person's.")
    named = [_column(survey, x) for x in options.annotators]
    # With a column for each item, `items` lists those columns.
    by_column = options.layout == BY_ITEM
    keys = [] if by_column else [_column(survey, x) for x in options.items]
    chosen = [_column(survey, x) for x in options.items] if by_column else []
    chosen += [x for label in options.labels for x in columns_named(everything, label)]
    # What previews and spam hold must not decide how the columns are read.
    given = {column: column.answers for column in everything}
    for column in everything:
        pairs = zip(survey.responses, column.answers, strict=True)
        column.answers = ["" if response.discarded else answer for response, answer in pairs]
    roles = SurveyRoles(survey.columns, survey.embedded, chosen, set(keys), named)
    people = [roles.person(given, n) or x.key for n, x in enumerate(survey.responses)]
    batch = ImportBatch(survey.name, platform=survey.platform)

    if keys:
        _add_rows(batch, survey, people, keys, roles.answered())
    elif options.layout == LONG:
        raise InputError(f"{survey.name}: if each row is a judgement, name the item's column.")
    else:
        if not options.layout:
            _refuse_repeated_responses(survey, roles)
        layout = SurveyLayout(survey.columns + survey.embedded, by_column)
        questions = roles.questions(layout)
        items = [x for x in layout.items(questions) if roles.keeps(x)]
        _add_items(batch, survey, people, items, _named(questions, items, layout), feedback)
        _retract(batch, survey, people, items, given)
    for reason in dict.fromkeys(x.discarded for x in survey.responses if x.discarded):
        places = [x.place for x in survey.responses if x.discarded == reason]
        note_skipped(feedback, batch.name, f"responses marked “{reason}”", places)
    if not batch.judgements:
        found = listed((x.heading for x in survey.columns), 20)
        raise InputError(f"{survey.name}: no response has judged anything. Found {found}.")

    _add_attributes(batch, survey, people, roles.attributes())
    roles.add_notes(survey.name, feedback)
    asked = [x for x in options.labels if not columns_named(everything, x)]
    return _with_questions(batch, asked)


def _add_attributes(
    batch: ImportBatch, survey: Survey, people: Sequence[str], columns: Mapping[str, SurveyColumn]
) -> None:
    judging = {x.annotator for x in batch.judgements}
    for n, (response, who) in enumerate(zip(survey.responses, people, strict=True)):
        given = {name: x.answers[n] for name, x in columns.items() if x.answers[n]}
        cells = {x: y if isinstance(y, str) else join_labels(y) for x, y in given.items()}
        if who in judging and (known := response.attributes | cells):
            batch.attributes.setdefault(who, {}).update(known)


def _column(survey: Survey, name: str) -> SurveyColumn:
    if not (found := columns_named([*survey.columns, *survey.embedded], name)):
        columns = listed((x.name for x in (*survey.columns, *survey.embedded)), 20)
        raise InputError(f"{survey.name}: has no column {quoted(name)}. Found {columns}.")
    return found[0]


def _with_questions(batch: ImportBatch, labels: Sequence[str]) -> ImportBatch:
    """A question can also be named by the key that it gets."""
    names = {fold(question_key(name)): name for name in batch.questions}
    return with_chosen_questions(
        batch, ImportOptions(labels=[names.get(fold(x), x) for x in labels])
    )


def _refuse_repeated_responses(survey: Survey, roles: SurveyRoles) -> None:
    """A form that people fill in once for each item names the item in one of its columns."""
    columns = roles.answered()
    for identifier in roles.identifiers:
        rows = [(n, who) for n, who in enumerate(identifier.answers) if who]
        work = {(who, *(bool(x.answers[n]) for x in columns)) for n, who in rows}
        if len(columns) < 2 or 2 * len(work) > len(rows) or len({who for _, who in rows}) < 2:
            continue
        item = max(columns, key=lambda x: len({(who, x.answers[n]) for n, who in rows}))
        raise AmbiguousFile(
            survey.name,
            f"the same people, going by {quoted(identifier.heading)}, answered many times.",
            Reading(
                f"each response judges the item that {quoted(item.heading)} names",
                f"give --item {quoted(item.name, 200)} --annotator {quoted(identifier.name, 200)}",
                {"items": [item.name], "annotators": [identifier.name]},
            ),
            Reading("each column is an item", "give --layout items", {"layout": BY_ITEM}),
        )


def _named(
    questions: Sequence[SurveyQuestion], items: Sequence[SurveyItem], layout: SurveyLayout
) -> dict[SurveyQuestion, str]:
    asked = {question for item in items for question in item.columns}
    names, times = {}, Counter[str]()
    for question in (x for x in questions if x in asked):
        times[name := shortened(layout.name(question), MAX_ID)] += 1
        names[question] = name if times[name] == 1 else f"{name} ({times[name]})"
    return names


def _add_items(
    batch: ImportBatch,
    survey: Survey,
    people: Sequence[str],
    items: Sequence[SurveyItem],
    names: dict[SurveyQuestion, str],
    feedback: ProgressReporter,
) -> None:
    batch.plain, batch.show, batch.item_content = True, ["text"], content_of
    for question, name in names.items():
        unlabel_points(question.columns)
        batch.questions[name] = _question(question.columns, question.is_text)
    keys = [shortened(item.key, MAX_ID) for item in items]
    batch.items = {key: {"text": item.text} for key, item in zip(keys, items, strict=True)}
    for n, (response, who) in enumerate(zip(survey.responses, people, strict=True)):
        for key, item in zip(keys, items, strict=True):
            if values := {names[x]: y.answers[n] for x, y in item.columns.items() if y.answers[n]}:
                batch.judgements.append(_judgement(response, key, who, values))
    asked = [
        f"{quoted(name, 80)} ({listed((x.name for x in question.columns), 3)})"
        for question, name in names.items()
    ]
    feedback.note(
        f"{batch.name}: took each row for a person, and the columns for "
        f"{counted(len(items), 'item')} and {counted(len(names), 'question')}: {'; '.join(asked)}."
    )


def _retract(
    batch: ImportBatch,
    survey: Survey,
    people: Sequence[str],
    items: Sequence[SurveyItem],
    given: Mapping[SurveyColumn, Sequence[Answer]],
) -> None:
    """A response may have been imported before the tool found it out."""
    for n, response in enumerate(survey.responses):
        for item in items if response.discarded else ():
            if any(given[column][n] for column in item.columns.values()):
                judgement = _judgement(response, shortened(item.key, MAX_ID), people[n], {})
                batch.retracted.append(Retraction(judgement, response.discarded))


def _add_rows(
    batch: ImportBatch,
    survey: Survey,
    people: Sequence[str],
    keys: Sequence[SurveyColumn],
    columns: Sequence[SurveyColumn],
) -> None:
    """Each response judges one item, and each column is a question."""
    times = Counter(x.heading for x in columns)
    names = {x: x.heading if times[x.heading] == 1 else x.name for x in columns}
    for column, name in names.items():
        unlabel_points([column])
        batch.questions[name] = _question([column], bool(column.typed) and not column.is_numeric)
    for n, (response, who) in enumerate(zip(survey.responses, people, strict=True)):
        if values := {name: x.answers[n] for x, name in names.items() if x.answers[n]}:
            if not (key := shortened(" ".join(str(x.answers[n]) for x in keys).strip(), MAX_ID)):
                raise InputError(f"{batch.name}, {response.place}: names no item.")
            batch.items[key] = {}
            batch.judgements.append(_judgement(response, key, who, values))


def _question(columns: Sequence[SurveyColumn], is_text: bool) -> ImportedQuestion:
    has_sets = any(isinstance(x, tuple) for column in columns for x in column.answers)
    if is_text or has_sets:
        return ImportedQuestion("text" if is_text else "choices")
    return ImportedQuestion()


def _judgement(
    response: Response, item: str, who: str, values: dict[str, Answer]
) -> ImportedJudgement:
    return ImportedJudgement(
        response.place, item, who, values, response.time, source_id=response.key
    )
