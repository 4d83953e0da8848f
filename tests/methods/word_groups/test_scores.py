"""The measures, and `score word-groups`."""

import json
from itertools import permutations
from statistics import fmean

import numpy as np
import pytest

from manyvoices.errors import InputError
from manyvoices.scoring.word_groups import measures
from manyvoices.scoring.word_groups.games import Game
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.stats.sampling_error import sampling_error
from manyvoices.text.embeddings import HOW_TO_SUPPLY

GAMES = """game,language,topic,words,tags
a,en,Fruit,apple|pear|banana,food
a,en,Vehicles,car|bus|truck,
a,en,Colours,red|blue|green,
b,ar,أثاث المنزل,كرسي|سرير,
b,ar,أصحاب المهن,نجار|طبيب,food
"""
ATTEMPTS = """game,name,words
a,fruits,Apple | pear | bus
a,Mondays,car|truck|banana
a,colors,red|blue|green
b,أثاث المنزل,كرسي|سرير
b,أصحاب المهن,نجار|طبيب
"""


@pytest.fixture
def score(run, write):
    def score(games=GAMES, attempts=ATTEMPTS, *options):
        given = ["--attempts", write("mine.csv", attempts)] if attempts else []
        return run("score", "word-groups", write("games.csv", games), *given, "--json", *options)

    return score


def values(output, measure):
    rows = (x for x in output.json["results"] if x["measure"] == measure)
    return {x["subject"]: x["value"] for x in rows}


def test_overlap_is_that_of_every_published_game(run, data):
    path = data / "word_groups" / "games.jsonl"
    published = {
        "{subset}/{size}/{game}".format(**x): x["overlap"]
        for x in map(json.loads, path.read_bytes().splitlines())
    }
    rows = run("score", "word-groups", path, "--json", "--per-item", "--resamples", 0).json
    found = {
        x["item"]: x["value"]
        for x in rows["results"]
        if (x["measure"], x["subject"]) == ("overlap", None) and x["item"]
    }
    assert len(found) == 280
    assert found == pytest.approx(published, abs=1e-12)


def test_f1_is_averaged_over_groups_then_games_and_needs_no_model(score):
    output = score()
    assert values(output, "group_f1") == pytest.approx(
        {
            "mine": (7 / 9 + 1) / 2,
            **dict.fromkeys(["mine: language=en", "mine: size=3x3"], 7 / 9),
            **dict.fromkeys(["mine: language=ar", "mine: size=2x2"], 1),
            "mine: tag=food": (2 / 3 + 1) / 2,
        }
    )
    whole = output.result("group_f1", "mine")
    # Wilson's interval for a share of 8/9, with a standard error of 1/9 and t = 12.706.
    assert (whole["low"], whole["high"], whole["n"]) == pytest.approx((0.0373, 0.9994, 2), abs=1e-4)
    assert output.result("group_count")["value"] == 2.5
    assert "embedding model" in output.result("topic_achieved", "mine")["reason"]
    assert HOW_TO_SUPPLY in " ".join(output.err.split())


def test_names_achieve_topics_only_where_the_model_tells_topics_apart(score, model, monkeypatch):
    monkeypatch.setenv("MANYVOICES_EMBEDDINGS", model.name)
    output = score()
    named = values(output, "topic_achieved")
    assert (named["mine"], named["mine: tag=food"]) == (pytest.approx(2 / 3), 1)
    assert "cannot tell" in output.result("topic_achieved", "mine: language=ar")["reason"]
    assert output.result("topic_achieved", "mine")["n"] == 1
    chance = values(output, "topic_achieved_baseline")
    assert (chance[None], chance["language=ar"]) == (0, 1)
    assert output.result("embedding_ari", "language=en")["value"] == 1
    assert output.result("overlap", "language=en")["value"] == 0
    assert values(score(GAMES, ATTEMPTS, "--threshold", 1), "topic_achieved")["mine"] == 0.5


