import pytest

from annotation.studyfile import recipes


@pytest.fixture
def simulated(db, run, tmp_path):
    """Loads a recipe under the key `study`, and simulates it."""

    def simulated(recipe):
        recipes.copy(recipe, folder := tmp_path / "recipe")
        text = (folder / "study.yaml").read_text("utf-8")
        (folder / "study.yaml").write_text(
            text.replace(f"study: {recipe}", "study: study"), "utf-8"
        )
        run("load", folder / "study.yaml", "--open")
        run("simulate", "study")

    return simulated


@pytest.fixture
def export(run, tmp_path):
    """Exports `study` into a new folder, and returns that."""

    def export(*options, study="study"):
        out = tmp_path / f"out-{len(list(tmp_path.glob('out-*')))}"
        export.output = run("export", study, "--out", out, *options)
        return out

    return export
