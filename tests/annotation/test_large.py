"""What only a large study meets, with the limits lowered to a few judgements."""

from datetime import UTC, datetime, timedelta

import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.test.utils import CaptureQueriesContext

from analysis.models import Detail, Report
from analysis.quality.final_labels import ANNOTATORS_LABELS
from analysis.report.forms import item_details
from analysis.stored_results.metric_checks import grid_of
from analysis.stored_results.reports import current_report
from analysis.views import exports
from annotation.crowd import exclusions
from annotation.erasure import erase_person
from annotation.lead_actions import withdraw_items
from annotation.lineage import columns, large_rows, result_cache, snapshots
from annotation.models import Item, Judgement, Piece, Snapshot
from annotation.payments.payroll import payees
from annotation.payments.timesheets import Timesheet, cached_timesheet
from annotation.privacy import search
from manyvoices.judgement_table import JudgementTable
from manyvoices.progress import ProgressReporter
from manyvoices.records import JudgementRecord
from projects.models import Job
from projects.storage.study_files import exports_folder
from tests.support.pages import do_jobs, unzipped
from tests.support.studies import Person, annotator

pytestmark = pytest.mark.database
STUDY = "/studies/study/"
STAGE = f"{STUDY}stages/form/"
WHOLE_SECOND = datetime(2025, 1, 31, tzinfo=UTC)


def rate(stage, name, scores):
    Person(stage, name).rate(lambda text: int(scores[int(text[-1]) - 1]))


@pytest.fixture
def stage(lead, make_form):
    stage = make_form(3, per_item=4)
    for name, scores in {"a": "111", "b": "111", "c": "123"}.items():
        rate(stage, name, scores)
    return stage


@pytest.mark.parametrize("path", ["people/", "final/"])
def test_kept_figures_are_those_of_a_small_stage_and_say_their_age(
    stage, client, monkeypatch, path
):
    def page(query=""):
        return client.get(STAGE + path + query)

    small = page().context
    assert not Job.objects.exists()
    monkeypatch.setattr(result_cache, "LARGE", 4)
    assert "data-job" in page().text
    assert "Nobody has come" not in page().text
    do_jobs()
    with CaptureQueriesContext(connection) as queries:
        large = page()
    assert not any('"annotation_judgement"."answer"' in x["sql"] for x in queries)
    assert large.context["figures"].value == small["figures"].value
    assert large.context["rows"] == small["rows"] != []
    assert "newer data" not in large.text

    rate(stage, "d", "333")
    stale, update = page().text, f"?update={large.context['figures'].version}"
    assert ("newer data" in stale, update in stale, "data-job" in stale) == (True, True, False)
    assert "data-job" in page(update).text
    do_jobs()
    assert "newer data" not in page(update).text
    assert page().context["figures"].value != small["figures"].value


def test_a_person_can_be_excluded_and_erased_whatever_is_kept(stage, client, monkeypatch):
    monkeypatch.setattr(result_cache, "LARGE", 4)
    who = annotator("c")
    path = f"{STAGE}people/{who.pk}/"
    assert client.get(path).context["measures"] == []
    do_jobs()
    assert client.get(path).context["profile"].conduct.answers == 3
    assert "with 3 judgements" in client.post(path, {"reason": "Spam"}, follow=True).text
    folder = exports_folder(stage.study_id)
    assert default_storage.listdir(folder)[1]
    erase_person.erase(who, with_answers=True)
    assert not default_storage.exists(folder)


def test_pay_is_current_or_not_shown(stage, client, monkeypatch):
    monkeypatch.setattr(result_cache, "LARGE", 4)
    waiting = client.get(f"{STAGE}pay/")
    assert "data-job" in waiting.text
    assert "rates" not in waiting.context
    do_jobs()
    rate(stage, "d", "333")
    assert cached_timesheet(stage).count == 9
    shown = list(client.get(f"{STAGE}pay/").context["page"])
    assert [x.answers for x in shown] == [3, 3, 3, 3]
    assert shown == payees(stage, Timesheet())

    Judgement.objects.first().delete()
    assert [x.answers for x in payees(stage)] == [2, 3, 3, 3]


def test_a_timesheet_may_end_in_the_middle_of_somebodys_work(stage, client, monkeypatch):
    monkeypatch.setattr(result_cache, "LARGE", 8)
    assert "rates" in client.get(f"{STAGE}pay/").context
    do_jobs()
    assert cached_timesheet(stage).count == 8
    assert payees(stage) == payees(stage, Timesheet())


def test_large_tables_are_left_to_a_job(stage, client, monkeypatch):
    def table(path):
        return unzipped(client.get(path))["judgements.jsonl"]

    small = table(f"{STUDY}data.zip")
    monkeypatch.setattr(exports, "MAX_AT_ONCE", 8)
    assert "data-job" in client.get(f"{STUDY}data.zip", follow=True).text
    reply = client.get(f"/api/v1{STUDY}data.zip")
    assert (reply.status_code, Job.objects.count()) == (202, 1)
    do_jobs()
    page, link = client.get(f"{STUDY}export/"), f"{STUDY}export/{Job.objects.get().pk}.zip"
    assert link in page.text
    assert page.context["made"] is None
    assert table(link) == small
    assert table(client.get(reply.json()["url"]).json()["download"]) == small


