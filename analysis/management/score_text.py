import math
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from analysis.management.base import (
    add_bertscore_option,
    add_model_option,
    add_pairs_option,
    compared_means,
)
from manyvoices.errors import InputError, listed
from manyvoices.files.source import Source
from manyvoices.files.writers import atomic_write, csv_row_writer
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import fold
from manyvoices.text_metrics import rouge, systems
from manyvoices.text_metrics.catalogue import METRICS, USUAL
from manyvoices.text_metrics.scores import CandidateScores
from manyvoices.text_metrics.tables import CandidateText, read_texts

HELP = "ROUGE, BLEU, chrF and other automatic scores of systems' texts against references."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("table", help="system, input, candidate, reference")
    parser.add_argument("--references", metavar="TABLE", help="input, reference; if they are apart")
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    about = f"default: {' '.join(USUAL)}"
    parser.add_argument("--metric", choices=[*METRICS, "mauve"], help=about, **several)
    about = f"of 1 to 9, L, W, S, SU, S4, SU4 and the like (default: {' '.join(rouge.USUAL)})"
    parser.add_argument("--rouge", type=str.upper, metavar="KIND", help=about, **several)
    add_model_option(parser)
    add_bertscore_option(parser)
    about = "a name or folder (default gpt2)"
    parser.add_argument("--perplexity-model", metavar="MODEL", help=about)
    parser.add_argument("--out", type=Path, metavar="CSV", help="each text's scores")
    about = "columns to copy to --out, such as people's scores"
    parser.add_argument("--keep", metavar="COLUMN", default=[], help=about, **several)
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    families = dict.fromkeys(options["metric"] or USUAL)
    families |= {"rouge": None} if options["rouge"] else {}
    keep = [x for x in dict.fromkeys(map(fold, options["keep"])) if x not in ("system", "input")]
    if keep and not options["out"]:
        raise InputError("--keep copies columns to the file of --out, which is not given.")
    if options["out"] and [*families] == ["mauve"]:
        raise InputError("MAUVE scores no single text, so there is nothing for --out.")
    for metric in (METRICS[x] for x in families if x in METRICS and not METRICS[x].installed):
        raise InputError(f"{metric.title} cannot be computed. {metric.needs}")
    references = Source.open(options["references"]) if options["references"] else None
    needs_references = [*families] != ["perplexity"]
    texts = read_texts(Source.open(options["table"]), references, feedback, keep, needs_references)

    scored = [
        x for name in families if name in METRICS for x in _scored(name, texts, options, feedback)
    ]
    results = []
    for done, scores in enumerate(scored):
        feedback.progress("Intervals", done, len(scored))
        if not scores.depends_on_input:
            feedback.note(systems.IGNORES_INPUT.format(scores.title))
        results += systems.corpus_figures(scores, texts, resampling)
        means = systems.mean_results(scores, texts, resampling)
        results += compared_means(means, "input", options, resampling, feedback)
    if "mauve" in families:
        results += systems.mauve_results(
            texts, load_embedder(options["model"]), resampling.seed, feedback
        )
    if options["out"]:
        _write(options["out"], texts, keep, scored)
    return results


def _scored(
    family: str,
    texts: Sequence[CandidateText],
    options: Mapping[str, Any],
    feedback: ProgressReporter,
) -> list[CandidateScores]:
    given = [x.candidate for x in texts], [x.references for x in texts]
    if family == "rouge":
        return rouge.score(*given, feedback, variants=options["rouge"] or rouge.USUAL)
    model = options.get("model" if family == "embedding" else f"{family}_model")
    return METRICS[family].score(*given, feedback, model)


def _write(
    path: Path, texts: Sequence[CandidateText], keep: list[str], scored: Sequence[CandidateScores]
) -> None:
    names = [x.name for x in scored]
    if twice := [x for x in keep if x in map(fold, names)]:
        raise InputError(f"--keep: a metric's column has the name {listed(twice)} too. Rename it.")
    with atomic_write(path) as file:
        write = csv_row_writer(file, ["system", "input", *keep, *names])
        for text, *values in zip(texts, *(x.values.tolist() for x in scored), strict=True):
            cells = (x if math.isfinite(x) else None for x in values)
            write([text.system, text.input, *text.kept, *cells])
