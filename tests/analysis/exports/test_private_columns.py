"""A private column is published only if a result needs it, or the lead asks for it."""

import pytest

from manyvoices.errors import InputError
from tests.support.exports import document, rows
from tests.support.pages import colleague, do_jobs, picture, unzipped
from tests.support.studies import Person

TABLE = "id,text,gold,group,Author,scan\ni1,One,a,g,hidden-1,a.png\ni2,Two,b,g,hidden-2,a.png\n"
PAGE, API = "/studies/study/export/", "/api/v1/studies/study/exports/"


@pytest.fixture
def stage(make_form, write):
    write("a.png", picture())
    questions = [{"key": "pick", "kind": "choice", "options": ["a", "b"]}]
    stage = make_form(TABLE, show=["text"], questions=questions)
    for name in ("x", "y"):
        for _ in range(2):
            Person(stage, name).give(pick="a")
    return stage


def private(folder):
    return rows(folder, "items")[0]["private"]


def test_only_the_columns_that_results_need_are_published(stage, export, run):
    out = export("--resamples", 0)
    assert private(out) == ["gold", "group"]
    assert not (out / "media").exists()
    assert "private columns 'author', 'scan', so they are left out" in export.output.err
    results = run("report", "study", "--json", "--resamples", 0).json["results"]
    run("ingest", out, "--study", "copy")
    assert document(out, "results.json")["results"] == results
    assert run("report", "copy", "--json", "--resamples", 0).json["results"] == results


def test_the_command_keeps_the_columns_that_it_is_given(stage, export):
    assert private(export("--data-only", "--keep-column", "Author")) == ["author", "gold", "group"]
    out = export("--data-only", "--keep-column", "author", "--keep-column", "scan")
    assert rows(out, "items") == rows(export("--data-only", "--all-columns"), "items")
    assert len(list((out / "media").iterdir())) == 1
    with pytest.raises(InputError, match=r"no column 'auhtor'\. Did you mean 'author'"):
        export("--keep-column", "auhtor")


def test_the_page_and_the_api_keep_the_ticked_columns(stage, lead, client, monkeypatch):
    monkeypatch.setattr("analysis.exports.export.WRITERS", [])
    offered = client.get(PAGE).context["form"].fields["keep_columns"].choices
    assert [name for name, _ in offered] == ["author", "scan"]
    for ticked in ([], ["author"]):
        client.post(PAGE, {"splits": "8/1/1", "seed": 0, "keep_columns": ticked})
        sent = {"keep_columns": ticked, "data_only": True}
        by_api = client.post(API, sent, "application/json").json()["url"]
        do_jobs()
        by_page = f"{PAGE}{client.get(PAGE).context['job'].pk}.zip"
        for path in (by_page, client.get(by_api).json()["download"]):
            assert (b"hidden-1" in unzipped(client.get(path))["items.csv"]) == bool(ticked)
    assert client.post(API, {"keep_columns": ["none"]}, "application/json").status_code == 400


def test_the_teams_own_download_keeps_every_column(stage, lead, client):
    for each in (client, colleague(stage.study)):
        for path in ("/studies/study/data.zip", "/api/v1/studies/study/data.zip"):
            assert b"hidden-1" in unzipped(each.get(path))["items.csv"]
