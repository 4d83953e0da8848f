"""An import from start to end: recognise every file, check them all, and only then write."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from annotation.importers.annotators import erased_people
from annotation.importers.base import Importer
from annotation.importers.builtin import BUILT_IN, FormImporter
from annotation.models import Stage
from manyvoices.files.json_records import is_json, read_records
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.importers.tables import read_plain_table
from manyvoices.keys import check_key
from manyvoices.progress import ProgressReporter
from manyvoices.registry import load_all
from manyvoices.tables.reader import read_table
from manyvoices.tables.table import Table
from manyvoices.text.strings import counted, fold
from projects.models import Annotator, Study
from projects.studies import active_study_lock, find_study

MAX_JUDGEMENTS = 5_000_000
Files = Sequence[tuple[Source, ImportOptions]]


@cache
def importer_classes() -> list[type[Importer[Any]]]:
    """The core's importers and then the methods', which is the order in which they are asked."""
    return [*BUILT_IN, *load_all(lambda method: method.importers)]


def parameters_in(values: Mapping[str, Any]) -> dict[str, str]:
    """Picks the importers' own options out of the values of a command, a form or a job."""
    names = (name for importer in importer_classes() for name in importer.parameter_names)
    return {name: values.get(name, "") for name in names}


@dataclass
class RecognisedFile:
    source: Source
    options: ImportOptions
    importer: Importer[Any]
    # What the importer read, or the `Table` itself if no importer recognised it.
    contents: Any

    @property
    def is_plain_table(self) -> bool:
        return isinstance(self.importer, FormImporter) and isinstance(self.contents, Table)

    @property
    def has_no_judgements(self) -> bool:
        return isinstance(self.contents, ImportBatch) and not self.contents.judgements


class _Step(NamedTuple):
    importer: Importer[Any]
    files: list[Any]
    stage_key: str | None


def ingest(
    files: Files,
    study_key: str,
    stage_key: str | None,
    parameters: Mapping[str, str],
    feedback: ProgressReporter,
) -> Study:
    """Creates the study if need be. Ingesting the same file again changes nothing."""
    for key in filter(None, (study_key, stage_key)):
        check_key(key)
    read = _read(recognise(files, study_key, parameters, feedback), study_key, feedback)
    with active_study_lock(study_key):
        if Annotator.objects.filter(study__key=study_key, kind=Annotator.Kind.SIMULATED).exists():
            cause = f"{study_key} has simulated judgements. Bring this into another study."
            raise files[0][0].error(cause)
        steps = _steps(_without_erased(read, study_key, feedback), study_key, stage_key)
        # A single step finds its own faults before it writes, so it need not do that twice.
        if len(steps) > 1:
            _check(steps)
        for step in steps:
            step.importer.write(step.files, step.stage_key)
        return find_study(study_key)


def dry_run(
    files: Files, study_key: str, stage_key: str | None, parameters: Mapping[str, str]
) -> None:
    """Raises most of what `ingest` would, so that a page need not make a study to find out."""
    unused = ProgressReporter()
    read = _read(recognise(files, study_key, parameters, unused), study_key, unused)
    _check(_steps(_without_erased(read, study_key, unused), study_key, stage_key))


def recognise(
    files: Files, study_key: str, parameters: Mapping[str, str], feedback: ProgressReporter
) -> list[RecognisedFile]:
    """Finds each file's importer. Plain tables are left unread, so that a page can preview them."""
    importers = [cls(study_key, parameters, feedback) for cls in importer_classes()]
    found = [RecognisedFile(*file, *_recognise(*file, importers)) for file in files]
    for importer in dict.fromkeys(file.importer for file in found):
        for file in (file for file in found if file.is_plain_table):
            if (contents := importer.read_companion_table(file.contents, file.options)) is not None:
                file.importer, file.contents = importer, contents
    return found


def _recognise(
    source: Source, options: ImportOptions, importers: Sequence[Importer[Any]]
) -> tuple[Importer[Any], Any]:
    for importer in importers:
        if (contents := importer.read_file(source, options)) is not None:
            return importer, contents
    if is_json(source) and (records := read_records(source)):
        for importer in importers:
            if (contents := importer.read_json(source, records, options)) is not None:
                return importer, contents
    names = {fold(name) for name in (options.item, *options.annotators, *options.labels)} - {""}
    table = read_table(source, names.union(*(importer.column_names for importer in importers)))
    for importer in importers:
        if (contents := importer.read_table(table, options)) is not None:
            return importer, contents
    return importers[BUILT_IN.index(FormImporter)], table


def _read(
    files: list[RecognisedFile], study_key: str, feedback: ProgressReporter
) -> list[RecognisedFile]:
    """Reads the plain tables, and refuses files that hold nothing or too much."""
    for file in files:
        if file.is_plain_table:
            file.contents = read_plain_table(file.contents, file.options, feedback)
        if file.has_no_judgements and not file.contents.attributes:
            raise file.source.error("holds no judgements.")
        if isinstance(file.contents, ImportBatch) and file.options.level:
            file.contents.set_level(file.options.level)
        if file.importer.count_answers(file.contents) > MAX_JUDGEMENTS:
            raise file.source.error(f"holds more than {MAX_JUDGEMENTS:,} answers.")
    only_annotators = all(file.has_no_judgements for file in files)
    if only_annotators and not Study.objects.filter(key=study_key).exists():
        cause = "has annotators but no items. Bring in their judgements first, or use --item."
        raise files[0].source.error(cause)
    # Tables of annotators go last, because the other files may bring those people in.
    return sorted(files, key=lambda file: file.has_no_judgements)


def _without_erased(
    files: list[RecognisedFile], study_key: str, feedback: ProgressReporter
) -> list[RecognisedFile]:
    """A file must not bring back somebody who was erased, so the note does not name them either."""
    if (is_erased := erased_people(study_key)) is None:
        return files
    for file in files:
        if names := file.importer.remove_erased(file.contents, is_erased):
            feedback.note(
                f"{file.source.name}: passed over {counted(len(names), 'annotator')} whom this "
                "study has erased. If the file means somebody else by that name, give them another."
            )
    return [file for file in files if not file.has_no_judgements or file.contents.attributes]


def _steps(files: Sequence[RecognisedFile], study_key: str, stage_key: str | None) -> list[_Step]:
    """One step for each importer that combines its files, and then one for each other file."""
    steps = []
    for importer in dict.fromkeys(x.importer for x in files if x.importer.combines_files):
        own = [file.contents for file in files if file.importer is importer]
        stages = Stage.objects.filter(study__key=study_key, type__in=importer.stage_types)
        # In a mixed import the stage is meant for the other files, unless it is this importer's.
        applies = len(own) == len(files) or stages.filter(key=stage_key).exists()
        steps.append(_Step(importer, own, stage_key if applies else None))
    others = (file for file in files if not file.importer.combines_files)
    return steps + [_Step(file.importer, [file.contents], stage_key) for file in others]


def _check(steps: Sequence[_Step]) -> None:
    for step in steps:
        step.importer.check(step.files, step.stage_key)
