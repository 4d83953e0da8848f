"""A study's references and closest golds as M2 files, beside the outputs that they score."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from analysis.paper.sources import PaperSources
from analysis.report.sections import chain_paths
from manyvoices.records import StudyStage
from manyvoices.scoring.corrections.m2 import M2Block, write_m2
from manyvoices.scoring.corrections.maxmatch import match
from manyvoices.text.strings import digest
from methods.corrections.report.coverage import coverage_of
from methods.corrections.report.sentences import Sentence, gather_sentences


def export_files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    return ((f"m2/{name}", text) for name, text in m2_files(sources.stages))


def m2_files(stages: Sequence[StudyStage]) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text. Every chain has a folder, named after its last stage."""
    for path in (x for x in chain_paths(stages) if x[0].record.type == "correction"):
        sentences, last = gather_sentences([x.record for x in path]), path[-1].record.key
        if blocks := [M2Block(x.tokens, x.references) for x in sentences if x.references]:
            yield f"{last}/references.m2", write_m2(blocks)
        coverage = coverage_of(sentences)
        for name in coverage.own:
            scored = coverage.scored(name)
            folder = f"{last}/{_safe_file_name(name)}"
            golds = {
                "references": [M2Block(x.tokens, x.references) for x in scored],
                "closest": [_closest_block(x, name) for x in scored],
            }
            for kind, blocks in golds.items():
                if blocks and blocks[0].golds:
                    yield f"{folder}/{kind}.m2", write_m2(blocks)
            if scored:
                lines = "".join(" ".join(x.outputs[name].tokens) + "\n" for x in scored)
                yield f"{folder}/{_safe_file_name(name)}.txt", lines


def _closest_block(sentence: Sentence, name: str) -> M2Block:
    """Gives the edits' positions in the output only if MaxMatch would otherwise miss one."""
    output = sentence.outputs[name]
    plain = [[replace(edit, output_start=None) for edit in gold] for gold in output.closest]
    outcomes = match(sentence.tokens, output.tokens, [*plain, *output.closest])
    counts = [outcome.counts for outcome in outcomes]
    is_enough = counts[: len(plain)] == counts[len(plain) :]
    return M2Block(sentence.tokens, plain if is_enough else output.closest)


def _safe_file_name(name: str) -> str:
    plain = re.fullmatch(r"[A-Za-z0-9][\w@-]{0,60}", name, re.ASCII)
    return name if plain else f"{re.sub('[^A-Za-z0-9@]+', '_', name)[:50]}-{digest(name)[:6]}"
