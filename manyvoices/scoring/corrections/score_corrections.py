from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Annotated, Any, Unpack

from manyvoices.commands.files import File, Files, are_files, files_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    Pairs,
    ScoreOptions,
    resampling_of,
)
from manyvoices.errors import InputError
from manyvoices.files.json_records import cell_text, read_records
from manyvoices.files.source import Data, Source
from manyvoices.inference.paired_tests import holm_corrected
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.corrections import scores
from manyvoices.scoring.corrections.charts import F_CHART
from manyvoices.scoring.corrections.m2 import M2Block, is_m2, read_lines, read_m2
from manyvoices.scoring.corrections.maxmatch import MAX_UNCHANGED, Counts, choose, match
from manyvoices.scoring.corrections.retokenise import Retokeniser, lacks_word_breaks, mixed_marks
from manyvoices.text.strings import counted

SETTINGS = {"scorer": "maxmatch", "unchanged": MAX_UNCHANGED}


@file_command
def corrections(
    feedback: ProgressReporter,
    gold: Annotated[File, Option("sentences and their edits", "M2", required_flag=True)],
    hypothesis: Annotated[
        Files | Data,
        Option(
            "a file for each system: a line for each sentence, tokenised or not",
            "TXT",
            required_flag=True,
        ),
    ],
    *,
    exact_tokens: Annotated[
        bool,
        Option(
            "cut hypotheses at spaces alone and tell kinds of quote apart, as the M2 scorer does"
        ),
    ] = False,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """MaxMatch precision, recall and F0.5 of corrected sentences, against an M2 file.

    Returns `precision`, `recall` and `f0.5` for each system, which is named after its file, and
    `f0.5_baseline` for changing nothing. In Python, `hypothesis` may be a data frame, with a
    column for each system and a row for each sentence.
    """
    [m2], resampling = files_of(gold, "gold"), resampling_of(options)
    blocks = read_m2(m2, feedback)
    settings = SETTINGS | {"tokens": "exact" if exact_tokens else "aligned"}
    outputs = {}
    for name, source in _hypotheses(hypothesis).items():
        lines = _lines(source, m2.name, len(blocks))
        tokens = (
            [x.split() for x in lines]
            if exact_tokens
            else _aligned(source, lines, blocks, feedback)
        )
        outputs[name] = tokens
    systems = {name: _counts(blocks, own) for name, own in outputs.items()}
    results = []
    for name, counts in systems.items():
        found = scores.results(name, counts, settings, resampling)
        for result, values in zip(found, scores.measures_of([*counts.values()]).T, strict=True):
            results.append(replace(result, parts=dict(zip(counts, values.tolist(), strict=True))))
    tests = holm_corrected(
        scores.difference("f0.5", (a, b), systems[a], systems[b], settings, resampling)
        for a, b in combinations(systems if pairs else (), 2)
    )
    unchanged = scores.results(
        None, _counts(blocks, (x.tokens for x in blocks)), settings, resampling
    )[-1]
    stamp = unchanged.signature.replace(unchanged.measure, "f0.5_baseline", 1)
    baseline = replace(unchanged, measure="f0.5_baseline", signature=stamp)
    results += [*(result for test in tests for result in test.results), baseline]
    return Results(results, {"f0.5": F_CHART})


def _hypotheses(given: Any) -> dict[str, Source]:
    """Each system's text, by the name of its file or of its column."""
    if are_files(given):
        sources = files_of(given, "hypothesis")
        stems = Counter(source.stem for source in sources)
        return {x.stem if stems[x.stem] == 1 else x.name: x for x in sources}
    rows = [record.values for record in read_records(Source.of(given, "hypothesis"))]
    texts = {
        name: "".join(" ".join(cell_text(row.get(name)).split()) + "\n" for row in rows)
        # A column without a name is a data frame's index.
        for name in dict.fromkeys(column for row in rows for column in row if column)
    }
    if not texts:
        raise InputError("hypothesis: has no column of sentences.")
    return {name: Source(name, text.encode()) for name, text in texts.items()}


def _lines(source: Source, gold: str, expected: int) -> list[str]:
    if is_m2(source):
        raise source.error("is an M2 file. A hypothesis is text, with a line for each sentence.")
    if len(lines := read_lines(source)) != expected:
        raise source.error(
            f"has {counted(len(lines), 'line')}, but {gold} has {counted(expected, 'sentence')}. "
            "Each sentence needs one line, even if that is empty."
        )
    return lines


def _aligned(
    source: Source, lines: Sequence[str], blocks: Sequence[M2Block], feedback: ProgressReporter
) -> list[list[str]]:
    aligned, mixed = [], mixed_marks(block.tokens for block in blocks)
    for number, (line, block) in enumerate(zip(lines, blocks, strict=True), 1):
        if lacks_word_breaks(line, block.tokens):
            raise source.error(
                "is not cut into words as the gold's sentence is. Cut the file with the segmenter "
                "that cut the gold, or give --exact-tokens to score it as it is.",
                f"line {number}",
            )
        aligned.append(
            Retokeniser(block.tokens, block.golds, tokenised=True, mixed=mixed).tokens(line)
        )
    if changed := sum(cut != line.split() for cut, line in zip(aligned, lines, strict=True)):
        feedback.note(
            f"{source.name}: the tokens or quotes of {counted(changed, 'line')} were aligned with "
            "the gold's. --exact-tokens scores them as they are."
        )
    return aligned


def _counts(blocks: Sequence[M2Block], outputs: Iterable[Sequence[str]]) -> dict[str, Counts]:
    chosen = choose(match(x.tokens, y, x.golds) for x, y in zip(blocks, outputs, strict=True))
    return {str(number): x.counts for number, x in enumerate(chosen, 1)}
