"""The phrases of annotators' pages in other languages. Imports no Django.

A language is a table of `english` and `translation` beside this file. A study can bring its own.
"""

import csv
import re
from collections.abc import Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator

from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.tables.reader import read_table
from manyvoices.text.strings import counted

FOLDER = Path(__file__).parent
# Each table gives its language's own name as the translation of this.
OWN_NAME = "English"
RIGHT_TO_LEFT = {"ar", "arab", "ckb", "dv", "fa", "he", "hebr", "ps", "sd", "ug", "ur", "yi"}
_BLANK = re.compile(r"\{(\w+)\}")


def _code(value: str) -> str:
    if not re.fullmatch(
        r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}", value := value.strip().lower().replace("_", "-")
    ):
        raise ValueError("it should be a language's code, such as es or pt-BR")
    return value


Code = Annotated[str, AfterValidator(_code)]


@cache
def shipped() -> dict[str, dict[str, str]]:
    languages = {}
    for path in sorted(FOLDER.glob("*.csv")):
        with path.open(encoding="utf-8", newline="") as file:
            languages[path.stem] = {x["english"]: x["translation"] for x in csv.DictReader(file)}
    return languages


@cache
def phrases() -> list[str]:
    return list(dict.fromkeys(x for table in shipped().values() for x in table if x != OWN_NAME))


def names() -> dict[str, str]:
    return {"en": OWN_NAME} | {code: table[OWN_NAME] for code, table in shipped().items()}


def preferred(accept_language: str) -> str:
    """The first of a browser's languages that there are phrases for."""
    codes = re.findall(r"(?:^|,) *([a-z]+)", accept_language.lower())
    return next((code for code in codes if code in names()), "en")


def check(code: str, own: Mapping[str, str]) -> None:
    if code.partition("-")[0] not in names() and not own:
        have = listed(names())
        raise InputError(f"there are phrases for {have}. For {quoted(code)}, bring translations.")


def _plain(phrase: str) -> str:
    """Without what a spreadsheet or a word processor changes unasked."""
    return " ".join(phrase.replace("’", "'").replace("…", "...").split())


def read_phrases(source: Source, feedback: ProgressReporter) -> dict[str, str]:
    """A phrase with no translation is passed over."""
    table = read_table(source, ("english", "translation"))
    english, translation = table.column("english"), table.column("translation")
    known = {_plain(x): x for x in phrases()}
    found: dict[str, str] = {}
    unknown, problems = [], []
    for row in table.rows:
        phrase, text = known.get(_plain(row.cells[english])), row.cells[translation].strip()
        if phrase is None:
            unknown += [row.cells[english]] if row.cells[english] != OWN_NAME else []
        elif text and (wanted := set(_BLANK.findall(phrase))) != set(_BLANK.findall(text)):
            blanks = ", ".join(f"{{{x}}}" for x in sorted(wanted)) or "nothing in curly brackets"
            problems.append(table.problem(row, f"like the English, it must hold {blanks}."))
        elif text and found.setdefault(phrase, text) != text:
            problems.append(table.problem(row, f"{quoted(phrase)} has another translation above."))
    refuse(problems)
    if not found:
        raise InputError(f"{table.name}: translates none of the phrases. Start from their table.")
    if unknown:
        count = counted(len(unknown), "phrase")
        feedback.note(f"{table.name}: passed over {count} that no page has: {listed(unknown, 3)}.")
    return found


class Language:
    """A study's language: the team's own phrases, then the shipped ones, then English."""

    do_not_call_in_templates = True

    def __init__(self, code: str = "en", own: Mapping[str, str] | None = None) -> None:
        self.code, self._own = code, own or {}
        self._shipped = shipped().get(code.partition("-")[0], {}) if code != "en" else {}

    @property
    def direction(self) -> str:
        """By the script, where the code names one, as in pa-Arab."""
        language, *rest = self.code.split("-")
        script = next((x for x in rest[:1] if len(x) == 4), language)
        return "rtl" if script in RIGHT_TO_LEFT else "ltr"

    @property
    def model_made(self) -> bool:
        """Whether it draws on the shipped phrases, or on a copy of them with a few changes."""
        made = {x: text for x, text in self._shipped.items() if x != OWN_NAME}
        kept = sum(self._own.get(x) == text for x, text in made.items())
        return bool(made.keys() - self._own.keys()) or kept > len(made) / 2

    def __call__(self, phrase: str, **values: object) -> str:
        """Blanks with no value stay, for a script to fill."""
        text = self._own.get(phrase) or self._shipped.get(phrase) or phrase
        # Isolated, or -5 would be drawn as 5- and an id would pull its neighbours out of order.
        form = "\u2068{}\u2069" if self.direction == "rtl" else "{}"
        return _BLANK.sub(lambda x: form.format(values.get(x[1], x[0])), text)

    def message(self, text: str) -> str:
        """Translates a finished sentence, such as an error, by the phrase that it was made from."""
        for phrase, pattern in _patterns() if self._own or self._shipped else ():
            if found := pattern.fullmatch(text):
                return found[1] + self(phrase, **found.groupdict())
        return text

    def rows(self) -> Iterator[tuple[str, str]]:
        """The table for a translator to complete or correct."""
        yield "english", "translation"
        yield from ((x, self._own.get(x) or self._shipped.get(x, "")) for x in phrases())


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    """The longest first, as it says the most. A question's key may come before the sentence."""
    patterns = []
    for phrase in sorted((x for x in phrases() if x.endswith(".")), key=len, reverse=True):
        # "{n} answers" stands for "1 answer" too.
        pattern = re.sub(r"(\\\{n\\\}\\ \w+s)\b", r"\1?", re.escape(phrase))
        pattern = re.sub(r"\\\{(n|min|max)\\\}", r"(?P<\1>[-+\\d.,e]+)", pattern)
        pattern = re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.+?)", pattern)
        patterns.append((phrase, re.compile(rf"([\w-]+: |){pattern}", re.S)))
    return patterns
