"""Codes that were given elsewhere, brought into a codebook stage."""

import json

import pytest

from annotation.erasure.erase_person import erase
from annotation.models import Judgement, Stage
from manyvoices.errors import InputError
from manyvoices.scoring.codebooks.code_names import CodeNames
from methods.codebooks.tasks.codebook import CodebookTask
from projects.models import Annotator
from tests.support.coding import WORDS, change, code_all
from tests.support.exports import rows
from tests.support.pages import do_jobs, upload

GIVEN = {
    ("i0", "ann"): ["bus", "noise"],
    ("i0", "bob"): ["bus"],
    ("i1", "ann"): ["tram"],
    ("i1", "bob"): ["tram"],
    ("i2", "ann"): [],
    ("i2", "bob"): ["bus"],
}
SETS = (
    "item,coder,codes\ni0,ann,bus|noise\ni0,bob,bus\ni1,ann,tram\ni1,bob,tram\ni2,ann,\ni2,bob,bus"
)
LAYOUTS = {
    "sets": SETS,
    "typed": SETS.replace("bus|noise", '"Noise, Travel > Bus"').replace("ann,\n", "ann,none\n"),
    "a row for each code": SETS.replace("bus|noise", "bus\ni0,ann,noise").replace("codes", "tag"),
    "a column for each coder": "id,ann,bob\ni0,bus; noise,bus\ni1,tram,tram\ni2,(none),bus\n",
    "coders beside a verdict": "id,ann,bob,code\ni0,bus|noise,bus,bus\ni1,tram,tram,tram\n"
    "i2,none,bus,bus\n",
    "numbered codes": "id,coder,code1,code2\ni0,ann,bus,noise\ni0,bob,bus,\ni1,ann,tram,\n"
    "i1,bob,tram,NA\ni2,ann,,\ni2,bob,bus,\n",
    "ones and zeros": "item,coder,Bus,tram,parking,code_noise\ni0,ann,1,0,0,1\ni0,bob,1,0,0,0\n"
    "i1,ann,0,1,0,0\ni1,bob,0,1,0,0\ni2,ann,0,0,0,0\ni2,bob,1,0,0,0\ni3,bob,,,,\n",
    "ticks": "item,coder,bus,tram,parking,noise\ni0,ann,x,,,x\ni0,bob,x,,,\n"
    "i1,ann,,x,,\ni1,bob,,X,,\ni2,ann,,,,\ni2,bob,x,,,\n",
    "a row for every code": "item,coder,code,applies\n"
    + "".join(f"{x},{y},{z},{int(z in own)}\n" for (x, y), own in GIVEN.items() for z in WORDS),
    "a column for each item": "coder,i0,i1,i2\nann,bus|noise,tram,none\nbob,bus,tram,bus\n",
    "texts for ids": SETS.replace("item", "comment")
    .replace("i0", "Remark 0 on bus")
    .replace("i1", "Remark 1 on tram")
    .replace("i2", "Remark 2 on parking"),
    "lists": json.dumps([{"id": x, "coder": y, "codes": z} for (x, y), z in GIVEN.items()]),
}


@pytest.fixture
def ingest(run, write):
    return lambda text, *options: run("ingest", write("c.csv", text), "--study", "study", *options)


def counted():
    found = Judgement.objects.filter(status="counted", round__purpose="main", repeat=0)
    return {(x.item.key, x.annotator.pseudonym): x.answer["codes"] for x in found}


def alpha(run, code):
    found = run("report", "study", "--json", "--resamples", 0).json["results"]
    return next(x["value"] for x in found if (x["measure"], x["subject"]) == ("alpha_code", code))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_judgements_once(make_coding, ingest, layout):
    make_coding(4)
    ingest(LAYOUTS[layout])
    assert counted() == GIVEN
    assert "already has 6 judgements" in ingest(LAYOUTS[layout]).err
    assert (Judgement.objects.count(), Stage.objects.get().item_count) == (6, 4)


@pytest.mark.parametrize("layout", ["sets", "a column for each coder", "ones and zeros"])
def test_the_import_page_reads_them_alike(make_coding, client, lead, layout):
    make_coding(4)
    sent = {"stage": "coding", "upload": upload("c.csv", LAYOUTS[layout])}
    page = client.post(path := "/studies/study/ingest/", sent)
    assert not counted()
    client.post(path, page.context["kept"])
    do_jobs()
    assert counted() == GIVEN


def test_they_fill_places_count_in_agreement_and_are_exported(make_coding, ingest, run, tmp_path):
    stage = make_coding(4)
    ingest(SETS)
    # Three of six say `bus`, and one item of three is split: 1 - (2/6) / (18/30).
    assert alpha(run, "bus") == pytest.approx(4 / 9)
    assert list(code_all(stage, "cy")) == ["Remark 3 on noise"]
    run("export", "study", "--out", out := tmp_path / "out", "--resamples", 20)
    run("verify", out)
    assert [x["answer"]["codes"] for x in rows(out, "judgements")][:6] == list(GIVEN.values())


