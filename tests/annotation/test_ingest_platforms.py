import json
from datetime import UTC, datetime

import pytest

from annotation.models import Item, Judgement, Stage, Task
from manyvoices.errors import InputError
from projects.models import Annotator, Identity, Study


@pytest.fixture
def ingest(db, run, write):
    def ingest(content, *options):
        text = content if isinstance(content, str) else json.dumps(content)
        return run("ingest", write("export", text), "--study", "study", *options).err

    return ingest


def answers(kind="person"):
    return [x.answer for x in Judgement.objects.filter(annotator__kind=kind).order_by("pk")]


def test_mturks_workers_get_pseudonyms_and_never_reach_an_export(ingest, run, tmp_path):
    batch = (
        "HITId,WorkerId,AssignmentStatus,SubmitTime,Input.text,Answer.tone.glad,Answer.tone.sad,"
        "Answer.me,Answer.why,Approve,Reject\n"
        "H1,A1SECRET,Approved,Thu Sep 22 21:47:22 PDT 2016,Hi,true,false,A1SECRET,{}\n"
        "H1,A2SECRET,Submitted,Wed Jan 24 09:49:26 PST 2018,Hi,false,true,A2SECRET,dull\n"
        "H1,A3SECRET,Rejected,Wed Jan 24 09:49:26 PST 2018,Hi,false,true,A3SECRET,x\n"
    )
    assert "rejected assignments (1): 'row 4'" in ingest(batch)
    ingest(batch)
    assert answers() == [{"tone": "glad"}, {"tone": "sad", "why": "dull"}]
    assert Judgement.objects.first().created == datetime(2016, 9, 23, 4, 47, 22, tzinfo=UTC)
    assert Item.objects.get().fields == {"text": "Hi"}
    assert {x.identity.outside_id for x in Annotator.objects.all()} == {"A1SECRET", "A2SECRET"}
    run("export", "study", "--data-only", "--out", tmp_path / "out")
    files = [x for x in (tmp_path / "out").rglob("*") if x.is_file()]
    assert files
    assert not any(b"SECRET" in x.read_bytes() for x in files)


def test_mturks_crowd_forms_are_unpacked(ingest):
    form = json.dumps([{"Topic": {"label": "Food"}, "tags": {"a": True, "b": True}}])
    ingest(f'hit_id,worker_id,Answer.taskAnswers\nH1,W1,"{form.replace(chr(34), chr(34) * 2)}"\n')
    assert answers() == [{"topic": "Food", "tags": ["a", "b"]}]


def result(name, type_, **value):
    return {"from_name": name, "to_name": "shown", "type": type_, "value": value}


def annotation(email, *results, **more):
    return {"completed_by": {"id": 1, "email": email}, "result": results, **more}


def test_label_studios_results_become_questions_and_predictions_stay_a_models(ingest):
    def cat(start):
        return result("ner", "labels", start=start, end=start + 3, text="cat", labels=["Pet"])

    tone = result("tone", "choices", choices=["Glad"])
    others = [result("stars", "rating", rating=4), result("n", "number", number=2.5)]
    others += [result("why", "textarea", text=["a", "b"]), result("box", "rectanglelabels", x=1)]
    task = {
        "id": 7,
        "data": {"Body": "😀\r\na cat", "source": "web"},
        "annotations": [
            annotation("a@x.example", tone, cat(6), *others),
            annotation("b@x.example", tone, cat(5)),
            annotation("c@x.example", tone),
            annotation("d@x.example", tone, was_cancelled=True),
        ],
        "predictions": [
            {"model_version": "v1", "result": [result("tone", "choices", choices=["Sad"])]}
        ],
    }
    notes = ingest([task, {"id": 8, "data": {"Body": "x"}, "annotations": []}])
    for passed in ("cancelled annotations", "'rectanglelabels'", "nobody judged (1): '8'"):
        assert passed in notes
    marked = {"tone": "Glad", "ner": [{"start": 4, "end": 7, "text": "cat", "label": "Pet"}]}
    assert answers() == [
        marked | {"stars": 4, "n": 2.5, "why": "a\nb"},
        marked,
        {"tone": "Glad", "ner": []},
    ]
    assert answers("model") == [{"tone": "Sad"}]
    stage = Stage.objects.get()
    assert (stage.round.judgements.count(), stage.round.per_item) == (3, 3)
    assert (Task.objects.get().places, Identity.objects.count()) == (0, 3)
    assert not Annotator.objects.filter(pseudonym__contains="@").exists()

    task["annotations"] = [annotation("a@x.example", cat(1))]
    with pytest.raises(InputError, match="record 1: no text of the task has 'cat' from 1 to 4"):
        ingest([task])


def test_label_studios_flat_exports_are_read_too(ingest):
    row = {"id": 1, "text": "a cat", "lead_time": 2.5, "created_at": "2024-01-30T02:40:43Z"}
    mark = {"start": 2, "end": 5, "text": "cat", "labels": ["Pet"]}
    ingest(
        [
            row | {"annotation_id": 1, "annotator": "a@x", "tone": "Glad", "ner": [mark]},
            row | {"annotation_id": 2, "annotator": "b@x", "tone": {"choices": ["Glad", "Sad"]}},
        ]
    )
    assert [(x["tone"], len(x["ner"])) for x in answers()] == [(["Glad"], 1), (["Glad", "Sad"], 0)]
    assert Identity.objects.count() == 2


