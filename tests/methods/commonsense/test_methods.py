"""The ways to cluster and to match, and the scores of ranked lists."""

import json
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from manyvoices.errors import InputError
from manyvoices.scoring.commonsense.centroids import g_means, k_means, x_means
from manyvoices.scoring.commonsense.questions import Cluster, Clustering
from manyvoices.scoring.commonsense.ranked import max_answers, max_incorrect
from manyvoices.scoring.commonsense.wordnet import load_wordnet
from manyvoices.stats.divergence import kl
from tests.support.studies import reference


@pytest.fixture
def score(run, write):
    def score(predictions, *options, people=None):
        files = write("people.jsonl", people or reference()), write("mine.csv", predictions)
        arguments = "--reference", files[0], "--predictions", files[1], "--json", *options
        return run("score", "distribution", *arguments)

    return score


def blobs(number, size=40):
    """Each is a spiral with a normal density, so that no test can reject it by chance."""
    steps = np.arange(size)
    blob = np.sqrt(-2 * np.log((steps + 0.5) / size)) * np.exp(1j * np.pi * (3 - 5**0.5) * steps)
    points = np.concatenate([blob + 15 * n**2 for n in range(number)])
    return np.column_stack([points.real, points.imag])


@pytest.mark.parametrize("number", [1, 2, 4])
def test_each_method_finds_separate_blobs_and_splits_none(number):
    wanted = np.arange(number * 40).reshape(number, 40).tolist()
    for groups in (k_means(blobs(number), number), g_means(blobs(number)), x_means(blobs(number))):
        assert sorted(x.tolist() for x in groups) == wanted


@pytest.mark.parametrize("points", [np.ones((1, 3)), np.ones((9, 3))])
def test_points_that_do_not_differ_are_one_cluster(points):
    assert [len(x) for x in (k_means(points, 8), g_means(points), x_means(points))] == [1, 1, 1]


@pytest.mark.parametrize("method", ["k-means", "g-means", "x-means", "exact"])
def test_a_named_clustering_replaces_the_files_and_equals_the_cluster_command(
    method, model, run, write, tmp_path, score
):
    table, chosen = "item,answer,cluster\nq1,tea,q1.2\n", ("--clustering", method, "--k", 3)
    printed = score(table, *chosen)
    result = printed.result("kl", "mine")
    assert f"clusters:automatic|clustering:{method}|" in result["signature"]
    assert "cluster column is not used" in printed.err
    run("cluster", write("r.jsonl", reference()), "--out", out := tmp_path / "out.jsonl", *chosen)
    stepwise = score("item,answer\nq1,tea\n", people=out.read_bytes())
    assert stepwise.result("kl", "mine")["value"] == result["value"]
    clusters = json.loads(out.read_bytes())["answers"]["clusters"].values()
    if sizes := {"k-means": [8, 3, 1], "exact": [6, 3, 2, 1]}.get(method):
        assert [x["count"] for x in clusters] == sizes


def test_exact_matching_needs_no_model_and_overrides_a_cluster_column(score):
    table = "item,answer,cluster\nq1,MAKE  tea,q1.1\nq1,tea,q1.0\n"
    result = score(table, "--matching", "exact").result("kl", "mine")
    assert result["value"] == pytest.approx(kl([8, 3, 1, 0], [1, 0, 0, 1]))
    assert "clusters:people|matches:exact" in result["signature"]


@pytest.mark.parametrize(
    ("one", "other", "likeness"),
    [
        ("car", "an automobile", 1),
        ("Geese!", "goose", 1),
        ("hot dogs", "frankfurter", 1),
        ("went to bed", "retire", 1),
        ("big car", "automobile, large", 1),
        ("red car", "car", 1 / 2),
        ("not happy", "happy", 1 / 2),
        ("shiny red big car", "large automobile", 2 / 3),
        ("car car", "car", 1 / 2),
        ("car", "bicycle", 0),
        ("чай", "ЧАЙ.", 1),
        ("?", "!", 0),
        ("ha " * 99, "ha! " * 99, 1),
    ],
)
def test_wordnet_pairs_runs_of_words(wordnet, one, other, likeness):
    loaded = load_wordnet(wordnet)
    assert loaded.likeness(one, other) == loaded.likeness(other, one) == pytest.approx(likeness)


