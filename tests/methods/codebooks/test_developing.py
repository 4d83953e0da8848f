"""Rounds of developing, and the advice on when to stop."""

import json

import pytest

from annotation.models import Review
from annotation.stages import sampling
from manyvoices.results import Result
from methods.codebooks.report.scores import F1Curve, advice
from tests.support.chat import chat_server
from tests.support.coding import code_all
from tests.support.pages import do_jobs
from tests.support.reader import RULE, reads

PAGE = "/studies/study/stages/coding/codebook/develop/"


def begin(client, model, size=5):
    client.post(PAGE, {"model": model, "size": size})
    do_jobs()
    return client.get(PAGE).context


def finish(client, page, **said):
    data = {"finish": page["review"].pk, "base": page["stage"].protocol.version}
    data |= {f"{x.item.pk}-codes": x.form.initial["codes"] for x in page["cards"]}
    data |= {f"{page['cards'][0].item.pk}-{name}": value for name, value in said.items()}
    reply = client.post(PAGE, data, follow=True)
    do_jobs()
    return reply


def test_a_guideline_makes_a_version_that_the_sealed_sample_scores(make_coding, lead, client):
    code_all(stage := make_coding(60, sealed=32, ask=0, per_item=1), "ann")
    with chat_server(reads) as server:
        page = begin(client, model := server.connect())
        assert "Go on" in page["advice"]
        finish(client, page, guideline=RULE, reason="Look again.")
        page = client.get(PAGE).context
        assert len(server.requests) == 5 + 2 * 32
        met = {x.item.pk for x in begin(client, model, 20)["cards"]}
    first, second = (x.value for x in page["curve"].points.values())
    assert first < second == 1
    assert "reaches the target" in page["advice"]
    assert client.get(f"{PAGE}?chart").content.startswith(b"<?xml")

    sealed = list(sampling.sealed_items(stage))
    assert not met & {*Review.objects.first().run.items, *(x.pk for x in sealed)}
    guidance = json.dumps([x["messages"][0] for x in server.requests])
    assert "Look again." in guidance
    assert not any(x.fields["text"] in guidance for x in sealed)


def test_a_round_ends_once_and_keeps_what_was_typed_if_it_is_refused(make_coding, lead, client):
    stage = make_coding(8)
    with chat_server(reads) as server:
        page = begin(client, model := server.connect())
        assert "finish the round" in client.post(PAGE, {"model": model, "size": 1}).text.lower()
        refused = finish(client, page, codes=["unheard of"], guideline="Typed at length")
        assert "Typed at length" in refused.text
        assert "You changed nothing" in finish(client, page).text
        assert "already been finished" in finish(client, page, guideline=RULE).text
    assert stage.protocols.count() == 1


@pytest.mark.parametrize(
    ("values", "n", "rounds", "stop", "words"),
    [
        ([0.5, 0.6], 40, 1, False, "below the target"),
        ([0.5, 0.9], 40, 1, True, "still reaches below"),
        ([0.5, 0.9], 10, 1, False, "must code 30"),
        ([0.5, 0.7, 0.6, 0.705, 0.65], 40, 4, True, "gained nothing"),
        ([0.5, 0.7, 0.6, 0.75, 0.65], 40, 4, False, "Go on"),
        ([0.5], 40, 20, True, "budget"),
    ],
)
def test_the_advice_on_stopping(values, n, rounds, stop, words):
    points = {k: Result("f1", "", x, x - 0.2, 1, n, None, "") for k, x in enumerate(values, 1)}
    said = advice(F1Curve("model", points), 0.8, rounds, 20)
    assert said[0] == stop
    assert words in said[1]
