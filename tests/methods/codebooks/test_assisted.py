"""The sealed sample, suggestions, and what the results make of them."""

import json
from datetime import timedelta

import krippendorff
import numpy as np
import pytest
from django.db.models import F

from annotation.erasure.erase_person import erase
from annotation.lead_actions.open_stage import start_pilot
from annotation.lineage.snapshots import freeze, read_stage, thaw
from annotation.models import Lease, Snapshot
from annotation.stages import sampling
from tests.support.coding import change, code_all, label_all, right
from tests.support.pages import do_jobs
from tests.support.studies import Person, annotator

SAMPLE = "/studies/study/stages/coding/codebook/sample/"


def sealed(stage):
    return {x.fields["text"] for x in sampling.sealed_items(stage)}


def report(run):
    return run("report", "study", "--json")


def test_people_get_the_sample_and_the_rest_only_when_asked(make_coding, lead, client):
    stage = make_coding(30, sealed=5, ask=3, per_item=1)
    first = sealed(stage)
    assert Person(stage, "ann").post()["progress"]["most"] == 8
    assert first < code_all(stage, "ann").keys()
    assert client.get("/studies/study/").context["finished"]
    client.post(SAMPLE, {"why": "random", "number": 4})
    assert len(code_all(stage, "ann")) == 4
    client.post(SAMPLE, {"why": "sealed", "number": 5})
    assert first < sealed(stage)
    assert len(sealed(stage)) == 10
    code_all(stage, "ann")
    stage.refresh_from_db()
    assert stage.resting == 30 - stage.round.judgements.count() == 30 - stage.picks.count()


def test_the_sample_stays_random_when_the_corpus_grows(make_coding, run, write):
    early = sealed(make_coding(10, sealed=5, ask=0))
    stage = make_coding(200, sealed=5, ask=0)
    grown = sealed(stage)
    assert (len(grown), stage.resting) == (5, 195)
    assert grown != early
    stage.picks.all().delete()
    sampling.update_picks(stage)
    assert sealed(stage) == grown


def test_suggestions_skip_the_sample_and_are_withheld_by_chance(make_coding, run, tmp_path):
    stage = make_coding(40, sealed=10, blind_share=0.5, per_item=1)
    label_all(stage, suggests=True)
    met = code_all(stage, "ann")
    shown = {text for text in met if "suggestion" in met[text]}
    assert 0 < len(shown) < 30
    assert not shown & sealed(stage)
    assert all(met[x]["suggestion"] == {"codes": right(x)} for x in shown)

    run("export", "study", "--data-only", "--out", tmp_path / "out")
    rows = [*map(json.loads, (tmp_path / "out/judgements.jsonl").read_text("utf-8").splitlines())]
    assert sum(x["assisted"] for x in rows) == len(shown)
    assert sum("suggested" in x["answer"] for x in rows) == 30
    assert sum(x["annotator_kind"] == "model" for x in rows) == 40


def test_the_gain_and_the_cost_of_suggestions_are_measured(make_coding, run, lead, client):
    stage = make_coding(40, blind_share=0.5, per_item=3)
    label_all(
        stage, lambda text: [*right(text), "noise"][: 1 + ("noise" not in text)], suggests=True
    )
    for name in ("ann", "bob", "cat"):
        code_all(stage, name, lambda text, x: x.get("suggestion", {}).get("codes", right(text)))
    for each in stage.round.judgements.all():
        took = timedelta(seconds=10 if each.assisted else 30)
        Lease.objects.filter(pk=each.lease_id).update(claimed=each.created - took)
    with_a_break = stage.round.judgements.filter(assisted=True).first().lease_id
    Lease.objects.filter(pk=with_a_break).update(claimed=F("claimed") - timedelta(hours=1))

    found = report(run)
    value = lambda measure: found.result(measure)["value"]  # noqa: E731
    assert value("speed_up") == pytest.approx(3)
    assert (value("f1_blind"), value("suggestion_f1_assisted")) == (1, 1)
    assert value("f1_loss") == pytest.approx(1 - value("f1_assisted"))
    assert 0.2 < value("f1_loss") <= 1 / 3
    assert 0.2 < value("sway") <= 1 / 3
    alphas = {x["question"]: x["value"] for x in found.json["results"] if x["measure"] == "alpha"}
    assert alphas == {"codes": 1, "codes, assisted": 1}
    assert "<b>3.00</b>" in client.get("/studies/study/results/").text


def test_prevalence_is_corrected_as_the_command_does_it(make_coding, run, write):
    stage = make_coding(120, sealed=40, ask=10, per_item=1)
    code_all(stage, "ann")

    def wrong(text):
        return ["bus"] if "1" in text and "tram" in text else right(text)

    label_all(stage, wrong)
    found, chosen = report(run), sealed(stage)
    rows = [
        f"{int('bus' in text) if text in chosen else ''},{int('bus' in wrong(text))}\n"
        for text in (x.fields["text"] for x in stage.items.all())
    ]
    file = write("t.csv", "human,model\n" + "".join(rows))
    alone = run("score", "prevalence", file, "--human", "human", "--model", "model", "--json")
    for part in ("value", "low", "high"):
        assert found.result("prevalence", "bus")[part] == pytest.approx(
            alone.result("prevalence")[part]
        )
    assert found.result("prevalence_uncorrected", "bus")["value"] > 0.3
    assert found.result("prevalence_uncorrected", "travel")["value"] == 0.75
    assert found.result("f1_code", "parking")["value"] == 1


