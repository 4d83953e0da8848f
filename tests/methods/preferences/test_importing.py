"""Votes that were collected elsewhere, brought into a new study or a stage that was built here."""

import json
from random import Random

import pytest

from annotation.crowd.exclusions import exclude_annotators
from annotation.erasure.erase_person import erase
from annotation.lead_actions.withdraw_items import withdraw
from annotation.models import Item, Judgement, Stage
from annotation.stages.items import active_items
from manyvoices.errors import InputError
from projects.models import Annotator, Study
from tests.support.preferences import STARS, TABLE
from tests.support.studies import Person

HEADER = "prompt,annotator,left,right,winner"
SHARED = ("rating", "rank", "elo", "left_share")
CONTROLLED = ("rating_controlled", "longer_share", "style_coefficient")


@pytest.fixture
def ingest(db, run, write):
    def ingest(content, *options, name="votes.csv"):
        if not isinstance(content, str):
            content, name = json.dumps(content), "votes.json"
        ingest.path = write(name, content)
        return run("ingest", ingest.path, "--study", "study", *options)

    return ingest


def battles(count=40, without=(), texts=False):
    """People meet some pairs more than once, and every eighth battle was not anonymous."""
    random, rows = Random(0), []
    for n in range(count):
        sides, question = random.sample([*STARS], 2), random.randrange(5)
        winner = random.choice(["model_a", "model_a", "model_b", "tie", "tie (bothbad)"])
        row = {"question_id": f"q{question}", "model_a": sides[0], "model_b": sides[1]}
        row |= {"winner": winner, "judge": f"user_{random.randrange(4)}", "anony": n % 8 > 0}
        row |= {"tstamp": 1.7e9 + n / 3, "turn": 1 + n % 2 * texts}
        for side, system in zip("ab", sides if texts else (), strict=False):
            said = ["Why?", "So" * Random(system + str(question)).randint(1, 9), "More", system]
            row[f"conversation_{side}"] = [
                {"role": ("user", "assistant")[k % 2], "content": x} for k, x in enumerate(said)
            ]
        rows.append({key: x for key, x in row.items() if key not in without})
    return rows


def figures(output, measures=SHARED, question=None):
    return {
        (x["measure"], x["subject"], part): x[part]
        for x in output.json["results"]
        if x["measure"] in measures and x.get("question") in (None, question or x.get("question"))
        for part in ("value", "low", "high", "n", "signature")
    }


def report(run):
    return run("report", "study", "--json")


def stored():
    return list(Judgement.objects.values_list("pk", "status")), list(Item.objects.values("pk"))


def votes_of(run, system):
    return report(run).result("rating", system)["n"]


def free_places(stage):
    return sum(max(x, 0) for x in stage.round.tasks.values_list("places", flat=True))


@pytest.mark.parametrize(
    ("without", "texts"),
    [
        ((), False),
        ((), True),
        (("judge", "tstamp"), False),
        (("question_id",), True),
        (("question_id", "judge", "tstamp"), False),
    ],
)
def test_a_new_study_has_the_leaderboard_of_the_file(ingest, run, without, texts):
    rows = battles(without=without, texts=texts)
    assert "left out 5 votes from battles that were not anonymous" in ingest(rows).err
    scored = run("score", "preferences", ingest.path, "--json", "--elo", *["--control"] * texts)
    measures = SHARED + CONTROLLED * texts
    assert len(expected := figures(scored, measures)) >= 50
    assert figures(report(run), measures) == pytest.approx(expected)

    before = stored()
    assert "already has 35 judgements" in ingest(rows[::-1]).err
    assert stored() == before
    ingest(battles(48, without, texts))
    assert Judgement.objects.filter(status="counted", repeat=0).count() == 42


def test_the_turns_of_a_conversation_are_not_taken_for_samples(ingest, run):
    ingest(battles(texts=True))
    assert "separability" not in {x["measure"] for x in report(run).json["results"]}


