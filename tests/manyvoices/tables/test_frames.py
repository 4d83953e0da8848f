"""Data frames, Parquet, and the folders of Hugging Face data sets."""

import json
import shutil

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pyarrow import parquet

from manyvoices.errors import InputError
from manyvoices.files.json_records import read_records
from manyvoices.files.source import Source
from manyvoices.tables.reader import read_table

COLUMNS = {"id": ["007", "b"], "score": [4.0, None], "tags": [["x", "y"], []], "ok": [True, False]}
ROWS = [
    {"id": "007", "score": "4", "tags": '["x", "y"]', "ok": "true"},
    {"id": "b", "score": "", "tags": "[]", "ok": "false"},
]
FRAMES = {
    "dict of columns": lambda: COLUMNS,
    "dict of arrays": lambda: COLUMNS | {"score": np.array([4, np.nan])},
    "list of dicts": lambda: pd.DataFrame(COLUMNS).to_dict("records"),
    "pandas": lambda: pd.DataFrame(COLUMNS, index=[3, 8]),
    "pandas with a named index": lambda: pd.DataFrame(COLUMNS).set_index("id"),
    "pandas with categories": lambda: pd.DataFrame(COLUMNS).astype({"id": "category"}),
    "Polars": lambda: pl.DataFrame(COLUMNS).cast({"id": pl.Categorical}),
    "Arrow": lambda: pa.table(COLUMNS),
}


def rows(data):
    return [row.cells for row in read_table(Source.of(data), ["id"])]


@pytest.mark.parametrize("kind", FRAMES)
def test_data_in_memory_is_read_as_its_csv_would_be(kind):
    assert rows(FRAMES[kind]()) == ROWS


def test_parquet_from_pandas_is_read_without_its_index(tmp_path):
    pd.DataFrame(COLUMNS, index=[8, 3]).to_parquet(path := tmp_path / "t.parquet")
    assert rows(path) == ROWS


def test_mixed_types_times_and_long_ids_survive():
    frame = pd.DataFrame(
        {
            "id": [1234567890123456789, 2],
            "label": [1, "skip"],
            "at": pd.to_datetime(["2024-01-02 03:04:05", None]),
        }
    )
    assert [list(row.values()) for row in rows(frame)] == [
        ["1234567890123456789", "1", "2024-01-02 03:04:05"],
        ["2", "skip", ""],
    ]


def test_the_rows_of_a_frame_are_records():
    [record] = read_records(Source.of(pa.table({"meta": [{"id": "q1"}], "n": [2]})))
    assert record.values == {"meta": {"id": "q1"}, "n": 2}


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"id": [1, 2], "text": ["a"]}, "its columns differ in length"),
        ({"id": "a"}, "the column 'id' is not a list"),
        (42, "is a int. Give a path, a data frame"),
        ({"id": []}, "has no rows"),
        ({"id": ["a\0"]}, "holds a NUL"),
        (Source("t", b"PAR1\x15 cut short"), "cannot be read as Parquet"),
    ],
)
def test_data_that_is_no_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        rows(data)


def test_a_small_file_that_unpacks_too_far_is_refused(monkeypatch, tmp_path):
    parquet.write_table(pa.table({"id": ["x" * 1000] * 1000}), path := tmp_path / "t.parquet")
    monkeypatch.setattr("manyvoices.files.columnar.MAX_UNPACKED", 100_000)
    with pytest.raises(InputError, match="unpacks to more than"):
        rows(path)


def shard(path, ids, labels):
    features = {"label": {"names": ["bad", "good"], "_type": "ClassLabel"}}
    metadata = {"huggingface": json.dumps({"info": {"features": features}})}
    path.parent.mkdir(parents=True, exist_ok=True)
    parquet.write_table(pa.table({"id": ids, "label": labels}, metadata=metadata), path)


SPLITS = [
    {"id": "a", "label": "good", "split": "train"},
    {"id": "b", "label": "bad", "split": "train"},
    {"id": "c", "label": "", "split": "test"},
]


@pytest.fixture
def hub_folder(tmp_path, write):
    write("reviews/README.md", "# Reviews")
    shard(tmp_path / "reviews/data/test-00000-of-00001.parquet", ["c"], [-1])
    shard(tmp_path / "reviews/data/train-00000-of-00002.parquet", ["a"], [1])
    shard(tmp_path / "reviews/data/train-00001-of-00002.parquet", ["b"], [0])
    return tmp_path / "reviews"


def test_a_folder_from_the_hub_is_one_table_and_so_is_its_zip(hub_folder):
    assert rows(hub_folder) == rows(shutil.make_archive(hub_folder, "zip", hub_folder)) == SPLITS
    table = read_table(Source.open(hub_folder), ["id"])
    assert table.place(2) == "row 1 of data/test-00000-of-00001.parquet"


@pytest.mark.slow
def test_a_folder_from_save_to_disk_is_one_table(tmp_path):
    import datasets

    def split(ids, labels):
        dataset = datasets.Dataset.from_dict({"id": ids, "label": labels})
        return dataset.cast_column("label", datasets.ClassLabel(names=["bad", "good"]))

    saved = datasets.DatasetDict(train=split(["a", "b"], [1, 0]), test=split(["c"], [-1]))
    saved.save_to_disk(tmp_path / "saved")
    assert rows(tmp_path / "saved") == SPLITS
    assert rows(saved["test"]) == [{"id": "c", "label": ""}]


def test_a_folder_of_several_tables_is_refused(hub_folder):
    shard(hub_folder / "other/train-00000-of-00001.parquet", ["z"], [0])
    with pytest.raises(InputError, match=r"holds several tables: 'data/train-.*', 'other/train-"):
        rows(hub_folder)


def test_a_study_file_takes_its_items_from_such_a_folder(hub_folder, make_form):
    stage = make_form(items="reviews", show=["split"])
    assert stage.item_count == 3
