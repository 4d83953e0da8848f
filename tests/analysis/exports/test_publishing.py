"""What an export keeps back, and what `verify` and `ingest` make of it."""

import json
import shutil

import pytest

from annotation.crowd import exclusions
from annotation.erasure.erase_person import erase
from annotation.models import Judgement, Stage
from manyvoices.errors import InputError
from projects.models import Study
from tests.support.coding import change, code_all, label_all, load_coding
from tests.support.exports import contents, document, rewrite, rows
from tests.support.pages import colleague, do_jobs, picture, unzipped, upload
from tests.support.studies import Person, annotator

PAGE, FAST = "/studies/study/export/", ("--resamples", 0)
PROLIFIC = "5f3a9c0e1b2d4e6f7a8b9c0d"
WHY = [{"key": "score", "kind": "scale", "max": 3}, {"key": "why", "kind": "text"}]


@pytest.fixture(autouse=True)
def _only_results(monkeypatch):
    """Figures take a second each, and other tests draw them."""
    from analysis.exports import export as exporting
    from analysis.exports import formats, results

    monkeypatch.setattr(exporting, "WRITERS", [formats.files, results.files])


def text_of(folder):
    return b"".join(contents(folder).values()).decode(errors="replace")


def results_of(run, study, *more):
    return run("report", study, "--json", *FAST, *more).json["results"]


def test_masking_is_the_default_and_can_be_turned_off(make_form, export, run):
    stage = make_form(1, questions=WHY)
    Person(stage, PROLIFIC).give(score=1, why=f"I am {PROLIFIC}, from /join/{stage.token}/")
    Person(stage, "other").give(score=2, why="Mail me: kim@post.example")
    typed = (PROLIFIC, stage.token, "kim@")
    out = export(*FAST)
    assert not any(x in text_of(out) for x in typed)
    assert "i1: 'kim@post.example' looks like an e-mail address. It is masked" in export.output.err
    assert document(out, "study.json")["masked_texts"] == [
        {"table": "judgements", "kind": "an e-mail address", "texts": 1},
        {"table": "judgements", "kind": "an id, name or code that this study knows", "texts": 2},
    ]
    assert "Verified" in run("verify", out).out
    assert contents(export("--redact", *FAST)) == contents(out)
    assert "kim@post.example" in run("export", "study", "--review").out

    out = export("--no-redact", *FAST)
    assert all(x in text_of(out) for x in typed)
    assert "It is not masked." in export.output.err
    assert document(out, "study.json")["masked_texts"] == []


def test_masking_keeps_derived_items_in_step(make_stage, export, run):
    stage = make_stage(then=[{"key": "groups", "type": "cluster", "pregroup": False}])
    for name, text in (("a", "Kim@Post.example"), ("b", "tea")):
        Person(stage, name).finish(text)
    run("advance", "study", "groups")
    person = Person(Stage.objects.get(key="groups"), "c")
    person.give(clusters=[{"answers": [x["text"] for x in person.post()["shown"]["answers"]]}])
    out = export(*FAST)
    assert "post.example" not in text_of(out).lower()
    assert json.loads((out / "protoqa/groups.jsonl").read_bytes())["num"]["answers"] == 2


def test_names_from_a_file_become_pseudonyms_that_only_the_key_undoes(db, run, write, export):
    said = [f"i{n},Person {k},{(n * k) % 4}\n" for n in range(12) for k in range(5)]
    for key in ("study", "other"):
        run("ingest", write("t.csv", "item,annotator,label\n" + "".join(said)), "--study", key)
    out, other = export(*FAST), export("--data-only", study="other")
    assert "Person" not in text_of(out)
    names = [{x["annotator"] for x in rows(each, "annotators")} for each in (out, other)]
    assert names[0].isdisjoint(names[1])
    assert document(out, "results.json")["results"] == results_of(run, "study")
    run("export", "study", "--identities", key := out.parent / "key.csv")
    assert f"{min(names[0])},file,Person 0" in key.read_text("utf-8")


