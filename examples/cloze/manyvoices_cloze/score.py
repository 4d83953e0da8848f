"""`manyvoices score cloze`, which is also `manyvoices.score.cloze`. It imports only the library."""

from typing import Annotated, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import ScoreOptions, resampling_of
from manyvoices.files.source import Data, Source
from manyvoices.inference.judged_values import JudgedValue, average, given_by, judged_mean
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import fold

COLUMNS = ("item", "annotator", "word", "guess")


@file_command
def cloze(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("item, annotator, word, guess")],
    *,
    keep_case: Annotated[bool, Option("count a guess as wrong if its capitals differ")] = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """The share of guesses that give a sentence's missing word."""
    guesses = read_table(Source.of(table), COLUMNS, feedback)
    columns, spelling = list(map(guesses.column, COLUMNS)), str.strip if keep_case else fold
    right: dict[str, list[JudgedValue]] = {}
    for row in guesses.rows:
        item, annotator, word, guess = (row.cells[name] for name in columns)
        right.setdefault(item, []).append(given_by(spelling(guess) == spelling(word), annotator))
    shares = {item: average(values) for item, values in right.items()}
    settings, resampling = {"keep_case": keep_case}, resampling_of(options)
    mean = judged_mean("cloze_probability", None, shares, settings, resampling, "Nobody guessed.")
    return Results([mean])
