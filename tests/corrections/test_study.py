"""From files to scores, through annotators' requests. The figures are worked out by hand."""

import json

import pytest

from annotation.models import Item, Judgement, Stage, System
from projects.errors import InputError
from tests.support.pages import HOSTILE, add_through_pages, do_jobs, unzipped, upload, zipped
from tests.support.studies import Person

SOURCE = "id,source,reference\ns,She have finished it yesterday,She finished it yesterday.\n"
OUTPUT, CLOSEST = "She had finished it yesterday", "She had finished it yesterday."


@pytest.fixture
def load(db, run, write):
    def load(items=("s.csv", SOURCE), outputs=(("gpt.txt", f"{OUTPUT}\n"),), **keys):
        first = {"key": "sources", "type": "correction", "items": write(*items).name}
        first["outputs"] = [write(*x).name for x in outputs]
        later = [{"key": "outputs", "type": "closest", **keys}, {"key": "review", "type": "review"}]
        run("load", write("study.yaml", json.dumps({"study": "study", "stages": [first, *later]})))

    return load


def correct(key, name, text):
    return Person(Stage.objects.get(key=key), name).give(text=text)


def scores(run, subject="gpt", prefix=""):
    report = run("report", "study", "--json")
    return [report.result(prefix + x, subject)["value"] for x in ("precision", "recall", "f0.5")]


def test_a_valid_fix_is_punished_by_the_reference_and_not_by_the_closest_gold(
    lead, client, load, run
):
    load()
    assert "Advance to this stage" in client.get("/studies/study/").text
    assert (scores(run), scores(run, prefix="closest_")) == ([0.5] * 3, [None] * 3)
    run("advance", "study", "outputs")
    assert "gpt" not in json.dumps(Person(Stage.objects.get(key="outputs"), "a").post())
    correct("outputs", "a", f" {CLOSEST}\r\n")
    assert scores(run, prefix="closest_") == pytest.approx([1, 1 / 2, 5 / 6])
    report = run("report", "study", "--json")
    assert report.result("f0.5_gain", "gpt")["value"] == pytest.approx(5 / 6 - 1 / 2)
    assert report.result("f0.5_baseline")["value"] == 0
    edits = client.get("/studies/study/results/outputs/1/").context["item"]["outputs"][0]["edits"]
    assert [(x["old"], x["new"], x["verdict"]) for x in edits] == [
        ("have", "had", "punished"),
        ("", ".", "missed"),
    ]


def test_an_output_that_several_gave_is_corrected_once(load, run):
    rows = [("a", 1, OUTPUT), ("a", 2, CLOSEST), ("b", 1, OUTPUT.replace(" ", "  "))]
    load(
        outputs=[
            ("o.csv", "system,rank,id,text\n" + "".join(f"{x},{n},s,{y}\n" for x, n, y in rows))
        ]
    )
    run("advance", "study", "outputs")
    assert Item.objects.filter(stage__key="outputs").count() == 2
    for _ in range(2):
        correct("outputs", "a", CLOSEST)
    assert [scores(run, x, "closest_")[1] for x in ("a", "a@2", "b")] == [0.5, 1, 0.5]


def test_a_reviewers_amendment_takes_the_corrections_place(load, run):
    load(per_item=2)
    run("advance", "study", "outputs")
    correct("outputs", "a", OUTPUT)
    assert scores(run, prefix="closest_") == [1, 1, 1]
    run("advance", "study", "review")
    correct("review", "b", CLOSEST)
    assert scores(run, prefix="closest_")[:2] == [1, 0.5]
    correct("outputs", "c", CLOSEST)
    rows = run("report", "study", "--json").json["results"]
    assert [x["value"] for x in rows if x["measure"] == "corrector_f1"] == [None, 0]


def test_sources_that_people_correct_and_reference_files_are_references(load, run):
    load(("s.txt", "She have finished it yesterday\n"))
    assert scores(run) == [None] * 3
    run("advance", "study", "sources")
    correct("sources", "a", CLOSEST)
    assert scores(run)[:2] == [1, 0.5]
    load(("s.txt", "She have finished it yesterday\n"), [("gpt.txt", OUTPUT), ("dev.ref0", OUTPUT)])
    assert scores(run) == [1, 1, 1]


