import json
from itertools import count, product

import numpy as np
import pytest

from annotation.crowd.adjudication import set_final_answer
from annotation.model_annotators import runs
from annotation.model_annotators.run_job import execute_run
from annotation.models import Judgement, Pick, Review, Run, Stage, Vector
from annotation.simulation import has_real_judgements, simulate_study
from annotation.stages import lifecycle, sampling
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text.embeddings import (
    DEFAULT_MODEL,
    QUANTISED_MODEL,
    SPELLING,
    Embedder,
    load_embedder,
)
from methods.codebooks.classifier.active_learning import ask_informative
from methods.codebooks.classifier.model import Classifier, informative_rows, predicted_codes
from projects.jobs.queue import enqueue, work_for

# Made up. Each text is about one subject, which the codes' names do not give away.
SUBJECTS = {"x": "the bus timetable", "y": "cherry blossom", "z": "parking meters"}
TEXTS = {
    f"{code}{n}": f"{SUBJECTS[code]} {word}"
    for code, (n, word) in product(SUBJECTS, enumerate(map(str, range(11, 99, 11))))
}
BY_SPELLING = {"embeddings": "spelling"}
NAMES = count()


@pytest.fixture
def make(db, run, write):
    def make(**keys):
        write("items.csv", "id,text,note\n" + "".join(f"{k},{x},{k}\n" for k, x in TEXTS.items()))
        own = {"key": "coding", "type": "codebook", "items": "items.csv", "codes": list(SUBJECTS)}
        study = {"study": "study", "stages": [own | {"sealed": 0} | keys]}
        run("load", write("study.yaml", json.dumps(study)), "--open")
        return Stage.objects.get()

    return make


def code(stage, items, codes=lambda key: [key[0]], kind="person", **fields):
    who = stage.study.annotators.create(pseudonym=f"coder-{next(NAMES)}", kind=kind)
    same = {"round": stage.round, "protocol": stage.protocol, "status": "counted"} | fields
    Judgement.objects.bulk_create(
        Judgement(item=x, annotator=who, answer={"codes": codes(x.key)}, **same) for x in items
    )


def labels(run):
    return dict(run.round.judgements.order_by("pk").values_list("item__key", "answer"))


def classify(stage, feedback=None, **order):
    run = runs.create(stage, runs.RunOptions(**{"settings": BY_SPELLING} | order))
    execute_run(run, feedback or ProgressReporter())
    return run


def given(stage):
    return {key: answer["codes"] for key, answer in labels(classify(stage)).items()}


def revise(stage, **settings):
    lifecycle.set_protocol(stage, "", stage.protocol.settings | settings, "A test")


@pytest.mark.parametrize("multiple", [True, False])
def test_it_learns_a_separable_task_and_explains_itself_to_those_who_will_see(make, multiple):
    stage = make(multiple=multiple, ask=18, codes=[*SUBJECTS, "never given"])
    code(stage, stage.items.exclude(pick=None))
    found = labels(run := classify(stage))
    assert {key: x["codes"] for key, x in found.items()} == {key: [key[0]] for key in TEXTS}
    assert run.settings == {"embeddings": "spelling", "trained_on": 18}
    resting = set(sampling.resting_items(stage).values_list("key", flat=True))
    assert {key for key, x in found.items() if list(x) == ["codes"]} == resting != set()
    for key in TEXTS.keys() - resting:
        assert found[key]["probabilities"][key[0]] > 0.5
        assert SUBJECTS[key[0]] in found[key]["similar"][key[0]] != TEXTS[key]
    assert not Vector.objects.exists()


def test_it_starts_from_the_codebook_alone_even_with_one_code(make):
    codes = [
        {"key": "x", "definition": "A bus, or its timetable"},
        {"key": "y", "examples": ["I like the cherry blossom"]},
        {"key": "z"},
    ]
    stage = make(codes=codes, worked=[{"text": "those parking meters", "codes": ["z"]}])
    assert given(stage) == {key: [key[0]] for key in TEXTS}
    revise(stage, codes=[{"label": SUBJECTS["y"]}], worked=[])
    assert given(stage) == {key: [SUBJECTS["y"]] * (key[0] == "y") for key in TEXTS}


