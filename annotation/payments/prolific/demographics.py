"""Prolific's demographic export, joined to a study's annotators as their attributes."""

import re
from bisect import bisect

from annotation.payments.bonuses import counted_people
from manyvoices.errors import listed
from manyvoices.files.source import Source
from manyvoices.importers.batch import note_skipped
from manyvoices.progress import ProgressReporter
from manyvoices.tables.reader import read_table
from projects import audit
from projects.database.transactions import CHUNK, write_transaction
from projects.models import Annotator, Study

_PARTICIPANT_COLUMNS = ("participant id", "participant_id", "prolific id", "prolific_pid")
# These columns are about the submission or the account. Ids and times could identify a person.
_BOOKKEEPING = re.compile(
    r"(.*[ _])?(id|pid|at|datetime|date_time|code|url|approvals|rejections)|status|time[ _]taken"
    r"|prolific[ _]score|approval rate|authenticity check.*|name|e-?mail"
    r"|column \d+_*|unnamed: \d+|index"
)
_REVOKED = "consent revoked"
_NO_VALUE = ("", "data expired", "not applicable", "n/a", "#n/a", "na", "nan", "null", _REVOKED)
_AGES = (25, 35, 45, 55, 65)
_AGE_GROUPS = ("under 25", "25 to 34", "35 to 44", "45 to 54", "55 to 64", "65 and over")

# Values are by participant, then by attribute. None removes an earlier value.
Demographics = dict[str, dict[str, str | None]]


def read_demographics(source: Source) -> Demographics:
    table = read_table(source, (*_PARTICIPANT_COLUMNS, "submission id", "status", "age", "sex"))
    id_column = table.column(*_PARTICIPANT_COLUMNS)
    columns = [x for x in table.columns if not _BOOKKEEPING.fullmatch(x)]
    if not columns:
        raise source.error(f"has no demographic columns. Found {listed(table.columns, 20)}.")
    found: Demographics = {}
    revoked = set()
    for row in table.rows:
        if not (person := row.cells[id_column].strip().lower()):
            continue
        values = found.setdefault(person, {})
        for column in columns:
            cell = " ".join(row.cells[column].split())
            if (plain := cell.lower().replace("_", " ")) not in _NO_VALUE:
                values[column] = cell
            elif plain == _REVOKED:
                revoked.add(person)
        # There are too many single ages to compare as groups.
        if age := re.fullmatch(r"([0-9]{1,3})([.,]0+)?", values.get("age") or ""):
            values |= {"age": age[1], "age group": _AGE_GROUPS[bisect(_AGES, int(age[1]))]}
    return found | {x: dict.fromkeys([*columns, "age group"]) for x in revoked}


def join_demographics(study: Study, source: Source, feedback: ProgressReporter) -> int:
    """Returns how many of the study's people the file has. It adds nothing to one who withdrew."""
    found = read_demographics(source)
    question_keys = {x.key for stage in study.stages.all() for x in stage.terms.questionnaire}
    annotators = study.annotators.filter(identity__platform="prolific").select_related("identity")
    with write_transaction():
        locked = annotators.select_for_update(no_key=True, of=["self"]).order_by("pk")
        known = {person.identity.outside_id.lower(): person for person in locked if person.identity}
        if not (matched := {name: person for name, person in known.items() if name in found}):
            raise source.error(f"none of its participants came to this study: {listed(found, 3)}.")
        for name, person in matched.items():
            for column, value in found[name].items():
                # An answer to the questionnaire is never overwritten.
                key = f"{column} (prolific)" if column in question_keys else column
                if value is None:
                    person.attributes.pop(key, None)
                elif not person.withdrawn:
                    person.attributes[key] = value
        Annotator.objects.bulk_update(matched.values(), ["attributes"], CHUNK)
        audit.record(study.pk, f"Joined Prolific's demographics of {counted_people(len(matched))}.")
    strangers = [x for x in found if x not in known]
    note_skipped(feedback, source.name, "participants who did not come to this study", strangers)
    if revoked := sum(None in found[name].values() for name in matched):
        feedback.note(
            f"Nothing is kept on {counted_people(revoked)} who revoked their consent on Prolific."
        )
    return len(matched)
