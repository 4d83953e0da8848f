import pytest

from tests.support.pages import do_jobs


@pytest.mark.method("corrections", "pyramids", "qa")
@pytest.mark.parametrize(
    ("recipe", "measures"),
    [
        ("pyramid", {"lite_pyramid", "lite_pyramid_difference", "lite_pyramid_p"}),
        ("qa", {"qa_verdict", "qa_verdict_p"}),
        ("closest-gold", {"closest_f0.5", "closest_f0.5_p", "f0.5_gain"}),
        ("twins", {"group_accuracy", "item_accuracy_ceiling"}),
    ],
)
def test_a_studys_scores_allow_for_its_annotators(lead, client, run, recipe, measures):
    client.post("/new/", {"title": "Study", "recipe": recipe, "examples": ""})
    client.post("/studies/study/simulate/")
    do_jobs()
    results = run("report", "study", "--json").json["results"]
    sampled = [x for x in results if "|random:items+annotators|" in x["signature"]]
    assert measures <= {x["measure"] for x in sampled}
    assert not [x for x in results if x["low"] is not None and x["low"] == x["high"]]
