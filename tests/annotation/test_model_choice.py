"""The embedding model follows the language of the texts, and is pinned to a revision."""

import json
import re
from pathlib import Path

import django
import pytest

from analysis.stored_results.reports import report_status
from annotation.model_annotators import runs
from annotation.model_annotators.run_job import execute_run
from annotation.models import Stage
from annotation.stages.items import active_items
from manyvoices.errors import InputError
from manyvoices.progress import ProgressReporter
from manyvoices.text import model_revisions
from manyvoices.text.embeddings import (
    DEFAULT_MODEL,
    HOW_TO_INSTALL,
    MULTILINGUAL_MODEL,
    LanguageUnsupported,
    are_english,
    load_embedder,
)
from manyvoices.text_metrics import bertscore, perplexity
from manyvoices.text_metrics.bertscore_layers import LAYERS
from manyvoices.text_metrics.catalogue import METRICS
from methods.codebooks.classifier.active_learning import ask_informative
from methods.codebooks.classifier.run import label
from projects.models import Study
from tests.support.needs import lacking, need_the_extra
from tests.support.pages import do_jobs
from tests.support.studies import Person

# Made up. Why did they boil the water? To make a drink, to cook, or to kill germs.
QUESTIONS = {
    "Thai": ("พวกเขาต้มน้ำทำไม", [["ชงชา", "ชงกาแฟ"], ["ต้มไข่", "ทำซุป"], ["ฆ่าเชื้อโรค"]]),
    "Spanish": (
        "¿Para qué hirvieron el agua?",
        [["hacer té", "preparar café"], ["cocer huevos", "hacer sopa"], ["matar los gérmenes"]],
    ),
}
# Answers on that topic in the same proportions, and answers about cars, football and computers.
PREDICTIONS = {
    "Thai": (
        ["ชงชาเขียว", "ทำกาแฟ", "ต้มไข่ไก่", "ทำซุปผัก", "กำจัดแบคทีเรีย"],
        ["รถยนต์สีแดง", "ฟุตบอล", "คอมพิวเตอร์", "นักฟุตบอล", "ขับรถ"],
    ),
    "Spanish": (
        ["preparar té verde", "hacer café", "cocer un huevo", "una sopa", "eliminar bacterias"],
        ["un coche rojo", "fútbol", "ordenador", "un futbolista", "conducir"],
    ),
}
ROOT = Path(__file__).parents[2]
ENGLISH = "They boiled the water to make a pot of tea for their guests."
GAMES = """game,language,topic,words
a,en,Fruit,apple|pear
a,en,Vehicles,car|bus
b,es,Muebles de la casa,silla|armario
b,es,Oficios,carpintero|panadero
"""
ATTEMPTS = """game,name,words
a,fruits,apple|pear
a,Mondays,car|bus
b,mobiliario del hogar,silla|armario
b,los planetas del sistema solar,carpintero|panadero
"""


@pytest.fixture
def without_extra(model, monkeypatch):
    monkeypatch.setattr("manyvoices.text.embeddings.has_models_extra", lambda: False)


@pytest.fixture
def with_extra(model):
    need_the_extra()


def answers_in(language):
    return [answer for cluster in QUESTIONS[language][1] for answer in cluster]


def django_messages(language):
    path = Path(django.__file__).parent / f"conf/locale/{language}/LC_MESSAGES/django.po"
    kind = "msgid" if language == "en" else "msgstr"
    messages = re.findall(f'^{kind} "(.+)"', path.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"%\(\w+\)\w", "", x) for x in messages if x.count(" ") > 2 or not x.isascii()]


@pytest.mark.parametrize(
    "language",
    [
        "en",
        "es",
        "fr",
        "de",
        "nl",
        "it",
        "pt",
        "id",
        "tr",
        "vi",
        "sw",
        "ru",
        "ar",
        "hi",
        "th",
        "ja",
    ],
)
def test_english_is_told_from_other_languages(model, language):
    assert are_english(django_messages(language)) == (language == "en")


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        ([], True),
        (["", "42", "🙂", "café"], True),
        (["Metformin inhibits gluconeogenesis and ameliorates hyperglycemia"], True),
        (["so good @xqzvwk_fhgjdkslqpwoeiruty https://t.co/aqzwsxedcrfvtgbyhn"], True),
        (["ชา"], False),
        ([ENGLISH] * 20 + [" ".join(answers_in("Spanish"))] * 2, False),
        ([ENGLISH] * 20 + ["ชงชา"], False),
        ([ENGLISH] * 4 + ["cabbage cauliflower broccoli rutabaga eggplant zucchini"], True),
        ([ENGLISH] * 200 + ["ชงชา"], True),
    ],
)
def test_jargon_and_noise_are_english_but_a_mix_is_not(model, texts, english):
    assert are_english(texts) == english


