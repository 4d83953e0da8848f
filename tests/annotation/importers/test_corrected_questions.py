"""A lead corrects the questions that an import guessed, and the answers stay in the results."""

import json

import pytest

from annotation.crowd.adjudication import set_final_answer
from annotation.models import Judgement, Stage
from annotation.stages.final_answers import final_answers, readable_ruling
from manyvoices.errors import InputError
from tests.support.browsing import press
from tests.support.exports import rows
from tests.support.imports import table
from tests.support.pages import do_jobs, edit

NUMBERS = (2, 3, 3, 3, 5, 4, 2, 2)
WORDS = ("tepid", "warm", "warm", "warm", "boiling", "steaming", "tepid", "tepid")
ORDER = ["icy", "tepid", "warm", "steaming", "boiling"]
SCALE = {"kind": "scale", "min": 1, "max": 5}


@pytest.fixture
def load(run, write):
    def load(question, *options):
        stage = {"key": "labels", "type": "form", "show": [], "per_item": 2}
        stage["questions"] = [{"key": "label"} | question]
        file = write("study.yaml", json.dumps({"study": "study", "stages": [stage]}))
        return run("load", file, *options).err

    return load


@pytest.fixture
def results(run):
    def results(study="study"):
        found = run("report", study, "--json").json["results"]
        return {(x["question"], x["measure"], x["subject"]): x["value"] for x in found}

    return results


def mean(results):
    return results()["label", "mean", None]


@pytest.mark.parametrize(
    ("labels", "changes"),
    [
        (NUMBERS, [SCALE]),
        (NUMBERS, [SCALE | {"max": 9}, {"kind": "number"}, SCALE]),
        (NUMBERS, [SCALE | {"labels": ORDER[::-1]}, SCALE | {"labels": ORDER}]),
        (WORDS, [SCALE | {"labels": ORDER}]),
        (WORDS, [SCALE | {"labels": x} for x in (ORDER[::-1], ORDER, list("abcde"))]),
        (WORDS, [{"kind": "scale", "labels": ORDER[1:]}, SCALE | {"labels": ORDER}]),
        (
            WORDS,
            [{"kind": "choices", "options": ORDER}, {"kind": "text"}, SCALE | {"labels": ORDER}],
        ),
    ],
)
def test_the_results_are_those_of_a_scale_that_was_right_at_first(
    ingest, load, results, make_form, labels, changes
):
    make_form(4, "built", questions=[{"key": "label"} | SCALE], per_item=2)
    ingest(table(*NUMBERS).replace("i0", "i4"), study="built")
    ingest(table(*labels))
    stored = list(Judgement.objects.values())
    for question in changes:
        assert "apart" not in load(question)
    found, wanted = results(), results("built")
    assert found.keys() == wanted.keys()
    for measure in ("mean", "alpha"):
        assert found["label", measure, None] == pytest.approx(wanted["label", measure, None])
    assert list(Judgement.objects.values()) == stored


def test_two_numbers_become_a_scale_and_a_scale_a_choice(ingest, load, results):
    ingest(table(2, 3, 3, 3))
    load(SCALE)
    assert mean(results) == 2.75
    load({"kind": "choice", "options": ["2", "3"]})
    assert results()["label", "share", "3"] == 0.75


def test_an_answer_follows_its_word_when_a_scale_of_words_is_reversed(
    ingest, load, results, run, tmp_path
):
    ingest(table(*WORDS))
    first, stage = Judgement.objects.first(), Stage.objects.get()
    set_final_answer(first.item, first.answer, first.protocol)
    load(SCALE | {"labels": ORDER})
    load(SCALE | {"labels": ORDER[::-1]})
    assert mean(results) == 3
    stage.refresh_from_db()
    [ruling] = final_answers(stage).values()
    assert readable_ruling(stage, ruling) == [("label", "4 · tepid")]
    run("export", "study", "--out", out := tmp_path / "out", "--data-only")
    assert [x["value"] for x in rows(out, "codings")][:2] == ["4", "3"]
    assert rows(out, "judgements")[0]["answer"] == {"label": "tepid"}
    run("ingest", out, "--study", "copy")
    assert results("copy") == results()


def test_the_table_is_still_known_after_its_words_were_ordered(ingest, load):
    ingest(table(*WORDS))
    load(SCALE | {"labels": ORDER})
    assert "already has 8" in ingest(table(*NUMBERS))