def test_a_snapshot_in_pieces_is_read_whole_and_dropped_whole(stage, client, monkeypatch):
    monkeypatch.setattr(large_rows, "PIECE_BYTES", 100)
    record = snapshots.read_stage(stage)
    first = snapshots.freeze(stage, record)
    assert first.pieces.count() > 1
    assert snapshots.freeze(stage, record) == first
    assert snapshots.thaw(Snapshot.objects.get()).judgements == record.judgements
    # As a crash leaves it.
    Snapshot.objects.update(digest="-1")
    first.pieces.last().delete()
    erase_person.erase(annotator("a"), with_answers=True)
    assert not Piece.objects.exists()

    snapshots.freeze(stage, record)
    client.get(f"{STUDY}results/")
    do_jobs()
    assert Report.objects.get().mark
    assert not Piece.objects.exists()


def test_columns_read_in_chunks_are_the_rows_that_the_orm_gives(stage, monkeypatch):
    monkeypatch.setattr(columns, "ROWS", 2)
    rows = Judgement.objects.order_by("pk")
    first, second, third, fourth, *_ = rows
    odd = {"why": 'a\x1f"b", \n报', "number": 0.1 + 0.2}
    rows.filter(pk=first.pk).update(annotator=None, lease=None, took=0.1 + 0.2, answer=odd)
    rows.filter(pk=second.pk).update(revision=1, assisted=True, created=WHOLE_SECOND)
    for judgement, micro in ((third, 2500), (fourth, 1_000_500)):
        created = judgement.lease.claimed + timedelta(microseconds=micro)
        rows.filter(pk=judgement.pk).update(created=created)

    assert snapshots.read_stage(stage).judgements == [
        JudgementRecord(
            *(x.item.key, x.answer, x.annotator and x.annotator.pseudonym, "person", 1, 0),
            *(x.created.timestamp(), x.assisted, x.seconds),
        )
        for x in rows.all()
    ]


def test_a_forms_jobs_make_no_record_for_each_judgement(stage, client, monkeypatch):
    """A million records would take seconds and hundreds of megabytes."""
    exclusions.exclude_judgement(Judgement.objects.first(), "Spam")
    monkeypatch.setattr(result_cache, "LARGE", 4)
    monkeypatch.delattr(JudgementTable, "_records")
    for path in (f"{STUDY}results/", f"{STAGE}people/", f"{STAGE}final/"):
        client.get(path)
    ANNOTATORS_LABELS.enqueue(stage)
    do_jobs()
    kinds = ("report", "conduct", "contested", "labels")
    assert dict(Job.objects.values_list("kind", "state")) == dict.fromkeys(kinds, "done")


def test_details_in_blocks_and_pieces_give_the_same_pages(stage, client, monkeypatch):
    def pages():
        Report.objects.update(final=False)
        report = current_report(stage.study, ProgressReporter())
        listed = client.get(f"{STUDY}results/?sort=0").context["page"]
        items = [client.get(f"{STUDY}results/form/{n}/") for n in range(5)]
        assert [x.status_code for x in items] == [404, 200, 200, 200, 404]
        assert [x.data for x in listed] == [x.context["item"] for x in items[3:0:-1]]
        grid = grid_of(report, report.sections[0]["grids"][0])
        agreement = client.get(f"{STUDY}agreement/").context["page"]
        return [x.data for x in listed], grid.cells, grid.judgements().change.tolist(), agreement

    whole = pages()
    assert [x["tallies"][0]["mean"] for x in whole[0]] == [5 / 3, 4 / 3, 1]
    monkeypatch.setattr(item_details, "BLOCK_ANSWERS", 6)
    monkeypatch.setattr(large_rows, "PIECE_BYTES", 60)
    assert pages() == whole
    assert Detail.objects.filter(section="form").count() == 2
    assert max(len(str(x.data)) for x in Detail.objects.all()) <= 60


def test_filters_agree_with_what_each_row_says(stage):
    rate(stage, "d", "333")
    withdraw_items.withdraw(Item.objects.get(key="i1"), "")
    exclusions.exclude_judgement(Judgement.objects.filter(item__key="i2").first(), "Spam")
    rows = list(search.find_judgements(stage, {}))
    for status, count in {"counted": 7, "excluded": 5, "surplus": 0}.items():
        found = list(search.find_judgements(stage, {"status": status}))
        assert (found, len(found)) == ([x for x in rows if x.standing == status], count)
    for state, key in {"finished": "i3", "unfinished": "i2"}.items():
        assert [x.key for x in search.find_items(stage, {"state": state})] == [key]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps its own statistics")
def test_sqlite_finds_an_items_judgements_by_the_item(stage):
    own = Judgement.objects.filter(item=Item.objects.first(), round=stage.round, status="counted")
    assert "item_id=?" in own.explain()
