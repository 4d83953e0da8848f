"""The methods section, the checklist, the datasheet and the instructions of an export."""

import json
import re
import shutil
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from analysis.exports.stage_totals import stage_facts
from analysis.exports.timing import by_enrolment, median_of
from analysis.paper import markdown
from analysis.paper.contract import Measure, MethodPaper, TaskDescription, method_papers
from analysis.paper.prose import agreement, references, wording
from annotation.crowd import exclusions
from annotation.design.terms import TYPING_NOTICE
from annotation.languages import Language
from annotation.lead_actions import open_stage
from annotation.models import Bonus, Judgement, Link, Payment
from annotation.payments.payroll import payees
from annotation.payments.rates import Rates
from annotation.tasktypes import TASK_TYPES
from manyvoices.registry import folder_of, installed_methods
from tests.support.exports import document
from tests.support.needs import lacking
from tests.support.paid import TERMS, Participant, enrolment, work
from tests.support.studies import Person, annotator

QUICK = ("--resamples", 0)
HOSTILE = r"50% & $x_1$ \input{a} <b>x</b> [a](http://a.example) *b* `c` | ``` 漢"
RENDER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render


def paper(folder):
    return {x.name: x.read_text("utf-8") for x in (folder / "paper").glob("*.*[dxb]")}


def tags(text):
    return set(re.findall(r"<(\w+)", RENDER(text)))


@pytest.fixture
def paid(make_form, write):
    """Three complete, of whom one is excluded. Three are turned away, and one withdraws."""
    write("known.csv", "id,use,text,gold\na,attention,Choose 1,1\nt,test,Test,1\n")
    age = {"key": "age", "kind": "number", "prompt": "How old are you?", "admit_from": 18}
    stage = make_form(
        **TERMS | {"consent": "Do you agree?", "questionnaire": [age], "links": ["prolific"]},
        **{"known": "known.csv", "attention_rate": 1, "per_item": 5, "contact": "Ada Lovelace"},
    )
    link = stage.links.get(kind=Link.Kind.PLATFORM)

    def come(name, consent=True, age=30):
        (person := Participant(link, name)).post(consent=consent)
        person.post(questionnaire={"age": age})
        return person

    for name, minutes in (("worker-1", 6), ("worker-2", 12), ("worker-3", 200)):
        come(name).rate(lambda text, name=name: 2 if text + name == "Text 2worker-1" else 1)
        work(link, name, minutes)
    come("worker-4", consent=False), come("worker-5", age=12)
    (failing := come("worker-6")).rate(lambda text: 3)
    failing.post(go_on=True), failing.rate(lambda text: 3)
    come("worker-7").rate()
    exclusions.withdraw(annotator("worker-7"), with_answers=True)
    exclusions.exclude_annotators([annotator("worker-3")], "worker-3 was careless")
    done = {"kind": "by_hand", "state": Payment.State.DONE, "count": 2, "amount": 1}
    payment = stage.payments.create(currency="GBP", **done)
    for name in ("worker-1", "worker-2"):
        own = {"enrolment": enrolment(name), "payment": payment}
        Bonus.objects.create(amount=Decimal("0.50"), currency="GBP", **own)
    return stage