def test_wordnet_keeps_ties_and_needs_more_than_half(wordnet):
    clusters = Clustering([Cluster("a", ["automobile"]), Cluster("b", ["railcar", "bus"])])
    found = load_wordnet(wordnet).match(["car", "autobus", "red bus"], clusters)
    assert found == [["a", "b"], ["b"], ["wrong"]]


def test_the_commands_match_by_wordnet_from_a_named_folder(wordnet, score, run, tmp_path):
    table = "item,answer,count\nq1,killing microbes,2\nq1,pasta,1\n"
    result = score(table, "--wordnet", wordnet).result("kl", "mine")
    assert result["value"] == pytest.approx(kl([8, 3, 1, 0], [0, 0, 2, 1]))
    assert "matches:wordnet|wordnet:3.0-" in result["signature"]
    files = "--reference", tmp_path / "people.jsonl", "--predictions", tmp_path / "mine.csv"
    run("match", *files, "--matching", "wordnet", "--wordnet", wordnet, "--out", tmp_path / "o")
    assert "q1,killing microbes,2,q1.2" in (tmp_path / "o").read_text("utf-8")


def test_a_missing_or_wrong_wordnet_is_refused_with_how_to_get_it(score, write, tmp_path):
    table = "item,answer\nq1,tea\n"
    with pytest.raises(InputError, match=r"needs its files.*wordnet-base"):
        score(table, "--matching", "wordnet")
    with pytest.raises(InputError, match=r"index\.noun: No such file"):
        score(table, "--wordnet", tmp_path)
    write("dict/index.noun", b"\xff something else")
    write("dict/noun.exc", "")
    with pytest.raises(InputError, match=r"index\.noun lists no word"):
        score(table, "--wordnet", tmp_path)


def test_a_ranked_list_is_scored_by_the_counts_that_it_covers(score):
    ranked = '{"q1": ["cook pasta", "x", "make tea", "for tea", "y", "kill germs"]}'
    printed = score(ranked, "--matching", "exact", "--max-answers", "--max-incorrect", 1, 2, 3)
    found = {x["measure"]: x["value"] for x in printed.json["results"] if "@" in x["measure"]}
    assert found == pytest.approx(
        {"max_answers@1": 3 / 8, "max_answers@3": 11 / 12, "max_answers@5": 11 / 12}
        | {"max_answers@10": 1, "max_incorrect@1": 3 / 12, "max_incorrect@2": 11 / 12}
        | {"max_incorrect@3": 1}
    )


def test_counts_rank_a_table_and_a_tied_answer_takes_the_cluster_that_is_free(score):
    rows = "q1,x,1,wrong\nq1,both,1.5,q1.0\nq1,both,1.5,q1.1\nq1,tea,2,q1.0\n"
    printed = score(f"item,answer,count,cluster\n{rows}", "--max-answers", 1, 2)
    assert [printed.result(f"max_answers@{k}", "mine")["value"] for k in (1, 2)] == [1, 1]


@given(arrays(bool, (4, 4)), st.lists(st.integers(1, 9), min_size=4, max_size=4), st.integers(1, 5))
def test_the_assignment_is_the_best_of_all(fits, sizes, k):
    def best(rows):
        orders = permutations(range(4))
        return max(sum(sizes[x[row]] * fits[row, x[row]] for row in range(rows)) for x in orders)

    stop = [*(n for n in range(4) if not fits[n].any()), *[4] * k][k - 1]
    top = sum(sorted(sizes, reverse=True)[:k])
    assert max_answers(fits, sizes, k) == pytest.approx(best(min(k, 4)) / top)
    assert max_incorrect(fits, sizes, k) == pytest.approx(best(stop) / sum(sizes))
