"""Writes an `ImportBatch` into a `form` stage, which it makes or extends if need be."""

from collections import Counter

from django.db.models import Count

from annotation.importers.annotators import enrol, find_annotators, save_annotators, save_attributes
from annotation.importers.form_fit import FittedBatch, fit_to_form
from annotation.importers.new_rows import new_items, new_judgements
from annotation.models import Lease, Stage
from annotation.stages import lifecycle
from annotation.stages.items import ItemChanges, NewJudgement, active_items, change_items
from annotation.tasktypes.form.task import FormTask
from manyvoices.errors import InputError, listed
from manyvoices.importers.batch import ImportBatch
from manyvoices.progress import ProgressReporter
from projects.database.transactions import write_transaction
from projects.models import Study
from projects.studies import create_study

# These instructions mark a stage that an import made. Only such a stage gains new questions.
INSTRUCTIONS = "These judgements were collected elsewhere, under instructions that are not on file."


def save_batch(
    batch: ImportBatch, key: str, feedback: ProgressReporter, stage_key: str | None
) -> None:
    stage = find_form_stage(key, stage_key)
    grow = made_by_import(stage)
    fitted = fit_to_form(batch, feedback, stage.protocol.settings if stage else None, grow)
    items = new_items(stage, batch, fitted, grow, feedback)
    annotators = find_annotators(key, batch, feedback)
    imported = new_judgements(stage, batch, fitted, annotators, feedback)
    # Somebody whose labels are all missing does not become an annotator.
    active = {(judgement.annotator, judgement.by_model) for judgement, _ in fitted.judgements}
    annotators = {name: annotator for name, annotator in annotators.items() if name in active}

    with write_transaction():
        study = Study.objects.filter(key=key).first() or create_study(key, key)
        if stage is None:
            settings = fitted.form.settings.model_dump(mode="json")
            stage_key = stage_key or free_stage_key(study)
            stage = lifecycle.create_stage(study, stage_key, "form", None, INSTRUCTIONS, settings)
            stage.title, stage.state = stage_key.capitalize(), Stage.State.CLOSED
            stage.save(update_fields=["title", "state"])
        if imported and grow:
            _extend_stage(stage, fitted, imported, feedback)
    save_annotators(study, batch.platform, annotators)
    change_items(stage, ItemChanges(items), feedback, imported)
    worked_here = set(stage.enrolments.exclude(leases=None).values_list("annotator", flat=True))
    enrol(stage, [x for x in annotators.values() if x.pk not in worked_here])
    if batch.attributes:
        save_attributes(study, batch, feedback)


def find_form_stage(study: str, key: str | None) -> Stage | None:
    existing = Stage.objects.filter(study__key=study)
    found = list(existing.filter(key=key) if key else existing.filter(type="form"))
    if len(found) > 1:
        raise InputError(f"say with --stage which stage is meant: {listed(x.key for x in found)}.")
    if found and found[0].type != "form":
        raise InputError(f"the file has labels, but {key!r} is a {found[0].type} stage.")
    return found[0] if found else None


def made_by_import(stage: Stage | None) -> bool:
    """Also true of a stage that is yet to be made."""
    return not stage or stage.protocols.filter(version=1, instructions=INSTRUCTIONS).exists()


def free_stage_key(study: Study, stem: str = "labels") -> str:
    taken = set(study.stages.values_list("key", flat=True))
    keys = [stem, *(f"{stem}-{n + 2}" for n in range(len(taken)))]
    return next(key for key in keys if key not in taken)


def _extend_stage(
    stage: Stage, fitted: FittedBatch, imported: list[NewJudgement], feedback: ProgressReporter
) -> None:
    """Updates the stage's questions and its judgements per item to cover the new data."""
    shown = Lease.objects.filter(round__stage=stage).exists()
    if not shown:
        _widen_scales(stage, fitted.form)
    version = stage.protocol.version
    notes = fitted.form.change_warnings(FormTask(stage.protocol.settings))
    settings = fitted.form.settings.model_dump(mode="json")
    lifecycle.set_protocol(stage, stage.protocol.instructions, settings)
    if stage.protocol.version != version:
        notes.append(
            f"The file has answers that the stage did not allow for, so its questions are now "
            f"at version {stage.protocol.version}."
        )
    for note in notes:
        feedback.note(note)
    if stage.state == Stage.State.CLOSED and not shown:
        first_judgements = stage.round.judgements.filter(status="counted", repeat=0)
        first_judgements = first_judgements.filter(item__in=active_items(stage))
        counts = Counter(dict(first_judgements.values_list("item__key").annotate(Count("pk"))))
        counts.update(x.item for x in imported if x.takes_a_place)
        lifecycle.set_per_item(stage, min(counts.values(), default=1))


def _widen_scales(stage: Stage, form: FormTask) -> None:
    """Widens guessed scales in every version of the protocol. No annotator has seen them.

    A new version with other ends would split the question's results in two.
    """
    ends = {
        x.key: {"min": x.min, "max": x.max} for x in form.settings.questions if x.kind == "scale"
    }
    for protocol in stage.protocols.all():
        for question in protocol.settings["questions"]:
            new = ends.get(question["key"]) if question["kind"] == "scale" else None
            if new and new["min"] <= question["min"] and question["max"] <= new["max"]:
                question |= new
        protocol.save(update_fields=["settings"])
    stage.protocol.refresh_from_db()
