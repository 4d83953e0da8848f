"""Every recipe is simulated, exported, verified and rebuilt, to the same results."""

from dataclasses import replace

import pytest

from analysis.report import agreement
from annotation.export_format.reader import ExportReader
from annotation.lineage.snapshots import read_stages
from annotation.studyfile import recipes
from manyvoices.errors import InputError
from manyvoices.files.bundles import Folder
from projects.models import Study
from tests.support.exports import contents, document, rewrite

FEW = ("--resamples", 20)


def timeless(parts):
    """An export keeps times to the millisecond."""

    def record(x):
        return x and replace(x, judgements=[replace(y, time=0) for y in x.judgements])

    return [
        (x.title, x.source, record(x.record), x.drawn_from and x.drawn_from.items) for x in parts
    ]


@pytest.mark.parametrize("recipe", recipes.names())
@pytest.mark.slow
def test_a_recipe_comes_back_whole(simulated, export, run, recipe):
    simulated(recipe)
    out = export(*FEW)
    assert not document(out, "study.json")["masked"]
    release = ExportReader(Folder(export("--data-only", "--all-columns")))
    assert timeless(release.parts()) == timeless(read_stages(Study.objects.get()))
    results = document(out, "results.json")["results"]
    assert run("report", "study", "--json", *FEW).json["results"] == results
    assert all("simulated" in x["signature"] for x in results)
    assert f"and {len(results)} results" in run("verify", out).out

    run("ingest", out, "--study", "copy")
    assert run("report", "copy", "--json", *FEW).json["results"] == results
    tables = contents(export("--data-only", *FEW))
    whole, again = contents(out), contents(export("--data-only", study="copy"))
    for name in tables.keys() - {"manifest.json", "study.json"}:
        assert tables[name] == whole[name]
    for name in ("distributions.csv", "final_labels.jsonl", "protocols.jsonl", "outputs.jsonl"):
        assert again[name] == whole[name]

    def change_one_answer(rows):
        own = [x for x in rows if x["status"] == "counted" and x["annotator_kind"] != "model"]
        same = [x for x in own if (x["stage"], x["item"]) == (own[0]["stage"], own[0]["item"])]
        others = [x for x in [*same, *own] if x["answer"] != own[0]["answer"]]
        own[0]["answer"] = others[0]["answer"]

    rewrite(out, "judgements.jsonl", change_one_answer)
    with pytest.raises(InputError, match=r"from its data|cannot be recomputed"):
        run("verify", out)


def test_verify_confirms_alpha_with_a_second_implementation(make_form, run, export):
    make_form(per_item=3)
    run("simulate", "study")
    said = run("verify", export("--resamples", 0)).out
    assert said.endswith(" The krippendorff package gives the same alpha for 1 variable.\n")


def test_verify_finds_a_fault_in_our_own_alpha(make_form, run, export, monkeypatch):
    right = agreement.coefficients

    def wrong(*arguments):
        alpha, *others = right(*arguments)
        return [replace(alpha, value=alpha.value - 0.01), *others]

    monkeypatch.setattr(agreement, "coefficients", wrong)
    make_form(per_item=3)
    run("simulate", "study")
    with pytest.raises(InputError, match=r"1 difference:\n.* alpha: .* the krippendorff package"):
        run("verify", export("--resamples", 0))
