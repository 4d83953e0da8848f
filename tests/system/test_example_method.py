"""A method in somebody else's package works with no change to the core."""

import json
import subprocess
import sys
from contextlib import closing
from statistics import fmean

import pytest
from playwright.sync_api import expect

from tests.support.exports import rows
from tests.support.installation import ROOT, Installation

EXAMPLE = ROOT / "examples" / "cloze"


@pytest.mark.slow
def test_an_installed_method_goes_from_its_recipe_to_the_paper(tmp_path, visit):
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--target", tmp_path / "lib"]
    subprocess.run([*pip, "--no-deps", "--no-build-isolation", "--no-index", EXAMPLE], check=True)
    with closing(Installation(tmp_path, PYTHONPATH=str(tmp_path / "lib"))) as site:
        site.run("new", "cloze", "mine")
        link = next(x for x in site.run("load", "mine", "--open").split() if "/join/" in x)
        site.serve("--processes", "1")
        for guesses in (["door", "salt", "bus"], ["Gate", "SALT", "train"]):
            by_start = dict(zip(["He", "The", "We"], guesses, strict=True))
            page = visit(site.url + link)
            for done in range(3):
                expect(page.locator("#count")).to_contain_text(f"{done} done")
                sentence = page.locator("#sentence").inner_text()
                page.get_by_label(sentence).fill(by_start[sentence.split()[0]])
                page.get_by_role("button", name="Submit").click()
            expect(page.locator("#code")).to_be_visible()
        site.run("export", "cloze", "--out", out := tmp_path / "out")
        assert "Verified" in site.run("verify", out)
        guesses = "item,annotator,word,guess\nx,a,salt,SALT\nx,b,salt,salt\n"
        (tmp_path / "guesses.csv").write_text(guesses, encoding="utf-8")
        assert "0.500000" in site.run("score", "cloze", "guesses.csv", "--keep-case")
        call = "import manyvoices as mv; print(mv.score.cloze('guesses.csv')[0].value)"
        assert site.run("shell", "--no-imports", "-c", call) == "1.0\n"

    results = json.loads((out / "results.json").read_text("utf-8"))["results"]
    [found] = [x["value"] for x in results if x["measure"] == "cloze_probability"]
    assert (found, len(rows(out, "judgements"))) == (pytest.approx(fmean([0.5, 1, 0.5])), 6)
    methods = " ".join((out / "paper/methods.md").read_text("utf-8").split())
    assert "guess the word that was missing" in methods
    assert "Cloze probability is the share" in methods
    assert any("Cloze probability" in x.read_text("utf-8") for x in out.glob("tables/*.tex"))
