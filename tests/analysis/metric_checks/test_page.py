from importlib import import_module

import pytest
from django.apps import apps

from analysis.models import MetricCheck, OwnMetric
from annotation.crowd import exclusions
from annotation.erasure import erase_person
from annotation.studyfile import recipes
from tests.support.pages import do_jobs, upload
from tests.support.studies import Person, annotator

PAGE = "/studies/study/metrics/"
USUAL = {"level": "system", "coefficient": "kendall", "side": "f1"}
USUAL |= {"resample": "both", "swap": "auto"}
WORDS = ["rain", "fell", "and", "roads", "shut"]


def opened(client, path=PAGE):
    client.get(path)
    do_jobs()
    return client.get(path)


def checked(client, *metrics, path=PAGE, **choices):
    assert client.post(path, USUAL | choices | {"metrics": metrics}).status_code == 302
    page = opened(client, path)
    return {x["name"]: x for x in page.context["check"].page["rows"]}, page


@pytest.fixture
def rated(lead, client, make_form):
    """Four systems, of which the later say more of the reference and are rated higher."""
    rows = [
        f"{s}{d},s{s},d{d},{' '.join(WORDS[:s])},{' '.join(WORDS)} {d}\n"
        for s in range(1, 5)
        for d in range(2)
    ]
    questions = [{"key": "score", "kind": "scale", "max": 5}]
    table = "id,system,input,text,reference\n" + "".join(rows)
    stage = make_form(table, show=["text"], questions=questions, per_item=1)
    Person(stage, "a").rate(lambda text: len(text.split()))
    opened(client)
    return stage


def send(client, text, **more):
    return client.post(f"{PAGE}own/", {"file": upload("mine.csv", text), **more}, follow=True)


def test_built_in_metrics_are_set_against_ratings_and_the_command_agrees(rated, client, run, write):
    rows, page = checked(client, "built-in:rouge", "built-in:chrf", side="recall")
    assert (rows["ROUGE-1 recall"]["value"], rows["ROUGE-1 recall"]["n"]) == (1, 4)
    assert {"chrF", "ROUGE-2 recall"} < rows.keys()
    assert not any("F1" in x for x in rows)
    files = f"{PAGE}{page.context['check'].pk}/"
    table = write("t.csv", client.get(f"{files}scores.csv").content)
    again = run(
        "score", "metrics", table, "--human", "people", "--metric", *rows, "--pairs", "--json"
    )
    for x in client.get(f"{files}results.json").json()["results"]:
        own = again.result(x["measure"], x["subject"])
        assert [own[y] for y in ("value", "low", "n")] == [x[y] for y in ("value", "low", "n")]
    assert client.get(f"{files}forest.pdf").content.startswith(b"%PDF")
    assert "ROUGE-1 recall" in client.get(f"{files}forest.svg").text
    assert client.get(f"{files}forest.exe").status_code == 404


def test_a_check_allows_for_the_people_who_rated(lead, client, make_form):
    rows = [
        f"{s}{d},s{s},d{d},{' '.join(WORDS[: 1 + (s + s * d) % 5])},{' '.join(WORDS)}\n"
        for s in range(1, 5)
        for d in range(2)
    ]
    questions = [{"key": "score", "kind": "scale", "max": 5}]
    table = "id,system,input,text,reference\n" + "".join(rows)
    stage = make_form(table, show=["text"], questions=questions, per_item=2)
    Person(stage, "a").rate(lambda text: len(text.split()))
    Person(stage, "b").rate(lambda text: 1 + len(text) % 5)
    opened(client)
    row = checked(client, "built-in:chrf", level="global", resample="auto")[0]["chrF"]
    assert row["low"] < row["value"] < row["high"]
    assert "|random:items+annotators|interval:fisher-t|" in row["signature"]


def test_scores_are_computed_once_and_each_check_is_kept(rated, client, monkeypatch):
    checked(client, "built-in:rouge")
    monkeypatch.delattr("manyvoices.text_metrics.rouge.score")
    rows, page = checked(client, "built-in:rouge", level="summary")
    assert rows["ROUGE-1 F1"]["n"] == 2
    assert [x.order["level"] for x in page.context["checks"]] == ["summary", "system"]


