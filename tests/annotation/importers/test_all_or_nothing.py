"""The files of one upload are written together or not at all."""

import pytest

from annotation.erasure.erase_person import erase
from annotation.importers import write as writing
from annotation.lineage.snapshots import read_stages
from annotation.models import Judgement, Stage
from annotation.stages import lifecycle
from manyvoices.errors import InputError
from projects.models import Annotator, Identity, Job, Study
from tests.support.imports import HEAD, counting, everything, table
from tests.support.pages import do_jobs, upload
from tests.support.studies import BOILED, reference

TEXTS = "item,annotator,label,text\na,{0}1,x,{1}\na,{0}2,y,{1}\n"
M2 = "S {} b\nA 0 1|||X|||c|||REQUIRED|||-NONE-|||0\n"
UNITS = "document,unit,text\nd,0,Rain fell.\n"
SUMMARY = "system,document,text\na,d,{}\n"
VOTES = "system,document,unit,annotator,label\na,d,0,Kim,1\n"
MTURK = "HITId,AssignmentId,WorkerId,Answer.label\nH1,A1,W1,z\nH1,A2,W2,x\n"
PAIRS = "prompt,annotator,left,right,winner\nq,Kim,a,b,left\nq,Lee,b,a,tie\n"
OTHER_TEXTS = TEXTS.format("r", "One text"), TEXTS.format("s", "Another text")


def case(method, *files):
    return pytest.param(files, id=method, marks=pytest.mark.method(method))


@pytest.mark.parametrize(
    "files",
    [
        OTHER_TEXTS,
        case("commonsense", reference(), reference({**BOILED, "soup": 1})),
        case("corrections", M2.format("a"), M2.format("z")),
        case("pyramids", UNITS, SUMMARY.format("Wet."), SUMMARY.format("Dry.")),
        case("preferences", PAIRS, *OTHER_TEXTS),
    ],
)
def test_a_file_that_conflicts_with_an_earlier_one_leaves_nothing(ingest, files):
    state = everything()
    with pytest.raises(InputError, match=f"file{len(files)}"):
        ingest(*files)
    assert everything() == state


def test_a_file_that_conflicts_with_the_study_leaves_nothing_of_the_others(ingest):
    ingest(OTHER_TEXTS[0])
    state = everything()
    with pytest.raises(InputError, match="file2"):
        ingest(HEAD + "b,r3,z\n", OTHER_TEXTS[1])
    assert everything() == state


def test_a_page_makes_no_study_of_files_that_conflict(lead, client):
    files = [upload(f"{word}.m2", M2.format(word)) for word in "az"]
    assert "other sentences" in client.post("/import/", {"upload": files, "title": "T"}).text
    assert not Study.objects.exists()


@pytest.mark.method("commonsense")
def test_files_of_two_kinds_cannot_share_a_stage(ingest):
    with pytest.raises(InputError, match="cannot all go to the stage 'both'"):
        ingest(reference(), table("x", "y"), stage="both")
    assert not Study.objects.exists()


class Killed(BaseException):
    """Like the end of the process, it gives the import no chance to tidy up."""


@pytest.fixture
def kill(ingest, monkeypatch):
    """Imports the files, and dies at the very end of the last transaction."""

    def die(_):
        raise Killed

    def kill(*files):
        with monkeypatch.context() as patch:
            patch.setattr("annotation.importers.annotators.ImportedAnnotators.save_attributes", die)
            with pytest.raises(Killed):
                ingest(*files)

    return kill


@pytest.mark.method("commonsense", "corrections", "preferences", "pyramids")
def test_a_killed_import_shows_no_study_and_can_be_done_again(kill, ingest, lead, client, run):
    files = MTURK, reference(), M2.format("a"), UNITS, SUMMARY.format("Wet."), VOTES, PAIRS
    kill(*files)
    assert Judgement.objects.exists()
    assert client.get("/api/v1/studies/").json()["results"] == []
    with pytest.raises(InputError, match=r"no study 'study'\. There are none yet"):
        run("report", "study")
    ingest(*files)
    study = Study.objects.get()
    assert (study.stages.count(), study.annotators.count(), Job.objects.count()) == (11, 5, 0)
    assert [x.position for x in study.stages.all()] == list(range(11))
    assert {x.status for x in Judgement.objects.all()} == {"counted"}


def test_a_job_removes_what_a_killed_import_left(kill, db):
    state = everything()
    kill(MTURK)
    do_jobs()
    assert everything() == state


@pytest.mark.method("commonsense")
def test_a_killed_import_changes_nothing_in_a_study_that_exists(kill, ingest):
    def visible():
        study = Study.objects.get(key="study")
        rows = study.annotators, study.events, study.stages, study.stages.get().rounds
        return read_stages(study), [list(x.values()) for x in rows]

    ingest(table(*"xyxy"))
    before = visible()
    kill(table(*"xxxy", "z", "z"), MTURK, reference(), "annotator,age\nr0,30\nr1,40\n")
    assert visible() == before
    erase(Annotator.objects.get(pseudonym="r0"), with_answers=False)
    assert (Study.objects.count(), Judgement.objects.count()) == (1, 4)
    assert not Identity.objects.exists()


def test_an_edit_of_the_stage_during_an_import_is_not_overwritten(ingest, monkeypatch):
    ingest(table("x", "y"))
    move_in = writing._move_in

    def edit_first(*arguments):
        stage = Stage.objects.get(study__key="study")
        lifecycle.set_protocol(stage, "", stage.protocol.settings | {"min_group_size": 2})
        return move_in(*arguments)

    monkeypatch.setattr(writing, "_move_in", edit_first)
    with pytest.raises(InputError, match="changed while the files were read"):
        ingest(table("x", "y", "z", "z"))
    assert (Study.objects.count(), Judgement.objects.count()) == (1, 2)


@pytest.mark.parametrize(
    ("first", "second", "question"),
    [
        ((2, 3), (1, 5), {"kind": "scale", "min": 1, "max": 5}),
        ((1, 2, 3, 3), (2.5, 1), {"kind": "number"}),
        (("x", "y"), ("x|z", "y"), {"kind": "choices"}),
        (("x", "x"), ("z", "y"), {"kind": "choice"}),
    ],
)
def test_files_with_different_labels_make_one_question(ingest, first, second, question):
    other = "item,annotator,rating\n" + table(*second, head="").replace(",r", ",s")
    assert ingest(table(*first), other).count("guessed that") == 1
    [protocol] = Stage.objects.get().protocols.all()
    [made] = protocol.settings["questions"]
    assert question.items() <= made.items()
    assert [x["key"] for x in made.get("options", [])] in ([], ["x", "y", "z"])
    assert len(counting()) == len(first) + len(second)
