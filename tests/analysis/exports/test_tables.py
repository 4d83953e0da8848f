import csv
import io
import json
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from analysis.exports.sinks import open_sinks
from analysis.exports.writer_process import subprocess_sinks
from manyvoices.files.json_records import cell_text
from manyvoices.files.writers import escape_formula
from tests.support import exports
from tests.support.exports import contents
from tests.support.studies import Person, let_leases_lapse


def tables(folder, name):
    with (folder / f"{name}.csv").open(encoding="utf-8", newline="") as file:
        twin = list(csv.DictReader(file))
    return list(map(json.loads, (folder / f"{name}.jsonl").read_bytes().splitlines())), twin


def test_every_judgement_is_exported_with_its_status_under_a_pseudonym(make_stage, run, tmp_path):
    stage = make_stage(per_item=1)
    late_task = (late := Person(stage, "outside-late")).post()
    let_leases_lapse()
    task = (person := Person(stage, "outside-prompt")).post()
    person.answer(task, "tea")
    person.answer(task, ' 报, "x"\n', revise=True)
    late.answer(late_task, "=1+1")
    run("export", "study", "--data-only", "--out", out := tmp_path / "out")

    rows, twin = tables(out, "judgements")
    assert [(x["stage"], x["item"], x["status"], *x["answer"]["answers"]) for x in rows] == [
        ("answers", "q1", "superseded", "tea"),
        ("answers", "q1", "counted", ' 报, "x"\n'),
        ("answers", "q1", "surplus", "=1+1"),
    ]
    assert rows[0]["annotator"] == rows[1]["annotator"] != rows[2]["annotator"]
    assert [json.loads(x["answer"]) for x in twin] == [x["answer"] for x in rows]
    written = "".join(path.read_text("utf-8") for path in out.iterdir())
    assert "报" in written
    assert "outside" not in written
    assert stage.token not in written


@pytest.mark.method("commonsense")
def test_ids_stay_as_imported_and_cannot_run_in_a_spreadsheet(db, run, write, tmp_path):
    write("q.csv", "id,question,source\n007,NA,book\n7,null,\n=cmd(),0,\n")
    run("load", write("s.yaml", "study: s\nstages: [{key: a, type: collect, items: q.csv}]"))
    run("export", "s", "--data-only", "--keep-column", "source", "--out", out := tmp_path / "out")
    rows, twin = tables(out, "items")
    assert [(x["item"], x["fields"]["question"]) for x in rows] == [
        *(("007", "NA"), ("7", "null"), ("=cmd()", "0"))
    ]
    assert (rows[0]["fields"]["source"], rows[0]["private"]) == ("book", ["source"])
    assert [x["item"] for x in twin] == ["007", "7", "'=cmd()"]


def test_the_download_has_the_same_files_and_marks_simulated_rows(make_stage, run, lead, client):
    make_stage(per_item=2)
    run("simulate", "study")
    archive = zipfile.ZipFile(io.BytesIO(b"".join(client.get("/studies/study/data.zip"))))
    assert "results.json" not in archive.namelist()
    rows = map(json.loads, archive.read("judgements.jsonl").splitlines())
    assert [row["annotator_kind"] for row in rows] == ["simulated"] * 2


def test_codings_distributions_and_labels_are_of_what_counts(make_form, export, lead, client):
    questions = [
        {"key": "score", "kind": "scale", "min": -2, "max": 2},
        {"key": "tags", "kind": "choices", "options": ["=a", "b"]},
        {"key": "pick", "kind": "choice", "options": ["x", "y"]},
    ]
    stage = make_form(1, questions=questions, per_item=9)
    for name, score, tags, pick in zip(
        "abc", (-2, -1, 2), (["=a"], ["=a", "b"], ["b"]), "xyy", strict=True
    ):
        Person(stage, name).give(score=score, tags=tags, pick=pick)
    first, _, last = stage.round.judgements.order_by("pk")
    client.post(f"/studies/study/judgements/{last.pk}/exclude/", {"reason": "c was asleep"})

    out = export("--data-only")
    assert [x["value"] for x in tables(out, "codings")[1]] == ["-2", "'=a", "x", "-1", "'=a|b", "y"]
    shares = {(x["variable"], x["value"]): x["share"] for x in exports.rows(out, "distributions")}
    assert (shares["tags", "=a"], shares["tags", "b"], shares["score", "-2"]) == (1, 0.5, 0.5)
    assert [(x["label"], x["method"], x["tied"]) for x in exports.rows(out, "final_labels")] == [
        *(("-1.5", "median", False), ("=a", "majority", True), ("x", "majority", True))
    ]
    [exclusion] = exports.rows(out, "exclusions")
    assert exclusion["reason"] == f"{last.annotator.pseudonym} was asleep"

    client.post(f"/studies/study/stages/form/final/{first.item_id}/", {"use": first.pk})
    labels = exports.rows(export("--data-only"), "final_labels")
    assert (labels[0]["label"], labels[0]["method"]) == ("-2", "expert")


TEXTS = st.text('=-1 ,"%s\\\n\r\t\x85\u2028é报', max_size=5)


@given(st.lists(st.tuples(TEXTS, st.none() | TEXTS, st.dictionaries(TEXTS, TEXTS)), max_size=3))
def test_any_text_is_read_back_by_the_libraries(tmp_path_factory, rows):
    with open_sinks(folder := tmp_path_factory.mktemp("sink")) as sinks:
        sinks["outputs"].write([("s", *row) for row in rows])
    lines = (folder / "outputs.jsonl").read_text("utf-8").splitlines()
    assert [tuple(json.loads(x).values())[1:] for x in lines] == rows
    assert [
        (x["system"], x["item"], json.loads(x["output"])) for x in tables(folder, "outputs")[1]
    ] == [(escape_formula(cell_text(a)), escape_formula(cell_text(b)), c) for a, b, c in rows]


def test_a_second_process_writes_the_same_files(simulated, export, monkeypatch):
    simulated("labelling")
    alone = contents(export("--data-only"))
    monkeypatch.setattr("analysis.exports.tables.LARGE", 0)
    monkeypatch.setattr("analysis.exports.writer_process._BATCH_ROWS", 50)
    assert contents(export("--data-only")) == alone


def test_a_second_process_that_cannot_write_says_why(tmp_path):
    (tmp_path / "items.csv").mkdir()
    with pytest.raises(OSError, match="Is a directory"), subprocess_sinks(tmp_path) as sinks:
        sinks["attributes"].write([("age", str(n), 1, "person") for n in range(20_000)])