def test_a_file_follows_renamed_merged_and_split_codes(make_coding, ingest, client, lead):
    stage = make_coding(
        4, codes=[{"key": x, "label": x.title() + "es"} for x in ("bus", "box", "fox")]
    )
    ingest(first := "item,coder,codes\ni0,ann,Buses|Boxes\ni1,ann,Foxes\n")
    change(client, stage, "save", "bus", label="Coaches")
    change(client, stage, "merge", "box", target="bus")
    change(client, stage, "split", "fox", parts="Red\nArctic")
    assert stage.protocol.version == 4
    assert "already has 2 judgements" in ingest(first).err
    assert "split or retired: 'Foxes'" in ingest(first.replace("ann", "bob")).err
    assert (counted()["i0", "bob"], counted()["i1", "bob"]) == (["bus"], ["fox"])
    assert Judgement.objects.count() == 4


@pytest.mark.parametrize(
    ("table", "keys", "cause"),
    [
        (
            SETS.replace("tram", "trum"),
            {},
            "row 4: 'trum' is not in the codebook. Did you mean 'tram",
        ),
        (LAYOUTS["ones and zeros"].replace("Bus", "cars"), {}, "'cars' is not in the codebook"),
        (SETS.replace("noise", "Travel"), {}, "row 2: 'Travel' is a heading"),
        ("id,ann,bob,cy\ni0,bus,bus,bus\ni1,tram,bus,a|b\n", {}, "'a' is not in the codebook"),
        ("id,coder,code1,code2\ni0,ann,bus,trum\n", {}, "'trum' is not in the codebook"),
        ("id,coder,bus,tram\ni0,ann,1,0\ni1,ann,1?,1\n", {}, "'1.' under 'bus' is neither 1 nor"),
        ("id,coder,codes\ni0,ann,\ni1,ann,\n", {}, "every cell of 'codes' is empty"),
        (SETS, {"multiple": False}, "row 2: has several codes"),
        (SETS.replace("i2", "i9"), {}, "the item 'i9' is not in the stage"),
        ("item,code\ni0,bus\ni0,tram\ni1,bus\n", {}, "Add a column 'coder'"),
        (
            "item,ann,bob\ni0,bus|tram,\ni1,bus,tram\n",
            {},
            r"\A[^,]*: among sets of labels, an empty",
        ),
    ],
)
def test_a_file_that_does_not_fit_changes_nothing(make_coding, ingest, table, keys, cause):
    make_coding(4, **keys)
    with pytest.raises(InputError, match=cause):
        ingest(table)
    assert not (Judgement.objects.exists())
    assert not (Annotator.objects.exists())


def test_names_that_fit_two_codes_are_refused_and_paths_tell_them_apart():
    below = [{"label": x, "codes": [{"key": f"{x}-other", "label": "Other"}]} for x in "AB"]
    swapped = [{"key": "Cars", "label": "Vans"}, {"key": "new", "label": "Cars"}]
    names = CodeNames([CodebookTask({"codes": [*below, *swapped, "Rain, snow"]}).book])
    assert [names.key(x) for x in ("a/other", "B › Other", "vans")] == [
        "A-other",
        "B-other",
        "Cars",
    ]
    for name in ("Other", "Cars"):
        with pytest.raises(InputError, match="could be any of the codes"):
            names.key(name)
    assert names.in_cell("A, rain, snow, hail") == ["A", "rain, snow", "hail"]


def test_a_gap_among_ones_and_zeros_is_told(make_coding, ingest):
    make_coding(4)
    assert "counts as 0: 'row 3'" in ingest("id,coder,bus,tram\ni0,ann,1.0,0\ni1,ann,NA,1\n").err
    assert counted() == {("i0", "ann"): ["bus"], ("i1", "ann"): ["tram"]}


def test_an_erased_coder_stays_erased(make_coding, ingest):
    make_coding(4)
    ingest(SETS)
    erase(Annotator.objects.get(pseudonym="ann"), with_answers=True)
    assert "whom this study has erased" in ingest(SETS).err
    assert {name for _, name in counted()} == {"bob"}


def test_a_models_labels_fill_no_place_and_are_in_no_agreement(make_coding, ingest, run):
    stage = make_coding(4)
    ingest(SETS)
    ingest("item,annotator,annotator_kind,label\ni0,gpt,model,tram\ni3,gpt,model,bus|noise\n")
    assert Judgement.objects.filter(round__purpose="model", annotator__kind="model").count() == 2
    assert (counted(), alpha(run, "bus")) == (GIVEN, pytest.approx(4 / 9))
    assert sum(stage.round.tasks.values_list("places", flat=True)) == 2
    with pytest.raises(InputError, match="'gpt' is a model"):
        ingest("item,annotator,label\ni1,gpt,tram\n")


def test_a_tools_marks_keep_their_places_on_the_items_with_those_texts(make_coding, run, write):
    make_coding(4, spans=True)
    mark = {"start": 12, "end": 16, "text": "tram", "labels": ["Tram"]}
    result = {"type": "labels", "from_name": "code", "to_name": "text", "value": mark}
    annotation = {"id": 1, "completed_by": 1, "result": [result]}
    task = {"id": 7, "data": {"text": "Remark 1 on tram"}, "annotations": [annotation]}
    run("ingest", write("tasks.json", json.dumps([task])), "--study", "study")
    judgement = Judgement.objects.get()
    spans = [{"start": 12, "end": 16, "text": "tram", "label": "tram"}]
    assert (judgement.item.key, judgement.answer) == ("i1", {"codes": ["tram"], "spans": spans})