@pytest.mark.slow
def test_a_paid_study_is_told_as_it_happened_and_its_copy_claims_less(paid, export, run):
    facts, rates = stage_facts(paid), Rates(paid, payees(paid), paid.terms.currency)
    times = {x.enrolment.pk: x.seconds for x in payees(paid) if x.seconds is not None}
    assert dict(by_enrolment(paid)) == pytest.approx(times, abs=0.01)
    assert facts["person_seconds"] == rates.seconds
    assert facts["people"]["completed"] == len(rates.completed)
    assert facts["pay"]["hourly"] == str(rates.hourly)
    assert facts["pay"]["hourly_with_bonuses"] == str(rates.with_bonuses)

    texts = paper(out := export(*QUICK, "--anonymous"))
    for said in (
        "The results rest on 4 judgements by 2 annotators, 2 for each item.",
        "7 people arrived from Prolific, of whom 4 answered at least one task",
        "6 agreed and 1 refused",
        "Later, 1 person withdrew",
        "turned away 1 person",
        "allowed two tries, and 1 failed",
        f"The reward for completing was £1.50, or £{rates.hourly} an hour at the median time.",
        "We paid bonuses totalling £1.00 to 2 people",
        "We excluded 1 annotator, with 2 judgements, for the reason “p-",
        "with the excluded judgements",
        "No intervals were computed.",
    ):
        assert said in texts["methods.md"]
    assert "£1.50" in texts["checklist.md"]
    assert "£1.50" in texts["datasheet.md"]
    assert f"Do you agree?\n\n{TYPING_NOTICE}" in texts["instructions.md"]
    everything = "".join(texts.values()) + json.dumps(document(out, "study.json"))
    for secret in ("worker-", "Lovelace", paid.token, paid.completion_code):
        assert secret not in everything
    assert "simulated" not in "".join(texts.values())

    run("ingest", out, "--study", "copy")
    again = export(*QUICK, study="copy")
    facts = document(again, "study.json")["stages"][0]["facts"]
    assert (facts["people"], facts["pay"], facts["known"]["test"]["passed"]) == (None, None, None)
    methods = paper(again)["methods.md"]
    assert "4 judgements by 2 annotators" in methods
    assert f"{wording.GAP}: recruitment, consent, pay" in methods
    assert not re.search("arrived|agreed|£|failed", methods)


@pytest.mark.method("corrections")
def test_a_simulation_says_so_first_and_cites_only_what_it_used(simulated, export):
    simulated("closest-gold")
    texts = paper(export(*QUICK, "--withhold-test"))
    assert texts["methods.md"].startswith(
        "# Methods\n\nThe annotators in this study were simulated"
    )
    assert "66 judgements by 2 simulated annotators" in texts["methods.md"]
    assert "(Dahlmeier and Ng, 2012)" in texts["methods.md"]
    keys = set(re.findall(r"^@\w+\{(\w+),", texts["references.bib"], re.MULTILINE))
    assert keys == set(re.findall(r"\\cite\{(\w+)\}", texts["methods.tex"]))
    assert {"rozovskaya2021good", "manyvoices"} <= keys
    assert not keys & {"nenkova2004evaluating", "efron1993bootstrap"}
    assert texts["checklist.md"].count("Not applicable") == 5
    assert texts["datasheet.md"].count("**4.3.11**") == 9


def test_peoples_text_stays_text_in_every_version(make_form, export, tmp_path):
    question = {"key": "score", "kind": "scale", "prompt": HOSTILE, "labels": [HOSTILE, "b"]}
    keys = {"title": f"{HOSTILE}\n\n- x", "questions": [question], "per_item": 2}
    stage = make_form(**keys)
    Person(stage).rate()
    make_form(**keys, instructions=f"```\n# {HOSTILE}")
    Person(stage).rate()
    make_form(**keys, instructions="Never used")
    exclusions.exclude_judgement(Judgement.objects.earliest("pk"), HOSTILE)
    stage.study.language = "es"
    stage.study.save()

    texts = paper(out := export(*QUICK))
    for name in ("methods.md", "checklist.md", "datasheet.md", "instructions.md"):
        assert tags(texts[name]) <= {"h1", "h2", "h3", "p", "strong", "pre", "code"}
    assert "1 under version 1 and 2 under version 2" in texts["methods.md"]
    assert "No consent is recorded for 2 people" in texts["methods.md"]
    shown = texts["instructions.md"]
    assert Language("es")(TASK_TYPES["form"].instructions) in shown
    assert f"````text\n```\n# {HOSTILE}\n````" in shown
    assert shown.count("No annotator answered under it.") == 1

    if not shutil.which("pdflatex"):
        lacking("Install texlive-latex-recommended.")
    body = r"\input{methods}\bibliographystyle{plain}\bibliography{references}"
    main = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (out / "paper" / "draft.tex").write_text(main, "utf-8")
    for command in (["pdflatex", "-halt-on-error", "-draftmode", "draft"], ["bibtex", "draft"]):
        done = subprocess.run(command, cwd=out / "paper", capture_output=True, input=b"")
        assert done.returncode == 0, done.stdout


