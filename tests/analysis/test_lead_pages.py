import re
from xml.etree import ElementTree

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from annotation.models import Stage, System
from manyvoices import charts
from projects.models import Study
from tests.support.pages import HOSTILE, add_through_pages, do_jobs, import_through_pages, upload
from tests.support.studies import Person, reference


@pytest.fixture
def scored(lead, run, write):
    people = reference({HOSTILE: 2, "tea": 1, HOSTILE * 2: 1}, {"a": [HOSTILE], "b": ["tea"]})
    run("ingest", write("in.jsonl", people), "--study", "study")
    run("outputs", "study", write("p.csv", f"system,item,answer\n{HOSTILE},q1,{HOSTILE}\n"))
    Study.objects.update(title=HOSTILE)
    Stage.objects.update(title=HOSTILE)
    run("report", "study")
    return Study.objects.get()


@pytest.mark.method("commonsense")
def test_users_text_stays_text_in_the_chart(scored, client):
    chart = client.get("/studies/study/results/groups/chart.svg?dark")
    assert HOSTILE in "".join(ElementTree.fromstring(chart.content).itertext())


@pytest.mark.method("commonsense")
def test_the_chart_of_the_page_is_also_drawn_for_paper(scored):
    summary = scored.reports.get().sections[0]["summary"]
    assert charts.draw(summary["chart"], "pdf").startswith(b"%PDF")


@pytest.mark.method("commonsense")
def test_a_study_is_made_opened_closed_and_simulated_from_its_pages(lead, client):
    form = {"title": "Über 报", "recipe": "commonsense"}
    add_through_pages(
        client, client.post("/new/", form).url, upload("q.csv", "id;question\na;Why?\n")
    )
    path = "/studies/uber/"
    client.post(f"{path}stages/answers/per-item/", {"per_item": 2})
    client.post(f"{path}stages/answers/advance/")
    link = re.search(r'value="http://testserver(/join/\w+/)"', client.get(path).text)[1]
    assert Client().get(link).status_code == 200
    client.post(f"{path}stages/answers/state/", {"state": "closed"})
    assert "Reopen" in client.get(path).text
    client.post(f"{path}outputs/", {"file": upload("m.csv", "item,answer\na,tea\n")})
    client.post(f"{path}simulate/")
    do_jobs()
    assert "Every stage is complete" in client.get(path).text
    assert "Simulated annotators" in client.get("/").text
    client.post(re.search(r'formaction="(.*?)"', client.get(path).text)[1])
    assert not System.objects.exists()


@pytest.mark.method("commonsense")
def test_answers_are_brought_in_from_a_page_and_results_computed_on_a_visit(lead, client):
    import_through_pages(client, "/import/", upload("r.jsonl", reference()), title="In")
    path = "/studies/in/"
    import_through_pages(client, f"{path}ingest/", upload("r.jsonl", reference(key="q2")))
    do_jobs()
    assert "data-job" in client.get(f"{path}results/").text
    do_jobs()
    page = client.get(f"{path}results/").text
    assert ("data-job" in page, page.count("They boiled the water")) == (False, 2)
    assert client.get(f"{path}results/answers/1/").url == f"{path}results/"


def test_the_results_page_comes_to_rest_while_answers_keep_arriving(make_stage, run, lead, client):
    stage = make_stage()
    run("report", "study")
    Person(stage, "a").finish()
    page = client.get("/studies/study/results/?after").text
    assert ("data-job" in page, "newer data" in page) == (False, True)


def test_a_bad_upload_names_its_cause_keeps_the_form_and_makes_nothing(lead, client):
    form = {"title": "Kept title", "upload": upload("bad.csv", "a,b\n1,2\n")}
    page = client.post("/import/", form).text
    assert "bad.csv: " in page
    assert "Kept title" in page
    assert not Study.objects.exists()


def test_pages_take_as_many_queries_for_large_studies_as_for_small(make_stage, run, lead, client):
    def queries(key, items):
        make_stage(items, key, [{"key": "groups", "type": "cluster"}], per_item=items)
        run("simulate", key)
        run("report", key)
        with CaptureQueriesContext(connection) as captured:
            for path in ("", "results/", "results/groups/1/", "data.zip", "items/", "judgements/"):
                assert client.get(f"/studies/{key}/{path}").status_code == 200
            client.get("/")
        return len(captured)

    assert queries("small", 1) == queries("large", 6)
