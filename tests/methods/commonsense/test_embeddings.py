import http.server
import importlib.util
import threading
from functools import partial

import numpy as np
import pytest
from huggingface_hub import try_to_load_from_cache

from manyvoices.scoring.commonsense.embedding_space import AnswerSpace
from manyvoices.scoring.commonsense.questions import Cluster, Clustering, Question
from manyvoices.text.embeddings import DEFAULT_MODEL, Embedder, ModelUnavailable, load_embedder
from manyvoices.text.model_revisions import REVISIONS
from tests.support.installation import Installation
from tests.support.needs import lacking
from tests.support.studies import reference

TEXTS = ["make tea", "", "a much longer answer about boiling water " * 60, "报", "make tea"]


def test_the_extra_gives_the_same_vectors_through_sentence_transformers(model):
    if not importlib.util.find_spec("sentence_transformers"):
        lacking("This needs the extra: .venv/bin/pip install -r requirements-models.txt")
    other = load_embedder("sentence-transformers/all-MiniLM-L6-v2")
    np.testing.assert_allclose(other(TEXTS), model(TEXTS), atol=1e-5)


def test_the_model_can_be_supplied_from_a_folder(model, tmp_path, monkeypatch):
    monkeypatch.setenv("MANYVOICES_EMBEDDINGS", str(tmp_path))
    cached = partial(try_to_load_from_cache, DEFAULT_MODEL, revision=REVISIONS[DEFAULT_MODEL])
    (tmp_path / "tokenizer.json").symlink_to(cached("tokenizer.json"))
    with pytest.raises(ModelUnavailable, match=r"the folder has no model\.onnx"):
        load_embedder()
    (tmp_path / "model.onnx").symlink_to(cached("onnx/model.onnx"))
    np.testing.assert_array_equal(load_embedder()(TEXTS), model(TEXTS))


def test_a_hub_that_refuses_gives_a_short_message_with_the_way_out(tmp_path, write):
    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

        do_GET = do_HEAD

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Refusing) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        address, cache = f"http://127.0.0.1:{hub.server_port}", str(tmp_path / "cache")
        site = Installation(tmp_path, HF_ENDPOINT=address, HF_HOME=cache, HF_HUB_CACHE=cache)
        done = site.attempt("cluster", write("in.jsonl", reference()), "--out", "out.jsonl")
        hub.shutdown()
    assert done.returncode == 1
    [message] = done.stderr.splitlines()
    assert "set MANYVOICES_EMBEDDINGS to that folder" in message
    assert not (tmp_path / "out.jsonl").exists()


@pytest.mark.parametrize(
    ("answers", "sizes"),
    [(["fight"], [1]), (["fight", "fights"], [2]), (["fight", "banana"], [1, 1])],
)
def test_a_question_with_very_few_answers_is_clustered_sensibly(model, answers, sizes):
    space = AnswerSpace(Question("q", "What happened?", dict.fromkeys(answers, 1)), model)
    clustering = space.cluster()
    assert [len(cluster.answers) for cluster in clustering.clusters] == sizes
    assert space.match(["a fight"], clustering) == [[clustering.placement["fight"]]]


def test_clusters_that_are_equally_near_tie():
    places = {"left": [1, 0, 0], "also left": [1, 0, 0], "new": [1, 0, 0], "right": [0, 1, 0]}
    embedder = Embedder("toy", lambda texts: np.array([places[text.strip()] for text in texts]))
    question = Question("q", "", {"left": 1, "also left": 1, "right": 1})
    clustering = Clustering([Cluster(text, [text]) for text in question.raw])
    assert AnswerSpace(question, embedder).match(["new"], clustering) == [["left", "also left"]]
