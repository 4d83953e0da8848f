"""Finds who wrote what a stage judges, as far as ids and browsers can tell."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Judgement, Stage, Visit
from annotation.tasktypes.form.judged_answers import stamped_key, without_number
from projects.models import Annotator


@dataclass(frozen=True)
class Loopholes:
    """The ways in which an author could come to judge without being recognised."""

    # The authors who have no id. They are recognised only in the browser that they wrote in.
    without_id: int
    # Whether the ids of authors and judges are from several platforms, and so cannot be compared.
    several_platforms: bool


def earlier_answers(stage: Stage) -> QuerySet[Judgement]:
    """Whatever was answered in the stages that this one draws on, apart from checks."""
    answers = Judgement.objects.filter(round__stage__in=stage.ancestors)
    return answers.exclude(Q(status="check") | Q(round__purpose="check"))


def aliases(stage: Stage, judges: Collection[int]) -> dict[int, set[int]]:
    """Maps each of these annotators to themselves, and to whoever used their browser earlier on.

    Two ids of one platform are two people, such as those who take turns at a lab's computer.
    """
    columns = ("browser", "enrolment__annotator", "enrolment__annotator__identity__platform")
    own = Visit.objects.filter(enrolment__annotator__in=judges).exclude(browser="")
    earlier = Visit.objects.filter(link__stage__in=stage.ancestors)
    users = defaultdict(list)
    for browser, *user in earlier.filter(browser__in=own.values("browser")).values_list(*columns):
        users[browser].append(user)
    found = {judge: {judge} for judge in judges}
    for browser, judge, platform in own.values_list(*columns):
        found[judge].update(x for x, other in users[browser] if other is None or other != platform)
    return found


def authors_among(stage: Stage, judges: Collection[int]) -> set[int]:
    names = aliases(stage, judges)
    theirs = earlier_answers(stage).filter(annotator__in=set().union(*names.values()))
    wrote = set(theirs.values_list("annotator", flat=True).distinct())
    return {judge for judge, own in names.items() if own & wrote}


class Authorship:
    """Tells which of some annotators had a hand in an item, by the item's key."""

    def __init__(self, stage: Stage, judges: Collection[int]) -> None:
        judges_of: defaultdict[int, set[int]] = defaultdict(set)
        for judge, own in aliases(stage, judges).items():
            for alias in own:
                judges_of[alias].add(judge)
        # A form's item stands for one answer. Any other may hold all the answers to its origin.
        one_by_one = {x.source_id for x in (stage, *stage.ancestors) if x.judges_answers}
        answers = earlier_answers(stage).filter(annotator__in=list(judges_of))
        rows = answers.values_list("annotator", "round__stage", "item__key", "created")
        by_origin = defaultdict[str, set[int]](set)
        for author, source, key, created in rows.iterator():
            origin = stamped_key(key, created.timestamp()) if source in one_by_one else key
            by_origin[origin] |= judges_of[author]
        self.by_origin: Mapping[str, set[int]] = by_origin

    def of(self, key: str) -> set[int]:
        return {judge for origin in _origins(key) for judge in self.by_origin.get(origin, ())}


def _origins(key: str) -> Iterator[str]:
    """A derived item's key begins with those of the items that it comes from."""
    while key:
        yield from (key, without_number(key))
        key = key.rpartition("/")[0]


def judgements_of_own_work(stage: Stage) -> int:
    """Counts those that got past the rule, as they do if it is set late or waived."""
    counted = stage.round.judgements.filter(status="counted", item__state="active")
    authorship = Authorship(stage, list(stage.enrolments.values_list("annotator", flat=True)))
    rows = counted.values_list("annotator", "item__key").iterator() if authorship.by_origin else ()
    return sum(judge in authorship.of(key) for judge, key in rows)


def loopholes(stage: Stage) -> Loopholes:
    people = stage.study.annotators.filter(kind=Annotator.Kind.PERSON)
    wrote = Exists(earlier_answers(stage).filter(annotator=OuterRef("pk")))
    came = Exists(stage.enrolments.filter(annotator=OuterRef("pk")))
    platforms = people.filter(wrote | came).exclude(identity=None).values("identity__platform")
    # Somebody who came with an id and was erased is still known by it, and can work no more.
    erased = ~Q(id_hash="") & Exists(Visit.objects.filter(enrolment__annotator=OuterRef("pk")))
    without_id = people.filter(wrote, identity=None).exclude(erased).count()
    # Imported answers may have no annotator at all. Somebody wrote them.
    without_id += earlier_answers(stage).filter(annotator=None).exists()
    return Loopholes(without_id, platforms.distinct().count() > 1)
