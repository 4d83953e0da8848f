"""One set of judgements, written in every way that we read, gives one result or a question."""

import csv
import io
import json
from itertools import compress, cycle, product
from random import Random

import openpyxl
import pandas
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import manyvoices as mv
from manyvoices.agreement.coefficients import alpha_of
from manyvoices.agreement.tables import read_judgements
from manyvoices.commands.files import sources_of
from manyvoices.errors import InputError
from manyvoices.files.source import Source
from manyvoices.importers.options import ImportOptions
from manyvoices.importers.readings import AmbiguousFile
from manyvoices.progress import ProgressReporter
from tests.support.damage import SEED, TIMES

pytestmark = pytest.mark.filterwarnings("ignore::manyvoices.InputWarning")

AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
# Each kind's level, and the labels that people choose among.
KINDS = {
    "words": ("nominal", ["très bien", "ça va, ça va", 'said "non"', "école; lycée"]),
    "points": ("ordinal", [1, 2, 3, 4, 5]),
    "measures": ("interval", [0.5, 1.25, 2, 7.75, 10]),
    "scale of words": ("ordinal", AGREE),
    "sets": ("set", [[], ["joy"], ["joy", "fear"], ["fear", "joy"], ["anger", "fear"]]),
}
SEPARATORS = (",", ";", "\t", "|")
ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")


def judgements(chance, labels):
    """By item and annotator. Everybody skips a few items."""
    items = [f"it-{chr(97 + n)}" for n in range(chance.randint(8, 14))]
    people = chance.choice([["AB", "CD", "EF"], ["Zoë", "José", "Kim", "Lee"], ["r1", "r2", "r3"]])
    usual = {item: chance.choice(labels) for item in items}
    return {
        (item, who): usual[item] if chance.random() < 0.6 else chance.choice(labels)
        for (n, item), (m, who) in product(enumerate(items), enumerate(people))
        if (n + m) % 5
    }


def layouts(given, chance):
    """Each layout's tables, with what must be said of it, and of what we may ask."""
    items, people = (list(dict.fromkeys(key[n] for key in given)) for n in (0, 1))
    rows = chance.sample([[*key, label] for key, label in given.items()], len(given))
    yield {"t": [["item", "annotator", "label"], *rows]}, {}
    yield {"t": [["Rating", "Worker ID", "id"], *(row[::-1] for row in rows)]}, {}
    parts = [[*item.split("-"), who, label] for item, who, label in rows]
    yield {"t": [["doc", "segment", "rater", "label"], *parts]}, {}
    by_annotator = [[item, *(given.get((item, who)) for who in people)] for item in items]
    yield {"t": [["item", *people], *by_annotator]}, {}
    by_item = [[who, *(given.get((item, who)) for item in items)] for who in people]
    yield {"t": [["annotator", *items], *by_item]}, {}
    own = {x: [["id", "label"], *([i, y] for i, who, y in rows if who == x)] for x in people}
    yield own, {"annotator_per_file": True}


def delimited(separator, encoding):
    def write(rows, chance):
        def text(cell):
            if isinstance(cell, float) and separator == ";":
                return str(cell).replace(".", ",")
            return gap if cell is None else lists(cell) if isinstance(cell, list) else cell

        gap, lists = chance.choice(["", "NA", "nan"]), chance.choice([json.dumps, repr])
        ending, file = chance.choice(["\n", "\r\n"]), io.StringIO()
        csv.writer(file, delimiter=separator, lineterminator=ending).writerows(
            [list(map(text, row)) for row in rows]
        )
        return file.getvalue().encode(encoding)

    return write


def records(rows):
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]


def workbook(rows, chance):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append([json.dumps(x) if isinstance(x, list) else x for x in row])
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(rows, chance):
    pq.write_table(pa.Table.from_pylist(records(rows)), file := io.BytesIO())
    return file.getvalue()


WRITERS = {
    "json": lambda rows, chance: json.dumps(records(rows)).encode(),
    "jsonl": lambda rows, chance: "\n".join(map(json.dumps, records(rows))).encode(),
    "xlsx": workbook,
    "parquet": parquet,
    "pandas": lambda rows, chance: pandas.DataFrame(records(rows)),
    "pandas' csv": lambda rows, chance: pandas.DataFrame(records(rows)).to_csv().encode(),
    "polars": lambda rows, chance: polars.DataFrame(records(rows), strict=False),
    "dicts": lambda rows, chance: records(rows),
}


def figures(tables, **options):
    """The number of judgements, their alpha, and how often each annotator gave each label."""
    coded = read_judgements(sources_of(tables, "t"), ImportOptions(**options), ProgressReporter())
    codes = coded.everything
    labels = [coded.label(codes.values[n]) for n in codes.value]
    given = sorted(sorted(compress(labels, codes.annotator == n)) for n in set(codes.annotator))
    return len(labels), round(alpha_of(coded).value, 9), given


@pytest.mark.parametrize("seed", range(SEED * 1000, SEED * 1000 + TIMES))
@pytest.mark.parametrize("kind", KINDS)
def test_every_layout_and_format_gives_the_same_results_or_a_question(kind, seed):
    (level, labels), chance = KINDS[kind], Random(f"{kind} {seed}")
    given = judgements(chance, labels)
    plain = [{"item": item, "annotator": who, "label": x} for (item, who), x in given.items()]
    expected, asked, read = figures(plain, level=level), 0, 0
    assert expected[:2] == (
        len(given),
        round(mv.agree(plain, level=level, resamples=0)["alpha"].value, 9),
    )
    # Each layout meets every separator, and over the layouts each separator meets every encoding.
    encodings = cycle(chance.sample(ENCODINGS, len(ENCODINGS)))
    for number, (tables, options) in enumerate(layouts(given, chance)):
        writers = {f"{x!r} {(y := next(encodings))}": delimited(x, y) for x in SEPARATORS}
        for format_, write in (writers | WRITERS).items():
            if format_ == "xlsx" and number != (list(KINDS).index(kind) + seed) % 6:
                continue  # A workbook takes a process to open, so each kind tries one layout.
            written = {name: write(rows, chance) for name, rows in tables.items()}
            data = [Source(x, y) if isinstance(y, bytes) else y for x, y in written.items()]
            try:
                found = figures(data, level=level, **options)
            except AmbiguousFile:
                asked += 1
                continue
            except InputError as error:
                if "Save both as UTF-8" not in str(error):
                    raise
                asked += 1
                continue
            read += 1
            # The letters of a legacy encoding are a guess, which a warning names.
            parts = slice(2 if "cp1252" in format_ else None)
            assert found[parts] == expected[parts], (format_, next(iter(tables.values()))[0])
    assert asked < read / 10


def test_files_that_were_guessed_to_spell_letters_differently_are_refused(run, write):
    labels = {"cp1251": "очень хороший ответ", "cp1252": "très bonne réponse"}
    files = [write(f"{x}.csv", f"item,label\n1,{label}\n".encode(x)) for x, label in labels.items()]
    with pytest.raises(InputError, match="Save both as UTF-8"):
        run("agree", *files, "--annotator-per-file")
