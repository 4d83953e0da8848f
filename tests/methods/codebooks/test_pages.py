"""What coders and leads are told after a change, and the pages of a stage that is still empty."""

import csv
import io

import pytest

from annotation.models import Stage
from annotation.stages import lifecycle
from annotation.stages.progress import progress_of
from tests.support.chat import chat_server
from tests.support.coding import CODES, change, code_all, label_all
from tests.support.pages import do_jobs
from tests.support.studies import Person

STAGE = "/studies/study/stages/coding/"
SPLIT = {"parts": "Day\nNight", "recode": "on"}


def progress():
    [found] = progress_of(Stage.objects.all())
    return found


def overview(client):
    return " ".join(client.get("/studies/study/").text.split())


def test_a_recoder_is_told_which_codes_have_gone(make_coding, lead, client):
    code_all(stage := make_coding(1, per_item=1), "ann", lambda *_: ["bus", "tram", "noise"])
    change(client, stage, "merge", "bus", target="parking")
    change(client, stage, "retire", "tram")
    change(client, stage, "split", "parking", **SPLIT)
    [shown] = code_all(stage, "ann", lambda *_: ["day"]).values()
    assert shown["earlier"] == {"codes": ["noise"]}
    assert shown["gone"] == [
        {"name": "parking", "into": ["day", "night"]},
        {"name": "tram", "into": []},
    ]


def test_progress_shows_queued_recoding(make_coding, run, lead, client):
    code_all(stage := make_coding(8, per_item=1), "ann")
    change(client, stage, "split", "bus", **SPLIT)
    assert (progress().filled, progress().recoding, progress().status) == (6, 2, "open")
    assert "<b>6</b> of 8" in overview(client)
    assert "queued for recoding" in overview(client)
    code_all(stage, "ann", lambda *_: ["day"])
    assert (progress().filled, progress().recoding, progress().status) == (8, 0, "complete")


def test_progress_counts_only_what_is_needed_after_fewer_are_asked(make_form, lead, client):
    stage = make_form(4, per_item=3, fill="one_by_one")
    people = [Person(stage, name) for name in ("ann", "bob", "cat")]
    for person, lease in [(person, person.post()["lease"]) for person in people]:
        person.post(lease=lease, answer={"score": 1})
    lifecycle.set_per_item(stage, 1)
    # One item has three judgements, and another is held by three people.
    assert (progress().filled, progress().extra, progress().unfilled) == (1, 2, 3)
    assert "<b>1</b> of 4" in overview(client)
    assert "2 more judgements count" in overview(client)


def test_a_stage_is_not_complete_while_its_only_places_are_held(make_form):
    stage = make_form(1, per_item=2)
    for name in ("ann", "bob"):
        Person(stage, name).post()
    lifecycle.set_per_item(stage, 1)
    assert (progress().filled, progress().status) == (0, "open")


def test_the_sample_page_counts_the_suggestions_that_coders_get(make_coding, lead, client):
    label_all(stage := make_coding(12, per_item=1, blind_share=0), suggests=True)
    change(client, stage, "split", "bus", **SPLIT)
    page = client.get(f"{STAGE}codebook/sample/").context
    assert (page["waiting"], page["suggested"], page["outdated"]) == (12, 9, 3)
    met = code_all(stage, "ann", lambda *_: ["noise"])
    assert sum("suggestion" in shown for shown in met.values()) == 9

    change(client, stage, "save", "noise", label="Din", recode="on")
    assert client.get(f"{STAGE}codebook/sample/").context["suggested"] == 0
    assert not any("suggestion" in x for x in code_all(stage, "ann", lambda *_: []).values())


def test_an_earlier_judgement_shows_a_codes_new_name(make_coding, lead, client):
    code_all(stage := make_coding(1, per_item=1), "ann")
    change(client, stage, "save", "bus", label="Coaches")
    assert "Coaches" in client.get("/studies/study/judgements/").text


def test_the_labels_csv_has_todays_names(make_coding, lead, client):
    labelled = label_all(stage := make_coding(4))
    change(client, stage, "merge", "bus", target="tram")
    change(client, stage, "save", "tram", label="Transit")
    file = client.get(f"{STAGE}models/{labelled.pk}/?samples")
    rows = csv.DictReader(io.StringIO(file.getvalue().decode("utf-8-sig")))
    assert [(x["label"], x["label_key"]) for x in rows] == [
        *[("Transit", "tram")] * 2,
        ("parking", "parking"),
        ("noise", "noise"),
    ]


@pytest.mark.parametrize("lacking", ["codes", "items", "both", "runs", "retired codes"])
@pytest.mark.slow
def test_every_page_and_button_works_in_an_empty_stage(
    make_coding, make_form, lead, client, lacking
):
    if lacking in ("items", "both"):
        study = make_form(1).study
        codes = {"codes": CODES} if lacking == "items" else {}
        stage = lifecycle.create_stage(study, "coding", "codebook", settings=codes)
    else:
        codes = [] if lacking == "codes" else CODES
        stage = make_coding(10, opened=lacking == "retired codes", sealed=4, codes=codes)
    if lacking == "retired codes":
        code_all(stage, "ann")
        label_all(stage, suggests=True)
        for key in ("bus", "tram", "parking", "noise"):
            change(client, stage, "retire", key)
    with chat_server(lambda body: {"codes": []}) as server:
        models = [server.connect(), "classifier"]
        pages = ["", "?qdc", "?csv", "code/", "guidelines/", "memos/", "sample/", "develop/"]
        paths = [f"{STAGE}codebook/{x}" for x in pages]
        paths += [f"{STAGE}{x}/" for x in ("models", "versions", "final")]
        paths += [f"/studies/study/{x}" for x in ("", "results/", "agreement/")]
        posts = [("codebook/", {"recode": x}) for x in ("unreadable", "predating")]
        posts += [
            ("codebook/sample/", {"why": why, "number": 2, "suggest": "on"})
            for why in ("sealed", "random", "informative")
        ]
        posts += [("models/", {"prevalence": "latest"})]
        for model in models:
            posts += [("models/", {"choice": model, "scope": "all", "samples": 1})]
            posts += [
                ("codebook/develop/", {"model": model, "size": 2, x: ""}) for x in ("score", "_")
            ]
        assert [x for x in paths if client.get(x, follow=True).status_code != 200] == []
        for path, data in posts:
            assert client.post(STAGE + path, data, follow=True).status_code == 200, data
            do_jobs()
        assert [x for x in paths if client.get(x, follow=True).status_code != 200] == []
        assert client.get(f"{STAGE}codebook/develop/?chart").status_code in (200, 404)
    assert not [x.error for x in stage.study.jobs.all() if "unexpected" in x.error]


def test_the_codebook_page_counts_its_codes_and_lists_its_guidelines(make_coding, lead, client):
    stage = make_coding(1, guidelines=["Count a tram as a tram."])
    page = client.get(f"{STAGE}codebook/").text
    assert f"{len(stage.task_type.book.offered)} codes" in page
    assert "Count a tram as a tram." in page
