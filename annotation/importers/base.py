"""The contract between `ingest` and the importers that the core and the methods declare."""

from abc import ABC, abstractmethod
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, TypeVar

from django import forms

from annotation.importers.annotators import IsErased
from annotation.importers.plan import ImportPlan
from annotation.models import Stage
from manyvoices.files.json_records import JsonRecord
from manyvoices.files.source import Source
from manyvoices.importers.batch import ImportOptions
from manyvoices.progress import ProgressReporter
from manyvoices.tables.table import Table
from manyvoices.text.strings import counted
from projects.models import Study

# What an importer makes of one file.
Contents = TypeVar("Contents")


@dataclass(frozen=True)
class Description:
    """What the preview says that a file is."""

    format: str
    # How many of each thing it has, by the noun in the singular.
    counts: Mapping[str, int] = field(default_factory=dict)

    def __str__(self) -> str:
        counts = [counted(count, noun) for noun, count in self.counts.items() if count]
        contents = " and ".join(filter(None, [", ".join(counts[:-1]), *counts[-1:]]))
        return f"{self.format}, with {contents}." if counts else f"{self.format}."


class Importer(ABC, Generic[Contents]):
    """Recognises a format's files, and plans their import. Each import makes its own instances.

    A file is offered to every importer as bytes, then as JSON records, and then as a table. An
    importer returns the file's contents if it is sure of the format, and otherwise None. A method
    lists its formats on the import page through the template slot `import_formats`.
    """

    # The programs or data sets that the help of the `ingest` command names.
    tools: ClassVar[Sequence[str]] = ()
    # Names of columns that help to find the header of a table with notes above it.
    column_names: ClassVar[Sequence[str]] = ()
    # Extensions of formats that are sent as whole folders. A page takes any number of them.
    folder_suffixes: ClassVar[tuple[str, ...]] = ()
    # The types of stage that a lead may choose for its files, and the form's field for that.
    stage_types: ClassVar[Sequence[str]] = ()
    stage_field: ClassVar[str] = "stage"
    # Its own text options. Each needs an argument of the command and a field of the same name.
    parameter_names: ClassVar[Sequence[str]] = ()
    # Set this to get, as `ImportBatch`es, the plain tables and the tools' exports that are meant
    # for one of its stages. They would otherwise go to a form.
    takes_labels: ClassVar[bool] = False

    def __init__(
        self, study_key: str, parameters: Mapping[str, str], feedback: ProgressReporter
    ) -> None:
        self.study_key, self.parameters, self.feedback = study_key, parameters, feedback

    @classmethod
    def add_arguments(cls, parser: ArgumentParser) -> None:
        """Adds its options to the `ingest` command."""
        return

    @classmethod
    def form_fields(cls, study: Study | None) -> dict[str, forms.Field]:
        """Fields of the import page, for the slots `import_stage` and `import_options` to show."""
        return {}

    def read_file(self, source: Source, options: ImportOptions) -> Contents | None:
        return None

    def read_json(
        self, source: Source, records: Sequence[JsonRecord], options: ImportOptions
    ) -> Contents | None:
        """There is at least one record."""
        return None

    def read_table(self, table: Table, options: ImportOptions) -> Contents | None:
        return None

    def read_companion_table(self, table: Table, options: ImportOptions) -> Contents | None:
        """Offers a table that nobody recognised again, if it came with a file of this importer."""
        return None

    def table_options(self, table: Table, options: ImportOptions, stage: Stage) -> ImportOptions:
        """With `takes_labels`, adds to the user's options what the stage shows of a plain table."""
        return options

    @abstractmethod
    def count_answers(self, contents: Contents) -> int: ...

    def describe(self, contents: Contents) -> Description:
        """For the preview, which also shows a sample of whatever `plan` adds."""
        format_ = f"In the format of {' or '.join(self.tools)}" if self.tools else "A file"
        return Description(format_, {"answer": self.count_answers(contents)})

    def remove_erased(self, contents: Contents, is_erased: IsErased) -> set[str]:
        """Takes out the erased people and returns their names. Needed if a format names people."""
        return set()

    @abstractmethod
    def plan(self, files: Sequence[Contents], stage_key: str | None, plan: ImportPlan) -> None:
        """Adds to `plan` what the files change, or raises InputError. It writes nothing.

        It is called once, with the files of all the importers that inherit this method. Files that
        the study already has must change nothing.
        """
