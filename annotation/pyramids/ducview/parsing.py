"""Parses an uploaded XML file. It may declare its elements, but no entities, and loads nothing."""

import re
from contextlib import suppress
from itertools import count
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from pydantic import BaseModel, ValidationError

from projects.files.source import Source

MAX_BYTES, MAX_DECLARED = 8 * 2**20, 200
TARGET = "manyvoices"
NOT_IN_XML = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Extras(BaseModel):
    """What the format has no place for. Our files hold it in a processing instruction."""

    document: str = ""
    system: str = ""
    simulated: bool = False
    # For each stand-in, the character that XML cannot hold.
    characters: dict[str, str] = {}


def parse(source: Source) -> tuple[Element, Extras | None]:
    if len(source.content) > MAX_BYTES:
        raise source.error(f"is larger than the limit of {MAX_BYTES >> 20} MB.")
    parser, builder, declared = expat.ParserCreate(), TreeBuilder(), count()
    extras = None

    def refuse(cause: str) -> NoReturn:
        raise source.error(cause, f"line {parser.CurrentLineNumber}")

    def attribute(*_: object) -> None:
        if next(declared) > MAX_DECLARED:
            refuse(f"declares more than {MAX_DECLARED} attributes.")

    def instruction(target: str, content: str) -> None:
        nonlocal extras
        with suppress(ValidationError):
            extras = Extras.model_validate_json(content) if target == TARGET else extras

    def doctype(name: str, system: str | None, *_: object) -> None:
        if system:
            outside()

    def outside() -> NoReturn:
        refuse("its DOCTYPE refers to an external file or entity, which is never loaded.")

    parser.EntityDeclHandler = lambda *_: refuse("declares an XML entity, which is not allowed.")
    parser.StartDoctypeDeclHandler, parser.NotStandaloneHandler = doctype, outside
    parser.AttlistDeclHandler, parser.ProcessingInstructionHandler = attribute, instruction
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.buffer_text = parser.specified_attributes = True
    # DUCView names no encoding, and writes in that of the machine.
    named = re.match(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf)", source.content[:200], re.I)
    try:
        parser.Parse(source.content if named else source.text().lstrip(), True)
    except expat.ExpatError as error:
        refuse(f"cannot be read as XML: {expat.ErrorString(error.code)}.")
    except (LookupError, ValueError):
        refuse("its encoding cannot be read. Save the file as UTF-8.")
    root = builder.close()
    if extras and extras.characters:
        _restore(root, extras.characters)
    return root, extras


def _restore(root: Element, characters: dict[str, str]) -> None:
    table = {
        ord(x): y
        for x, y in characters.items()
        if len(x) == 1 and x <= "\uffff" and NOT_IN_XML.fullmatch(y)
    }
    for element in root.iter():
        element.text = (element.text or "").translate(table)
        element.attrib = {name: x.translate(table) for name, x in element.attrib.items()}