def test_a_model_that_is_named_is_used_on_any_language(without_extra, monkeypatch):
    with pytest.raises(LanguageUnsupported, match=re.escape(HOW_TO_INSTALL)):
        load_embedder().for_texts(answers_in("Thai"))
    assert load_embedder(DEFAULT_MODEL).for_texts(answers_in("Thai")).name == DEFAULT_MODEL
    monkeypatch.setenv("MANYVOICES_EMBEDDINGS", DEFAULT_MODEL)
    assert load_embedder().for_texts(answers_in("Thai")).name == DEFAULT_MODEL


def board(make_stage, run, language):
    stage = make_stage(then=[{"key": "groups", "type": "cluster"}])
    for answer in answers_in(language):
        Person(stage, None).finish(answer)
    printed = run("advance", "study", "groups")
    return active_items(Stage.objects.get(key="groups")).get(), printed.err


@pytest.mark.parametrize("language", QUESTIONS)
def test_without_the_extra_a_board_has_no_groups(without_extra, make_stage, run, language):
    item, notes = board(make_stage, run, language)
    assert (item.fields["groups"], item.private) == ([], {"pregrouped_by": None})
    assert "'.[models]'" in notes


@pytest.mark.slow
def test_with_the_extra_a_board_is_grouped_by_meaning(with_extra, make_stage, run):
    item, _ = board(make_stage, run, "Thai")
    assert item.private == {"pregrouped_by": MULTILINGUAL_MODEL}
    assert ["ฆ่าเชื้อโรค"] in item.fields["groups"]


def coding_stage(run, write):
    write(
        "items.csv",
        "id,text\n" + "".join(f"{n},{x}\n" for n, x in enumerate(answers_in("Spanish"))),
    )
    stage = {"key": "coding", "type": "codebook", "items": "items.csv", "codes": ["beber", "comer"]}
    study = {"study": "study", "stages": [stage | {"sealed": 0}]}
    run("load", write("study.yaml", json.dumps(study)), "--open")
    return Stage.objects.get()


def test_without_the_extra_the_classifier_labels_and_picks_nothing(without_extra, db, run, write):
    stage = coding_stage(run, write)
    own = runs.create(stage, runs.RunOptions())
    with pytest.raises(LanguageUnsupported):
        execute_run(own, ProgressReporter())
    own.refresh_from_db()
    assert (own.state, own.round.judgements.count()) == ("stopped", 0)
    assert HOW_TO_INSTALL in own.note
    with pytest.raises(LanguageUnsupported, match=re.escape(HOW_TO_INSTALL)):
        ask_informative(stage, 1, ProgressReporter())


@pytest.mark.slow
def test_with_the_extra_the_classifier_begins_and_resumes_in_the_language(
    with_extra, db, run, write
):
    own = runs.create(coding_stage(run, write), runs.RunOptions())
    label(own, feedback := ProgressReporter())
    assert (own.settings["embeddings"], own.settings["revision"], feedback.notes) == (
        MULTILINGUAL_MODEL,
        "e8f8c211226b",
        [],
    )
    assert label(own, ProgressReporter())


def word_groups(run, write):
    files = write("games.csv", GAMES), "--attempts", write("mine.csv", ATTEMPTS)
    return run("score", "word-groups", *files, "--json")


@pytest.mark.method("word_groups")
def test_without_the_extra_only_english_topics_are_scored(without_extra, run, write):
    printed = word_groups(run, write)
    overall = printed.result("topic_achieved", "mine")
    assert (overall["value"], overall["n"]) == (0.5, 1)
    assert f"|model:{DEFAULT_MODEL}|revision:751bff37182d|" in overall["signature"]
    assert "models extra" in printed.result("topic_achieved", "mine: language=es")["reason"]
    assert printed.result("embedding_ari", "language=es")["value"] is None
    assert printed.result("group_f1", "mine: language=es")["value"] == 1
    assert "'.[models]'" in printed.err


@pytest.mark.slow
def test_with_the_extra_all_topics_are_scored_by_one_model(with_extra, run, write):
    printed = word_groups(run, write)
    for language in ("en", "es"):
        result = printed.result("topic_achieved", f"mine: language={language}")
        assert result["value"] == 0.5
        assert f"|model:{MULTILINGUAL_MODEL}|revision:e8f8c211226b|" in result["signature"]


@pytest.mark.method("commonsense")
def test_without_the_extra_texts_have_no_similarity_and_answers_no_clusters(
    without_extra, run, write, tmp_path
):
    with pytest.raises(LanguageUnsupported):
        METRICS["embedding"].score(["ชงชา"], [["ต้มไข่"]], ProgressReporter(), None)
    with pytest.raises(InputError, match="not English"):
        run("cluster", write("in.jsonl", reference("Spanish")), "--out", tmp_path / "out.jsonl")


