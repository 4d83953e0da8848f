"""DUCView's files are offered exactly when they can be downloaded."""

import pytest

from annotation.crowd import exclusions
from annotation.lead_actions import open_stage
from annotation.models import Stage
from tests.support.studies import Person, annotator

PART = {"start": 0, "end": 4, "text": "Rain"}
UNIT = {"label": "Rain", "contributors": [{"reference": 0, "parts": [PART]}]}


@pytest.fixture
def stage(lead, make_pyramids):
    return make_pyramids({"rain": ["Rain fell.", "It rained."], "snow": ["Rain froze.", "Snow."]})


def offered_and_status(client):
    offered = "/ducview.zip" in client.get("/studies/study/results/").text
    return offered, client.get("/studies/study/ducview.zip").status_code


def test_they_are_not_offered_for_a_pilot(stage, client, run):
    Stage.objects.update(state=Stage.State.DRAFT)
    open_stage.start_pilot(Stage.objects.get(pk=stage.pk), 1, 1)
    Person(stage, "builder").give(units=[UNIT])
    run("report", "study")
    assert offered_and_status(client) == (False, 404)


def test_they_are_not_offered_by_an_old_report_once_the_builder_is_excluded(stage, client, run):
    Person(stage, "builder").give(units=[UNIT])
    run("report", "study")
    assert offered_and_status(client) == (True, 200)
    exclusions.exclude_annotators([annotator("builder")], "Careless")
    assert offered_and_status(client) == (False, 404)
