"""Parses an uploaded XML file, refusing entities and external references."""

import re
from collections.abc import Callable
from itertools import count
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from manyvoices.files.source import Source

MAX_BYTES, MAX_DECLARED = 8 * 2**20, 200
NOT_IN_XML = re.compile("[\x01-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def is_xml(source: Source) -> bool:
    """Whether it starts with a tag, after any byte-order mark and in any width of character."""
    return source.content.lstrip(b"\xef\xbb\xbf\xfe\xff\0 \t\r\n").startswith(b"<")


def read_xml(
    source: Source, dtd: bool = False, instruction: Callable[[str, str], None] | None = None
) -> Element:
    """Tags keep their prefixes. With `dtd` the file may declare its elements.

    `instruction` is handed the target and content of each processing instruction.
    """
    if len(source.content) > MAX_BYTES:
        raise source.error(f"is larger than the limit of {MAX_BYTES >> 20} MB.")
    parser, builder, declared = expat.ParserCreate(), TreeBuilder(), count()

    def refuse(cause: str) -> NoReturn:
        raise source.error(cause, f"line {parser.CurrentLineNumber}")

    def attribute(*_: object) -> None:
        if next(declared) > MAX_DECLARED:
            refuse(f"declares more than {MAX_DECLARED} attributes.")

    def doctype(name: str, system: str | None, *_: object) -> None:
        if system:
            outside()
        if not dtd:
            refuse("has a DOCTYPE, which is not allowed. Remove it, with any entities.")

    def outside() -> NoReturn:
        refuse("its DOCTYPE refers to an external file or entity, which is never loaded.")

    parser.EntityDeclHandler = lambda *_: refuse("declares an XML entity, which is not allowed.")
    parser.StartDoctypeDeclHandler, parser.NotStandaloneHandler = doctype, outside
    parser.AttlistDeclHandler, parser.ProcessingInstructionHandler = attribute, instruction
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    parser.buffer_text = parser.specified_attributes = True
    # Some programs declare no encoding and write in the machine's, so `Source` decodes those files.
    named = re.match(rb"<\?xml[^>]*encoding\s*=\s*.(?!utf)", source.content[:200], re.I)
    try:
        parser.Parse(source.content if named else source.text().lstrip(), True)
    except expat.ExpatError as error:
        refuse(f"cannot be read as XML: {expat.ErrorString(error.code)}.")
    except (LookupError, ValueError):
        refuse("its encoding cannot be read. Save the file as UTF-8.")
    return builder.close()
