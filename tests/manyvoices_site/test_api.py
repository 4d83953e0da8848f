import json

import pytest
from django.test import Client
from drf_spectacular.drainage import GENERATOR_STATS
from drf_spectacular.validation import validate_schema

from annotation.models import Stage
from projects.models import Study
from tests.support.pages import do_jobs, picture, unzipped, upload, zipped
from tests.support.studies import Person

STUDY = "/api/v1/studies/ads/"
STAGE = f"{STUDY}stages/ratings/"
FORM = {"key": "ratings", "type": "form", "questions": [{"key": "score", "kind": "scale"}]}
RECIPE = {"title": "T", "recipe": "creativity"}


@pytest.fixture
def program(lead, client):
    secret = client.post("/account/tokens/", {"name": "script"}).context["secret"]
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


@pytest.fixture
def api(program):
    def api(method, path, body=None, status=200):
        reply = program.generic(method, path, json.dumps(body or {}), "application/json")
        assert reply.status_code == status, reply.content
        return reply.json() if reply.content else None

    return api


def test_a_study_is_created_filled_opened_watched_and_exported(api, program):
    api("POST", "/api/v1/studies/", {"title": "Ads", "recipe": "creativity"}, 201)
    files = [
        upload("t.csv", "id;image\n007;a.png\n"),
        upload("a.zip", zipped({"a.png": picture()})),
    ]
    assert program.post(f"{STAGE}items/", {"files": files}).json() == {"added": 1, "notes": []}
    assert api("PATCH", STAGE, {"per_item": 2})["settings"]["questions"][0]["key"] == "creativity"
    opened = api("POST", f"{STAGE}advance/")
    assert opened["join_url"] == f"http://testserver{opened['join_path']}"

    answer = {"creativity": 3, "originality": 2, "atypicality": 1}
    Person(Stage.objects.get(), "a").give(**answer)
    progress = api("GET", STUDY)["stages"][0]["progress"]
    assert (progress["judgements"], progress["places"], progress["status"]) == (1, 2, "open")
    [row] = api("GET", opened["judgements_url"])["results"]
    assert (row["item"], row["answer"], row["status"]) == ("007", answer, "counted")
    assert (
        json.loads(unzipped(program.get(f"{STUDY}data.zip"))["judgements.jsonl"])["answer"]
        == answer
    )

    job = api("GET", f"{STUDY}results/")["job"]
    do_jobs()
    assert api("GET", job["url"])["state"] == "done"
    results = api("GET", f"{STUDY}results/")
    assert (results["current"], results["results"][0]["value"]) == (True, 3)
    assert api("POST", f"{STAGE}state/", {"state": "paused"})["state"] == "paused"
    assert api("POST", f"{STUDY}clone/", {"title": "Again"}, 202)["study"] == "again"
    assert api("PATCH", STUDY, {"archived": True, "title": "Old"})["archived"]
    api("DELETE", STUDY, status=400)
    api("DELETE", f"{STUDY}?confirm=ads", status=204)
    api("GET", STUDY, status=404)


def test_a_study_is_created_with_its_items_and_settings_in_one_request(program):
    files = [upload("t.csv", "code;image\n007;a.png\n"), upload("a.png", picture())]
    sent = {"title": "Ads", "recipe": "creativity", "files": files, "id_column": "Code"}
    made = program.post("/api/v1/studies/", sent | {"settings": '{"per_item": 2}'}).json()
    [stage] = made["stages"]
    assert (made["notes"], stage["items"], stage["settings"]["per_item"]) == ([], 1, 2)
    assert Stage.objects.get().items.get().key == "007"


def test_items_come_as_json_or_a_table_and_are_paged_and_withdrawn(api, program):
    api("POST", "/api/v1/studies/", {"title": "T", "study": "ads", "stages": [FORM]}, 201)
    rows = [{"id": n, "text": f"Text {n}"} for n in range(4)]
    assert [api("POST", f"{STAGE}items/", rows, 201)["added"] for _ in range(2)] == [4, 0]
    program.post(f"{STAGE}items/", "id\ttext\n4\t报\n".encode("utf-16"), "text/csv")
    assert api("POST", f"{STAGE}pilot/", {"items": 2, "per_item": 1})["progress"]["places"] == 2

    found, url = [], f"{STAGE}items/?limit=2"
    while url:
        page = api("GET", url)
        found, url = found + page["results"], page["next"]
    assert [x["item"] for x in found] == list("01234")
    assert found[4]["fields"] == {"text": "报"}
    assert api("PUT", found[0]["url"], {"withdrawn": True, "reason": "Bad"})["reason"] == "Bad"
    assert len(api("GET", f"{STAGE}items/?state=withdrawn")["results"]) == 1


