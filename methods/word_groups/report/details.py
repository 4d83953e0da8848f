"""What a game's page shows: its difficulty, and each attempt beside the true groups."""

from statistics import fmean

from manyvoices.records import JSON
from manyvoices.scoring.word_groups.games import Game
from manyvoices.scoring.word_groups.scoring import (
    ANNOTATORS,
    DIFFICULTY,
    PlayerScores,
    ScoredAttempt,
)


def game_detail(game: Game, scores: PlayerScores) -> JSON:
    difficulty, attempts = scores.difficulty[game.id], scores.attempts[game.id]
    shown = [_attempt(x, scores) for x in attempts]
    # People's attempts count. Until people have played any game, the models' do.
    counting = [x["f1"] for x in shown if not x["model"] or ANNOTATORS not in scores.players]
    f1 = fmean(counting) if counting else None
    figures = {x: difficulty.get(x) for x in DIFFICULTY}
    return {
        "id": game.id,
        "language": game.language,
        "text": " · ".join(x.topic for x in game.groups),
        "groups": [vars(x) for x in game.groups],
        "attempts": shown,
        "f1": f1,
        "order": [f1, figures["embedding_ari"], figures["overlap"]],
    } | figures


def _attempt(scored: ScoredAttempt, scores: PlayerScores) -> JSON:
    groups = [
        {
            "name": group.attempted.topic,
            "words": [
                {"text": y, "stray": y not in group.true.words} for y in group.attempted.words
            ],
            "topic": group.true.topic,
            "f1": group.f1,
            "similarity": group.similarity,
            "achieved": group.achieves(scores.threshold),
        }
        for group in scored.of_attempted
    ]
    who = {"annotator": scored.attempt.annotator, "model": scored.player != ANNOTATORS}
    return who | {"f1": fmean(x.f1 for x in scored.of_attempted), "groups": groups}
