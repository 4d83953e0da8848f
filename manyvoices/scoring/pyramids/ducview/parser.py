"""Parses a DUCView file, including the data that Manyvoices adds to the format."""

from contextlib import suppress
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ValidationError

from manyvoices.files.source import Source
from manyvoices.files.xmlfile import NOT_IN_XML, read_xml

TARGET = "manyvoices"


class Extras(BaseModel):
    """What the format has no place for. Our files hold it in a processing instruction."""

    document: str = ""
    system: str = ""
    simulated: bool = False
    # For each stand-in, the character that XML cannot hold.
    characters: dict[str, str] = {}


def parse(source: Source) -> tuple[Element, Extras | None]:
    extras = None

    def instruction(target: str, content: str) -> None:
        nonlocal extras
        with suppress(ValidationError):
            extras = Extras.model_validate_json(content) if target == TARGET else extras

    root = read_xml(source, dtd=True, instruction=instruction)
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
