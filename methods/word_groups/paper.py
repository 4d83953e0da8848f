"""What a paper says of word-grouping games."""

from collections.abc import Iterator
from typing import Any

from analysis.paper.contract import (
    LABELLING,
    CellPosition,
    FigureSpec,
    Measure,
    MethodPaper,
    TableKind,
    TaskDescription,
)
from analysis.paper.exported_stage import ExportedStage
from analysis.paper.figures import INTERVALS
from analysis.paper.measures import MeasureCatalogue
from analysis.paper.prose.wording import cite, series
from analysis.report.rows import ReportSection, ResultRow
from manyvoices.inference.number_formats import PERCENT, split_role


def _task(settings: Any) -> str:
    sizes = series(x.replace("x", " groups of ") for x in settings.sizes)
    return (
        "sort shuffled words into groups of equal size and name each group, as in GlobalGroup "
        f"{cite('guerrasolano2025think')}. Games of {sizes} words were drawn at random within "
        f"each language (seed {settings.seed}), with no word twice in a game"
    )


def _chance_with_difficulty(
    position: CellPosition, result: ResultRow, stage: ExportedStage
) -> CellPosition:
    """What chance scores depends on the games and not on the player, so it goes with difficulty."""
    if not split_role(result["measure"])[1]:
        return position
    name = MeasureCatalogue(stage.type).name_of(result)
    return CellPosition("difficulty", position.question, result["subject"] or "All", name)


def _figures(stage: ExportedStage, section: ReportSection) -> Iterator[FigureSpec]:
    for by, chart in section["summary"]["charts"].items():
        yield FigureSpec(f"by-{by}", [f"Group F1 by {by}", INTERVALS], chart)


PAPER = MethodPaper(
    tasks={"grouping": TaskDescription(_task, LABELLING)},
    measures={
        "group_f1": Measure("Group F1", "games"),
        "topic_achieved": Measure("Topic achieved", "games"),
        "group_count": Measure("Groups", "difficulty"),
        "embedding_ari": Measure("Embedding ARI", "difficulty"),
        "overlap": Measure("Overlap", "difficulty"),
    },
    tables={
        "games": TableKind(
            "Scores in the word-grouping games",
            "Player",
            default_row="All",
            arrange=_chance_with_difficulty,
        ),
        "difficulty": TableKind(
            "Difficulty of the games, and the scores that chance gives", "Games", default_row="All"
        ),
    },
    rounding={"topic_achieved": PERCENT},
    scoring={
        r"group_f1\|.*over:attempted": "Each attempted group was matched to the true group that "
        "held most of its words, and the F1 of their words was averaged over groups, attempts and "
        f"then games {cite('guerrasolano2025think')}.",
        r"group_f1\|.*over:true": "For a tag, each true group with it was matched to an attempted "
        "one instead.",
        r"topic_achieved\|": "A name achieved the matched group's topic if the cosine of their "
        "embeddings reached the threshold in the results' signatures, which also name the model. "
        "Any language in which over a quarter of wrong topics would pass was left out of this "
        "measure.",
        r"embedding_ari\|": "A game's difficulty was measured by its number of groups and by the "
        f"adjusted Rand index {cite('hubert1985comparing')} of Ward's clustering of its words' "
        "embeddings.",
        r"overlap\|": "A game's overlap is that between its topics' candidates.",
        r"overlap\|candidates:(?!given\|)": "Where a game came with none, those were the words "
        "that the table listed under a topic, and those nearer to it than to their own.",
    },
    figures=_figures,
)
