"""Other people's tools read an export: pandas, a spreadsheet, `datasets` and `mlcroissant`."""

import csv
import json

import openpyxl
import pytest
from markdown_it import MarkdownIt

from analysis.exports import parquet_xlsx
from analysis.paper.provenance import UNKNOWN
from annotation.export_format.schema import SPLITS, TABLES
from annotation.models import Judgement
from manyvoices.progress import ProgressReporter
from projects.models import Annotator, Study
from tests.support.exports import contents, document, rows

QUICK = ("--resamples", 0)
FORMATS = ("--format", "parquet", "--format", "xlsx")
HOSTILE = '<script>"no": [a](b) | 😀\x85\n---\n# {x}'
IDS = ["007", "=1+1", "-3", "http://a.example"]


@pytest.fixture
def study(db, run, write):
    """A form and free answers, so that fields and answers differ in shape."""
    items = [{"id": x, "text": HOSTILE} for x in IDS]
    write("items.json", json.dumps(items))
    write("questions.csv", "id,question\n007,Why?\n")
    scale = {"key": "tone", "kind": "scale", "min": -2, "max": -1, "labels": ["=bad", "good"]}
    form = {"key": "form", "type": "form", "items": "items.json", "questions": [scale]}
    free = {"key": "free", "type": "collect", "items": "questions.csv"}
    stages = [x | {"per_item": 2} for x in (form, free)]
    run("load", write("study.yaml", json.dumps({"study": "study", "stages": stages})), "--open")
    run("simulate", "study")
    Study.objects.update(title=HOSTILE, description=HOSTILE)


@pytest.fixture
def load_dataset(monkeypatch, tmp_path):
    import datasets

    monkeypatch.setattr("datasets.config.HF_HUB_OFFLINE", True)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return lambda folder, name: datasets.load_dataset(
        str(folder), name, cache_dir=str(tmp_path / "cache")
    )


