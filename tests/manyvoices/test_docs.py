import re

from django.core.management import get_commands, load_command_class

from annotation import recipes
from annotation.studyfile import StageKeys, StudyKeys
from annotation.tasktypes import TASK_TYPES
from manyvoices.api.reference import document
from manyvoices.cli import COMMANDS
from tests.support.installation import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def test_every_command_and_option_is_in_the_help_and_the_manual():
    ours = {name: app for name, app in get_commands().items() if not app.startswith("django")}
    assert set(ours) == {name for names in COMMANDS.values() for name in names}
    for name, app in ours.items():
        usage = load_command_class(app, name).create_parser("manyvoices", name).format_usage()
        for word in (f"`{name} ", *re.findall(r"--[\w-]+", usage)):
            assert word in page("commands")


def test_every_key_of_a_study_file_is_documented():
    for model in (StudyKeys, StageKeys, *(kind.settings_model for kind in TASK_TYPES.values())):
        for name, field in model.model_fields.items():
            assert f"| `{field.alias or name}` |" in page("study-files")


def test_every_key_of_a_form_is_documented():
    for part in TASK_TYPES["form"].settings_model.model_json_schema()["$defs"].values():
        for name in part["properties"]:
            assert f"`{name}`" in page("forms")


def test_every_route_of_the_api_is_documented():
    for path in document()["paths"]:
        last = path.rstrip("/").rpartition("/")[2]
        assert last.startswith("{") or last in page("api")


def test_the_python_example_runs(capsys):
    exec(re.search(r"```python\n(.*?)```", page("architecture"), re.S)[1])
    assert float(capsys.readouterr().out) > 0


def test_the_readme_lists_every_page_and_the_workspace_every_recipe():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [x.name for x in (ROOT / "docs").glob("*.md") if f"(docs/{x.name})" not in readme] == []
    assert [x for x in recipes.names() if f"| `{x}` |" not in page("workspace")] == []
