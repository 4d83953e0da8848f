"""Seeded changes to valid input. Most keep its syntax, so that they reach the code behind that."""

import copy
import csv
import io
import json
import os
import re
import traceback
import zipfile
from collections.abc import Callable
from contextlib import contextmanager
from random import Random
from xml.etree import ElementTree

from django.db import transaction
from ruamel.yaml import YAML

from tests.support.pages import zipped

# A search for new faults tries many times the usual examples, and other ones.
TIMES, SEED = int(os.environ.get("TEST_TIMES", 1)), int(os.environ.get("TEST_SEED", 0))

FINITE = ["0", "1", "-1", "0.5", "1e308", "-1e308", "1e200", "1e-320", "2147483648", "9" * 20]
NUMBERS = [*FINITE, "1,5", "-0", "1e999", "nan", "inf", "9" * 5000, "²", "٣", "1_0", "1..", "5..1"]
TEXTS = ["", " ", "\n", "a\nb", "NA", "true", "null", "wrong", "|", "a|a", ",", ".", "-", "'", '"']
TEXTS += ["报", "🙂", "İß", "\u0301", "\u200b", "\u2028", "\x1f", "\0", "\ud800", "x" * 300, "a/b"]
TEXTS += ["=1", "%s{0}{", "$\\x$", "(", "\\", "[]", "{}", "[[]]", "[null]", '[{"a": 1}]', "[NaN]"]
TEXTS += ['{"a": []}', '["\\u0000"]', '["\\ud800"]', "[" * 2000, "0001-01-01T00:00:00+14:00"]
TEXTS += ["9999-12-31 23:59:59-14:00", "2024-02-30", *NUMBERS]
VALUES = [None, True, False, 0, 1, -1, 0.5, 2**31, 2**63, 10**400, 1e308, float("nan")]
VALUES += [float("inf"), [], {}, [[]], [{}], [None], [""], ["a", "a"], [1], {"": ""}, {"a": None}]


def text(value: str, random: Random) -> str:
    if re.fullmatch(r"[\d.]+", value) and random.random() < 0.5:
        return random.choice(FINITE)
    at, odd = random.randint(0, len(value)), random.choice(TEXTS)
    number = re.sub(r"\d+", lambda _: random.choice(NUMBERS), value, count=1)
    return random.choice([odd, odd, number, value[:at], value[:at] + odd + value[at:]])


def tree(value, random: Random):
    """A copy with one part, at any depth, replaced, dropped, doubled or renamed."""
    root = [copy.deepcopy(value)]
    places = list(_places(root))
    (holder, key), (other, its) = random.choice(places), random.choice(places)
    old, how = holder[key], random.randrange(8)
    if how == 0 and holder is not root:
        del holder[key]
    elif how == 1 and isinstance(holder, dict):
        holder[text(str(key), random)] = holder.pop(key)
    elif how == 1 and holder is not root:
        holder.append(old)
    elif how == 2:
        holder[key] = copy.deepcopy(other[its])
    elif how in (3, 4) and isinstance(old, str):
        holder[key] = _cell(old, random)
    elif how in (3, 4) and isinstance(old, int | float):
        holder[key] = random.choice([old + 1, old - 1, -old, 0, 1000, str(old)])
    elif how in (3, 4):
        holder[key] = random.choice([[old], type(old)()])
    else:
        holder[key] = copy.deepcopy(random.choice(TEXTS if how == 5 else VALUES))
    return root[0]


def _places(holder):
    for key in holder if isinstance(holder, dict) else range(len(holder)):
        yield holder, key
        if isinstance(holder[key], dict | list):
            yield from _places(holder[key])


def _cell(value: str, random: Random) -> str:
    try:
        inner = json.loads(value) if value.startswith(("[", "{")) else None
    except (ValueError, RecursionError):
        inner = None
    return json.dumps(tree(inner, random)) if inner else text(value, random)


def file(name: str, content: bytes, random: Random) -> bytes:
    """By the extension's format, or now and then byte by byte."""
    if random.random() < 0.1:
        at = random.randint(0, len(content))
        rest = random.choice([b"", content[at + 1 :], content[at + 1 :], content])
        return content[:at] + random.randbytes(random.randint(0, 2)) + rest
    if name.endswith((".zip", ".xlsx")):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            return zipped(files({x: archive.read(x) for x in archive.namelist()}, random))
    change = _FORMATS.get(name.rpartition(".")[2], _words)
    return change(content.decode(errors="replace"), random).encode(errors="surrogatepass")


