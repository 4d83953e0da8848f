"""How long people took, in plain SQL and flat memory, as a stage may have a million judgements."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from typing import Any

from django.db import connection

from annotation.models import Stage

_TASKS = """SELECT ROUND(10 * COALESCE(j.took, {answered} - {claimed})), COUNT(*)
    FROM annotation_judgement j JOIN projects_annotator a ON a.id = j.annotator_id
    LEFT JOIN annotation_lease l ON l.id = j.lease_id
    WHERE j.round_id = %s AND j.status = 'counted' AND j.revision = 0 AND a.kind = 'person'
    GROUP BY 1"""
# Adding 0 stops the database from sorting by an index. Reading the rows in their stored order and
# then sorting them is faster.
_ANSWERS = """SELECT e.id, {answered} - {arrived}, {expires} - {claimed}
    FROM annotation_judgement j JOIN annotation_lease l ON l.id = j.lease_id
    JOIN annotation_enrolment e ON e.id = l.enrolment_id
    WHERE j.round_id IN (SELECT id FROM annotation_round WHERE stage_id = %s) AND j.revision = 0
    ORDER BY e.id + 0"""
_TIMES = {
    "arrived": "e.created",
    "claimed": "l.claimed",
    "expires": "l.expires",
    "answered": "j.created",
}


def median_task(stage: Stage) -> float | None:
    """The median time of people's first answers that count, in seconds to one decimal place."""
    tenths = _rows(_TASKS, stage.round.pk)
    return median_of({float(x) / 10: n for x, n in tenths if x is not None})


def by_enrolment(stage: Stage) -> Iterator[tuple[int, float]]:
    """Each person's seconds by the rule of `payments.payroll`. A test holds them equal."""
    for pk, answers in groupby(_rows(_ANSWERS, stage.pk), itemgetter(0)):
        steps = pairwise([(pk, 0, 0), *sorted(answers)])
        yield pk, sum(min(end - start, held) for (_, start, _), (_, end, held) in steps)


def median_of(counts: Mapping[Any, int]) -> float | None:
    """The median of values that are given with the number of times that each occurs."""
    if not (values := sorted(counts)):
        return None
    ends = list(accumulate(counts[x] for x in values))
    low, high = (values[bisect(ends, n // 2)] for n in (ends[-1] - 1, ends[-1]))
    return round(float(low + high) / 2, 2)


def _rows(sql: str, pk: int) -> Iterator[Any]:
    postgresql = connection.vendor == "postgresql"
    seconds = "DATE_PART('epoch', {})" if postgresql else "JULIANDAY({}) * 86400"
    with connection.chunked_cursor() as cursor:
        cursor.execute(sql.format(**{k: seconds.format(x) for k, x in _TIMES.items()}), [pk])
        while rows := cursor.fetchmany(5000):
            yield from rows
