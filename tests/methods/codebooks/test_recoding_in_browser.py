"""A coder's page for an item whose code has been split."""

import pytest
from playwright.sync_api import expect

from annotation.models import Judgement
from annotation.stages.lifecycle import join_path
from manyvoices.scoring.codebooks import changes
from methods.codebooks import revisions
from tests.support.browsing import check
from tests.support.coding import load_coding

PARTS = [
    {"label": "Day buses", "definition": "Services before 22:00."},
    {"label": "Night buses", "definition": "Services from 22:00."},
]


@pytest.mark.parametrize(
    ("choice", "codes"), [("Night buses", ["night-buses"]), ("None of these", [])]
)
def test_a_split_must_be_answered_before_the_task_is_sent(live, visit, write, choice, codes):
    stage = load_coding(live.run, write, 1, per_item=1)
    page = visit(live.url + join_path(stage))
    for name in ("bus", "noise"):
        page.get_by_role("checkbox", name=name, exact=True).check()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".tree")).to_be_hidden()

    split = {"codes": changes.split(revisions.codebook_task(stage).book, "bus", PARTS, ())}
    revisions.revise(stage, 1, "Two subjects.", lambda _: split)
    revisions.queue_recoding(stage, revisions.judgements_with_retired_codes(stage))
    page.reload()
    group = page.get_by_role("group", name="You gave the code “bus”. It was split into these:")
    expect(group.get_by_text("Services from 22:00.")).to_be_visible()
    check(page)
    page.get_by_role("button", name="Submit").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose what replaces “bus”.")
    assert Judgement.objects.count() == 1

    group.get_by_role("checkbox", name="Day buses").check()
    group.get_by_role("checkbox", name="None of these").check()
    expect(group.get_by_role("checkbox", name="Day buses")).not_to_be_checked()
    group.get_by_role("checkbox", name="None of these").uncheck()
    page.reload()
    expect(page.get_by_role("button", name="Remove noise")).to_be_visible()
    group.get_by_role("checkbox", name=choice).check()
    page.get_by_role("button", name="Submit").click()
    expect(page.locator(".tree")).to_be_hidden()
    assert Judgement.objects.get(status="counted").answer["codes"] == [*codes, "noise"]