def test_attributes_are_totals_with_rare_values_pooled(make_form, export, run):
    stage = make_form(3, per_item=20)
    for n, land in enumerate(["north"] * 5 + ["south"] * 5 + ["Atlantis", "Lemuria"]):
        Person(stage, f"w{n}").rate(lambda text, n=n: 1 + (n // 5 + int(text[-1])) % 3)
        Study.objects.get().annotators.filter(pk=annotator(f"w{n}").pk).update(
            attributes={"land": land}
        )
    out = export(*FAST)
    totals = [(x["value"], x["count"]) for x in rows(out, "attributes")]
    assert totals == [("(pooled)", 2), ("north", 5), ("south", 5)]
    assert "Atlantis" not in text_of(out)
    assert "pooled)" not in (out / "results.json").read_text("utf-8")
    assert not any(x["attributes"] for x in rows(out, "annotators"))
    assert (
        "attributes are published as totals: form · score · alpha · land=north"
        in run("verify", out).out
    )

    out = export("--attributes", *FAST)
    assert "Atlantis" not in text_of(out)
    assert "Not recomputed" not in run("verify", out).out
    run("ingest", out, "--study", "copy")
    assert results_of(run, "copy") == document(out, "results.json")["results"]


def test_the_anonymous_mode_drops_the_team(make_form, export, lead, client):
    keys = {"contact": "Dr Quiet Lab, q@lab.example", "consent": "By The Second\nAuthor."}
    make_form(instructions="Ask the quiet lab.", **keys)
    said = {"authors": "The Second Author", "url": "https://lab.example/x", "ethics": "Board 7"}
    client.post(PAGE, said | {"credit": "", "license": "cc0-1.0"})
    secret = ("second author", "quiet lab", "lab.example", "board 7")
    assert all(x in text_of(export("--data-only")).lower() for x in secret)
    published = text_of(export("--anonymous", *FAST)).lower()
    assert not any(x in published for x in (*secret, "the second"))


def test_links_and_codes_in_the_teams_own_texts_are_masked(make_form, export):
    stage = make_form(completion_code="C1A2B3X9", instructions="Your code is C1A2B3X9.")
    Study.objects.update(description=f"Join at /join/{stage.token}/ or {stage.exit_code}")
    published = text_of(export("--data-only"))
    assert not any(x in published for x in ("C1A2B3X9", stage.token, stage.exit_code))


@pytest.mark.method("commonsense")
@pytest.mark.slow
def test_test_answers_are_withheld_from_every_stage(simulated, export, run):
    simulated("commonsense")
    whole, out = export(*FAST), export("--withhold-test", "--splits", "2/1/1", *FAST)
    splits = {x["item"]: x["split"] for x in rows(out, "items") if x["stage"] == "answers"}
    assert sorted(splits.values()) == ["development"] * 2 + ["test"] * 2 + ["train"] * 4
    test = {key for key in splits if splits[key] == "test"}
    said = [x for x in rows(whole, "distributions") if x["stage"] == "answers"]
    only = {x["value"] for x in said if x["item"] in test} - {
        x["value"] for x in said if x["item"] not in test
    }
    published = text_of(out).lower()
    guessed = (out / "outputs.jsonl").read_text("utf-8").lower()
    assert len(only) > 20
    assert [x for x in only if f'"{x}"' in published and f'"{x}"' not in guessed] == []
    assert document(out, "results.json")["results"] == document(whole, "results.json")["results"]
    assert (
        "Not recomputed, as the test answers are withheld: matches · kl" in run("verify", out).out
    )
    other = rows(export("--data-only", "--splits", "2/1/1", "--seed", 1), "items")
    assert [x["split"] for x in other[:8]] != list(splits.values())


def test_verify_names_what_differs(make_form, export, run, tmp_path):
    for name in "ab":
        Person(stage := Stage.objects.first() or make_form(), name).rate(lambda text: int(text[-1]))
    first = export(*FAST)
    assert contents(first) == contents(export(*FAST))
    assert stage.token not in text_of(first)

    def fails(message, spoil):
        shutil.copytree(first, out := tmp_path / "spoilt", dirs_exist_ok=True)
        spoil(out)
        with pytest.raises(InputError, match=message):
            run("verify", out)
        return out

    fails("codings.csv: is missing", lambda x: (x / "codings.csv").unlink())
    fails(
        "the data give it, but", lambda x: rewrite(x, "results.json", lambda y: y["results"].pop())
    )
    fails(
        "form · score · mean: value is 9 in the export, and 1.5 from its data",
        lambda x: rewrite(x, "results.json", lambda y: y["results"][0].update(value=9)),
    )
    out = fails(
        "line 1: 'repeat' is 'x'",
        lambda x: rewrite(x, "judgements.jsonl", lambda y: y[0].update(repeat="x")),
    )
    fails(
        "does not fit", lambda x: rewrite(x, "judgements.jsonl", lambda y: y[0].update(protocol=7))
    )
    with pytest.raises(InputError, match="does not fit"):
        run("ingest", out, "--study", "copy")
    assert Study.objects.count() == 1
    fails(
        "newer than",
        lambda x: (x / "manifest.json").write_text(
            '{"program": "manyvoices", "files": {}, "format": 9}'
        ),
    )


def test_an_export_replaces_only_an_earlier_one(make_form, run, tmp_path):
    make_form()
    run("export", "study", "--out", out := tmp_path / "out", *FAST)
    (out / "notes.txt").write_text("Mine")
    run("export", "study", "--out", out, "--data-only")
    assert [(out / x).exists() for x in ("notes.txt", "results.json")] == [True, False]
    with pytest.raises(InputError, match=r"already has 'items\.csv'"):
        run("export", "study", "--out", tmp_path, "--data-only")
    assert not list(tmp_path.glob(".export*"))


@pytest.mark.method("codebooks")
def test_a_tangled_study_is_rebuilt_to_the_same_results(db, run, write, export, lead, client):
    stage = load_coding(run, write, 12, sealed=6, ask=4, blind_share=0.5, repeat_rate=0.3)
    label_all(stage, suggests=True)
    for name in ("ann", "bob"):
        code_all(stage, name)
    change(client, stage, "merge", "tram", target="bus", recode="on")
    code_all(stage, "ann", lambda *_: ["noise"])
    exclusions.exclude_judgement(stage.round.judgements.filter(status="counted").last(), "Odd.")
    first = Judgement.objects.filter(item__pick__why="sealed", round=stage.round).order_by("pk")[0]
    client.post(f"/studies/study/stages/coding/final/{first.item_id}/", {"use": first.pk})
    client.post(
        f"/studies/study/items/{stage.picks.filter(why='random')[0].item_id}/", {"reason": "Bad"}
    )

    published = document(out := export(*FAST), "results.json")
    for _ in range(2):
        run("ingest", out, "--study", "copy")
    for key in ("study", "copy"):
        assert results_of(run, key) == published["results"]
        assert results_of(run, key, "--with-excluded") == published["with_excluded"]
    again = export("--data-only", study="copy")
    for table in ("items", "annotators", "codings", "exclusions", "final_answers"):
        assert [x | {"judgement": 0} for x in rows(again, table)] == [
            x | {"judgement": 0} for x in rows(out, table)
        ]
    places = [
        list(x.round.tasks.order_by("item").values_list("places")) for x in Stage.objects.all()
    ]
    assert [max(x, (0,)) for x in places[0]] == [max(x, (0,)) for x in places[1]]
    with pytest.raises(InputError, match="choose another key"):
        run("ingest", out, "--study", "study")


def test_the_page_lists_text_first_and_the_zip_rebuilds_the_study(make_form, write, lead, client):
    write("a.png", picture())
    stage = make_form("id,image\na,a.png\n", show=["image"], questions=WHY)
    Person(stage, "kim").give(score=1, why="kim@post.example")
    assert "three shares" in client.post(PAGE, {"splits": "1/2", "seed": 0}).text
    for sent, unmasked in (
        ({"splits": "8/1/1", "seed": 0, "no_redact": "on"}, 1),
        ({"mask": ""}, 0),
    ):
        client.post(PAGE, sent)
        do_jobs()
        page = client.get(PAGE)
        assert page.context["unmasked"] == unmasked
    content = b"".join(client.get(path := f"{PAGE}{page.context['job'].pk}.zip"))

    client.post("/rebuild/", {"upload": upload("study.zip", content)})
    do_jobs()
    item = Stage.objects.exclude(pk=stage.pk).get().items.get()
    assert "█" in item.judgements.get().answer["why"]
    assert (
        client.get(f"/studies/{item.stage.study.key}/media/{item.media['image']}").status_code
        == 200
    )

    assert "kim" in client.post(f"{PAGE}identities.csv").text
    erase(annotator("kim"), with_answers=False)
    assert client.get(path).status_code == 404


def test_the_api_makes_an_export_and_attributes_are_for_owners(make_form, lead, client):
    Person(stage := make_form(), "kim").rate()
    path, editor = "/api/v1/studies/study/exports/", colleague(stage.study, "editor")
    assert editor.post(path, {"attributes": True}, "application/json").status_code == 403
    made = client.post(path, {"attributes": True, "resamples": 0}, "application/json").json()
    assert made["download"] is None
    do_jobs()
    made = client.get(made["url"]).json()
    assert made["review"] == []
    assert "results.json" in unzipped(client.get(made["download"]))
    assert editor.get(made["download"]).status_code == 404
    exclusions.withdraw(annotator("kim"), with_answers=True)
    assert client.get(made["download"]).status_code == 404
