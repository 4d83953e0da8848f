"""The analysis of a `grouping` stage."""

from collections.abc import Mapping, Sequence

from analysis.report.sections import Finding, Section, Step
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord
from manyvoices.results import Resampling
from manyvoices.scoring.word_groups.charts import GROUP_F1_CHART
from manyvoices.scoring.word_groups.games import Attempt, Game
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.scoring.word_groups.scoring import (
    ANNOTATORS,
    DIFFICULTY,
    GameSlice,
    PlayerScores,
)
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import counted
from methods.word_groups.report.details import game_detail
from methods.word_groups.tasks.grouping import GroupingTask

FILL_GAPS = "Have people or the model play those games to compare them on all."
# A chart with more rows than this would be unreadable.
MOST_CHARTED = 40
ResultsByKey = Mapping[tuple[str, str | None], JSON]


def analyse_grouping(
    chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter
) -> Section:
    record = chain[-1].record
    threshold = GroupingTask(record.protocols[-1]).settings.topic_threshold
    games, players = list(map(Game.of_item, record.items)), _players(record)
    scores = PlayerScores(games, players, load_embedder, threshold, feedback)
    for name in (x for x in players if x != ANNOTATORS):
        if missed := len(games) - len({x.game for x in players[name]}):
            feedback.note(
                f"{name} has no valid attempt at {missed:,} of {counted(len(games), 'game')}. "
                "Its scores leave those out."
            )
    scores.common.note(feedback, FILL_GAPS)
    results = scores.results(resampling)
    by_key = {(x.measure, x.subject): x.as_json() for x in results}
    rows = [_row(part, scores, by_key) for part in scores.slices]
    tables = {by: [x for x in rows if x["by"] == by] for by in ("language", "size", "tag")}
    charts = {by: _chart(own, len(players) > 1) for by, own in tables.items()}
    summary = {
        "all": rows[0],
        "common": scores.common.for_page(FILL_GAPS, results, "group_f1"),
        "played": bool(players),
        "threshold": threshold,
        "rows": rows,
        "tables": [{"by": by, "rows": own} for by, own in tables.items() if own],
        "charts": {by: x for by, x in charts.items() if 1 < len(x["rows"]) <= MOST_CHARTED},
    }
    findings = [Finding(record.key, x) for x in results]
    return Section(findings, summary, [game_detail(game, scores) for game in games])


def _players(record: StageRecord) -> dict[str, list[Attempt]]:
    """People's first attempts are pooled. A model's repeats are its samples, and all count."""
    found: dict[str, list[Attempt]] = {ANNOTATORS: []}
    for judgement in record.judgements:
        if judgement.kind == "model" or not judgement.repeat:
            player = judgement.annotator or "model" if judgement.kind == "model" else ANNOTATORS
            groups = [WordGroup(each["name"], each["words"]) for each in judgement.answer["groups"]]
            found.setdefault(player, []).append(
                Attempt(judgement.item, groups, judgement.annotator or "")
            )
    return {x: found[x] for x in sorted(found, key=lambda x: (x != ANNOTATORS, x)) if found[x]}


def _row(part: GameSlice, scores: PlayerScores, by_key: ResultsByKey) -> JSON:
    players: list[JSON] = [
        {"name": "Annotators" if player == ANNOTATORS else player, "model": player != ANNOTATORS}
        | {x: by_key[x, part.subject(player)] for x in ("group_f1", "topic_achieved")}
        for player in scores.players
        if ("group_f1", part.subject(player)) in by_key
    ]
    players.sort(key=lambda player: player["group_f1"]["value"] is None)
    difficulty = {measure: by_key[measure, part.subject()] for measure in DIFFICULTY}
    return {"by": part.by, "name": part.value, "players": players} | difficulty


def _chart(rows: Sequence[JSON], several: bool) -> JSON:
    points = [
        player["group_f1"]
        | {
            "name": f"{row['name']} · {player['name']}"
            if several or player["model"]
            else row["name"]
        }
        | {"ceiling": row["group_f1_baseline"]["value"]}
        for row in rows
        for player in row["players"]
    ]
    return GROUP_F1_CHART.of_rows(points)