def table(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def card(folder):
    from huggingface_hub import DatasetCard

    return DatasetCard.load(folder / "README.md")


def croissant(folder):
    import mlcroissant

    dataset = mlcroissant.Dataset(folder / "croissant.json")
    assert not dataset.metadata.issues.warnings
    return dataset


@pytest.mark.method("commonsense")
def test_other_tools_read_an_export(study, export, load_dataset):
    import pandas as pd

    out = export(*QUICK, *FORMATS, "--splits", "75/0/25", "--withhold-test")
    items, answers = rows(out, "items"), [x["answer"] for x in rows(out, "judgements")]
    exact = [x["item"] for x in items]
    safe = [x.replace("=", "'=") for x in exact]
    assert list(pd.read_json(out / "items.jsonl", lines=True, dtype=False)["item"]) == exact
    assert list(pd.read_csv(out / "items.csv")["item"]) == safe
    assert list(pd.read_excel(out / "items.xlsx", engine="openpyxl")["item"]) == safe
    assert list(pd.read_parquet(out / "items.parquet")["item"]) == exact
    frame = pd.read_parquet(out / "judgements.parquet")
    assert list(map(json.loads, frame["answer"])) == answers
    assert str(frame["created"].dtype) == "datetime64[ms, UTC]"
    assert list(pd.read_parquet(out / "exclusions.parquet")) == TABLES["exclusions"].names

    assert load_dataset(out, "items")["train"].to_list() == items
    assert list(load_dataset(out, None)["train"]["answer"]) == answers
    splits = load_dataset(out, "splits")
    assert {x: splits[x].to_list() for x in splits} == {
        x: rows(out, f"splits/{x}") for x in ("train", "test")
    }
    assert rows(out, "splits/development") == []
    assert {(x["distribution"], x["labels"]) for x in splits["test"]} == {(None, None)}
    assert all(x["labels"] and x["distribution"][0]["n"] == 2 for x in splits["train"])
    assert sum(len(rows(out, f"splits/{x}")) for x in SPLITS) == len(items)

    assert [x["items/item"].decode() for x in croissant(out).records("items")] == exact
    hashes, metadata = document(out, "manifest.json")["files"], document(out, "croissant.json")
    assert all(x["sha256"] == hashes[x["contentUrl"]] for x in metadata["distribution"])
    assert (metadata["license"], metadata["rai:hasSyntheticData"]) == (UNKNOWN, True)

    page = card(out)
    assert (page.data.pretty_name, page.data.license) == (HOSTILE, "unknown")
    assert page.data.annotations_creators == ["machine-generated"]
    html = MarkdownIt().render(page.text)
    assert (html.count("<h1>"), html.count("<script"), html.count("<a ")) == (1, 0, 0)
    for said in ("Simulated annotators, not people.", "test split are withheld", UNKNOWN):
        assert said in html

    described = table(out / "dictionary.csv")
    for name in (*TABLES, "results", "variables"):
        header = (out / f"{name}.csv").read_text("utf-8").splitlines()[0].split(",")
        assert [x["column"] for x in described if x["table"] == name] == header
    assert [x["column"] for x in described if x["table"] == "splits"] == splits["test"].column_names


@pytest.mark.method("commonsense")
def test_the_metadata_name_authors_and_models(study, export):
    credits = {"authors": ["A. *Author*"], "license": "cc-by-4.0", "url": "https://a.example/"}
    Study.objects.update(language="no", credits=credits)
    Annotator.objects.update(kind="person", attributes={"country": "Malta"})
    Annotator.objects.filter(pk=Judgement.objects.earliest("pk").annotator_id).update(kind="model")
    page = card(out := export(*QUICK))
    assert (page.data.language, page.data.license) == (["no"], "cc-by-4.0")
    assert page.data.annotations_creators == ["other", "machine-generated"]
    assert "**Includes model-labelled data.**" in page.text
    assert r"**Authors:** A. \*Author\*" in page.text
    dataset = croissant(out)
    assert dataset.metadata.license == ["https://creativecommons.org/licenses/by/4.0/"]
    assert "country: (pooled)" in document(out, "croissant.json")["rai:annotatorDemographics"][0]
    read = [json.loads(x["judgements/answer"]) for x in dataset.records("judgements")]
    assert read == [x["answer"] for x in rows(out, "judgements")]


@pytest.mark.method("commonsense")
def test_the_tables_alone_come_in_every_format_and_described(study, export):
    out = export("--data-only", *FORMATS)
    assert contents(export("--data-only", *FORMATS)) == contents(out)
    assert openpyxl.load_workbook(out / "items.xlsx").properties.created.year == 1980
    codings = list(openpyxl.load_workbook(out / "codings.xlsx").active.values)[1:]
    assert {x[6] for x in codings if x[0] == "form"} <= {-1, -2}
    assert [(x["variable"], x["value"], x["label"]) for x in table(out / "variables.csv")] == [
        ("tone", "-2", "'-2 · =bad"),
        ("tone", "-1", "'-1 · good"),
        ("answer", "", ""),
    ]


def test_a_workbook_keeps_text_as_text_on_as_many_sheets_as_it_takes(write, tmp_path, monkeypatch):
    texts = [*IDS, "{=1+1}", "<r><t>a</t></r>", "x" * 40_000]
    lines = ({"attribute": "a", "value": x, "count": -1, "annotator_kind": "person"} for x in texts)
    write("attributes.jsonl", "\n".join(map(json.dumps, lines)))
    monkeypatch.setattr(parquet_xlsx, "TABLES", {"attributes": TABLES["attributes"]})
    monkeypatch.setattr(parquet_xlsx, "SHEET_ROWS", 4)
    parquet_xlsx.convert_tables(tmp_path, ["xlsx"], feedback := ProgressReporter())
    book = openpyxl.load_workbook(tmp_path / "attributes.xlsx")
    assert book.sheetnames == ["attributes", "attributes 2"]
    cells = [row[1] for sheet in book for row in sheet.iter_rows(2)]
    assert [x.value for x in cells] == ["007", "'=1+1", *texts[2:-1], "x" * 32_767]
    assert {(x.data_type, x.hyperlink) for x in cells} == {("s", None)}
    assert book.active["C2"].value == -1
    assert "attributes.xlsx: cut 1 cell" in feedback.notes[0]