def test_misleading_words_make_a_game_harder(model):
    game = Game(
        "", "en", [WordGroup("Fruit", ["apple", "bus"]), WordGroup("Vehicles", ["car", "pear"])]
    )
    space = measures.EmbeddingSpace(model, [*game.words, "Fruit", "Vehicles"])
    assert measures.embedding_ari(game, space) == -0.5
    assert measures.overlap(measures.candidates(game, space)) == 2


def test_a_tagged_group_that_was_scattered_still_counts(score):
    rows = "a,,apple|car|bus\na,,pear|red|blue\na,,banana|truck|green\n"
    assert values(score(attempts=f"game,name,words\n{rows}"), "group_f1")[
        "mine: tag=food"
    ] == pytest.approx(1 / 3)


def test_chance_is_the_mean_over_every_deal():
    game = Game("", "", [WordGroup("1", "abc"), WordGroup("2", "def")])
    deals = ([WordGroup("", x[:3]), WordGroup("", x[3:])] for x in permutations(game.words))
    scores = (fmean(x.f1 for x in measures.matches(game, deal, None)[0]) for deal in deals)
    assert measures.chance_f1(2, 3) == pytest.approx(fmean(scores))


def test_systems_annotators_and_attempts_that_break_the_rules(score):
    lump = [{"name": "all", "words": ["كرسي", "سرير", "نجار", "طبيب", "x"]}]
    right = [{"words": ["كرسي", "سرير"]}, {"words": ["نجار", "طبيب"]}]
    played = [("people", "ann", lump), ("people", "bo", right), ("gpt", "", right)]
    rows = [{"game": "b", "system": x, "annotator": y, "groups": z} for x, y, z in played]
    output = score(GAMES, "\n".join(map(json.dumps, rows)), "--pairs")
    assert values(output, "group_f1")["people"] == pytest.approx((2 / 7 + 1) / 2)
    assert values(output, "group_f1_difference") == {"gpt − people": pytest.approx(5 / 14)}
    for words in ("scored as given", "gpt: left out 1 game", "no topic, for 4 groups"):
        assert words in output.err


@pytest.mark.parametrize(
    ("games", "attempts", "cause"),
    [
        (GAMES.replace("car", "APPLE"), "", "has the word 'APPLE' twice"),
        (GAMES.replace("|truck", ""), "", "3 groups, of 3, 2, 3 words"),
        (GAMES.replace("b,ar", "a,ar"), "", "is in 'ar', 'en'"),
        (GAMES.replace("Fruit", " "), "", "row 2: the topic is empty"),
        (GAMES.replace("game,", "round,"), "", "no column 'game'"),
        (GAMES.replace("tags", "candidates"), "", "candidates for each of its topics"),
        ('{"game": 1, "groups": "none"}', "", "'groups' must be a JSON list"),
        (GAMES, ATTEMPTS.replace("b,", "c,"), "row 5: there is no game 'c'"),
        (GAMES, ATTEMPTS.replace("|", " "), "Join a group's words"),
    ],
)
def test_a_faulty_file_is_refused(score, games, attempts, cause):
    with pytest.raises(InputError, match=cause):
        score(games, attempts)


def test_games_that_repeat_the_same_groups_give_a_wider_interval(score):
    def result(name):
        """Eight kinds of game, ten times each, of which every other kind is solved."""
        games, attempts = ["game,topic,words"], ["game,name,words"]
        for game in range(80):
            games += [f"{game},{name(game)} red,a|b", f"{game},{name(game)} sea,c|d"]
            attempts += [f"{game},,{x}" for x in (("a|b", "c|d") if game % 2 else ("a|c", "b|d"))]
        return score("\n".join(games), "\n".join(attempts)).result("group_f1", "mine")

    apart, shared = result(lambda game: game), result(lambda game: game % 8)
    assert apart["value"] == shared["value"] == 0.75
    # The interval is that of eight games, half of which score 0.5 and half 1.
    eight = sampling_error(np.array([0.5, 1] * 4) / 8).interval(0.75, (0, 1))
    assert (shared["low"], shared["high"]) == pytest.approx(eight)
    assert shared["low"] < apart["low"] - 0.1
