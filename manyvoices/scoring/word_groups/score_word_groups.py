from functools import partial
from typing import Annotated, Unpack

from manyvoices.commands.files import Tables, sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    ADD_ROWS,
    EmbeddingModel,
    Pairs,
    ScoreOptions,
    resampling_of,
    with_pairs,
)
from manyvoices.errors import InputError, quoted
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.word_groups.charts import GROUP_F1_CHART
from manyvoices.scoring.word_groups.files import read_attempts, read_games
from manyvoices.scoring.word_groups.games import Attempt
from manyvoices.scoring.word_groups.measures import TOPIC_THRESHOLD
from manyvoices.scoring.word_groups.scoring import PlayerScores
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import counted


@file_command
def word_groups(
    feedback: ProgressReporter,
    games: Annotated[Data, Option("game, topic, words, and optionally language and tags")],
    *,
    attempts: Annotated[
        Tables, Option("game, name, words, and optionally system and annotator", "TABLE")
    ] = (),
    threshold: Annotated[
        float, Option("the similarity at which a name achieves a topic")
    ] = TOPIC_THRESHOLD,
    model: EmbeddingModel = None,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """The difficulty of word-grouping games, and the group F1 and topics of attempts at them.

    Returns `group_f1` and `topic_achieved` for each system, their baselines, and the games'
    `group_count`, `embedding_ari` and `overlap`, by language, size and tag.
    """
    if not 0 < threshold <= 1:
        raise InputError("--threshold must be above 0, and at most 1.")
    known, systems = read_games(Source.of(games, "games")), dict[str, list[Attempt]]()
    for source in sources_of(attempts, "attempts"):
        for name, own in read_attempts(source, known, feedback).items():
            if systems.setdefault(name, own) is not own:
                raise source.error(f"the system {quoted(name)} is also in an earlier file.")
            if missed := len(known) - len({x.game for x in own}):
                feedback.note(f"{name}: left out {counted(missed, 'game')} with no attempt.")
    embedder, resampling = partial(load_embedder, model), resampling_of(options)
    if model:
        embedder()  # A model that was asked for by name must load, or the command fails.
    scores = PlayerScores(list(known.values()), systems, embedder, threshold, feedback)
    scores.common.note(feedback, ADD_ROWS)
    results = scores.results(resampling)
    overall = [x for x in results if x.measure == "group_f1" and x.subject in systems]
    results += with_pairs(overall, pairs, resampling)[len(overall) :]
    # Each language, size and tag has a chance of its own, so the chart keeps to all the games.
    of_all_games = [x for x in results if x.subject is None or x.subject in systems]
    return Results(results, {"group_f1": partial(GROUP_F1_CHART.of, "group_f1", of_all_games)})
