import re
from argparse import SUPPRESS, _SubParsersAction

from django.core.management import get_commands, load_command_class

from annotation.studyfile import recipes
from annotation.studyfile.schema import StageKeys, StudyKeys
from annotation.tasktypes import TASK_TYPES
from manyvoices.commands.catalogue import FILE_COMMANDS
from manyvoices_site.api.reference import document
from manyvoices_site.help import command_groups
from manyvoices_site.logs import OURS
from tests.support.installation import ROOT


def page(name):
    return (ROOT / "docs" / f"{name}.md").read_text("utf-8")


def commands(name, parser):
    """Each command or subcommand, with the options that its help shows."""
    shown = [x for x in parser._actions if x.help != SUPPRESS]
    yield name, {x for action in shown for x in action.option_strings} - {"-h", "--help"}
    for action in shown:
        if isinstance(action, _SubParsersAction):
            for kind, own in action.choices.items():
                yield from commands(f"{name} {kind}", own)


def test_every_command_and_option_is_in_the_help_and_the_manual():
    """An option counts in its own command's rows, or in the prose, which covers shared ones."""
    ours = {name: app for name, app in get_commands().items() if not app.startswith("django")}
    del ours["migrate"]  # It is Django's, and we only make the home folder first.
    assert {*ours, *FILE_COMMANDS} >= {x for names in command_groups().values() for x in names}
    lines, missing = page("commands").splitlines(), []
    prose = [x for x in lines if not re.match(rf"\| `({'|'.join([*ours, *FILE_COMMANDS])})[ `]", x)]
    for command, app in ours.items():
        parser = load_command_class(app, command).create_parser("manyvoices", command)
        for name, options in commands(command, parser):
            rows = [x for x in lines if re.match(rf"\| `{name}[ `]", x)]
            said = set(re.findall(r"--?[\w-]+", " ".join(rows + prose)))
            missing += [f"{name} {x}" for x in sorted(options - said)] if rows else [name]
    assert missing == []


def test_the_table_of_settings_has_those_of_the_source_and_no_other():
    sources = [x for package in OURS for x in (ROOT / package).rglob("*.py")]
    names = r"\b(?:MANYVOICES_[A-Z][A-Z_]*|DATABASE_URL|REDIS_URL)\b"
    used = {name for x in sources for name in re.findall(names, x.read_text("utf-8"))}
    listed = " ".join(re.findall(r"^\| (`.*?`) \|", page("server"), re.M))
    assert used == set(re.findall(names, listed))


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