def test_an_empty_line_is_a_sentence_and_what_is_not_understood_is_left_out(load, run):
    load(("s.txt", "a b\nc d\n"), [("gpt.txt", "\nc e\n"), ("ref.txt", "a\nc e\n")])
    assert System.objects.get(name="gpt").outputs == {"1": {"1": ""}, "2": {"1": "c e"}}
    run("advance", "study", "outputs")
    person = Person(Stage.objects.get(key="outputs"), "a")
    assert (
        person.send({"lease": person.post()["lease"], "answer": {"text": " "}}).status_code == 400
    )
    for _ in range(2):
        person.give(text=person.post()["shown"]["text"] or None)
    assert scores(run) == scores(run, prefix="closest_") == [1, 1, 1]
    assert "on the 1 of its 2 sentences" in run("report", "study").err


def test_files_of_different_lengths_are_refused_with_both_counts(load, run, write):
    with pytest.raises(InputError, match="has 2 lines for 1 sentence"):
        load(outputs=[("gpt.txt", "a\n\n")])
    load()
    with pytest.raises(InputError, match=r"long\.txt: 'long' has 3 lines for 1"):
        run("outputs", "study", write("long.txt", "a\nb\nc"))


def test_m2_comes_in_by_ingest_and_scores_as_the_official_scorer_does(
    lead, client, data, run, tmp_path
):
    folder = data / "corrections" / "ua_gec"
    for _ in range(2):
        run("ingest", folder / "first300.annotator1.m2", "--study", "study")
    run("outputs", "study", folder / "first300.annotator0.txt", "--system", "gpt")
    assert scores(run)[:2] == [162 / 271, 162 / 381]
    with pytest.raises(InputError, match="other sentences or edits"):
        run("ingest", folder / "first300.m2", "--study", "study")

    packed = zipped(unzipped(client.get("/studies/study/study.zip")))
    client.post("/rebuild/", {"upload": upload("s.zip", packed)})
    one, other = Stage.objects.filter(type="correction")
    assert [x.record for x in one.items.order_by("pk")] == [
        x.record for x in other.items.order_by("pk")
    ]


@pytest.mark.parametrize(
    "file",
    [
        ("s.txt", "a b\n"),
        ("s.m2", "S a b\nA 0 1|||X|||c|||REQUIRED|||-NONE-|||0\n"),
        ("s.csv", "Sentence;Reference 1;Reference 2\na b;c b;\n"),
    ],
)
def test_sentences_are_added_on_a_page_in_any_layout(lead, client, file):
    client.post("/new/", {"title": "T", "recipe": "closest-gold"})
    add_through_pages(client, "/studies/t/stages/sources/add/", upload(*file))
    item = Item.objects.get()
    assert (item.key, item.fields["source"], len(item.private)) == ("1", "a b", file[0] != "s.txt")


def test_the_recipe_runs_to_its_pages_and_its_m2_files_give_its_scores(lead, client, run, write):
    client.post("/new/", {"title": "Study", "recipe": "closest-gold", "examples": ""})
    client.post("/studies/study/simulate/")
    do_jobs()
    files = unzipped(client.get("/studies/study/m2.zip"))
    for kind, prefix in (("references", ""), ("closest", "closest_")):
        gold = write("gold.m2", files[f"review/careful@2/{kind}.m2"])
        output = write("own.txt", files["review/careful@2/careful@2.txt"])
        found = run("score", "corrections", "--gold", gold, "--hypothesis", output, "--json")
        assert found.result("f0.5", "own")["value"] == scores(run, "careful@2", prefix)[2]
    assert "review/references.m2" in unzipped(client.get("/studies/study/m2.zip"))

    System.objects.filter(name="bold").update(name=HOSTILE)
    run("report", "study")
    pages = [client.get(f"/studies/study/results/{x}").text for x in ("?sort=0", "review/1/")]
    assert all("rongly punish" in x and "<img src=x" not in x for x in pages)
    assert client.get("/studies/study/results/review/chart.svg").status_code == 200
    assert (
        client.get(f"/studies/study/judgements/{Judgement.objects.last().pk}/").status_code == 200
    )


@pytest.mark.parametrize(("text", "right"), [("It is.", True), ("it is.", False), ("It is", False)])
def test_a_known_correction_is_right_only_to_the_letter(lead, client, load, run, text, right):
    load()
    known = upload("k.csv", "id,use,source,gold_text\nk,practice,it is,It is .\n")
    client.post("/studies/study/stages/sources/known/", {"upload": known})
    run("advance", "study", "sources")
    assert correct("sources", "a", text)["right"] is right


def test_an_empty_column_is_refused_and_names_that_look_alike_are_noted(load, run, write):
    with pytest.raises(InputError, match="the column 'source' is empty"):
        load(("s.csv", "id,source\na,\nb,\n"))
    load()
    table = write("o.csv", "system,id,text\nbart,s,x\nBART,s,y\n")
    assert "count as different systems" in run("outputs", "study", table).err