def test_it_never_learns_from_sealed_items_or_models_or_what_does_not_count(make):
    stage = make(sealed=6)
    sealed, others = list(sampling.sealed_items(stage)), list(sampling.unsealed_items(stage))
    code(stage, others[:12])
    before = labels(first := classify(stage))

    def wrong(key):
        return ["x", "y", "z"]

    code(stage, sealed, wrong)
    code(stage, others, wrong, kind="model")
    code(stage, others, wrong, status="excluded")
    code(stage, others, wrong, repeat=1)
    code(stage, others, wrong, round=stage.rounds.create(purpose="pilot", per_item=1))
    set_final_answer(sealed[0], {"codes": wrong("")}, stage.protocol)
    Review.objects.create(run=first, verdicts={str(sealed[1].pk): {"codes": wrong("")}})
    Review.objects.create(run=runs.create(stage, runs.RunOptions()))
    revise(stage, worked=[{"text": sealed[2].fields["text"], "codes": wrong("")}])
    assert labels(second := classify(stage)) == before
    assert second.settings["trained_on"] == 12


def test_final_answers_replace_judgements_and_verdicts_count(make):
    stage = make()
    buses = stage.items.filter(key__startswith="x")
    for _ in range(3):
        code(stage, buses, lambda key: ["y"])
    for item in buses:
        set_final_answer(item, {"codes": ["x"]}, stage.protocol)
    verdicts = {str(x.pk): {"codes": [x.key[0]]} for x in stage.items.exclude(pk__in=buses)}
    Review.objects.create(run=runs.create(stage, runs.RunOptions()), verdicts=verdicts)
    assert given(stage) == {key: [key[0]] for key in TEXTS}


def test_merged_codes_pool_and_split_or_new_ones_are_not_taken_as_refused(make):
    stage = make(codes=["x", "y", "old"])
    for _ in range(4):
        code(stage, stage.items.all(), lambda key: ["old" if key[0] == "z" else key[0]])
    retired = [
        {"key": "y", "retired": True, "into": ["x"]},
        {"key": "old", "retired": True, "into": ["z", "other"]},
    ]
    revise(stage, codes=["x", "z", "other", "new", *retired])
    now = {"x": ["x", "new"], "y": ["x"], "z": ["z"]}
    code(stage, stage.items.all(), lambda key: now[key[0]])
    assert given(stage) == {key: now[key[0]] for key in TEXTS}


def test_a_text_s_own_answers_have_no_part_in_its_prediction():
    texts = [*TEXTS.values(), TEXTS["x0"]]
    vectors = SPELLING(texts)
    shares = np.array([[SUBJECTS[x] in text for x in SUBJECTS] for text in texts], np.float32)
    before = Classifier.train(vectors, shares, texts).predict(vectors, texts, True)
    shares[[0, -1]] = [0, 1, np.nan]
    after = Classifier.train(vectors, shares, texts).predict(vectors, texts, True)
    assert (before[[0, -1]] == after[[0, -1]]).all()
    assert not np.allclose(before, after)


def test_one_code_is_given_only_if_it_is_likelier_than_none():
    assert predicted_codes(np.array([0.3, 0.25, 0.25]), False) == [0]
    assert predicted_codes(np.array([0.4, 0.05, 0.05]), False) == []


class Interrupting(ProgressReporter):
    def __init__(self, act):
        super().__init__()
        self.give_way = act


def test_a_stopped_run_goes_on_with_the_same_classifier_and_stored_vectors(make, monkeypatch):
    stage, seen, batch_after = make(), [], runs.batch_after
    embedder = Embedder("toy", lambda texts: seen.extend(texts) or SPELLING(texts))
    for module in ("vectors", "run"):
        monkeypatch.setattr(
            f"methods.codebooks.classifier.{module}.load_embedder", lambda quantised: embedder
        )
    monkeypatch.setattr(runs, "batch_after", lambda run, after: batch_after(run, after, 10))
    code(stage, stage.items.all())
    whole = labels(classify(stage, settings={}))
    run = classify(stage, Interrupting(lambda: runs.stop(Run.objects.last(), "")), settings={})
    assert len(labels(run)) == 10

    code(stage, stage.items.all(), lambda key: [])
    runs.reopen(run)
    embedder, toy = Embedder("another", SPELLING), embedder
    with pytest.raises(InputError, match="began with the embedding model toy"):
        execute_run(run, ProgressReporter())
    runs.reopen(run)
    embedder = toy
    execute_run(run, ProgressReporter())
    assert (labels(run), run.round.judgements.count()) == (whole, len(TEXTS))
    assert sorted(x for x in seen if x not in SUBJECTS) == sorted(TEXTS.values())