def test_imported_and_model_made_labels_are_not_told_as_work_done_here(run, db, write, export):
    said = {"result": [{"from_name": "tone", "type": "choices", "value": {"choices": ["a"]}}]}
    annotations = [said | {"completed_by": n} for n in (1, 2)]
    task = {"id": 1, "data": {"text": "x"}, "annotations": annotations, "predictions": [said]}
    run("ingest", write("labels.json", json.dumps([task])), "--study", "study")
    methods = paper(export(*QUICK))["methods.md"]
    assert "2 judgements by 2 annotators" in methods
    assert "collected elsewhere and imported" in methods
    assert "Models gave 1 label" in methods
    assert "was analysed with" in methods


def test_a_pilot_is_told_apart_from_a_main_round_that_has_not_begun(make_form, export):
    stage = make_form(opened=False, **TERMS)
    assert "no judgements in its main round" in paper(export(*QUICK))["methods.md"]
    open_stage.start_pilot(stage, 1, 1)
    Person(stage).rate()
    methods = paper(export(*QUICK))["methods.md"]
    assert "A pilot (1 judgement of 1 item by 1 annotator)" in methods
    assert "results rest on" not in methods


def test_a_later_task_type_gets_a_general_paragraph(make_stage, export, monkeypatch):
    monkeypatch.delitem(method_papers("collect")[0].tasks, "collect")
    Person(make_stage()).finish()
    methods = paper(export(*QUICK))["methods.md"]
    assert f"The task was “Collect answers”. **[{wording.GAP}: what annotators did" in methods


def test_a_method_that_gives_only_a_sentence_a_name_and_a_citation_gets_a_paper(
    make_stage, export, monkeypatch, tmp_path
):
    (tmp_path / "references.bib").write_text(
        '@misc{first-etal-2020,\n  Author = "A. First and\n    B. Second",\n\n  year = 2020\n}\n'
    )
    monkeypatch.setattr(references, "folder_of", lambda name: tmp_path)
    monkeypatch.setattr(references, "library", references.library.__wrapped__)
    own = MethodPaper(
        tasks={"collect": TaskDescription(f"list things {wording.cite('first-etal-2020')}")},
        measures={"raw_agreement": Measure("Overlap of lists")},
    )
    for name, value in vars(own).items():
        monkeypatch.setitem(vars(method_papers("collect")[0]), name, value)
    stage = make_stage()
    Person(stage).finish()
    Person(stage).finish()
    folder = export(*QUICK)
    texts = paper(folder)
    assert "The task was to list things (First and Second, 2020)." in texts["methods.md"]
    assert r"list things~\cite{first-etal-2020}." in texts["methods.tex"]
    assert "@misc{first-etal-2020," in texts["references.bib"]
    [table] = folder.glob("tables/*-others.tex")
    assert "Overlap of lists" in table.read_text("utf-8")


def test_the_library_holds_what_the_texts_cite_and_no_more():
    files = [*Path(agreement.__file__).parents[1].rglob("*.py")]
    files += [x for name in installed_methods() for x in folder_of(name).glob("paper.py")]
    sources = (x.read_text("utf-8") for x in files)
    keys = {key for text in sources for key in re.findall(r"cite\(['\"](\w+)", text)}
    assert keys == references.library().keys() - {references.SOFTWARE}
    assert references.short("ranjit2024oath") == "Ranjit et al., 2024"


@pytest.mark.parametrize(
    "text", [HOSTILE, "# a", "1. a", "- a", "---", "> a", "&amp; ~~a~~ _a_ a_b", "![a](b)", "a\\"]
)
def test_escaped_markdown_reads_as_it_was_typed(text):
    [_, inline, _] = MarkdownIt("commonmark").enable("strikethrough").parse(markdown.escape(text))
    assert [(x.type, x.content) for x in inline.children] == [("text", text)]
    assert RENDER(f"| a |\n|---|\n| {markdown.escape(text)} |").count("<td>") == 1


@pytest.mark.parametrize(
    ("counts", "middle"), [({}, None), ({3: 1}, 3), ({1: 2, 4: 2}, 2.5), ({9: 1, 1: 1, 2: 1}, 2)]
)
def test_a_median_comes_from_counts(counts, middle):
    assert median_of(counts) == middle
