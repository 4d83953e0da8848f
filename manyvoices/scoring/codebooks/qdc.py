"""A codebook in REFI-QDA's exchange format, read leniently and written strictly."""

import re
from collections.abc import Sequence
from itertools import count
from typing import Any
from uuid import NAMESPACE_URL, uuid5
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from manyvoices.errors import InputError, quoted
from manyvoices.files.source import Source
from manyvoices.files.xmlfile import NOT_IN_XML, read_xml
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.codebooks.codes import MOST_DEPTH, Code, Codebook
from manyvoices.scoring.codebooks.drafts import TOO_MANY, CodeDraft
from manyvoices.scoring.codebooks.lists import join_texts, split_texts
from manyvoices.tables.label_sets import MOST_CODES
from manyvoices.version import VERSION

NAMESPACE = "urn:QDA-XML:codebook:1.0"
_GUID = "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
# Fields that the format lacks follow the definition, each under one of these headings.
_HEADINGS = {"Use when:": "use_when", "Do not use when:": "not_when", "Examples:": "examples"}
_HEADING = f"({'|'.join(_HEADINGS)})"


def guid_for(seed: str, key: str) -> str:
    """Returns the same GUID at every export, so that other programs can recognise the code."""
    return str(uuid5(uuid5(NAMESPACE_URL, seed), key))


def write_qdc(codes: Sequence[Code], seed: str) -> str:
    """Writes the codes in use. Raises InputError if there are none, which the format forbids."""
    if not (tree := Codebook(codes).tree):
        raise InputError("a .qdc file needs at least one code that is in use.")
    root = Element("CodeBook", xmlns=NAMESPACE, origin=f"Manyvoices {VERSION}")
    elements, guids = {"": SubElement(root, "Codes")}, _guids([x for x, _ in tree], seed)
    for code, _ in tree:
        attributes = {
            "guid": guids[code.key],
            "name": code.label,
            "isCodable": str(code.codable).lower(),
        }
        attributes |= {"color": code.colour.upper()} if code.colour else {}
        elements[code.key] = SubElement(elements[code.parent], "Code", attributes)
        if description := _description(code):
            SubElement(elements[code.key], "Description").text = description
    indent(root)
    body = NOT_IN_XML.sub("\ufffd", tostring(root, "unicode"))
    return f'<?xml version="1.0" encoding="utf-8"?>\n{body}\n'


def _guids(codes: Sequence[Code], seed: str) -> dict[str, str]:
    """Gives each code a GUID that is unique, whatever the letter case or braces."""
    guids, taken = {}, set()
    for code in codes:
        bare = code.guid.strip("{}").lower()
        if re.fullmatch(rf"{_GUID}|\{{{_GUID}\}}", code.guid) and bare not in taken:
            guids[code.key] = code.guid
            taken.add(bare)
    for key in (x.key for x in codes if x.key not in guids):
        made = (guid_for(seed, key + "|" * n) for n in count())
        guids[key] = next(x for x in made if x not in taken)
    return guids


def _description(code: Code) -> str:
    """Indents any line of the code's own text that would be mistaken for a heading."""
    texts = code.model_dump() | {"examples": join_texts(code.examples)}
    parts = [
        (f"{heading}\n" if heading else "") + re.sub(f"(?m)^( *{_HEADING})$", r" \1", texts[name])
        for heading, name in ({"": "definition"} | _HEADINGS).items()
        if texts[name]
    ]
    return "\n\n".join(parts)


def _sections(description: str) -> dict[str, Any]:
    parts = re.split(f"(?m)^{_HEADING}$", description)
    texts = dict.fromkeys(["definition", *_HEADINGS.values()], "")
    for name, text in zip(
        ["definition", *map(_HEADINGS.get, parts[1::2])], parts[::2], strict=True
    ):
        texts[str(name)] += re.sub(f"(?m)^ ( *{_HEADING})$", r"\1", text)
    examples = split_texts(texts.pop("examples"))
    return {name: text.strip() for name, text in texts.items()} | {"examples": examples}


def qdc_drafts(source: Source, feedback: ProgressReporter) -> list[CodeDraft]:
    root, drafts = read_xml(source), list[CodeDraft]()
    if _name(root) != "codebook":
        raise source.error(f"is no REFI-QDA codebook: it holds {quoted(root.tag)}, not 'CodeBook'.")

    def walk(above: Element, parent: int | None, depth: int) -> None:
        for element in _children(above, "code"):
            given = {name.lower(): x.strip() for name, x in element.attrib.items()}
            label = " ".join(given.get("name", "").split())
            place = f"code {len(drafts) + 1}" + (f" ({quoted(label)})" if label else "")
            if len(drafts) == MOST_CODES:
                raise source.error(TOO_MANY)
            if depth > MOST_DEPTH:
                raise source.error(f"is over {MOST_DEPTH} levels deep.", place)
            texts = ("".join(x.itertext()) for x in _children(element, "description"))
            values = _sections("\n\n".join(texts)) | {
                "guid": given.get("guid", ""),
                "colour": given.get("color", ""),
                "codable": given.get("iscodable", ""),
            }
            drafts.append(CodeDraft(place, label, values, parent=parent))
            walk(element, len(drafts) - 1, depth + 1)

    for codes in _children(root, "codes"):
        walk(codes, None, 1)
    if any(map(len, _children(root, "sets"))):
        feedback.note(f"{source.name}: its sets of codes were not read.")
    return drafts


def _children(element: Element, name: str) -> list[Element]:
    return [x for x in element if _name(x) == name]


def _name(element: Element) -> str:
    """Returns the tag without its namespace, which differs between programs."""
    return element.tag.rpartition(":")[2].lower()
