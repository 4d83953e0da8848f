from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from analysis.management.base import (
    ADD_ROWS,
    add_model_option,
    add_pairs_option,
    finite_float,
    with_pairs,
)
from manyvoices.errors import InputError, quoted
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.scoring.word_groups.files import read_attempts, read_games
from manyvoices.scoring.word_groups.games import Attempt
from manyvoices.scoring.word_groups.scoring import PlayerScores
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import counted
from methods.word_groups.tasks.grouping import TOPIC_THRESHOLD

HELP = "The difficulty of word-grouping games, and the group F1 and topics of attempts at them."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("games", help="game, topic, words, and optionally language and tags")
    about = "game, name, words, and optionally system and annotator"
    parser.add_argument("--attempts", nargs="+", default=[], metavar="TABLE", help=about)
    about = "the similarity at which a name achieves a topic (default %(default)s)"
    parser.add_argument("--threshold", type=finite_float, default=TOPIC_THRESHOLD, help=about)
    add_model_option(parser)
    add_pairs_option(parser)


def score(
    options: Mapping[str, Any], resampling: Resampling, feedback: ProgressReporter
) -> Sequence[Result]:
    if not 0 < options["threshold"] <= 1:
        raise InputError("--threshold must be above 0, and at most 1.")
    games, systems = read_games(Source.open(options["games"])), dict[str, list[Attempt]]()
    for source in map(Source.open, options["attempts"]):
        for name, attempts in read_attempts(source, games, feedback).items():
            if systems.setdefault(name, attempts) is not attempts:
                raise source.error(f"the system {quoted(name)} is also in an earlier file.")
            if missed := len(games) - len({x.game for x in attempts}):
                feedback.note(f"{name}: left out {counted(missed, 'game')} with no attempt.")
    embedder = partial(load_embedder, options["model"])
    if options["model"]:
        embedder()  # A model that was asked for by name must load, or the command fails.
    scores = PlayerScores(list(games.values()), systems, embedder, options["threshold"], feedback)
    scores.common.note(feedback, ADD_ROWS)
    results = scores.results(resampling)
    overall = [x for x in results if x.measure == "group_f1" and x.subject in systems]
    return [*results, *with_pairs(overall, options, resampling)[len(overall) :]]
