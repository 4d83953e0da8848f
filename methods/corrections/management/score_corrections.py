from argparse import ArgumentParser
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

from analysis.management.base import add_pairs_option
from manyvoices.files.source import Source
from manyvoices.inference.paired_tests import holm_corrected
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.corrections import scores
from manyvoices.scoring.corrections.m2 import M2Block, is_m2, read_lines, read_m2
from manyvoices.scoring.corrections.maxmatch import MAX_UNCHANGED, Counts, choose, match
from manyvoices.scoring.corrections.retokenise import Retokeniser, lacks_word_breaks, mixed_marks
from manyvoices.text.strings import counted

HELP = "MaxMatch precision, recall and F0.5 of corrected sentences, against an M2 file."
SETTINGS = {"scorer": "maxmatch", "unchanged": MAX_UNCHANGED}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--gold", required=True, metavar="M2", help="sentences and their edits")
    parser.add_argument(
        "--hypothesis",
        required=True,
        nargs="+",
        action="extend",
        metavar="TXT",
        help="a file for each system: a line for each sentence, tokenised or not",
    )
    parser.add_argument(
        "--exact-tokens",
        action="store_true",
        help="cut hypotheses at spaces alone and tell kinds of quote apart, as the M2 scorer does",
    )
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    blocks = read_m2(Source.open(options["gold"]), feedback)
    sources = [Source.open(x) for x in dict.fromkeys(options["hypothesis"])]
    stems = Counter(x.stem for x in sources)
    exact = options["exact_tokens"]
    settings = SETTINGS | {"tokens": "exact" if exact else "aligned"}
    outputs = {}
    for source in sources:
        lines = _lines(source, options["gold"], len(blocks))
        tokens = [x.split() for x in lines] if exact else _aligned(source, lines, blocks, feedback)
        outputs[source.stem if stems[source.stem] == 1 else source.name] = tokens
    systems = {name: _counts(blocks, own) for name, own in outputs.items()}
    results = []
    for name, counts in systems.items():
        found = scores.results(name, counts, settings, resampling)
        for result, values in zip(found, scores.measures_of([*counts.values()]).T, strict=True):
            results.append(replace(result, parts=dict(zip(counts, values.tolist(), strict=True))))
    pairs = holm_corrected(
        scores.difference("f0.5", (a, b), systems[a], systems[b], settings, resampling)
        for a, b in combinations(systems if options["pairs"] else (), 2)
    )
    unchanged = scores.results(
        None, _counts(blocks, (x.tokens for x in blocks)), settings, resampling
    )[-1]
    stamp = unchanged.signature.replace(unchanged.measure, "f0.5_baseline", 1)
    baseline = replace(unchanged, measure="f0.5_baseline", signature=stamp)
    return [*results, *(result for pair in pairs for result in pair.results), baseline]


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
