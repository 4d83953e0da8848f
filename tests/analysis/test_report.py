import pytest

from analysis.models import Detail, Report
from annotation.models import Stage
from annotation.stages import lifecycle
from manyvoices.stats.divergence import kl
from tests.support.studies import Person, reference

TWO = {"a": ["make tea", "for tea", "cook pasta"], "b": ["kill germs"]}


@pytest.fixture
def study(db, run, write):
    run("ingest", write("one.jsonl", reference()), "--study", "study")
    run("outputs", "study", write("model.csv", "item,answer,count\nq1,for tea,2\nq1,soup,4\n"))


def match(name, choose):
    person = Person(Stage.objects.get(key="matches"), name)
    task = person.post()
    while task["state"] == "task":
        answer = {"matches": {"soup": choose(task["shown"]["clusters"])}}
        task = person.post(lease=task["lease"], answer=answer)


def holding(text):
    return lambda clusters: next(each["key"] for each in clusters if text in each["answers"])


def score(run):
    return run("report", "study", "--json").result("kl", "model")


@pytest.mark.method("commonsense")
def test_peoples_matches_give_the_score(study, run):
    run("advance", "study", "matches")
    match("m", holding("cook pasta"))
    result = score(run)
    assert result["value"] == pytest.approx(kl([8, 3, 1, 0], [2, 4, 0, 0]))
    assert (result["stage"], result["question"]) == ("matches", None)
    assert "clusters:people|matches:people" in result["signature"]


@pytest.mark.method("commonsense")
def test_matchers_who_tie_split_the_count_and_a_majority_takes_it(study, run):
    lifecycle.set_per_item(Stage.objects.get(key="matches"), 3)
    run("advance", "study", "matches")
    match("one", holding("cook pasta"))
    match("two", lambda clusters: "wrong")
    assert score(run)["value"] == pytest.approx(kl([8, 3, 1, 0], [2, 2, 0, 2]))
    match("three", lambda clusters: "wrong")
    assert score(run)["value"] == pytest.approx(kl([8, 3, 1, 0], [2, 0, 0, 4]))


@pytest.mark.method("commonsense")
def test_a_later_clusterer_counts_after_advancing_again_and_scores_are_averaged(study, run, write):
    run("advance", "study", "matches")
    match("m", holding("cook pasta"))
    first = score(run)["value"]
    run("ingest", write("two.jsonl", reference(clusters=TWO)), "--study", "study")
    assert score(run)["value"] == first
    assert "Advance 'matches' again" in run("report", "study").err

    run("advance", "study", "matches")
    match("m", holding("cook pasta"))
    assert score(run)["value"] == pytest.approx((first + kl([11, 1, 0], [6, 0, 0])) / 2)


@pytest.mark.method("commonsense")
def test_until_people_have_matched_all_the_score_is_automatic_and_says_so(study, run, model):
    run("advance", "study", "matches")
    printed = run("report", "study", "--json")
    assert "matches:automatic" in printed.result("kl", "model")["signature"]
    assert "people have matched 0 of 1 answer" in printed.err


def test_with_no_clusters_yet_they_are_made_automatically(make_stage, run, write, model):
    stage = make_stage()
    for text in ("tea", "a cup of tea", "pasta"):
        Person(stage, None).finish(text)
    run("outputs", "study", write("model.csv", "item,answer\nq1,tea\n"))
    assert score(run)["value"] == pytest.approx(kl([2, 1, 0], [1, 0, 0], smooth_people=False))


@pytest.mark.method("commonsense")
def test_a_score_that_lacked_the_model_is_computed_once_it_is_there(study, run, request):
    assert "MANYVOICES_EMBEDDINGS" in score(run)["reason"]
    assert not Report.objects.get().final
    request.getfixturevalue("model")
    assert score(run)["value"] > 0


def test_a_study_with_no_answers_has_reasons_and_no_numbers(make_stage, run, write):
    make_stage()
    run("outputs", "study", write("model.csv", "item,answer\nq1,tea\n"))
    results = run("report", "study", "--json").json["results"]
    assert [(row["value"], bool(row["reason"])) for row in results] == [(None, True)] * 11


def test_a_report_is_kept_until_the_data_change_and_only_the_latest_stays(make_stage, run):
    stage = make_stage()
    task = (person := Person(stage, "a")).post()
    person.answer(task, "tea")
    run("report", "study")
    kept = Report.objects.get().pk
    run("report", "study")
    run("report", "study", "--seed", 5)
    assert Report.objects.get().pk == kept

    person.answer(task, "soup", revise=True)
    run("report", "study")
    stored = str(list(Detail.objects.values_list("data", flat=True)))
    assert ("soup" in stored, "tea" in stored) == (True, False)
    assert Report.objects.get().pk != kept


@pytest.mark.method("commonsense")
def test_a_system_with_half_the_questions_is_not_ranked_and_comes_last(db, run, write):
    people = reference() + reference({"make tea": 1, "cook pasta": 9}, key="q2")
    run("ingest", write("in.jsonl", people), "--study", "study")
    table = "system,item,answer\npart,q1,for tea\nwhole,q1,\nwhole,q2,\n"
    run("outputs", "study", write("out.csv", table))
    printed = run("report", "study", "--json")
    assert (printed.result("kl", "part")["value"], printed.result("kl", "whole")["n"]) == (None, 2)
    own = printed.result("kl_own_items", "part")
    assert (own["value"], own["n"]) == (pytest.approx(kl([8, 3, 1, 0], [1, 0, 0, 0])), 1)
    assert "part lacks 1 ('q2') and is not ranked" in printed.err
    systems = Report.objects.get().sections[0]["summary"]["systems"]
    assert [system["name"] for system in systems] == ["whole", "part"]
