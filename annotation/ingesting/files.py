"""Ingests files of any format. All are read and checked before the first is written."""

from collections.abc import Sequence

from annotation.elsewhere.batch import Batch, Wishes
from annotation.elsewhere.fitting import fit
from annotation.elsewhere.formats import Contents, read_file
from annotation.ingesting.forms import add_batch, find_form, is_imported
from annotation.ingesting.people import describe
from annotation.ingesting.protoqa import add_questions
from projects.feedback import Feedback
from projects.files.source import Source
from projects.keys import check_key
from projects.models import Annotator, Study
from projects.studies import editing, find_study

MAX_JUDGEMENTS = 5_000_000
Files = Sequence[tuple[Source, Wishes]]


def ingest(files: Files, key: str, feedback: Feedback, stage_key: str | None = None) -> Study:
    """Creates the study if need be. Ingesting the same file again changes nothing."""
    for each in filter(None, (key, stage_key)):
        check_key(each)
    read = _read(files, key, feedback)
    with editing(key):
        if Annotator.objects.filter(study__key=key, kind=Annotator.Kind.SIMULATED).exists():
            cause = f"{key} has simulated judgements. Bring this into another study."
            raise files[0][0].error(cause)
        for source, contents in read:
            if not isinstance(contents, Batch):
                add_questions(source, contents, key, feedback, stage_key)
            elif contents.entries:
                add_batch(contents, key, feedback, stage_key)
            else:
                describe(find_study(key), contents, feedback)
        return find_study(key)


def check(files: Files, key: str, stage_key: str | None) -> None:
    """Raises most of what `ingest` would, so that a page need not make a study to find out."""
    for _, contents in _read(files, key, Feedback()):
        if isinstance(contents, Batch) and contents.entries:
            stage = find_form(key, stage_key)
            fit(
                contents, Feedback(), stage.protocol.settings if stage else None, is_imported(stage)
            )


def _read(files: Files, key: str, feedback: Feedback) -> list[tuple[Source, Contents]]:
    """Tables of annotators come last, as the other files may bring those people in."""
    judgements, annotators = [], []
    for source, wishes in files:
        contents = read_file(source, wishes, feedback)
        if isinstance(contents, Batch):
            size = len(contents.entries)
        else:
            size = sum(sum(question.raw.values()) for question in contents)
        if size > MAX_JUDGEMENTS:
            raise source.error(f"holds more than {MAX_JUDGEMENTS:,} answers.")
        if isinstance(contents, Batch) and not size:
            annotators.append((source, contents))
        else:
            judgements.append((source, contents))
    if not judgements and not Study.objects.filter(key=key).exists():
        raise annotators[0][0].error(
            "has annotators but no items. Bring in their judgements first, or use --item."
        )
    return [*judgements, *annotators]