def test_a_later_run_on_the_sample_does_not_mix_with_the_corpus_run(make_coding, run):
    code_all(stage := make_coding(40, sealed=20, ask=0, per_item=1), "ann")
    label_all(stage, lambda text: [])
    label_all(stage)
    before = report(run).result("prevalence", "bus")
    assert stage.runs.first().round.judgements.filter(status="counted").count() == 20
    label_all(stage, lambda text: ["noise"], "sealed")
    assert report(run).result("prevalence", "bus") == before


def test_alpha_by_code_equals_the_package_and_confusions_are_found(make_coding, run, lead, client):
    stage = make_coding(36, per_item=3, sealed=36)
    said = {}
    for name, digit in (("ann", "1"), ("bob", "2"), ("cat", "none")):

        def codes(text, _, name=name, digit=digit):
            said[name, text] = right(text.replace("tram", "bus") if digit in text else text)
            return said[name, text]

        code_all(stage, name, codes)
    label_all(stage)
    table = np.array(["bus" in said[x] for x in sorted(said)], float).reshape(3, -1)
    expected = krippendorff.alpha(table, level_of_measurement="nominal")
    found = report(run)
    assert found.result("alpha_code", "bus")["value"] == pytest.approx(expected)
    assert found.result("winning_rate", "classifier (run 1)")["value"] == 1
    page = client.get("/studies/study/results/")
    assert [x["keys"] for x in page.context["section"]["summary"]["confusions"]] == [
        ["bus", "tram"]
    ]
    assert page.context["section"]["summary"]["confusions"][0]["examples"] == []
    assert "As good as 3 of 3" in page.text


def test_a_final_answer_is_the_truth_of_its_item(make_coding, run, lead, client):
    stage = make_coding(1, sealed=1)
    code_all(stage, "ann", memo="Mine alone.")
    code_all(stage, "bob", lambda *_: [])
    assert report(run).result("prevalence", "bus")["value"] == 0.5
    first = stage.round.judgements.order_by("pk").first()
    client.post(f"/studies/study/stages/coding/final/{first.item_id}/", {"use": first.pk})
    assert first.item.rulings.get().answer == {"codes": ["bus"]}
    assert report(run).result("prevalence", "bus")["value"] == 1


def test_erasure_reaches_judgements_that_were_recoded(make_coding, run, lead, client):
    code_all(stage := make_coding(1, per_item=1), "ann", memo="Private.")
    change(client, stage, "retire", "bus", recode="on")
    code_all(stage, "bob", lambda *_: [])
    freeze(stage, read_stage(stage))
    assert len(thaw(Snapshot.objects.get()).recoded) == 1
    erase(annotator("ann"), with_answers=True)
    do_jobs()
    assert not Snapshot.objects.exists()
    assert read_stage(stage).recoded == []


def test_an_earlier_version_keeps_its_f1_when_more_is_sealed(make_coding, run, lead, client):
    code_all(stage := make_coding(8, sealed=2, per_item=1), "ann")
    label_all(stage)
    change(client, stage, "save", "bus", label="Buses")
    label_all(stage)
    sampling.seal_more(stage, 4)
    first = report(run).result("f1", "classifier (run 1)")
    assert (first["value"], first["n"]) == (1, 6)


def test_a_run_from_before_the_corpus_grew_corrects_nothing(make_coding, run):
    code_all(stage := make_coding(20, sealed=16, ask=0, per_item=1), "ann")
    label_all(stage)
    make_coding(40, sealed=16, ask=0, per_item=1)
    found = report(run)
    people = found.result("prevalence_people", "travel")["value"]
    assert found.result("prevalence", "travel")["value"] == people
    assert found.result("prevalence_uncorrected", "travel")["value"] is None


def test_a_pilot_leaves_the_sample_sealed(make_coding):
    start_pilot(stage := make_coding(8, opened=False, sealed=5, ask=0), 3, 1)
    assert len(code_all(stage, "ann").keys() - sealed(stage)) == 3


def test_pages_that_show_a_sealed_text_say_so(make_coding, lead, client):
    code_all(stage := make_coding(2, sealed=1), "ann")
    assert client.get("/studies/study/items/").text.count(">Sealed") == 1
    for x in stage.round.judgements.all():
        for path in (
            f"items/{x.item_id}",
            f"judgements/{x.pk}",
            f"stages/coding/final/{x.item_id}",
        ):
            page = client.get(f"/studies/study/{path}/")
            assert (">Sealed" in page.text) == (x.item.fields["text"] in sealed(stage))
