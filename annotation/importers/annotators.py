"""Finds and saves the annotators that a file names, and their attributes."""

from collections.abc import Callable, Collection, Iterable
from functools import cache

from django.db.models import Count

from annotation.models import Enrolment, Judgement, Stage
from annotation.privacy.pseudonyms import new_pseudonym
from annotation.stages.items import chunks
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
# Takes a platform and a name from a file, and says whether the study has erased that person.
IsErased = Callable[[str, str], bool]


def name_of(judgement: ImportedJudgement) -> AnnotatorName:
    return judgement.annotator, judgement.by_model


class ImportedAnnotators:
    """A study's annotators, and those whom an import adds. The new ones are unsaved at first."""

    def __init__(self, study: Study | None) -> None:
        everyone = list(study.annotators.select_related("identity")) if study else []
        self.by_pseudonym = {x.pseudonym: x for x in everyone}
        # The platform and id of each person who has one, by pseudonym, and the reverse.
        self._ids = {
            x.pseudonym: (x.identity.platform, x.identity.outside_id)
            for x in everyone
            if x.identity
        }
        self._by_id = {outside: self.by_pseudonym[name] for name, outside in self._ids.items()}
        self._described: dict[str, Annotator] = {}

    def of_batch(
        self, batch: ImportBatch, feedback: ProgressReporter
    ) -> dict[AnnotatorName, Annotator]:
        everything = [*batch.judgements, *(x.judgement for x in batch.retracted)]
        people = {}
        for name, by_model in dict.fromkeys(name_of(x) for x in everything if x.annotator):
            kind = Annotator.Kind.MODEL if by_model else Annotator.Kind.PERSON
            found = self.find(name, kind, "" if by_model else batch.platform)
            if found.kind != kind:
                raise InputError(f"{batch.name}: in this study {quoted(name)} is a {found.kind}.")
            people[name, by_model] = found
        feedback.note_lookalikes(batch.name, annotators=self.by_pseudonym, items=batch.items)
        return people

    def find(self, name: str, kind: Annotator.Kind, platform: str = "") -> Annotator:
        """Somebody who is new joins the study only if the import has a judgement of theirs."""
        if not platform:
            pseudonym = shortened(name, MAX_PSEUDONYM)
            return self.by_pseudonym.setdefault(
                pseudonym, Annotator(pseudonym=pseudonym, kind=kind)
            )
        if (outside := (platform, shortened(name, MAX_ID))) not in self._by_id:
            self._by_id[outside] = person = self.find(new_pseudonym(), kind)
            self._ids[person.pseudonym] = outside
        return self._by_id[outside]

    def describe(
        self, batch: ImportBatch, joining: Collection[str], feedback: ProgressReporter
    ) -> None:
        """Adds to the annotators' attributes. They are found by pseudonym, or else by outside id.

        `joining` has the pseudonyms of the new annotators who have a judgement.
        """
        everyone = {name: x for name, x in self.by_pseudonym.items() if x.pk or name in joining}
        exact = {self._ids[name][1]: x for name, x in everyone.items() if name in self._ids}
        exact |= everyone
        # A name from a header was put in lower case, so case is ignored if nothing else fits.
        folded = {fold(name): x for name, x in exact.items()}
        missing, changed = [], set()
        for name, attributes in batch.attributes.items():
            short = shortened(name, MAX_PSEUDONYM)
            if person := exact.get(name) or exact.get(short) or folded.get(fold(name)):
                changed |= {x for x, y in attributes.items() if person.attributes.get(x, y) != y}
                person.attributes |= attributes
                if person.pk:
                    self._described[person.pseudonym] = person
            else:
                missing.append(name)
        if len(missing) == len(batch.attributes) and not batch.judgements:
            cause = f"the study has none of the annotators {listed(missing)}."
            raise InputError(f"{batch.name}: {cause}")
        note_skipped(feedback, batch.name, "annotators who are not in the study", missing)
        if changed:
            feedback.note(f"{batch.name}: replaced earlier values of {listed(sorted(changed))}.")

    def save_new(self, people: Iterable[Annotator], study: Study) -> None:
        for chunk in chunks([person for person in people if person.pk is None]):
            outside = {self._ids[x.pseudonym]: x for x in chunk if x.pseudonym in self._ids}
            with write_transaction():
                identities = [Identity(platform=x, outside_id=y) for x, y in outside]
                Identity.objects.bulk_create(identities, ignore_conflicts=True)
                for identity in Identity.objects.filter(
                    platform__in={x for x, _ in outside}, outside_id__in=[x for _, x in outside]
                ):
                    if person := outside.get((identity.platform, identity.outside_id)):
                        person.identity = identity
                for person in chunk:
                    person.study = study
                Annotator.objects.bulk_create(chunk)

    def save_attributes(self) -> None:
        """New annotators were saved with theirs."""
        Annotator.objects.bulk_update(self._described.values(), ["attributes"], CHUNK)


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


def enrol(stage: Stage, annotator_ids: Collection[int]) -> None:
    """Gives imported annotators enrolments, because a stage's progress is counted from those."""
    imported = Judgement.objects.filter(round=stage.current_round_id, lease=None, status="counted")
    counts = list(imported.values_list("annotator").annotate(Count("pk")))
    with write_transaction():
        Enrolment.objects.bulk_create(
            [
                Enrolment(stage=stage, annotator_id=pk, answered=n)
                for pk, n in counts
                if pk in annotator_ids
            ],
            update_conflicts=True,
            update_fields=["answered"],
            unique_fields=["annotator", "stage"],
        )
