"""What a paper says of systems that predict ratings."""

from collections.abc import Iterator

from analysis.paper.contract import FigureSpec, Measure, MethodPaper
from analysis.paper.exported_stage import ExportedStage
from analysis.paper.figures import SYSTEM_SCORES, has_values
from analysis.paper.prose.scoring import RESCALED_KL
from analysis.paper.prose.wording import cite
from analysis.report.rows import ReportSection

_METHOD = cite("hou2025leveraging")


def _figures(stage: ExportedStage, section: ReportSection) -> Iterator[FigureSpec]:
    for question in section["summary"]["scores"]:
        # Only the first score is drawn, since the table has them all.
        if chart := next(filter(has_values, question["tasks"].values()), None):
            yield FigureSpec("systems", SYSTEM_SCORES, chart, question["name"])


def _notes(section: ReportSection) -> list[str]:
    return [note for question in section["summary"]["scores"] for note in question["notes"]]


PAPER = MethodPaper(
    measures={
        "spearman": Measure("Spearman, means", "systems"),
        "pairwise_accuracy": Measure("Pairwise accuracy", "systems"),
        "pairwise_f1": Measure("Pairwise F1", "systems"),
        "disagreement_spearman": Measure("Spearman, spreads", "systems"),
    },
    baselines={"pooled": "pooled answers", "split-half": "split halves"},
    scoring={
        r"kl\|.*level:": "Systems were scored by the KL divergence between the annotators' "
        f"distribution of answers to an item and their own, averaged over items {_METHOD}.",
        **RESCALED_KL,
        r"spearman\|": "The order that a system gives the items was compared with that of the "
        f"annotators' means by Spearman's correlation {_METHOD}.",
        r"pairwise_accuracy\|": "Pairwise accuracy is how often a system picks the item of two "
        "that the annotators rated higher.",
        r"disagreement_spearman\|": "The disagreement that a system predicts was correlated with "
        "the spread of the annotators' ratings.",
    },
    figures=_figures,
    notes=_notes,
    new_measures=["(spearman|pairwise_accuracy|disagreement_spearman)_(difference|p)$"],
)