def test_an_imported_study_is_exported_verified_and_its_votes_read_again(ingest, run, tmp_path):
    ingest(battles(texts=True)[:20])
    ingest(battles(without=["question_id"])[20:])
    run("export", "study", "--out", tmp_path / "out", "--resamples", 50)
    run("verify", tmp_path / "out")
    paper = "".join(x.read_text() for x in (tmp_path / "out").rglob("*.md"))
    assert "compare two outputs for one input." in paper
    assert "shuffled," not in paper
    [votes] = (tmp_path / "out").rglob("overall.csv")
    run("ingest", votes, "--study", "copy")
    assert figures(run("report", "copy", "--json")) == pytest.approx(figures(report(run)))


def test_votes_fill_the_places_of_the_pairs_that_a_stage_asks(make, ingest, run):
    stage = make()
    ingest(f"{HEADER}\nq0,ann,alpha,beta,left\nq0,bob,Beta,alpha,right\nq1,ann,gamma,beta,tie\n")
    assert (active_items(stage).count(), free_places(stage)) == (18, 33)
    pair = Judgement.objects.get(annotator__pseudonym="bob")
    assert pair.item.fields[pair.answer["choices"]["overall"]] == "★★★ on 0"
    assert pair.item.fields[pair.answer["left"]] == "★★ on 0"
    assert report(run).result("longer_share")["value"] == 1


def test_a_stage_that_is_opened_later_asks_only_for_the_rest(make, ingest, run):
    stage = make(opened=False, pairs="baseline", baseline="alpha")
    rows = "q0,ann,alpha,beta,left\nq0,ann,alpha,beta,tie\nq0,ann,gamma,beta,left\n"
    assert "has 2 votes on none of the pairs" in ingest(f"{HEADER}\n{rows}").err
    assert votes_of(run, "beta") == 3
    run("advance", "study", "pairs")
    assert (active_items(stage).count(), free_places(stage)) == (14, 23)
    assert votes_of(run, "beta") == 3


def test_texts_choose_among_samples_and_a_vote_without_them_fills_no_place(make, ingest, run):
    stage = make([*TABLE, ("q0", "alpha", "Something else")], samples_per_pair=2)
    places = free_places(stage)
    ingest(f"{HEADER},left_text,right_text\nq0,ann,alpha,beta,left,Something else,★★ on 0\n")
    assert "Something else" in Judgement.objects.get().item.fields.values()
    ingest(f"{HEADER}\nq0,ann,alpha,beta,left\nq0,bob,alpha,beta,left\n")
    assert (Judgement.objects.count(), free_places(stage)) == (2, places - 1)
    assert (votes_of(run, "alpha"), report(run).result("longer_share")["n"]) == (2, 1)


def test_outputs_with_no_texts_are_never_shown_to_anybody(ingest, run):
    ingest(battles())
    stage = Stage.objects.get(key="pairs")
    with pytest.raises(InputError, match="without the outputs' texts"):
        run("advance", "study", "pairs")
    pair, task = active_items(stage).first().record, stage.task_type
    with pytest.raises(InputError, match="a model cannot judge"):
        task.prompter().parts(task.show(pair.fields, {"left": "a"}))
    Stage.objects.update(state="open")
    stage.refresh_from_db()
    assert Person(stage, "new").post()["state"] != "task"


@pytest.mark.parametrize(
    ("rows", "keys", "cause"),
    [
        ("q0,ann,alpha,betta,left", {}, "row 2: the stage has no system 'betta'. Did you mean"),
        ("q9,ann,alpha,beta,left", {}, "row 2: the stage has no input 'q9'"),
        ("q0,ann,alpha,beta,tie", {"ties": False}, "row 2: is a tie, and the stage offers none"),
        ("q0,ann,alpha,beta,1\nq1,ann,alpha,beta,0", {}, "does not say which side won"),
        ("q0,ann,alpha,beta,left", {"criteria": ["style", "truth"]}, "criteria 'style', 'truth'"),
    ],
)
def test_votes_that_do_not_fit_change_nothing(make, ingest, rows, keys, cause):
    make(**keys)
    with pytest.raises(InputError, match=cause):
        ingest(f"{HEADER}\n{rows}\n")
    assert not (Judgement.objects.exists())
    assert not (Annotator.objects.exists())


