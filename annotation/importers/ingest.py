"""Ingests files of any format. All are read and checked before the first is written."""

from annotation.importers.erased_people import without_erased
from annotation.importers.forms import add_batch, find_form, is_imported
from annotation.importers.people import describe
from annotation.importers.readers.batch import ImportBatch
from annotation.importers.readers.form_fit import fit
from annotation.importers.readers.formats import Contents, Files, read_files
from annotation.models import Stage
from manyvoices.files.source import Source
from manyvoices.keys import check_key
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections.files import Sentences
from methods.commonsense.importers import add_questions
from methods.corrections.importers import add_sentences
from methods.pyramids.importers.plan import ImportPlan, make_plan
from methods.pyramids.importers.reader import PyramidFile
from methods.pyramids.importers.save import save_plan
from methods.pyramids.importers.stages import KEYS, has_chain
from projects.models import Annotator, Study
from projects.studies import editing, find_study

MAX_JUDGEMENTS = 5_000_000
Read = list[tuple[Source, Contents]]


def ingest(
    files: Files,
    key: str,
    feedback: ProgressReporter,
    stage_key: str | None = None,
    pattern: str = "",
) -> Study:
    """Creates the study if need be. Ingesting the same file again changes nothing.

    `pattern` finds the system in the name of a .pan file.
    """
    for each in filter(None, (key, stage_key)):
        check_key(each)
    read = _read(files, key, feedback)
    with editing(key):
        if Annotator.objects.filter(study__key=key, kind=Annotator.Kind.SIMULATED).exists():
            cause = f"{key} has simulated judgements. Bring this into another study."
            raise files[0][0].error(cause)
        read = without_erased(read, key, feedback)
        plan = _plan(read, key, stage_key, pattern, feedback)
        if len(read) > 1:
            _check_forms(read, key, stage_key)
        if plan:
            save_plan(plan, key, feedback)
        for source, contents in read:
            if isinstance(contents, list):
                add_questions(source, contents, key, feedback, stage_key)
            elif isinstance(contents, Sentences):
                add_sentences(contents.table, key, feedback, stage_key)
            elif isinstance(contents, ImportBatch) and contents.entries:
                add_batch(contents, key, feedback, stage_key)
            elif isinstance(contents, ImportBatch):
                describe(find_study(key), contents, feedback)
        return find_study(key)


def check(files: Files, key: str, stage_key: str | None, pattern: str = "") -> None:
    """Raises most of what `ingest` would, so that a page need not make a study to find out."""
    read = without_erased(_read(files, key, ProgressReporter()), key, ProgressReporter())
    _plan(read, key, stage_key, pattern, ProgressReporter())
    _check_forms(read, key, stage_key)


def _check_forms(read: Read, key: str, stage_key: str | None) -> None:
    for _, contents in read:
        if isinstance(contents, ImportBatch) and contents.entries:
            stage = find_form(key, stage_key)
            fit(
                contents,
                ProgressReporter(),
                stage.protocol.settings if stage else None,
                is_imported(stage),
            )


def _plan(
    read: Read, key: str, stage_key: str | None, pattern: str, feedback: ProgressReporter
) -> ImportPlan | None:
    """The files of the Pyramid method go in as one. Among others, the stage is for those."""
    if not (materials := [x for _, x in read if isinstance(x, PyramidFile)]):
        return None
    ours = Stage.objects.filter(study__key=key, key=stage_key, type__in=KEYS).exists()
    wanted = stage_key if ours or len(materials) == len(read) else None
    return make_plan(materials, key, wanted, pattern, feedback)


def _read(files: Files, key: str, feedback: ProgressReporter) -> Read:
    """Tables of annotators come last, as the other files may bring those people in."""
    judgements: Read = []
    annotators: Read = []
    for source, contents in read_files(files, has_chain(key), feedback):
        if isinstance(contents, ImportBatch):
            size = len(contents.entries)
        elif isinstance(contents, Sentences):
            size = len(contents.table.rows)
        elif isinstance(contents, PyramidFile):
            size = sum(map(len, contents.votes.values()))
        else:
            size = sum(sum(question.raw.values()) for question in contents)
        if size > MAX_JUDGEMENTS:
            raise source.error(f"holds more than {MAX_JUDGEMENTS:,} answers.")
        if isinstance(contents, ImportBatch) and not size:
            annotators.append((source, contents))
        else:
            judgements.append((source, contents))
    if not judgements and not Study.objects.filter(key=key).exists():
        raise annotators[0][0].error(
            "has annotators but no items. Bring in their judgements first, or use --item."
        )
    return [*judgements, *annotators]