def test_a_scale_of_words_that_the_import_ordered_can_be_corrected(ingest, load, results):
    words = table("Agree", "Agree", "Disagree", "Strongly agree", "Neutral", "Agree")
    ingest(words)
    order = ["Strongly agree", "Agree", "Neutral", "Disagree", "Strongly disagree"]
    load(SCALE | {"labels": order})
    assert mean(results) == pytest.approx(14 / 6)
    assert "corrected 1 judgement" in ingest(words.replace("Neutral", "Strongly disagree"))
    assert mean(results) == pytest.approx(16 / 6)


def test_a_word_that_is_left_off_the_scale_is_asked_about_first(ingest, load, results):
    ingest(table(*WORDS, "unsure", "unsure"))
    with pytest.raises(InputError, match=r"no place for 'unsure', so 2 answers .* --set-aside"):
        load(SCALE | {"labels": ORDER})
    assert Stage.objects.get().protocols.count() == 1
    load(SCALE | {"labels": ORDER}, "--set-aside")
    assert mean(results) == 3
    load(SCALE | {"labels": ORDER, "prompt": "How hot?"})
    load({"kind": "choice", "options": [*ORDER, "unsure"]})
    assert results()["label", "share", "unsure"] == pytest.approx(0.2)


@pytest.mark.parametrize(
    "question", [SCALE | {"max": 4}, {"kind": "rank", "options": ORDER}, SCALE | {"key": "other"}]
)
def test_a_change_that_sets_all_answers_apart_is_asked_about_first(
    ingest, load, results, lead, client, question
):
    ingest(table(*NUMBERS))
    with pytest.raises(InputError, match="8 answers to 'label' would no longer count"):
        load(question)
    stage, questions = Stage.objects.get(), [{"key": "label"} | question]
    for then in (None, "save"):
        reply = edit(client, stage, lambda values: values.update(questions=questions), then)
        assert ("8 answers" in reply["warning"], "next" in reply) == (True, False)
    path = "/api/v1/studies/study/stages/labels/"
    for agreed, status in ((False, 400), (True, 200)):
        sent = {"questions": questions, "set_aside": agreed}
        assert client.patch(path, sent, "application/json").status_code == status
    load(SCALE)
    assert mean(results) == 3


def test_gold_words_still_name_their_points(ingest, load, run):
    ingest(table(*WORDS, head="item,annotator,label,gold\n", extra=",warm"))
    load(SCALE | {"labels": ORDER})
    assert "gold" not in run("report", "study").err


def test_words_are_ordered_from_the_results_page(ingest, visit_as_lead, results):
    ingest(table("low", "low", "mid", "top", "top", "top", "what", "low"))
    results()
    do_jobs()
    page = visit_as_lead("/studies/study/results/")
    page.get_by_role("link", name="Put these in order").click()
    page.get_by_role("button", name="Remove this option").last.click()
    page.get_by_role("button", name="Move this option up").nth(1).click()
    press(page, "Make them a scale")
    page.get_by_text("would have no place for 'what'").wait_for()
    press(page, "Save")
    page.get_by_text("Not saved yet").wait_for()
    page.get_by_label("Go ahead").check()
    press(page, "Save")
    page.get_by_text("This is version 2").wait_for()
    [question] = Stage.objects.get().protocol.settings["questions"]
    assert question["labels"] == {"1": "mid", "2": "low", "3": "top"}
    assert mean(results) == 2.25


@pytest.mark.method("ratings")
def test_a_systems_words_follow_the_scale_too(ingest, load, run, write, results):
    ingest(table(*WORDS) + "i0,r2,unsure\n")
    ratings = "".join(f"i{n},{word}\n" for n, word in enumerate(WORDS[::2]))
    run("outputs", "study", write("words.csv", f"item,label\n{ratings}i0,unsure\n"))
    load(SCALE | {"labels": ORDER[::-1]}, "--set-aside")
    load(SCALE | {"labels": ORDER})
    ratings = "".join(f"i{n},{number}\n" for n, number in enumerate(NUMBERS[::2]))
    run("outputs", "study", write("numbers.csv", f"item,label\n{ratings}"))
    found = results()
    of_numbers = {key[1]: value for key, value in found.items() if key[2] == "numbers"}
    assert of_numbers
    assert {key[1]: value for key, value in found.items() if key[2] == "words"} == of_numbers
