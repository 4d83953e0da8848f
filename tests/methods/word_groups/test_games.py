"""From a table of groups to games, attempts and a study's results."""

import json
from collections import Counter
from itertools import islice

import pytest

from annotation.design.item_files import read_items
from annotation.model_annotators import run_setup, runs
from annotation.model_annotators.run_job import execute_run
from annotation.models import Stage
from annotation.stages.items import active_items
from annotation.tasktypes.base import InvalidAnswer
from annotation.tasktypes.capabilities import Upstream
from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.records import StageRecord
from manyvoices.scoring.word_groups.games import Game, draw_games
from manyvoices.scoring.word_groups.groups import WordGroup
from manyvoices.text.embeddings import SPELLING
from manyvoices.text.strings import fold
from methods.word_groups.tasks.grouping import SIZES, GroupingTask
from methods.word_groups.tasks.words import WordsTask
from projects.media.item_media import Media
from tests.support.chat import chat_server, user_text
from tests.support.exports import contents
from tests.support.pages import HOSTILE, do_jobs
from tests.support.studies import Person

# A word's group is its first letter.
TABLE = "language,topic,words,tags\n" + "".join(
    f"{language},Secret {x},{x}1|{x}2|{x}3,{x}-tag\n" for language in ("en", "xx") for x in "abc"
)


def groups_in(path):
    kind = WordsTask({})
    return read_items(kind.read_table(Source.open(path)), kind, Media(), ProgressReporter()).items


def derived(items, begun=(), feedback=None, **settings):
    source = StageRecord("words", "words", items, [])
    upstream = Upstream(source, begun, lambda: SPELLING, feedback or ProgressReporter())
    return GroupingTask(settings).derive_items(upstream)


def solved(words, name="Mine"):
    letters = sorted({x[0] for x in words})
    return [{"name": name, "words": [x for x in words if x[0] == y]} for y in letters]


@pytest.fixture
def make(db, run, write):
    def make(table=TABLE, **keys):
        write("groups.csv", table)
        stages = [
            {"key": "words", "type": "words", "items": "groups.csv"},
            {"key": "games", "type": "grouping", "sizes": ["2x2"], "games": 2} | keys,
        ]
        run("load", write("study.yaml", json.dumps({"study": "study", "stages": stages})), "--open")
        return Stage.objects.get(key="games")

    return make


def test_the_published_groups_make_games_of_every_size_in_every_script(data):
    groups = groups_in(data / "word_groups" / "groups.csv")
    items = derived(groups, sizes=SIZES, games=5)
    games = list(map(Game.of_item, items))
    assert set(Counter((x.language, x.size) for x in games).values()) == {5}
    assert len(games) == 9 * 9 * 5
    rows = {(x.fields["language"], x.private["topic"], *x.fields["tags"]) for x in groups}
    for game in games:
        assert len(set(map(fold, game.words))) == game.shape[0] * game.shape[1]
        assert len({x.topic for x in game.groups}) == game.shape[0]
        assert {(game.language, x.topic, *x.tags) for x in game.groups} <= rows
    assert {x[2] for x in rows} == {"tag1=0", "tag1=1"}
    assert derived(groups[::-1], sizes=SIZES, games=5) == items
    assert derived(groups, sizes=SIZES, games=5, seed=1) != items
    arabic = [x for x in items if x.fields["language"] == "ar"]
    assert derived(groups, arabic[1:], sizes=SIZES, games=5, languages="AR") == arabic[:1]


def test_a_shared_word_is_a_decoy_but_never_gives_a_second_solution():
    groups = [
        WordGroup("Trees", ["ash", "oak", "lime"]),
        WordGroup("Colours", ["Ash", "lime", "red"]),
    ]
    assert list(draw_games("en", groups, "2x2", 0, {})) == []
    groups[1] = WordGroup("Colours", ["Ash", "red"])
    [game] = islice(draw_games("en", groups, "2x2", 0, {}), 5)
    assert {x.topic: x.also for x in game.groups} == {"Trees": ["Ash"], "Colours": []}


def test_a_table_with_few_games_says_so(write):
    groups, feedback = groups_in(write("t.csv", TABLE)), ProgressReporter()
    assert len(derived(groups, feedback=feedback, sizes="3 × 3, 4x4")) == 2
    assert "'en 3x3: 1', 'en 4x4: 0'" in feedback.notes[0]
    for settings, cause in (({"sizes": "4x2"}, "no game of"), ({"languages": "eng"}, "mean 'en'")):
        with pytest.raises(InputError, match=cause):
            derived(groups, **settings)
    with pytest.raises(ValueError, match="'5x2' is no size"):
        GroupingTask({"sizes": "5x2"})