def test_a_leads_own_scores_are_matched_by_output_or_by_item(rated, client):
    rows = "".join(f"s{s},d{d},{-s}\n" for s in range(1, 5) for d in range(2) if s + d < 5)
    page = send(client, f"system,input,errors\n{rows}s9,d0,1\n", lower="on")
    assert "have not scored 1 of its rows" in page.text
    assert "own:errors" in page.context["form"]["metrics"].value()
    send(client, "item,chrf\n10,3\n20,2\n30,1\n")
    rows, page = checked(client, "built-in:chrf", "own:errors", "own:chrf")
    assert (rows["errors"]["value"], rows["chrf (yours)"]["value"]) == (1, -1)
    assert "errors has no score for 1 of 8 outputs" in page.text

    client.post(f"{PAGE}own/", {"remove": OwnMetric.objects.get(name="errors").pk})
    assert [x.name for x in OwnMetric.objects.all()] == ["chrf"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("system,input,m\nA,1,2\n", "none of its rows is an output that people have scored"),
        ("system,input,people\ns1,d0,2\n", "no column of a metric"),
        ("system,input,m\ns1,d0,2\ns2,d0,x\n", "row 3"),
    ],
)
def test_scores_that_do_not_fit_are_refused(rated, client, text, message):
    assert message in send(client, text).text
    assert not OwnMetric.objects.exists()


def test_a_missing_model_is_explained_and_a_choice_is_needed(rated, client):
    assert "Choose a metric." in client.post(PAGE, USUAL).text
    client.post(PAGE, USUAL | {"metrics": "built-in:embedding"})
    assert "MANYVOICES_EMBEDDINGS" in opened(client).text


def test_answers_that_are_taken_back_or_erased_take_the_checks_that_hold_them(rated, client):
    checked(client, "built-in:chrf")
    scores = f"{PAGE}{MetricCheck.objects.get().pk}/scores.csv"
    assert client.get(scores).status_code == 200
    exclusions.withdraw(annotator("a"), with_answers=True)
    assert (client.get(scores).status_code, client.get(PAGE).context["check"]) == (404, None)
    erase_person.erase(annotator("a"), with_answers=True)
    assert not MetricCheck.objects.exists()


@pytest.mark.method("corrections", "pyramids", "qa")
@pytest.mark.parametrize(
    ("recipe", "metric", "title"),
    [
        ("closest-gold", "given:F0.5 against references", "F0.5 against closest golds"),
        ("pyramid", "built-in:chrf", "Modified score"),
        ("qa", "given:F1", "People's verdicts"),
    ],
)
def test_a_recipes_human_score_is_offered(lead, client, run, recipe, metric, title):
    run("load", recipes.folder(recipe) / "study.yaml")
    run("simulate", recipe)
    path = f"/studies/{recipe}/metrics/"
    assert opened(client, path).context["score"]["title"] == title
    rows, _ = checked(client, metric, path=path, level="global", coefficient="pearson")
    [row] = rows.values()
    assert row["value"] > 0.2
    assert row["signature"].endswith("|annotators:simulated")


def test_predicted_ratings_are_metrics_where_items_have_no_system(
    lead, client, make_form, run, write
):
    Person(make_form(3, per_item=1), "a").rate(lambda text: int(text[-1]))
    run("outputs", "study", write("judge.csv", "item,score\ni1,1\ni2,3\ni3,2\n"))
    assert opened(client).context["form"]["level"].value() == "global"
    rows, _ = checked(client, "given:Ratings by judge", level="global")
    assert rows["Ratings by judge"]["value"] == pytest.approx(1 / 3)


def test_a_metric_is_not_called_best_unless_it_beats_the_others(rated, client):
    _, page = checked(client, "built-in:rouge", "built-in:chrf", side="recall")
    assert "It cannot be told apart from" in page.text
    assert "tracks people best" not in page.text
    assert "With 4 systems, no lead can be told from chance" in page.text


def test_a_stored_check_that_swapped_cells_is_to_be_redone_with_the_default(rated, client):
    checked(client, "built-in:chrf", swap="cells")
    migration = import_module("analysis.migrations.0004_metric_checks_swap_systems")
    migration.stop_swapping_cells(apps, None)
    page = opened(client)
    assert page.context["check"] is None
    assert page.context["form"].initial["swap"] == "auto"
