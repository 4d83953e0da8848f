"""What somebody meets who starts from a recipe."""

import csv

import pytest

from annotation.models import Item, Stage
from annotation.stages.lifecycle import join_path
from annotation.studyfile import recipes
from tests.support.pages import add_through_pages, upload


def start(client, recipe, **more):
    return client.post("/new/", {"title": "T", "recipe": recipe, **more}).url


def preview(client, stage, **body):
    path = f"/studies/t/stages/{stage}/try/next/"
    return client.post(path, body, "application/json").json()["shown"]


def test_new_study_offers_every_recipe_in_its_group(lead, client):
    page, groups = client.get("/new/").text, recipes.groups().values()
    assert page.count('name="recipe"') == len(recipes.names())
    places = [page.index(f"<b>{title}</b>") for group in groups for title in group.values()]
    assert (places, len(places)) == (sorted(places), len(recipes.names()))


def test_the_columns_that_a_recipe_shows_are_shown_again_and_in_their_order(lead, client):
    table = (recipes.folder("twins") / "twins.csv").read_bytes()
    add_through_pages(client, start(client, "twins"), upload("twins.csv", table))
    kind = Stage.objects.get(key="twins").task_type
    assert kind.columns == ("start", "ending", "option1", "option2")
    item = Item.objects.first()
    assert kind.summary(item.record) == " · ".join(item.fields[x] for x in kind.columns)


@pytest.mark.method("preferences")
def test_pairs_are_previewed_from_the_table_before_the_stage_is_advanced(lead, client):
    start(client, "preference", examples="")
    with (recipes.folder("preference") / "outputs.csv").open(encoding="utf-8") as file:
        outputs = {row["output"] for row in csv.DictReader(file)}
    first, second = (preview(client, "pairs", lease=n) for n in (1, 2))
    assert first != second
    assert all(any(x in str(first[side].values()) for x in outputs) for side in ("left", "right"))
    assert not Item.objects.filter(stage__key="pairs").exists()


@pytest.mark.method("preferences")
def test_a_table_that_makes_no_pair_leaves_the_made_up_preview(lead, client):
    table = upload("one.csv", "input,system,output\nName a fruit.,mine,A fig.\n")
    add_through_pages(client, start(client, "preference"), table)
    assert "keep bread fresh" in str(preview(client, "pairs"))


@pytest.mark.method("word_groups")
def test_a_stage_of_material_has_no_pages_about_annotators(lead, client):
    start(client, "word-groups", examples="")
    for page in ("people", "links", "pay", "known", "messages", "final", "models", "terms"):
        statuses = [
            client.get(f"/studies/t/stages/{x}/{page}/").status_code for x in ("words", "games")
        ]
        assert statuses == [404, 200], page


@pytest.mark.parametrize("ruled", [False, True])
def test_a_stage_that_refuses_its_open_link_offers_invitations(make_form, lead, client, ruled):
    stage = make_form(needs=["expert"] * ruled)
    page = client.get("/studies/study/").text
    assert (join_path(stage) in page, "Invite people" in page) == (not ruled, ruled)
    links = client.get("/studies/study/stages/form/links/").text
    assert ("turns newcomers away" in links) == ruled
