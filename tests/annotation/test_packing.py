import pytest

from annotation.models import Judgement, Stage
from annotation.stages.lifecycle import settings_of
from annotation.studyfile import recipes
from projects.models import Study
from tests.support.pages import (
    HOSTILE,
    add_through_pages,
    do_jobs,
    picture,
    unzipped,
    upload,
    zipped,
)
from tests.support.studies import Person


def contents(key, codes=True):
    return [
        (
            *(stage.key, stage.type, stage.source and stage.source.key, stage.simulation),
            {k: v for k, v in settings_of(stage).items() if codes or not k.endswith("_code")},
            [item.record for item in stage.items.filter(state="active").order_by("pk")],
            list(stage.systems.values_list("name", "outputs")),
        )
        for stage in Study.objects.get(key=key).stages.all()
    ]


def rebuilt(client, key):
    file = upload("s.zip", zipped(unzipped(client.get(f"/studies/{key}/study.zip"))))
    return client.post("/rebuild/", {"upload": file}).url.split("/")[2]


@pytest.mark.parametrize("recipe", recipes.names())
@pytest.mark.slow
def test_a_recipe_is_rebuilt_from_its_download_and_cloned(lead, client, recipe):
    client.post("/new/", {"title": "First", "recipe": recipe, "examples": ""})
    assert contents(rebuilt(client, "first")) == contents("first")
    assert client.post("/studies/first/clone/", {"title": "Clone"}).url == "/studies/clone/"
    do_jobs()
    assert contents("clone", codes=False) == contents("first", codes=False) != []
    first, clone = (Stage.objects.filter(study__key=key).first() for key in ("first", "clone"))
    assert (first.token, first.completion_code) != (clone.token, clone.completion_code)


@pytest.mark.parametrize(
    "text", [HOSTILE, "null", "007", "a: b # c", "=1\n  é 报\n\n-", "a\t\x85\u2028b"]
)
def test_any_text_survives_and_loading_the_download_changes_nothing(
    make_form, lead, client, run, write, text
):
    write("a.jpg", picture(format="JPEG", comment=b"private"))
    question = {"key": "no", "kind": "choice", "prompt": text, "options": [text, "true"]}
    table = f'id,text,image,gold\n007,"{text}",a.jpg,\n'
    stage = make_form(table, show=["text", "image"], instructions=text, questions=[question])
    Person(stage, "a").give(no="true")
    before = contents("study")
    assert contents(rebuilt(client, "study")) == before
    run("load", write("s.zip", zipped(unzipped(client.get("/studies/study/study.zip")))))
    assert (contents("study"), stage.protocols.count(), Judgement.objects.count()) == (before, 1, 1)


def test_two_batches_with_one_file_name_keep_their_own_pictures(lead, client):
    path = client.post("/new/", {"title": "First", "recipe": "creativity"}).url
    for colour in ("red", "blue"):
        table = upload("t.csv", f"id,image\n{colour},1.png\n")
        add_through_pages(client, path, table, upload("1.png", picture(colour)))
    [first], [second] = contents("first"), contents(rebuilt(client, "first"))
    assert [x.media for x in second[5]] == [x.media for x in first[5]]
    assert first[5][0].media != first[5][1].media


def test_an_uploaded_study_file_cannot_name_a_file_on_the_server(lead, client, write):
    private = write("private.csv", "id,question\na,Why?\n")
    study = f"study: s\nstages: [{{key: a, type: collect, items: {private}}}]"
    assert (
        "is not in the files" in client.post("/rebuild/", {"upload": upload("s.yaml", study)}).text
    )
    assert not Study.objects.exists()