def test_outputs_are_added_and_a_later_stage_is_opened_by_a_job(api, program, make_stage):
    Person(make_stage(study="ads", then=[{"key": "groups", "type": "cluster"}]), "a").finish()
    sent = {"file": upload("gpt.csv", "item,answer\nq1,tea\n")}
    assert program.post(f"{STUDY}stages/answers/outputs/", sent).json()["added"] == 1
    api("POST", f"{STUDY}stages/groups/advance/", status=202)
    do_jobs()
    assert api("GET", f"{STUDY}stages/groups/")["items"] == 1


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("POST", "/api/v1/studies/", {"title": "T"}, "either recipe or stages"),
        ("POST", "/api/v1/studies/", {"titel": "T"}, "Did you mean 'title'"),
        ("POST", "/api/v1/studies/", [1], "Expected a dictionary"),
        ("POST", "/api/v1/studies/", {"title": "\0", "recipe": "x"}, "title: Null"),
        ("POST", "/api/v1/studies/", {"title": "T", "study": "ads", "stages": [FORM]}, "is taken"),
        (
            "POST",
            "/api/v1/studies/",
            {"title": "T", "stages": [FORM | {"fill": 1}]},
            "stages.0.fill",
        ),
        (
            "POST",
            "/api/v1/studies/",
            {"title": "T", "stages": [FORM | {"items": "a"}]},
            "names a file",
        ),
        ("POST", "/api/v1/studies/", RECIPE | {"settings": [1]}, "settings: Send a JSON object"),
        ("POST", "/api/v1/studies/", RECIPE | {"stage_settings": {"ratings": 1}}, "a JSON object"),
        ("POST", "/api/v1/studies/", RECIPE | {"id_column": "code"}, "needs a table"),
        ("POST", "/api/v1/studies/", {"title": "T", "stages": [FORM], "settings": {}}, "a recipe"),
        ("PATCH", STAGE, {"per_itme": 1}, "Did you mean 'per_item'"),
        ("PATCH", STAGE, [1], "JSON object"),
        ("POST", f"{STAGE}items/", [{"id": "a", "text": "x"}] * 2, "record 2: the id 'a' is also"),
        ("POST", f"{STAGE}advance/", None, "has no items"),
        ("GET", f"{STAGE}items/?cursor=cD14", None, "cursor"),
        ("GET", f"{STAGE}judgements/?status=lost", None, "is no status"),
    ],
    ids=range(17),
)
def test_bad_input_is_refused_with_its_cause(api, method, path, body, cause):
    api("POST", "/api/v1/studies/", {"title": "Ads", "stages": [FORM]}, 201)
    assert cause in " ".join(api(method, path, body, 400)["errors"])
    assert Study.objects.count() == 1


def test_a_token_works_until_it_is_revoked_and_only_on_the_api(program, lead, client):
    assert program.get("/api/v1/recipes/").status_code == 200
    assert program.get("/").status_code == 302
    assert "last used" in client.get("/account/").text
    client.post(f"/account/tokens/{lead.tokens.get().pk}/revoke/")
    refused = program.get("/api/v1/recipes/")
    assert (refused.status_code, "revoked" in refused.json()["errors"][0]) == (401, True)


def test_a_browsers_session_needs_the_csrf_token_to_write(lead):
    (browser := Client(enforce_csrf_checks=True)).force_login(lead)
    assert (
        browser.post("/api/v1/studies/", {"title": "T", "recipe": "creativity"}).status_code == 403
    )


def test_the_openapi_document_is_valid_and_its_page_needs_nothing_from_elsewhere(client):
    document = client.get("/api/v1/openapi.json").json()
    validate_schema(document)
    assert not GENERATOR_STATS
    page = client.get("/api/").text
    for methods in document["paths"].values():
        assert all(x["summary"].replace("'", "&#x27;") in page for x in methods.values())
    assert '="http' not in page