def test_quantised_vectors_are_repeatable_and_near_the_full_ones(model):
    # The shortest of these in characters is not the shortest in tokens.
    texts = ["A late bus " * 10, "x;y;z", "internationally", *TEXTS.values()]
    quantised = load_embedder(quantised=True)
    assert quantised.name == QUANTISED_MODEL
    np.testing.assert_array_equal(quantised(texts[::-1])[::-1], vectors := quantised(texts))
    assert (vectors * model(texts)).sum(axis=1).min() > 0.95


def test_it_takes_the_quantised_model_unless_the_stage_has_full_vectors(make, model, monkeypatch):
    run = classify(stage := make(), settings={})
    assert run.settings["embeddings"] == QUANTISED_MODEL
    Run.objects.update(state="running")
    execute_run(run, ProgressReporter())
    assert Run.objects.get().state == "done"

    with monkeypatch.context() as named:
        named.setenv("MANYVOICES_EMBEDDINGS", DEFAULT_MODEL)
        classify(stage, settings={})
    stored = list(Vector.objects.values())
    assert classify(stage, settings={}).settings["embeddings"] == DEFAULT_MODEL
    assert list(Vector.objects.values()) == stored


def test_with_no_model_it_goes_by_spelling_and_says_so(make):
    run = classify(make(), feedback := ProgressReporter(), settings={})
    assert run.settings == {"embeddings": "spelling", "trained_on": 0}
    assert "goes by spelling" in feedback.notes[0]


def test_it_needs_codes_and_text(make):
    with pytest.raises(InputError, match="needs codes"):
        classify(stage := make(codes=[]))
    revise(stage, codes=["x"])
    Stage.objects.update(columns=[["text", "image"], ["note", "text"]])
    with pytest.raises(InputError, match="reads only text"):
        classify(stage)


def test_picks_are_in_doubt_and_unlike_each_other():
    vectors, chances = np.eye(3)[[0, 0, 1, 2]], np.array([[0.5], [0.5], [0.99], [0.3]])
    assert informative_rows(vectors, chances, 9) == [0, 3, 2, 1]


def test_the_job_picks_and_starts_a_run_once(make):
    stage = make(sealed=4, ask=4)
    job = enqueue(
        stage.study, "informative", "", stage="coding", number=5, suggest=True, resting=16
    )
    for _ in range(2):
        work_for("informative")(job, ProgressReporter())
    assert Pick.objects.filter(why="informative").count() == 5
    assert list(stage.runs.values_list("scope", "suggests", "item_count")) == [("waiting", True, 9)]
    with pytest.raises(InputError, match="from 1 to 1,000"):
        ask_informative(stage, 0, ProgressReporter())
    assert ask_informative(stage, 50, ProgressReporter()) == 11
    with pytest.raises(InputError, match="already asked for every item"):
        ask_informative(stage, 1, ProgressReporter())


def test_a_simulation_goes_through_the_method_and_resumes(make, write):
    write("known.csv", "id,use,text,gold\nk1,test,One,x|z\nk2,test,Two,y\n")
    stage = make(sealed=4, ask=4, per_item=1, known="known.csv", pass_mark=1)

    def interrupt():
        raise TimeoutError

    with pytest.raises(TimeoutError):
        simulate_study(stage.study, Interrupting(interrupt))
    assert not has_real_judgements(stage.study)
    for _ in range(2):
        simulate_study(stage.study, ProgressReporter())
    done = list(stage.runs.filter(scope__in=["waiting", "all"]).values_list("scope", "state"))
    assert done == [("waiting", "done"), ("all", "done")]
    met = set(stage.round.judgements.values_list("item__pick__why", "assisted"))
    blind = {(why, False) for why in Pick.Why}
    assert met == blind | {("informative", True)}
