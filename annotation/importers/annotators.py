"""Finds and saves the annotators that a file names, and their attributes."""

from collections.abc import Collection
from functools import cache

from django.db.models import Count

from annotation.importers.base import IsErased
from annotation.models import Enrolment, Judgement, Stage
from annotation.privacy.pseudonyms import new_pseudonym
from manyvoices.errors import InputError, listed, quoted
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    note_skipped,
    shortened,
)
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import fold
from projects.accounts.erased_ids import FROM_FILE, id_hash
from projects.database.transactions import CHUNK, write_transaction
from projects.models import Annotator, Identity, Study

MAX_PSEUDONYM = 64
# A name in a file, and whether it is a model's.
AnnotatorName = tuple[str, bool]


def name_of(judgement: ImportedJudgement) -> AnnotatorName:
    return judgement.annotator, judgement.by_model


def find_annotators(
    key: str, batch: ImportBatch, feedback: ProgressReporter
) -> dict[AnnotatorName, Annotator]:
    """The batch's annotators. Those who are new to the study are returned unsaved."""
    everyone = list(Annotator.objects.filter(study__key=key).select_related("identity"))
    by_pseudonym = {x.pseudonym: x for x in everyone}
    by_id = {(x.identity.platform, x.identity.outside_id): x for x in everyone if x.identity}
    people = {}
    for name, by_model in dict.fromkeys(name_of(x) for x in batch.judgements if x.annotator):
        kind = Annotator.Kind.MODEL if by_model else Annotator.Kind.PERSON
        if batch.platform and not by_model:
            found = by_id.get((batch.platform, shortened(name, MAX_ID)))
            pseudonym = new_pseudonym()
        else:
            found = by_pseudonym.get(pseudonym := shortened(name, MAX_PSEUDONYM))
        if found and found.kind != kind:
            raise InputError(f"{batch.name}: in this study {quoted(name)} is a {found.kind}.")
        people[name, by_model] = found or Annotator(pseudonym=pseudonym, kind=kind)
    names = [*by_pseudonym, *(x.pseudonym for x in people.values())]
    feedback.note_lookalikes(batch.name, annotators=names, items=batch.items)
    return people


def erased_people(study_key: str) -> IsErased | None:
    """A test for the people whom the study has erased, or None if it has erased nobody."""
    study = Study.objects.filter(key=study_key).first()
    if study is None or not study.annotators.exclude(erased=None).exists():
        return None
    hashes = set(study.annotators.exclude(id_hash="").values_list("id_hash", flat=True))
    erased_at = dict(study.annotators.values_list("pseudonym", "erased"))

    @cache
    def is_erased(platform: str, name: str) -> bool:
        stored = shortened(name, MAX_PSEUDONYM if platform == FROM_FILE else MAX_ID)
        if platform == FROM_FILE and stored in erased_at:
            return erased_at[stored] is not None
        return id_hash(study, platform, stored) in hashes

    return is_erased


def save_annotators(study: Study, platform: str, people: dict[AnnotatorName, Annotator]) -> None:
    new = [(name, person) for (name, _), person in people.items() if person.pk is None]
    for start in range(0, len(new), CHUNK):
        chunk = new[start : start + CHUNK]
        outside = {
            shortened(name, MAX_ID): x for name, x in chunk if platform and x.kind != "model"
        }
        with write_transaction():
            identities = [Identity(platform=platform, outside_id=x) for x in outside]
            Identity.objects.bulk_create(identities, ignore_conflicts=True)
            for identity in Identity.objects.filter(platform=platform, outside_id__in=outside):
                outside[identity.outside_id].identity = identity
            for _, person in chunk:
                person.study = study
            Annotator.objects.bulk_create(person for _, person in chunk)


def enrol(stage: Stage, people: Collection[Annotator]) -> None:
    """Gives imported annotators enrolments, because a stage's progress is counted from those."""
    wanted = {x.pk for x in people}
    imported = Judgement.objects.filter(round=stage.current_round_id, lease=None, status="counted")
    counts = imported.values_list("annotator").annotate(Count("pk"))
    with write_transaction():
        Enrolment.objects.bulk_create(
            [
                Enrolment(stage=stage, annotator_id=pk, answered=n)
                for pk, n in counts
                if pk in wanted
            ],
            update_conflicts=True,
            update_fields=["answered"],
            unique_fields=["annotator", "stage"],
        )


def save_attributes(study: Study, batch: ImportBatch, feedback: ProgressReporter) -> None:
    """Adds to the annotators' attributes. They are found by pseudonym, or else by outside id."""
    everyone = list(study.annotators.select_related("identity"))
    exact = {x.identity.outside_id: x for x in everyone if x.identity}
    exact |= {x.pseudonym: x for x in everyone}
    # A name from a table's header was put in lower case, so case is ignored if nothing else fits.
    folded = {fold(name): x for name, x in exact.items()}
    found, missing, changed = {}, [], set()
    for name, attributes in batch.attributes.items():
        short = shortened(name, MAX_PSEUDONYM)
        if person := exact.get(name) or exact.get(short) or folded.get(fold(name)):
            changed |= {x for x, y in attributes.items() if person.attributes.get(x, y) != y}
            person.attributes |= attributes
            found[person.pk] = person
        else:
            missing.append(name)
    if not (found or batch.judgements):
        raise InputError(f"{batch.name}: the study has none of the annotators {listed(missing)}.")
    note_skipped(feedback, batch.name, "annotators who are not in the study", missing)
    if changed:
        feedback.note(f"{batch.name}: replaced earlier values of {listed(sorted(changed))}.")
    with write_transaction():
        Annotator.objects.bulk_update(found.values(), ["attributes"], CHUNK)