def files(contents: dict[str, bytes], random: Random) -> dict[str, bytes]:
    name = random.choice(sorted(contents))
    if len(contents) > 1 and random.random() < 0.03:
        return {x: y for x, y in contents.items() if x != name}
    return contents | {name: file(name, contents[name], random)}


def _table(content: str, random: Random) -> str:
    header, *rows = csv.reader(io.StringIO(content))
    for _ in range(random.choice([1, 1, 2, 3])):
        row, column = random.choice(rows), random.randrange(len(header))
        match random.randrange(10):
            case 0:
                rows = random.sample(rows, random.randint(1, min(len(rows), 4)))
            case 1:
                rows.append(list(row))
            case 2 if len(header) > 1:
                header, *rows = (x[:column] + x[column + 1 :] for x in [header, *rows])
            case 3:
                header[column] = random.choice([text(header[column], random), *header])
            case 4 | 5:
                same = random.choice([row[column], _cell(row[column], random)])
                for each in random.choice([rows, rows[::2]]):
                    each[column] = same
            case 6:
                row[column] = random.choice(rows)[random.choice([column, 0, -1])]
            case _:
                row[column] = _cell(row[column], random)
    if random.random() < 0.15:
        return json.dumps(tree([dict(zip(header, x, strict=True)) for x in rows], random))
    csv.writer(written := io.StringIO()).writerows([header, *rows])
    return written.getvalue()


def _json_lines(content: str, random: Random) -> str:
    rows = tree([json.loads(x) for x in content.split("\n") if x], random)
    return "".join(json.dumps(x) + "\n" for x in (rows if isinstance(rows, list) else [rows]))


def _yaml(content: str, random: Random) -> str:
    if random.random() < 0.3:
        odd = ["&a [*a]", "*a", "!!binary x", "<<: 1", "? [", "\t", "---", "%YAML 1.9\n---", "|9"]
        return _words(content, random, [*odd, '"\\U99999999"', '"\\ud800": 1', "!!x%FF y"])
    return json.dumps(tree(YAML(typ="safe").load(content), random), indent=1, default=str)


def _xml(content: str, random: Random) -> str:
    root = ElementTree.fromstring(content)
    node, other = random.choices(list(root.iter()), k=2)
    match random.randrange(6):
        case 0 if len(node):
            node.remove(random.choice(list(node)))
        case 1:
            node.append(copy.deepcopy(random.choice([*node, other])))
        case 2 | 3 | 4 if node.attrib:
            name = random.choice(sorted(node.attrib))
            old = node.attrib.pop(name)
            if new := random.choice([text(old, random), random.choice(NUMBERS), other.get(name)]):
                node.set(name, new)
        case _:
            node.text = text(node.text or "", random)
    return ElementTree.tostring(root, "unicode")


def _words(content: str, random: Random, odd: list[str] = TEXTS) -> str:
    pieces = re.split(random.choice([r"(\n)", r"([\s|]+)", r"([\s|]+)"]), content)
    at = random.randrange(0, len(pieces), 2)
    pieces[at] = random.choice([random.choice(odd), text(pieces[at], random), *pieces[:1], ""])
    return "".join(pieces)


_FORMATS = {"csv": _table, "jsonl": _json_lines, "yaml": _yaml}
_FORMATS |= {"json": lambda content, random: json.dumps(tree(json.loads(content), random))}
_FORMATS |= dict.fromkeys(("xml", "rels", "qdc", "pyr", "pan"), _xml)


def survives(attempt: Callable[[Random], None], examples: int, name: str = "") -> None:
    """Fails with the first example of each fault. Its seed gives the same input again."""
    faults = {}
    for number in range(examples * TIMES):
        try:
            attempt(Random(seed := f"{name} {SEED} {number}"))
        except Exception as error:
            error.add_note(f"Seed: {seed!r}")
            place = traceback.extract_tb(error.__traceback__)[-1]
            faults.setdefault((place.filename, place.lineno), error)
    if faults:
        raise ExceptionGroup("Bad input met a fault", list(faults.values()))


@contextmanager
def noting(given):
    try:
        yield
    except Exception as error:
        error.add_note(f"Given: {given!a:.1500}")
        raise


@contextmanager
def undone():
    """Each example starts from the same data."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)
