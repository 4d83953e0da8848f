"""The Export page, as a lead and as a viewer."""

import zipfile

from playwright.sync_api import expect

from projects.models import Study
from tests.support.browsing import check, press
from tests.support.pages import colleague
from tests.support.studies import Person

WORKER = "5f3a9c0e1b2d4e6f7a8b9c0d"


def test_a_lead_ticks_a_column_and_a_viewer_sees_no_id(live, make_form, visit_as_lead, visit):
    table = "id,text,author,system\ni1,One,hidden-1,hidden-2\n"
    stage = make_form(table, show=["text"], questions=[{"key": "why", "kind": "text"}])
    Person(stage, WORKER).give(why=f"ID-{WORKER}, kim@post.example, +44 20 7946 0958")
    page = visit_as_lead("/studies/study/export/")

    def items():
        with page.expect_download() as download:
            page.get_by_role("link", name="Download the export").click()
        return zipfile.ZipFile(download.value.path()).read("items.csv").decode()

    page.get_by_label("author", exact=True).check()
    press(page, "Make the export")
    expect(page.get_by_text("Private column left out: system")).to_be_visible()
    expect(page.get_by_role("row", name="kim@post.example")).to_be_visible()
    assert [x in items() for x in ("hidden-1", "hidden-2")] == [True, False]
    check(page)

    page.get_by_label("author", exact=True).uncheck()
    page.get_by_text("More choices").click()
    page.get_by_label("Leave addresses").check()
    press(page, "Make the export")
    expect(page.get_by_role("heading", name="Look at 3 texts")).to_be_visible()
    press(page, "Mask them and export again")
    expect(page.get_by_role("heading", name="The export is ready")).to_be_visible()
    assert "hidden" not in items()

    viewer, cookies = visit("about:blank"), colleague(Study.objects.get()).cookies.values()
    viewer.context.add_cookies(
        [{"name": x.key, "value": x.value, "url": live.url} for x in cookies]
    )
    for path, text in (("export/", "The export is ready"), ("judgements/", "ID-██")):
        viewer.goto(f"{live.url}/studies/study/{path}")
        expect(viewer.get_by_text(text)).to_be_visible()
        assert WORKER not in viewer.content()
