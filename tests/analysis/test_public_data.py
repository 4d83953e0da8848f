"""Published values and quality targets, on ProtoQA and CFC."""

import hashlib
import json
import os

import numpy as np
import pytest

from benchmarks.quality import clustering_quality, matching_quality
from benchmarks.validation import default_pipeline, protoqa
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.text.embeddings import Embedder

SYSTEM = "matched_predictions"


@pytest.fixture
def model(model, monkeypatch, tmp_path_factory, worker_id):
    """The real model, which embeds each batch once in a run, whichever worker asks first."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder if worker_id == "master" else folder.parent

    def encode(texts):
        file = folder / f"{hashlib.sha256(json.dumps(texts).encode()).hexdigest()}.npy"
        if not file.exists():
            np.save(draft := folder / f"{os.getpid()}.npy", model.encode(texts))
            draft.replace(file)
        return np.load(file)

    remembering = Embedder(model.name, encode)
    monkeypatch.setattr("manyvoices.text.embeddings._load", {model.name: remembering}.__getitem__)
    return remembering


def close_to(value):
    return pytest.approx(value, abs=1e-6)


def by_item(printed, measure):
    return {x["item"]: x["value"] for x in printed.json["results"] if x["measure"] == measure}


@pytest.mark.parametrize(
    ("metadata", "mean", "first"),
    [({}, 0.687517, 0.548529), ({"clustering": "automatic"}, 0.722146, 0.563183)],
)
def test_protoqa_gives_the_reference_divergences(run, data, write, metadata, mean, first):
    records = map(json.loads, (data / "protoqa/reference.jsonl").read_bytes().splitlines())
    people = [json.dumps(x | {"metadata": x["metadata"] | metadata}) for x in records]
    printed = run(
        *("score", "distribution", "--reference", write("r.jsonl", "\n".join(people))),
        *("--predictions", data / f"protoqa/{SYSTEM}.csv", "--json", "--per-item"),
    )
    values = by_item(printed, "kl")
    assert (values[None], values["r1q2"], len(values)) == (close_to(mean), close_to(first), 27)


def test_cfc_gives_the_reference_agreement_between_its_clusterers(run, data):
    files = data / "cfc/clusters_a.jsonl", data / "cfc/clusters_b.jsonl"
    values = by_item(run("score", "clusters", *files, "--json", "--per-item"), "adjusted_rand")
    assert (values[None], values["r1q2"]) == (close_to(0.693020), close_to(0.425213))


@pytest.mark.slow
def test_protoqa_runs_from_ingest_to_the_results_page(run, data, lead, client, model):
    run("ingest", data / "protoqa/reference.jsonl", "--study", "protoqa")
    for file in (f"{SYSTEM}.csv", "predictions_gpt2.json"):
        run("outputs", "protoqa", data / "protoqa" / file)
    report = run("report", "protoqa", "--json")
    assert report.result("kl", SYSTEM)["value"] == close_to(0.687517)
    assert report.result("kl_baseline")["value"] == close_to(0.470279)
    gpt2 = report.result("kl", "predictions_gpt2")
    assert gpt2["value"] > report.result("kl_ceiling", "predictions_gpt2")["value"]
    page = client.get("/studies/protoqa/results/").text
    assert "0.688" in page
    assert f"{gpt2['value']:.3f}" in page
    assert "bad grades" in client.get("/studies/protoqa/results/groups/1/").text


def test_the_dirty_cfc_clusters_load_with_warnings_as_a_second_clusterer(db, run, data):
    run("ingest", data / "cfc/clusters_a.jsonl", "--study", "cfc")
    assert "two clusters" in run("ingest", data / "cfc/clusters_b.jsonl", "--study", "cfc").err
    assert run("report", "cfc", "--json").result("adjusted_rand")["value"] == close_to(0.693020)


@pytest.mark.parametrize(("file", "least"), [("protoqa/reference", 0.62), ("cfc/clusters_a", 0.50)])
@pytest.mark.slow
def test_automatic_clusters_reach_their_target(data, model, file, least):
    assert clustering_quality(data / f"{file}.jsonl", Matcher()).value >= least


@pytest.mark.slow
def test_automatic_matches_reach_their_target(data, model):
    files = data / "protoqa/reference.jsonl", data / f"protoqa/{SYSTEM}.csv"
    assert matching_quality(*files, Matcher()).value >= 0.63


@pytest.mark.slow
def test_the_default_pipeline_tracks_people_under_both_samplers(data, model):
    found = {x.measure: x.value for x in default_pipeline(protoqa(data), Matcher())}
    assert min(found["spearman_diverse"], found["spearman_centered"]) >= 0.75
