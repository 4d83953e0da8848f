from collections.abc import Sequence

from analysis.paper.contract import Measure, MethodPaper, TaskDescription
from analysis.report.sections import Finding, Section, Step
from manyvoices.inference.judged_values import average, given_by, judged_mean
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling
from manyvoices.text.strings import fold

PAPER = MethodPaper(
    tasks={"cloze": TaskDescription("guess the word that was missing from a sentence")},
    measures={"cloze_probability": Measure("Cloze probability")},
    scoring={r"cloze_probability\|": "Cloze probability is the share who gave the original word."},
)


def analyse(chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter) -> Section:
    record, shares = chain[-1].record, {}
    for item, judgements in record.by_item():
        word = fold(item.private["word"])
        # Each value knows its annotator, so that the interval allows for people as well as items.
        if right := [given_by(fold(x.answer["word"]) == word, x.annotator) for x in judgements]:
            shares[item.key] = average(right)
    result = judged_mean("cloze_probability", None, shares, {}, resampling, "Nobody has answered.")
    return Section([Finding(record.key, result)], {"result": result.as_json()}, details=[])
