"""Metric checks, jobs' outcomes and stored exports follow the data, and reach the export."""

import pytest

from analysis.models import MetricCheck
from annotation.crowd import exclusions
from annotation.lead_actions import withdraw_items
from annotation.models import Exclusion, Judgement
from manyvoices.errors import InputError
from projects.models import Job, Study
from tests.analysis.metric_checks.test_page import PAGE, checked, opened, rated, send  # noqa: F401
from tests.support.exports import document, rewrite, rows
from tests.support.pages import do_jobs
from tests.support.studies import reference

EXPORT = "/studies/study/export/"
RESCORING = "/studies/study/pipelines/"


def scores(sign):
    cells = "".join(f"s{s},d{d},{sign * s}\n" for s in range(1, 5) for d in range(2))
    return "system,input,mine\n" + cells


@pytest.fixture
def stage(rated, client):  # noqa: F811
    send(client, scores(1))
    checked(client, "own:mine", "built-in:chrf")
    return rated


def exported(client):
    client.post(EXPORT, {"splits": "80/10/10", "seed": 0})
    do_jobs()


def add_judgement(run, write):
    run("ingest", write("more.csv", "item,annotator,score\n10,b,2\n"), "--study", "study")


def reported_by_api(client):
    opened(client)
    results = client.get("/api/v1/studies/study/results/").json()["results"]
    return {x["subject"]: x for x in results if x["measure"] == "correlation"}


def test_a_check_goes_when_its_scores_are_uploaded_again(stage, client, run):
    download = f"{PAGE}{MetricCheck.objects.get().pk}/results.json"
    assert send(client, scores(1)).context["check"].page["rows"][0]["value"] == 1
    assert reported_by_api(client)["mine"]["value"] == 1

    page = send(client, scores(-1))
    assert page.context["check"] is None
    assert "have been uploaded again" in page.text
    assert set(page.context["form"]["metrics"].value()) == {"own:mine", "built-in:chrf"}
    assert (client.get(download).status_code, reported_by_api(client)) == (404, {})

    assert run("report", "study", "--json").result("correlation", "mine")["value"] == -1
    assert client.get(PAGE).context["check"].page["rows"][-1]["value"] == -1


def test_what_has_only_grown_stays_and_is_behind(stage, client, run, write):
    exported(client)
    assert all(x.context["freshness"].current for x in (client.get(EXPORT), opened(client)))
    add_judgement(run, write)
    page, export = opened(client), client.get(EXPORT)
    assert page.context["check"]
    assert export.context["made"]
    assert ("and is behind" in page.text, "so it is behind" in export.text) == (True, True)
    assert "|data:behind" in reported_by_api(client)["mine"]["signature"]

    exclusions.exclude_judgement(Judgement.objects.latest("pk"), "It came after both.")
    assert opened(client).context["check"]
    assert client.get(EXPORT).context["made"]


@pytest.mark.parametrize("change", ["excluded", "withdrawn"])
def test_what_was_taken_out_hides_checks_and_exports_until_it_is_back(stage, client, change):
    exported(client)
    download = f"{EXPORT}{Job.objects.get(kind='export').pk}.zip"
    assert client.get(download).status_code == 200
    judgement = Judgement.objects.earliest("pk")
    if change == "excluded":
        exclusions.exclude_judgement(judgement, "Careless.")
    else:
        withdraw_items.withdraw(judgement.item, "Broken.")
    page, export = opened(client), client.get(EXPORT)
    assert (page.context["check"], export.context["made"]) == (None, None)
    assert all(f"have been {change}" in x.text for x in (page, export))
    assert client.get(download).status_code == 404

    if change == "excluded":
        exclusions.undo(Exclusion.objects.get())
    else:
        withdraw_items.restore(judgement.item)
    assert opened(client).context["check"]
    assert client.get(download).status_code == 200


def test_an_export_is_behind_a_later_check(stage, client):
    exported(client)
    checked(client, "own:mine", level="global")
    assert "so it is behind" in client.get(EXPORT).text


@pytest.mark.method("commonsense")
def test_a_rescoring_goes_when_outputs_are_replaced(lead, client, run, write):
    run("ingest", write("in.jsonl", reference()), "--study", "study")
    run("outputs", "study", write("m.csv", "item,answer\nq1,for tea\n"))
    choices = {"clustering": "study", "matching": "study", "k": 8, "seed": 0, "max_answers": "1"}
    client.post(RESCORING, choices)
    do_jobs()
    [[_, [shown]]] = client.get(RESCORING).context["lists"]
    assert shown.items() <= run("report", "study", "--json").result("max_answers@1", "m").items()

    run("outputs", "study", write("other.csv", "item,answer\nq1,for tea\n"))
    assert "so it is behind" in client.get(RESCORING).text
    run("outputs", "study", write("m.csv", "item,answer\nq1,kill germs\n"), "--replace")
    page = client.get(RESCORING)
    assert page.context["found"] is None
    assert ("have been replaced" in page.text, "Run it again" in page.text) == (True, True)
    assert client.get(f"{RESCORING}?download=csv").status_code == 404


def of_checks(results):
    return [x for x in results if "|level:system" in x["signature"]]


def test_checks_are_exported_verified_and_rebuilt(stage, run, write, tmp_path):
    add_judgement(run, write)
    run("export", "study", "--out", folder := tmp_path / "out")
    published = of_checks(document(folder, "results.json")["results"])
    assert {x["measure"] for x in published} >= {"correlation", "permutation_p_holm"}
    assert published == of_checks(run("report", "study", "--json").json["results"])
    run("verify", folder)

    run("ingest", folder, "--study", "copy")
    assert Study.objects.get(key="copy").own_metrics.get().scores["s2"] == {"d0": 2, "d1": 2}
    assert of_checks(run("report", "copy", "--json").json["results"]) == published

    rewrite(folder, "metrics.json", lambda x: x["uploaded"][0]["scores"]["s1"].update(d0=99))
    with pytest.raises(InputError, match="correlation · mine: value is"):
        run("verify", folder)
    rewrite(folder, "metrics.json", lambda x: x["checks"][0]["order"].update(level="other"))
    with pytest.raises(InputError, match=r"metrics\.json: checks: 0: order: level"):
        run("ingest", folder, "--study", "broken")


def test_private_columns_are_published_only_once_a_check_reads_them(rated, client, run, tmp_path):  # noqa: F811
    run("export", "study", "--data-only", "--out", tmp_path / "before")
    checked(client, "built-in:chrf")
    run("export", "study", "--data-only", "--out", tmp_path / "after")
    found = ["reference" in rows(tmp_path / x, "items")[0]["fields"] for x in ("before", "after")]
    assert found == [False, True]


def test_verify_says_that_it_takes_a_models_scores_from_the_export(
    rated,  # noqa: F811
    client,
    run,
    tmp_path,
    model,
    monkeypatch,
):
    shown, _ = checked(client, "built-in:embedding")
    run("export", "study", "--out", tmp_path / "out")
    [row, _] = of_checks(document(tmp_path / "out", "results.json")["results"])
    assert row["value"] == shown[row["subject"]]["value"]
    monkeypatch.delattr("manyvoices.text_metrics.embedding.score")
    assert "Embedding similarity needs a model" in run("verify", tmp_path / "out").err