def test_options_name_the_columns_and_the_winners(make, ingest, run):
    make()
    table = "topic,who,left,new,better\nq0,ann,alpha,beta,0\nq1,ann,alpha,beta,1\n"
    with pytest.raises(InputError, match=r"no column 'right'. Found 'topic', .* --right"):
        ingest(table)
    columns = "--item", "topic", "--annotator", "who", "--right", "new", "--winner", "better"
    ingest(table, *columns, "--winner-codes", 0, 1)
    assert report(run).result("longer_share")["value"] == 0.5


def test_criteria_come_by_column_by_row_or_by_option(make, ingest, run):
    stage = make(criteria=["style", {"key": "truth", "prompt": "Which is true?"}])
    ingest("prompt,annotator,left,right,style,truth\nq0,ann,alpha,beta,A,tie\n")
    ingest(f"{HEADER},criterion\nq0,bob,alpha,beta,left,Which is true?\n")
    ingest(f"{HEADER}\nq1,bob,alpha,beta,left\n", "--criterion", "truth")
    assert free_places(stage) == 35
    found = report(run)
    assert [figures(found, question=x)["rating", "beta", "n"] for x in ("style", "truth")] == [1, 3]


def test_a_corrected_vote_replaces_the_first(ingest, run):
    rows = "".join(f"q{n},ann,alpha,beta,left\n" for n in range(4))
    ingest(f"{HEADER}\n{rows}")
    assert "corrected 1 judgement" in ingest(f"{HEADER}\n{rows.replace('left', 'right', 1)}").err
    assert report(run).result("left_share")["value"] == 0.75


def test_a_batch_that_may_equal_another_by_chance_is_asked_about(ingest, run):
    def batch(*winners):
        return "left,right,winner\n" + "".join(f"alpha,beta,{x}\n" for x in winners)

    ingest(first := batch("left", "left", "right", "tie"))
    with pytest.raises(InputError, match="3 of its votes equal earlier ones"):
        ingest(second := batch("right", "left", "right", "left"))
    for table in (second, second, first):
        ingest(table, "--changed-answers", "repeat")
        assert votes_of(run, "alpha") == 8


def test_what_a_lead_took_out_stays_out(ingest, run):
    ingest(rows := battles(texts=True))
    erase(Annotator.objects.get(pseudonym="user_0"), with_answers=True)
    exclude_annotators([Annotator.objects.get(pseudonym="user_1")], "Careless")
    for item in Item.objects.filter(stage__key="outputs", fields__system="gamma"):
        withdraw(item, "Broken")
    before, notes = stored(), ingest(rows).err
    assert stored() == before
    assert "whom this study has erased" in notes
    assert "withdrawn or replaced" in notes
    left = [x for x in rows if x["anony"] and x["judge"] in ("user_2", "user_3")]
    assert votes_of(run, "alpha") == sum("gamma" not in x.values() for x in left)


def test_a_models_votes_are_kept_apart(ingest, run):
    rows = "q0,ann,alpha,beta,left\nq0,gpt4_pair,beta,alpha,left\nq1,gpt4_pair,beta,alpha,tie\n"
    with pytest.raises(InputError, match="no votes by people"):
        ingest(f"{HEADER}\n{rows.partition(chr(10))[2]}")
    assert not Study.objects.exists()
    assert "pairs that no person judged (1)" in ingest(f"{HEADER}\n{rows}").err
    assert Judgement.objects.get(round__purpose="model").annotator.kind == "model"
    assert votes_of(run, "alpha") == 1
    with pytest.raises(InputError, match="simulated votes"):
        ingest(f"{HEADER},annotator_kind\nq0,sim,alpha,beta,left,simulated\n")


def test_a_table_of_two_texts_and_a_winner_is_still_a_form(ingest):
    texts = "The cat sat on the mat.,On the mat sat a cat."
    ingest(f"item,annotator,left,right,winner\n1,ann,{texts},left\n1,bob,{texts},right\n")
    assert [stage.type for stage in Stage.objects.all()] == ["form"]
