import re
from xml.etree import ElementTree

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.urls import get_resolver, reverse

from analysis import charts
from annotation.models import Stage, System
from projects.feedback import Feedback
from projects.jobs.queue import enqueue, work_for
from projects.models import Job, Lead, Study
from tests.support.studies import Person, reference

HOSTILE = "<img src=x onerror=alert(1)>{{7*7}}$\\frac$"


def do_jobs():
    for job in Job.objects.filter(state="queued"):
        work_for(job.kind)(job, Feedback())
    Job.objects.update(state="done")


def upload(name, content):
    return SimpleUploadedFile(name, content.encode())


@pytest.fixture
def scored(lead, run, write):
    people = reference({HOSTILE: 2, "tea": 1, HOSTILE * 2: 1}, {"a": [HOSTILE], "b": ["tea"]})
    run("ingest", write("in.jsonl", people), "--study", "study")
    run("outputs", "study", write("p.csv", f"system,item,answer\n{HOSTILE},q1,{HOSTILE}\n"))
    Study.objects.update(title=HOSTILE)
    Stage.objects.update(title=HOSTILE)
    run("report", "study")
    return Study.objects.get()


@pytest.fixture
def routes(scored):
    """Every route that names a study, so a new one is covered by itself."""
    job = enqueue(scored, "report", "Computing")
    values = {"key": "study", "stage_key": "groups", "number": 1, "job_id": job.pk}
    values["system_id"] = System.objects.get().pk
    return [
        reverse(name, kwargs={each: values[each] for each in parameters})
        for name, ([(_, parameters)], *_) in get_resolver().reverse_dict.items()
        if isinstance(name, str) and "key" in parameters
    ]


def test_a_study_is_closed_to_outsiders_annotators_and_other_leads(routes):
    other = Client()
    other.force_login(Lead.objects.create(email="other@lab.example"))
    annotator = Person(Stage.objects.get(key="answers"), "a").client
    assert len(routes) >= 11
    for path in routes:
        assert annotator.get(path).url.startswith("/sign-in/"), path
        assert {other.get(path).status_code, other.post(path).status_code} - {405} == {404}, path
    assert "/studies/study/" not in other.get("/").text


def test_a_viewer_can_read_but_change_nothing(routes, lead, client):
    lead.memberships.update(role="viewer")
    for path in routes:
        assert client.get(path).status_code in (200, 405), path
        assert client.post(path).status_code in (403, 405), path


def test_users_text_stays_text_on_every_page_and_in_the_chart(routes, client):
    pages = [client.get(path) for path in ["/", *routes]]
    texts = [page.text for page in pages if page.status_code == 200 and not page.streaming]
    assert not any("<img src=x" in text for text in texts)
    assert sum("&lt;img src=x onerror=alert(1)&gt;{{7*7}}" in text for text in texts) >= 7
    chart = client.get("/studies/study/results/groups/chart.svg?dark")
    assert HOSTILE in "".join(ElementTree.fromstring(chart.content).itertext())


def test_the_chart_of_the_page_is_also_drawn_for_paper(scored):
    summary = scored.reports.get().sections[0]["summary"]
    assert charts.systems_chart(summary["systems"], 0.4, "pdf").startswith(b"%PDF")


def test_a_study_is_made_opened_closed_and_simulated_from_its_pages(lead, client):
    form = {"title": "Über 报", "per_item": 2, "file": upload("q.csv", "id;question\na;Why?\n")}
    path = client.post("/new/", form).url
    assert path == "/studies/uber/"
    client.post(f"{path}stages/answers/advance/")
    assert "data-job" in client.get(path).text
    do_jobs()
    link = re.search(r'value="http://testserver(/join/\w+/)"', client.get(path).text)[1]
    assert Client().get(link).status_code == 200
    client.post(f"{path}stages/answers/close/")
    assert "Reopen" in client.get(path).text
    client.post(f"{path}outputs/", {"file": upload("m.csv", "item,answer\na,tea\n")})
    client.post(f"{path}simulate/")
    do_jobs()
    assert "Every stage is complete" in client.get(path).text
    assert "Simulated annotators" in client.get("/").text
    client.post(re.search(r'formaction="(.*?)"', client.get(path).text)[1])
    assert not System.objects.exists()


def test_a_stages_settings_are_changed_from_its_page(make_stage, lead, client):
    stage = make_stage(items=4, per_item=2, instructions="One\n\nTwo\n")
    path = "/studies/study/stages/answers/"
    assert f'href="{path}"' in client.get("/studies/study/").text
    shown = {field.name: field.value() or "" for field in client.get(path).context["form"]}
    client.post(path, shown | {"instructions": "One\r\n\r\nTwo"})
    assert stage.protocols.count() == 1

    for fault, cause in (({"per_item": 0}, "equal to 1"), ({"min_answers": 2}, "is above")):
        assert cause in client.post(path, shown | fault).text
    edits = {"fill": "one_by_one", "per_annotator": 1, "per_item": 3, "max_answers": 2}
    client.post(path, shown | edits)
    assert Person(stage, "a").post()["shown"]["max_answers"] == 2
    met = [Person(stage, name).finish() for name in "abcd"]
    assert met[0] == met[1] == met[2] != met[3]
    assert len(met[3]) == 1


def test_answers_are_brought_in_from_a_page_and_results_computed_on_a_visit(lead, client):
    path = client.post("/import/", {"title": "In", "file": upload("r.jsonl", reference())}).url
    client.post(f"{path}ingest/", {"file": upload("r.jsonl", reference(key="q2"))})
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


@pytest.mark.parametrize("path", ["/new/", "/import/"])
def test_a_bad_upload_names_its_cause_keeps_the_form_and_makes_nothing(lead, client, path):
    form = {"title": "Kept title", "per_item": 2, "file": upload("bad.csv", "a,b\n1,2\n")}
    page = client.post(path, form).text
    assert "bad.csv: " in page
    assert "Kept title" in page
    assert not Study.objects.exists()


def test_pages_take_as_many_queries_for_large_studies_as_for_small(make_stage, run, lead, client):
    def queries(key, items):
        make_stage(items, key, [{"key": "groups", "type": "cluster"}], per_item=items)
        run("simulate", key)
        run("report", key)
        with CaptureQueriesContext(connection) as captured:
            for path in ("", "results/", "results/groups/1/", "data.zip"):
                assert client.get(f"/studies/{key}/{path}").status_code == 200
            client.get("/")
        return len(captured)

    assert queries("small", 1) == queries("large", 6)
