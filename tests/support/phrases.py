"""Finds what annotators can read in the sources. A blank is `{}`, whatever its name."""

import ast
import re

from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.material import MaterialTask
from methods.commonsense.tasks.collect import SLOT_QUESTIONS
from tests.support.installation import ROOT

# Every sentence that these raise is for an annotator.
WHOLE = [
    "annotation/assignment/*.py",
    "annotation/crowd/arrivals.py",
    "annotation/assignment/remarks.py",
    "projects/prolific/signed_links.py",
]
# Here, those of the functions named.
PARTLY = [
    "annotation/design/questionnaire.py",
    "annotation/forms/*.py",
    "annotation/tasktypes/*.py",
    "annotation/views/work.py",
]
FUNCTIONS = {"accept", "check", "unblind", "join", "next_task"}
CALLS = {"InputError", "InvalidAnswer", "Conflict", "NotYourLease", "Revoked"}
CALLS |= {"refusal", "_refusal", "_errors", "language"}
# No page shows these. They answer requests that only somebody's own program could send.
FOR_PROGRAMS = {
    "The answer holds a NUL or half of a Unicode surrogate pair.",
    "The same mark is there twice.",
    "The server could not save that. Send it again.",
    "Mark the words for these codes, or remove them: {}",
    "Not asked, given the answer to {}.",
    "Send a list of at most {} marks.",
    "These are not in the codebook: {}",
    "These are in two places: {}.",
    "These were not asked: {}.",
    "These were not on the board: {}.",
    "This stage takes no answers.",
    "This task keeps no such draft.",
    "codes: must list the code of every mark.",
    "spans: codes go on the whole item here.",
    "spans: {}",
    "{} is no question. {}",
    "{} is not a whole number from {} to {}.",
    "{} is not an object of answers by their questions' keys.",
    "{} is not one of {}.",
    "{} is not text.",
    "{} must be true or false.",
}


def shape(phrase: str) -> str:
    return re.sub(r"\{\w+\}", "{}", phrase)


def in_templates() -> list[str]:
    paths = sorted((ROOT / "templates").rglob("*.html"))
    return [x for path in paths for x in re.findall(r'\{% t "([^"]+)"', path.read_text("utf-8"))]


def in_tasks() -> list[str]:
    sources = "".join(x.read_text("utf-8") for x in sorted(ROOT.glob("annotation/tasktypes/*.py")))
    headings = re.findall(r'Heading\("([^"]+)"', sources)
    instructions = [x.instructions for x in TASK_TYPES.values() if not issubclass(x, MaterialTask)]
    return [*instructions, *SLOT_QUESTIONS.values(), *headings]


def in_errors() -> list[str]:
    found = []
    for pattern in WHOLE + PARTLY:
        for path in sorted(ROOT.glob(pattern)):
            module = ast.parse(path.read_text("utf-8"))
            for function in ast.walk(module):
                if isinstance(function, ast.FunctionDef) and (
                    pattern in WHOLE or function.name in FUNCTIONS
                ):
                    found += _said(function, module)
    return list(dict.fromkeys(x for x in found if re.search("[a-z]", x)))


def _said(function: ast.FunctionDef, module: ast.Module) -> list[str]:
    nodes = list(ast.walk(function))
    assigned = [x for x in (*module.body, *nodes) if isinstance(x, ast.Assign)]
    names = {ast.unparse(x.targets[0]): x.value for x in assigned}

    def text(node: ast.AST) -> str:
        match node:
            case ast.Constant(str(value)):
                return value
            case ast.JoinedStr(parts):
                return "".join(map(text, parts))
            case ast.FormattedValue(value):
                return text(value)
            case ast.Name(name) if name in names:
                return text(names[name])
            case ast.Call(ast.Name("counted"), [_, ast.Constant(noun)]):
                return f"{{}} {noun}s"
        return "{}"

    calls = [x for x in nodes if isinstance(x, ast.Call) and ast.unparse(x.func) in CALLS]
    return [text(argument) for call in calls for argument in call.args]
