import csv
import io
import json
import zipfile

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
    run("export", "study", "--out", out := tmp_path / "out")

    rows, twin = tables(out, "judgements")
    assert [(x["stage"], x["item"], x["status"], *x["answer"]["answers"]) for x in rows] == [
        ("answers", "q1", "superseded", "tea"),
        ("answers", "q1", "counted", ' 报, "x"\n'),
        ("answers", "q1", "surplus", "=1+1"),
    ]
    assert rows[0]["annotator"] == rows[1]["annotator"] != rows[2]["annotator"]
    assert [json.loads(x["answer"]) for x in twin] == [x["answer"] for x in rows]
    written = "".join(path.read_text("utf-8") for path in out.iterdir())
    assert written.count("报") == 2
    assert "outside" not in written
    assert stage.token not in written


def test_ids_stay_as_imported_and_cannot_run_in_a_spreadsheet(db, run, write, tmp_path):
    write("q.csv", "id,question,source\n007,NA,book\n7,null,\n=cmd(),0,\n")
    run("load", write("s.yaml", "study: s\nstages: [{key: a, type: collect, items: q.csv}]"))
    run("export", "s", "--out", out := tmp_path / "out")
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
    assert len(archive.namelist()) == 4
    rows = map(json.loads, archive.read("judgements.jsonl").splitlines())
    assert [row["annotator_kind"] for row in rows] == ["simulated"] * 2