def test_lewidis_splits_groups_and_other_annotations(ingest):
    def split(name):
        info = {"annotators group": "g1,g2", "other annotations": {"is rude": "1,0"}}
        item = {"text": name, "annotators": "Ann1,Ann2", "annotations": "0,1", "split": name}
        return {"1": item | {"soft_label": {"0": 0.5, "1": 0.5}, "other_info": info}}

    for name in ("train", "dev", "dev"):
        ingest(split(name))
    assert answers() == [{"label": "0", "is_rude": "1"}, {"label": "1", "is_rude": "0"}] * 2
    assert [x.key for x in Item.objects.order_by("pk")] == ["1", "dev-1"]
    ingest({"Ann2": {"Age": 30}})
    assert Annotator.objects.get(pseudonym="Ann2").attributes == {"group": "g2", "age": "30"}
    with pytest.raises(InputError, match="item 2: has 1 annotations by 2 annotators"):
        ingest({"2": {"annotators": "Ann1,Ann2", "annotations": "0"}})


@pytest.mark.parametrize(
    ("name", "items", "judgements", "key", "first"),
    [
        ("formats/mturk_batch_minimal.csv", 7, 63, "output", "E"),
        ("formats/mturk_batch_full_columns.csv", 14, 20, "targethighlights", "7 8 9 10"),
        ("formats/labelstudio_choices.json", 1, 1, "uri_selection", 'Yes " "" \n \t \t а б в'),
        ("subjective/lewidi_paraphrase.json", 400, 1600, "label", -3),
        ("agreement/sets_9x2.csv", 9, 18, "label", []),
    ],
    ids=range(5),
)
def test_real_files(db, run, data, name, items, judgements, key, first):
    run("ingest", data / name, "--study", "study")
    assert (Item.objects.count(), len(answers()), answers()[0][key]) == (items, judgements, first)


def test_an_export_with_nothing_readable_says_what_it_has(db, run, data):
    with pytest.raises(InputError, match="has only results of the type 'polygonlabels'"):
        run("ingest", data / "formats/labelstudio_community_2024.json", "--study", "study")
    assert not Study.objects.exists()


def mturk_batch(hit, worker, texts=("Fine", "Dull")):
    rows = (f"{hit}{n},{hit}{worker}{n},{worker},{text},x{n}\n" for n, text in enumerate(texts))
    return "HITId,AssignmentId,WorkerId,Input.text,Answer.tone\n" + "".join(rows)


def items_and_counts():
    return [(x.key, x.judgements.count()) for x in Item.objects.order_by("pk")]


def test_a_second_batch_with_the_same_inputs_judges_the_same_items(ingest):
    ingest(mturk_batch("A", "W1"))
    second = mturk_batch("B", "W2", ("Dull", "New", "Fine"))
    assert "the stage has 2 items under other ids" in ingest(second)
    ingest(second)
    assert items_and_counts() == [("A0", 2), ("A1", 2), ("B1", 1)]


def test_hits_that_were_once_imported_apart_stay_apart(ingest):
    both = mturk_batch("A", "W1") + mturk_batch("B", "W2").partition("\n")[2]
    ingest(both, "--item", "HITId")
    ingest(both)
    assert items_and_counts() == [("A0", 1), ("A1", 1), ("B0", 1), ("B1", 1)]


def test_tasks_of_another_installation_are_matched_by_their_files(ingest):
    def export(who, prefix, pictures):
        chosen = annotation(who, result("pet", "choices", choices=["Cat"]))
        paths = (f"/data/upload/{prefix}-{x}.jpg" for x in pictures)
        return [
            {"id": n, "data": {"image": x}, "annotations": [chosen]} for n, x in enumerate(paths)
        ]

    ingest(export("a@x.example", "1/0123abcd", "pq"))
    ingest(export("b@x.example", "4/4567cdef", "q"))
    assert items_and_counts() == [("0", 1), ("1", 2)]


def survey(*texts, first=0):
    tags = ",".join(f"Q{n}" for n in range(len(texts)))
    answers = ",".join("1" for _ in texts)
    rows = "".join(f"2025-01-31,192.0.2.7,R_{first + n},{answers}\n" for n in range(2))
    return f"EndDate,IPAddress,ResponseId,{tags}\nEnd,IP,Response ID,{','.join(texts)}\n{rows}"


def test_a_second_survey_with_other_texts_under_the_same_tags_adds_items(ingest):
    ingest(survey("Cats purr.", "Dogs bark.", "Cows low."))
    for _ in range(2):
        ingest(survey("Bees hum.", "Owls hoot.", "Cats purr.", first=2))
    found = {x.fields["text"]: x.judgements.count() for x in Item.objects.all()}
    assert found == dict.fromkeys(["Dogs bark.", "Cows low.", "Bees hum.", "Owls hoot."], 2) | {
        "Cats purr.": 4
    }
    assert not Annotator.objects.filter(pseudonym__startswith="R_").exists()


def test_a_prodigy_task_that_came_in_as_a_plain_tables_row_is_the_same_item(ingest):
    ingest("text,label\nRain all week,accept\n", "--item", "text")
    ingest([{"text": "Rain all week", "label": "RAIN", "_task_hash": 7, "answer": "accept"}])
    assert items_and_counts() == [("Rain all week", 1)]


def test_a_doccano_file_that_came_in_without_its_user_is_not_counted_twice(ingest):
    ingest("id,text,label\n1,Hi,glad\n2,Oh,sad\n")
    ingest("id,text,label,Comments\n1,Hi,glad,\n2,Oh,sad,\n")
    assert items_and_counts() == [("1", 1), ("2", 1)]
