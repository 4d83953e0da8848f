"""Players' scores and games' difficulty: over all games, and by language, size and tag."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from manyvoices.errors import listed
from manyvoices.inference.common_items import common_items
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, error_of_mean, left_out_of_means, mean_result
from manyvoices.scoring.word_groups import measures
from manyvoices.scoring.word_groups.games import Attempt, Game
from manyvoices.scoring.word_groups.groups import NO_LANGUAGE
from manyvoices.scoring.word_groups.measures import EmbeddingSpace, GroupMatch
from manyvoices.stats.intervals import interval_of_mean
from manyvoices.stats.sampling_error import UNBOUNDED, Bounds
from manyvoices.stats.statistic import SHARE
from manyvoices.text.embeddings import (
    Embedder,
    LanguageUnsupported,
    ModelUnavailable,
    are_english,
    load_multilingual,
)
from manyvoices.text.strings import fold

# The subject of all who are not models. A model's is the name of its run.
ANNOTATORS = "annotators"
NO_MODEL = "It needs the embedding model, which could not be loaded."
NOT_ENGLISH = "It needs the multilingual embedding model, from the models extra."
# Where more wrong names than this would pass, a language has no score for its topics.
MOST_BY_CHANCE = 0.25
TOPICS_TOO_ALIKE = "The embedding model cannot tell the topics apart at this threshold."
DIFFICULTY = (
    "group_count",
    "embedding_ari",
    "overlap",
    "group_f1_baseline",
    "topic_achieved_baseline",
)
# The ends of each scale that has any. The adjusted Rand index is never below -0.5.
BOUNDS: dict[str, Bounds] = {
    "group_count": (2, math.inf),
    "embedding_ari": (-0.5, 1),
    "overlap": (0, math.inf),
    "topic_achieved_baseline": SHARE,
}


@dataclass(frozen=True)
class GameSlice:
    """The games with one language, size or tag. With no `by`, it is all the games."""

    by: str = ""
    value: str = ""

    def subject(self, player: str = "") -> str | None:
        return ": ".join(filter(None, [player, self.by and f"{self.by}={self.value}"])) or None


@dataclass(frozen=True)
class ScoredAttempt:
    player: str
    attempt: Attempt
    # The best match of each attempted group, and of each true one.
    of_attempted: Sequence[GroupMatch]
    of_true: Sequence[GroupMatch]

    def mean(self, value: Callable[[GroupMatch], float], part: GameSlice) -> float:
        """A group that was not attempted counts 0, or the surest group alone would score best.

        A tag belongs to true groups, which must count even if no attempted group found them.
        """
        if part.by == "tag":
            return fmean(value(x) for x in self.of_true if part.value in x.true.tags)
        count = max(len(self.of_attempted), len(self.of_true))
        return math.fsum(map(value, self.of_attempted)) / count


class PlayerScores:
    def __init__(
        self,
        games: Sequence[Game],
        players: Mapping[str, Sequence[Attempt]],
        embedder: Callable[[], Embedder],
        threshold: float,
        feedback: ProgressReporter,
    ) -> None:
        self.players, self.threshold = list(players), threshold
        played = {player: [x.game for x in own] for player, own in players.items()}
        self.common = common_items(played, "game", always=ANNOTATORS)
        self.slices = _slices(games)
        # Games that are dealt from one table have groups in common, and so are not independent.
        self.groups = {
            game.id: {f"{game.language}/{fold(group.topic)}" for group in game.groups}
            for game in games
        }
        # `unread` are the games in a language that the model does not know.
        model, self.unread = _model(games, embedder, feedback)
        read = [game for game in games if game.id not in self.unread]
        self.space = space = _space(read, players, model, feedback) if model and read else None
        self.difficulty: dict[str, dict[str, float]] = {}
        for done, game in enumerate(games):
            feedback.progress("Measuring the games", done, len(games))
            self.difficulty[game.id] = dict(self._measured(game))
        self.indistinct = self._indistinct_games(read, feedback) if space else set()
        by_id = {game.id: game for game in games}
        self.attempts = defaultdict[str, list[ScoredAttempt]](list)
        for player, own in players.items():
            for x in own:
                names = None if x.game in self.indistinct or x.game in self.unread else space
                found = measures.matches(by_id[x.game], x.groups, names)
                self.attempts[x.game].append(ScoredAttempt(player, x, *found))

    def _measured(self, game: Game) -> Iterator[tuple[str, float]]:
        yield "group_count", float(len(game.groups))
        yield "group_f1_baseline", measures.chance_f1(*game.shape)
        space = None if game.id in self.unread else self.space
        if sets := game.candidates or (space and measures.candidates(game, space)):
            yield "overlap", measures.overlap(sets)
        if space:
            yield "embedding_ari", measures.embedding_ari(game, space)
            yield "topic_achieved_baseline", measures.chance_topic(game, space, self.threshold)

    def _indistinct_games(self, games: Sequence[Game], feedback: ProgressReporter) -> set[str]:
        """Returns the games of the languages in which almost any name would achieve a topic."""
        chances = defaultdict[str, list[float]](list)
        for game in games:
            chances[game.language].append(self.difficulty[game.id]["topic_achieved_baseline"])
        languages = sorted(x for x, own in chances.items() if fmean(own) > MOST_BY_CHANCE)
        if languages:
            feedback.note(
                f"Topic achieved leaves out {listed(languages)}, where over {MOST_BY_CHANCE:.0%} "
                "of wrong topics would pass. Use a model for the language, or a higher threshold."
            )
        return {game.id for game in games if game.language in languages}

    def results(self, resampling: Resampling) -> list[Result]:
        played = (self._compared(x, part, resampling) for x in self.players for part in self.slices)
        hard = (self._difficulty_results(part, resampling) for part in self.slices)
        return [result for own in (*played, *hard) for result in own]

    def _compared(self, player: str, part: GameSlice, resampling: Resampling) -> list[Result]:
        """Scores a player on the games that the players have in common."""
        games = self.slices[part]
        shared = [game for game in games if game.id in self.common.items]
        if part.by:
            ranked = player not in self.common.unranked
            found = self._played(player, part, shared if ranked else [], resampling)
            return [result.stamped(self.common.stamp) for result in found]
        own = list(self._played(player, part, games, resampling))
        return self.common.results(
            player, own, lambda: list(self._played(player, part, shared, resampling))
        )

    def _played(
        self, player: str, part: GameSlice, games: Sequence[Game], resampling: Resampling
    ) -> Iterator[Result]:
        """A game weighs the same however often it was played."""
        attempts = [x for game in games for x in self.attempts[game.id] if x.player == player]
        if not attempts:
            return

        def result(
            measure: str,
            scored: Sequence[ScoredAttempt],
            value: Callable[[GroupMatch], float],
            lack: str,
        ) -> Result:
            rows = [
                (x.attempt.game, x.attempt.annotator or None, x.mean(value, part)) for x in scored
            ]
            by_game = defaultdict[str, list[float]](list)
            for game, _, score in rows:
                by_game[game].append(score)
            means = {game: fmean(scores) for game, scores in by_game.items()}
            stamp = {"over": "true" if part.by == "tag" else "attempted"} | self._stamp(measure)
            # A model is one player, and is not a sample of players.
            several = len({annotator for _, annotator, _ in rows}) > 1
            left_out = left_out_of_means(rows) if several else None
            subject = part.subject(player)
            return mean_result(
                measure, subject, means, stamp, resampling, lack, SHARE, left_out, self.groups
            )

        yield result("group_f1", attempts, lambda x: x.f1, "")
        read = [x for x in attempts if self.space and x.attempt.game not in self.unread]
        named = [x for x in read if x.attempt.game not in self.indistinct]
        lack = TOPICS_TOO_ALIKE if read else self._why_no_model()
        yield result("topic_achieved", named, lambda x: x.achieves(self.threshold), lack)

    def _why_no_model(self) -> str:
        return NOT_ENGLISH if self.unread else NO_MODEL

    def _difficulty_results(self, part: GameSlice, resampling: Resampling) -> Iterator[Result]:
        games = self.slices[part]
        lack = self._why_no_model() if games else "There are no games yet."
        for measure in DIFFICULTY:
            own = [x for x in games if measure in self.difficulty[x.id]]
            if measure == "topic_achieved_baseline":  # On the games that topics are scored on.
                own = [x for x in own if x.id not in self.indistinct] or own
            values = {x.id: self.difficulty[x.id][measure] for x in own}
            stamp = self._stamp(measure, own)
            bounds = BOUNDS.get(measure, UNBOUNDED)
            found = mean_result(
                measure, part.subject(), values, stamp, resampling, lack, bounds, None, self.groups
            )
            yield _as_share_of_pairs(found, own) if measure == "topic_achieved_baseline" else found

    def _stamp(self, measure: str, games: Sequence[Game] = ()) -> dict[str, object]:
        model = self.space.settings if self.space else {"model": "none"}
        if measure == "overlap":
            name = str(model["model"])
            sources = sorted({"given" if x.candidates else name for x in games}) or [name]
            revision = {x: model[x] for x in model if x != "model" and name in sources}
            return {"candidates": "+".join(sources)} | revision
        if measure == "embedding_ari":
            return model | {"clustering": "ward"}
        return model | {"threshold": self.threshold} if "topic" in measure else {}


def _as_share_of_pairs(result: Result, games: Sequence[Game]) -> Result:
    """Widens the interval to at least the binomial one over the pairs of each game's topics.

    Few pairs pass, so the games often show less variance than even that would give.
    """
    error = error_of_mean(result.parts, {}, result.members)
    if result.value is None or result.low is None or error is None:
        return result
    weights = sum(1 / math.comb(len(game.groups), 2) for game in games) / len(games) ** 2
    error = replace(
        error, of_items=max(error.of_items, result.value * (1 - result.value) * weights)
    )
    low, high = interval_of_mean(result.value, error, SHARE).bounds or (None, None)
    return replace(result, low=low, high=high)


def _slices(games: Sequence[Game]) -> dict[GameSlice, list[Game]]:
    found = defaultdict[GameSlice, list[Game]](list)
    for game in games:
        found[GameSlice("language", game.language)].append(game)
        found[GameSlice("size", game.size)].append(game)
        for tag in {tag for group in game.groups for tag in group.tags}:
            found[GameSlice("tag", tag)].append(game)
    if all(game.language == NO_LANGUAGE for game in games):
        found.pop(GameSlice("language", NO_LANGUAGE), None)
    return {GameSlice(): list(games)} | dict(
        sorted(found.items(), key=lambda x: (x[0].by, x[0].value))
    )


def _model(
    games: Sequence[Game], embedder: Callable[[], Embedder], feedback: ProgressReporter
) -> tuple[Embedder | None, set[str]]:
    """Returns one model for all games, so that languages compare, and the games it cannot read."""
    if not games:
        return None, set()
    try:
        model = embedder()
    except ModelUnavailable as error:
        feedback.note(f"Topics and difficulty by embeddings are left out. {error}")
        return None, set()
    by_language = defaultdict[str, list[Game]](list)
    for game in games if model.by_default else ():
        by_language[game.language].append(game)
    foreign = [x for own in by_language.values() if not are_english(map(_text, own)) for x in own]
    try:
        return load_multilingual() if foreign else model, set()
    except LanguageUnsupported as error:
        languages = sorted({game.language for game in foreign} - {NO_LANGUAGE})
        where = f" in {listed(languages)}" if languages else ""
        feedback.note(f"Topics and difficulty by embeddings are left out{where}. {error}")
        return model, {game.id for game in foreign}


def _text(game: Game) -> str:
    return " ".join(text for group in game.groups for text in (group.topic, *group.words))


def _space(
    games: Sequence[Game],
    players: Mapping[str, Sequence[Attempt]],
    model: Embedder,
    feedback: ProgressReporter,
) -> EmbeddingSpace:
    ids = {game.id for game in games}
    names = [y.topic for own in players.values() for x in own if x.game in ids for y in x.groups]
    feedback.progress("Embedding the words", 0, 1)
    return EmbeddingSpace(
        model, [*names, *(y for x in games for g in x.groups for y in (g.topic, *g.words))]
    )