def reference(language):
    question, clusters = QUESTIONS[language]
    answers = {
        "raw": dict.fromkeys(answers_in(language), 4),
        "clusters": {f"c{n}": {"count": 4 * len(x), "answers": x} for n, x in enumerate(clusters)},
    }
    return json.dumps(
        {"metadata": {"id": "q"}, "question": {"original": question}, "answers": answers}
    )


def distribution_scores(run, write, language):
    on_topic, off_topic = PREDICTIONS[language]
    rows = [f"q,{x},10,on\n" for x in on_topic] + [f"q,{x},10,off\n" for x in off_topic]
    predictions = write("systems.csv", "item,answer,count,system\n" + "".join(rows))
    files = "--reference", write("in.jsonl", reference(language)), "--predictions", predictions
    return run("score", "distribution", *files, "--json")


@pytest.mark.method("commonsense")
@pytest.mark.parametrize("language", QUESTIONS)
def test_without_the_extra_there_is_no_automatic_kl(without_extra, run, write, language):
    result = distribution_scores(run, write, language).result("kl", "off")
    assert result["value"] is None
    assert HOW_TO_INSTALL in result["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("language", QUESTIONS)
def test_with_the_extra_off_topic_answers_lose_to_the_baseline(with_extra, run, write, language):
    printed = distribution_scores(run, write, language)
    on_topic, off_topic = (printed.result("kl", system) for system in ("on", "off"))
    assert on_topic["value"] < printed.result("kl_baseline")["value"] < off_topic["value"]
    assert f"|model:{MULTILINGUAL_MODEL}|revision:e8f8c211226b|" in on_topic["signature"]


@pytest.mark.method("word_groups")
def test_a_report_rests_until_the_extra_is_installed(without_extra, db, run, monkeypatch):
    monkeypatch.setattr("analysis.stored_results.sources.has_models_extra", lambda: False)
    run("load", ROOT / "methods/word_groups/recipes/word-groups/study.yaml", "--open")
    study = Study.objects.get()
    report_status(study, refresh=True)
    do_jobs()
    report, stale, job = report_status(study, refresh=True)
    assert (report.final, stale, job) == (True, False, None)
    monkeypatch.setattr("analysis.stored_results.sources.has_models_extra", lambda: True)
    assert report_status(study, refresh=False)[1]


def test_every_model_that_is_chosen_or_offered_is_pinned():
    offered = {DEFAULT_MODEL, MULTILINGUAL_MODEL, perplexity.DEFAULT_MODEL, *bertscore.OFFERED}
    assert all(re.fullmatch("[0-9a-f]{40}", model_revisions.REVISIONS[model]) for model in offered)
    assert model_revisions.locate("roberta-large") == model_revisions.locate(
        "FacebookAI/roberta-large"
    )


def test_another_model_stays_at_the_commit_that_was_downloaded(tmp_path, monkeypatch):
    folder, commit = tmp_path / "models--lab--encoder", "ab" * 20
    for name, text in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(text)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    assert model_revisions.locate("encoder", owner="lab") == ("lab/encoder", commit)


def test_bertscore_takes_multilingual_bert_for_other_languages(model):
    assert bertscore.model_for([[ENGLISH]]) == "FacebookAI/roberta-large"
    assert bertscore.model_for([answers_in("Spanish")]) == bertscore.MULTILINGUAL


def test_perplexity_takes_gpt2_for_english_only(model, monkeypatch):
    assert perplexity.model_for([ENGLISH], [[]]) == perplexity.DEFAULT_MODEL
    for texts in ((answers_in("Thai"), [[]]), ([ENGLISH], [answers_in("Spanish")])):
        with pytest.raises(LanguageUnsupported, match="--perplexity-model"):
            perplexity.model_for(*texts)
    monkeypatch.setenv(perplexity.VARIABLE, "lab/thai")
    assert perplexity.model_for(answers_in("Thai"), [[]]) == "lab/thai"


def test_without_the_extra_other_languages_have_no_mauve(without_extra, run, write):
    table = write("texts.csv", "candidate,reference\n" + "ชงชา,ต้มไข่\n" * 20)
    with pytest.raises(LanguageUnsupported, match=re.escape(HOW_TO_INSTALL)):
        run("score", "text", table, "--metric", "mauve")


@pytest.mark.slow
def test_bertscores_layers_are_those_of_the_package():
    try:
        from bert_score.utils import lang2model, model2layers
    except ImportError:
        lacking("This needs: .venv/bin/pip install -r requirements-dev-models.txt")
    theirs = {name.rpartition("/")[2]: layer for name, layer in model2layers.items()}
    assert LAYERS.items() <= theirs.items()
    assert {name.rpartition("/")[2] for name in bertscore.OFFERED} <= LAYERS.keys()
    assert bertscore.MULTILINGUAL.endswith(lang2model["es"])
