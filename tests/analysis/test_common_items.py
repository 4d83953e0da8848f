"""Every method compares systems on the same items."""

import json

import pytest

from manyvoices.inference.common_items import common_items
from manyvoices.scoring.qa.scores import SummaryAnswer, on_common_questions, summary_scores
from tests.support.pages import do_jobs
from tests.support.studies import reference

# `whole` is right on the three easy items, and wrong on the hard one that `most` has left out.
ITEMS = {"whole": ["a", "b", "c", "hard"], "most": ["a", "b", "c"], "few": ["a"]}
CELLS = [(system, item, item != "hard") for system, items in ITEMS.items() for item in items]


def table(head, row):
    return head + "\n" + "".join(row(*cell) + "\n" for cell in CELLS)


def presence(write):
    rows = table("system,document,unit,label", lambda s, i, right: f"{s},{i},1,{right}")
    return ["presence", write("t.csv", rows)]


def qa(write):
    head = "system,document,expected,answer"
    return ["qa", write("t.csv", table(head, lambda s, i, right: f"{s},{i},True,{right}"))]


def groups(write):
    head = "system,group,gold,prediction"
    return ["groups", write("t.csv", table(head, lambda s, i, right: f"{s},{i},True,{right}"))]


def text(write):
    head = "system,input,candidate,reference"
    rows = table(head, lambda s, i, right: f"{s},{i},it is {right} now,it is True now")
    return ["text", write("t.csv", rows)]


def predictions():
    return table("system,item,answer", lambda s, i, right: f"{s},{i},{'for tea' * right}")


def people():
    return "".join(reference(key=key) for key in ITEMS["whole"])


def distribution(write):
    files = write("people.jsonl", people()), write("t.csv", predictions())
    return ["distribution", "--reference", files[0], "--predictions", files[1], "--max-answers"]


def ratings(write):
    truth = {"a": 1, "b": 2, "c": 3, "hard": 4}
    rated = "".join(f"{item},{who},{n}\n" for item, n in truth.items() for who in "pq")
    said = table("system,item,label", lambda s, i, right: f"{s},{i},{truth[i] if right else 1}")
    files = write("people.csv", "item,annotator,label\n" + rated), write("t.csv", said)
    return ["ratings", "--reference", files[0], "--predictions", files[1]]


def word_groups(write):
    games = "".join(f"{x},Pets,cat|dog\n{x},Trees,oak|elm\n" for x in ITEMS["whole"])

    def attempt(system, game, right):
        found = ["cat|dog", "oak|elm"] if right else ["cat|oak", "dog|elm"]
        return "\n".join(f"{system},{game},Name {n},{words}" for n, words in enumerate(found))

    attempts = write("t.csv", table("system,game,name,words", attempt))
    return ["word-groups", write("g.csv", "game,topic,words\n" + games), "--attempts", attempts]


@pytest.mark.method("choices", "commonsense", "pyramids", "ratings", "word_groups")
@pytest.mark.parametrize(
    ("command", "measure"),
    [
        (presence, "lite_pyramid"),
        (qa, "qa_f1"),
        (groups, "group_accuracy"),
        (text, "chrf"),
        (text, "rouge1_f1"),
        (distribution, "kl"),
        (distribution, "max_answers@1"),
        (ratings, "kl"),
        (word_groups, "group_f1"),
    ],
)
def test_leaving_out_the_hard_item_is_no_advantage(run, write, command, measure):
    printed = run("score", *command(write), "--json")
    whole, most, few = (printed.result(measure, name) for name in ITEMS)
    assert whole["value"] is not None
    assert {**whole, "subject": "most"} == most
    assert whole["n"] == 3
    assert "|items:common-3-of-4" in whole["signature"]
    assert (few["value"], "too few" in few["reason"]) == (None, True)
    assert printed.result(f"{measure}_own_items", "few")["n"] == 1
    assert "most lacks 1 ('hard')" in printed.err


@pytest.mark.method("ratings")
def test_ratings_are_correlated_on_the_common_items(run, write):
    printed = run("score", *ratings(write), "--json")
    for measure in ("spearman", "pairwise_accuracy"):
        values = [printed.result(measure, name)["value"] for name in ("whole", "most")]
        assert values == pytest.approx([1, 1])
    assert printed.result("kl_baseline")["n"] == 3


@pytest.mark.method("commonsense")
def test_the_page_says_what_is_missing_until_it_is_added(lead, client, run, write):
    def page():
        client.get("/studies/study/results/")
        do_jobs()
        return client.get("/studies/study/results/").text

    run("ingest", write("people.jsonl", people()), "--study", "study")
    run("outputs", "study", write("t.csv", predictions()))
    shown = page()
    assert shown.count("Systems are compared on the same 3 of 4 questions") == 1
    assert "Not ranked" in shown
    assert "On its own 1 question" in shown

    rows = [{"system": x, "item": y, "answer": "for tea"} for x in ITEMS for y in ITEMS["whole"]]
    run("outputs", "study", write("all.json", json.dumps(rows)), "--replace")
    assert "Systems are compared" not in page()
    result = run("report", "study", "--json").result("kl", "few")
    assert (result["n"], "items:" in result["signature"]) == (4, False)


@pytest.mark.method("pyramids")
def test_a_pyramid_study_ranks_on_the_documents_that_all_were_judged_on(db, run, write):
    run("ingest", presence(write)[1], "--study", "study")
    printed = run("report", "study", "--json")
    assert [printed.result("lite_pyramid", name)["value"] for name in ITEMS] == [1, 1, None]
    assert printed.result("lite_pyramid_difference", "most − whole")["value"] == 0


def test_a_question_that_failed_for_one_summary_is_left_out_for_all():
    answers = {"a": ["x", "x", "wrong"], "b": ["x", "x", None], "c": ["x", None, None]}
    replies = [
        SummaryAnswer(system, "d", 1, number, "x", answer)
        for system, own in answers.items()
        for number, answer in enumerate(own)
    ]
    scores, waiting = summary_scores(on_common_questions(replies), "f1")
    assert ([(*x[:2], x[2].value) for x in scores], waiting) == ([("a", "d", 1), ("b", "d", 1)], 1)


def test_a_table_is_scored_on_the_questions_that_every_system_has_a_row_for(run, write):
    rows = ["a,d,Who?,x,x", "a,d,Why?,x,x", "a,d,When?,x,no", "b,d,WHO?,x,x", "b,d,Why?,x,x"]
    file = write("t.csv", "\n".join(["system,document,question,expected,answer", *rows]))
    printed = run("score", "qa", file, "--json")
    assert [printed.result("qa_f1", name)["value"] for name in "ab"] == [1, 1]
    assert "left out 1 row" in printed.err


@pytest.mark.parametrize(
    ("covered", "items", "unranked"),
    [
        ({"a": "1234", "b": "12"}, "1234", "b"),
        ({"a": "123", "b": "234", "c": ""}, "23", ""),
        ({"a": "12", "b": "12", "wide": "12345678"}, "12", ""),
        ({"a": "12", "b": "12", "z": "345"}, "12", "z"),
    ],
)
def test_one_odd_system_does_not_cost_the_others_their_items(covered, items, unranked):
    common = common_items(covered)
    assert (common.items, common.unranked) == (set(items), set(unranked))


def test_people_stay_ranked_beside_a_model_that_has_played_far_more():
    common = common_items({"people": "12", "model": "12345678"}, always="people")
    assert (common.items, common.unranked) == ({"1", "2"}, set())
