"""Applies the user's options to an export whose format says what its parts are."""

from manyvoices.errors import InputError, listed
from manyvoices.importers.batch import ImportBatch, ImportOptions
from manyvoices.text.strings import fold


def refuse_options(file_name: str, *options: object) -> None:
    """Refuses options that name columns, for a format that leaves no choice about them."""
    if any(options):
        raise InputError(
            f"{file_name}: its format says what its parts are, so leave out the options for that."
        )


def with_chosen_questions(batch: ImportBatch, options: ImportOptions) -> ImportBatch:
    """Keeps the questions that the user named, where the format fixes item and annotator."""
    refuse_options(batch.name, options.item, options.annotators)
    if wanted := set(map(fold, options.labels)):
        if unknown := wanted - set(map(fold, batch.questions)):
            cause = f"has no question {listed(unknown)}. Found {listed(batch.questions)}."
            raise InputError(f"{batch.name}: {cause}")
        batch.questions = {name: x for name, x in batch.questions.items() if fold(name) in wanted}
        for entry in batch.judgements:
            entry.values = {x: y for x, y in entry.values.items() if x in batch.questions}
    return batch
