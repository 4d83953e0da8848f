"""How much of ROUGE's and BERTScore's alignment joins the same content unit."""

import sys

import pytest
from django.test import Client

from analysis.stored_results.reports import latest_report
from annotation.lead_actions import withdraw_items
from annotation.lineage.result_files import write_result
from annotation.models import Item
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.pyramids import alignment
from manyvoices.scoring.pyramids.alignment import MarkedSummary, TokenLink
from manyvoices.text_metrics.bertscore import Encoder, compare
from methods.pyramids import bertscore_job
from methods.pyramids.report.alignment import document_of, drawing
from projects.models import Job, Study
from tests.support.ducview import pan
from tests.support.exports import document
from tests.support.needs import SMALL_ENCODER, need_the_extra
from tests.support.pages import colleague, do_jobs

# Of the three words that a reference has too, only "Rain" is of the same unit there.
PAN = pan("Rain <b> hard. Leaves fell.", {"7": ["Rain <b> hard"], "0": ["Leaves fell"]})
PAGE = "/studies/study/results/marks/1/alignment/"


@pytest.fixture
def study(lead, run, write):
    run("ingest", write("d.a.pan", PAN), "--study", "study")
    run("report", "study")


def test_a_repeated_word_is_paired_within_its_unit_and_once():
    reference = MarkedSummary("the cat, the dog", [(0, 7, 1), (9, 16, 2)])
    summary = MarkedSummary("The dog dog", [(0, 7, 2)])
    assert alignment.rouge_links(reference, summary) == [
        TokenLink((9, 12), (0, 3), 1),
        TokenLink((13, 16), (4, 7), 1),
    ]
    assert alignment.share([reference], summary, alignment.rouge_links) == 1
    assert alignment.share([reference], MarkedSummary("bird", []), alignment.rouge_links) is None


def test_a_drawing_has_a_row_for_each_piece_of_a_word():
    texts = MarkedSummary("unkind cats", [(0, 6, 1)]), MarkedSummary("kind", [(0, 4, 1)])
    links = [TokenLink((2, 6), (0, 4), 0.9), TokenLink((7, 11), (0, 0), 0.2)]
    found = drawing(*texts, links, [alignment.word_places(x.text) for x in texts], [{}])
    assert [[x["text"] for x in own] for own in found["columns"]] == [
        ["un", "kind", "cats"],
        ["kind"],
    ]
    assert [(x["left"], x["right"], x["same"]) for x in found["lines"]] == [(1, 0, True)]


def test_the_pages_and_the_command_give_rouges_share(study, client, run, write):
    output = run("score", "pyramid", write("d.a.pan", PAN), "--alignment", "rouge", "--json")
    assert output.result("rouge1_same_unit")["value"] == pytest.approx(1 / 3)
    reported = run("report", "study", "--json").result("rouge1_same_unit")
    assert reported["value"] == pytest.approx(1 / 3)
    results = client.get("/studies/study/results/").text
    assert "<b>33.3%</b>" in results
    assert PAGE in results
    assert f"{PAGE}?summary=1" in client.get(PAGE.removesuffix("alignment/")).text
    first, second = (client.get(PAGE, {"reference": x, "summary": "x"}).text for x in (1, 2))
    assert "Here <b>50%</b>" in first
    assert (first.count("<path d="), first.count('<path class="same"')) == (1, 1)
    assert "Here <b>0%</b>" in second
    assert not Job.objects.filter(kind="alignment").exists()


def test_a_study_of_votes_says_that_it_has_no_spans(lead, client, run, write):
    run("ingest", write("v.csv", "system,document,unit,label\na,d,0,1\n"), "--study", "study")
    run("report", "study")
    for path in ("/studies/study/results/", PAGE.replace("marks", "lite")):
        assert "This stage has no spans for that: people said whether" in client.get(path).text


def test_only_an_editor_asks_for_bertscore_and_a_lack_is_told(study, client, monkeypatch):
    viewer = colleague(Study.objects.get())
    assert viewer.get(PAGE).status_code == 200
    assert viewer.post(PAGE, {"model": 0}).status_code == 403
    assert Client().get(PAGE).status_code == 302
    assert client.post(PAGE, {"model": SMALL_ENCODER}).status_code == 400
    monkeypatch.setitem(sys.modules, "torch", None)
    client.post(PAGE, {"model": 0})
    do_jobs()
    page = client.get(PAGE).text
    assert "BERTScore needs the models extra" in page
    assert "This server lacks the models extra" in page


def test_bertscores_share_is_reported_and_exported_until_its_document_is_withdrawn(
    study, client, run, tmp_path
):
    # With links in storage, as an earlier job leaves them, the job does not load the model.
    own = Study.objects.get()
    marked = document_of(latest_report(own).details.get(section="marks").data)
    links = [alignment.rouge_links(x, marked.summaries[0][0]) for x in marked.references]
    kept = {"settings": {"model": "stored"}, "links": links}
    write_result(own, bertscore_job._links_name(own, "stored", marked), kept)
    bertscore_job.enqueue_alignment(own, "marks", "stored")
    do_jobs()
    reported = run("report", "study", "--json").result("bertscore_same_unit")
    assert reported["value"] == pytest.approx(1 / 3)
    run("export", "study", "--out", tmp_path / "out")
    assert reported in document(tmp_path / "out", "results.json")["results"]
    assert "BERTScore's links need its model" in run("verify", tmp_path / "out").err

    withdraw_items.withdraw(Item.objects.get(stage__key="marks"), "Broken.")
    assert "bertscore_same_unit" not in run("report", "study", "--json").out


@pytest.mark.slow
def test_bertscores_links_are_its_recall():
    need_the_extra()
    encode, texts = Encoder(SMALL_ENCODER, ProgressReporter()), ("  🙂 Cats sleep", "sleeping cats")
    links = alignment.bertscore_links(encode, texts[:1], texts[1:])[texts]
    assert sum(x.weight for x in links) / 3 == pytest.approx(compare(*encode(texts[::-1]))[1], 1e-4)
    words = [(texts[0][slice(*x.reference)], texts[1][slice(*x.summary)]) for x in links]
    assert words[1:] == [("Cats", "cats"), ("sleep", "sleeping")]


@pytest.mark.slow
def test_a_job_adds_bertscore_as_the_command_does(study, client, run, write, monkeypatch):
    need_the_extra()
    monkeypatch.setenv("MANYVOICES_BERTSCORE", SMALL_ENCODER)
    assert "Aligning with BERTScore" in client.post(PAGE, {"model": 0}, follow=True).text
    do_jobs()
    page = client.get(PAGE, {"metric": "bertscore"})
    output = run("score", "pyramid", write("d.a.pan", PAN), "--alignment", "bertscore", "--json")
    assert page.context["made"]["result"] == output.result("bertscore_same_unit")
    assert 0 < page.context["shown"]["share"] < 1
    assert "of BERTScore's weight" in page.text

    run("ingest", write("d.b.pan", pan()), "--study", "study")
    run("report", "study")
    page = client.get(PAGE, {"metric": "bertscore"}).text
    assert "newer data than this figure" in page
    assert "of ROUGE-1's weight" in page