def test_numbered_columns_keep_any_word(write):
    [group] = groups_in(write("t.csv", "Category;Word 1;Word 2;Word 3;Tag 1\nSigns; | ;[1];;odd"))
    assert (group.fields["language"], group.private["words"]) == ("und", ["|", "[1]"])
    assert group.fields["tags"] == ["odd"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("topic,words\nTrees,oak", "row 2: 'Trees' needs two words"),
        ("topic,words\nCafés,Café|CAFE\u0301", "twice"),
        (f"topic,words\nTrees,oak|{'x' * 101}", "longer than 100"),
        ("topic,first,second\nTrees,oak,elm", "no column 'words', nor 'word1'"),
        ("theme,words\nTrees,oak|elm", "no column 'topic'"),
    ],
)
def test_a_faulty_table_is_refused(write, table, cause):
    with pytest.raises(InputError, match=cause):
        groups_in(write("t.csv", table))


@pytest.mark.parametrize(
    ("groups", "name", "cause"),
    [
        (["oak elm", "saw axe"], "x", "not on the board: 'axe'"),
        (["oak elm", "saw drill OAK"], "x", "two places"),
        (["oak elm"], "x", "Still loose: 'drill', 'saw'"),
        (["oak elm saw drill"], "x", "Make 2 groups of 2 words"),
        (["oak elm", "saw drill", ""], "x", "Make 2 groups"),
        (["oak elm", "saw drill"], " ", "a name"),
    ],
)
def test_an_answer_keeps_the_rules(groups, name, cause):
    kind = GroupingTask({})
    with pytest.raises(InvalidAnswer, match=cause):
        kind.accept(
            kind.example(), {}, {"groups": [{"name": name, "words": x.split()} for x in groups]}
        )


def test_people_and_a_model_are_scored_apart_on_the_pages_and_for_a_paper(
    make, lead, client, run, model, tmp_path
):
    person = Person(stage := make(TABLE.replace("a-tag", HOSTILE)), "ann")
    while (task := person.post())["state"] == "task":
        person.give(groups=solved(task["shown"]["words"], HOSTILE[:100]))

    def reply(body):
        words = sorted(json.loads(user_text(body).splitlines()[-1].upper()))
        return {"groups": [{"name": "?", "words": words[n::2]} for n in (0, 1)]}

    with chat_server(reply) as server:
        execute_run(
            own := runs.create(stage, run_setup.run_options(stage, server.connect(), "all")),
            ProgressReporter(),
        )
    assert not any(x in json.dumps(server.requests) for x in ("Secret", "-tag"))
    found, name = run("report", "study", "--json"), own.annotator.pseudonym
    for subject, f1, n in (("annotators", 1, 4), (name, 0.5, 4), (f"{name}: language=xx", 0.5, 2)):
        assert [found.result("group_f1", subject)[x] for x in ("value", "n")] == [f1, n]

    page = client.get("/studies/study/results/").text
    game = client.get("/studies/study/results/games/1/").text
    assert all(x in page for x in ("By language", "By tag", "Embedding ARI", name))
    assert (game.count("<del>"), game.count("Group F1 <b>")) == (2, 2)
    assert HOSTILE[:20] not in page + game

    run("export", "study", "--out", out := tmp_path / "out", "--resamples", 20)
    files = contents(out)
    methods = files["paper/methods.md"].decode()
    assert all(x in methods for x in ("Games of 2 groups of 2 words", "Guerra-Solano", "Ward"))
    assert b"Embedding ARI" in files["tables/games-difficulty.tex"]
    assert "figures/games-by-language.pdf" in files


def test_a_withheld_language_gives_away_no_group(make, run, tmp_path):
    rows = TABLE.replace("xx,Secret", "xx,Hidden").splitlines()
    splits = ["split", *["train"] * 3, *["test"] * 3]
    make("\n".join(map(",".join, zip(rows, splits, strict=True))))
    run("simulate", "study")
    run("export", "study", "--out", tmp_path / "out", "--withhold-test", "--data-only")
    published = b"".join(contents(tmp_path / "out").values())
    assert (b"Secret" in published, b"Hidden" in published) == (True, False)


def test_a_game_that_was_begun_outlasts_a_new_table(make, lead, client):
    person = Person(stage := make(), "ann")
    words = person.post()["shown"]["words"]
    make(TABLE.replace("Secret", "Renamed"))
    games = list(map(Game.of_item, (item.record for item in active_items(stage))))
    earlier = [sorted(x.words) for x in games if x.groups[0].topic.startswith("Secret")]
    assert (len(games), earlier) == (4, [sorted(words)])
    person.give(groups=solved(words))
    client.get("/studies/study/results/")
    do_jobs()
    assert (
        "Annotators reach a group F1 of <b>1.00</b>" in client.get("/studies/study/results/").text
    )
