"""Writes a pyramid as a .pyr file, and a marked summary as a .pan file."""

import json
from collections.abc import Iterable
from itertools import chain, count
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from manyvoices.files.xmlfile import NOT_IN_XML
from manyvoices.scoring.pyramids.ducview.parser import TARGET, Extras
from manyvoices.scoring.pyramids.ducview.reader import NO_UNIT, Peer
from manyvoices.scoring.pyramids.units import Pyramid
from manyvoices.summaries.documents import reference_letter
from manyvoices.text.segmentation import Parts

_LABELLED = "label CDATA #REQUIRED comment CDATA #IMPLIED"
# Each element's content and attributes.
_PYRAMID = {
    "pyramid": ("(startDocumentRegEx?, text, scu*)", ""),
    "startDocumentRegEx": ("(#PCDATA)", ""),
    "text": ("(line*)", ""),
    "line": ("(#PCDATA)", ""),
    "scu": ("(contributor+)", f"uid CDATA #REQUIRED {_LABELLED}"),
    "contributor": ("(part+)", _LABELLED),
    "part": ("EMPTY", "label CDATA #REQUIRED start CDATA #REQUIRED end CDATA #REQUIRED"),
}
_PEER = {
    "peerAnnotation": ("(pyramid, annotation)", ""),
    "annotation": ("(text, peerscu+)", ""),
    "peerscu": ("(contributor*)", f"uid CDATA #REQUIRED {_LABELLED}"),
}
_RULE = "-" * 10


def fits_ducview(pyramid: Pyramid) -> bool:
    """The format has no unit without a contributor, so it cannot hold a plain list."""
    return bool(pyramid.units) and all(unit.contributors for unit in pyramid.units)


def write_ducview(pyramid: Pyramid, peer: Peer | None = None, extras: Extras | None = None) -> str:
    root, elements = _pyramid(pyramid), _PYRAMID
    if peer:
        inner, root, elements = root, Element("peerAnnotation"), _PEER | _PYRAMID
        root.extend([inner, _annotation(pyramid, peer)])
    indent(root, " ")
    body = tostring(root, "unicode").replace("\r", "&#13;")
    # A stand-in is one UTF-16 unit, like the character that it stands for, so no offset moves.
    used = set(body)
    free = (
        x for x in map(chr, chain(range(0xE000, 0xF900), range(0x100, 0xD800))) if x not in used
    )
    characters = dict(zip(free, sorted(filter(NOT_IN_XML.match, used)), strict=False))
    body = body.translate({ord(y): x for x, y in characters.items()})
    recorded = (extras or Extras()).model_copy(update={"characters": characters})
    instruction = json.dumps(recorded.model_dump(exclude_defaults=True)).replace(">", r"\u003e")
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        f"<!DOCTYPE {root.tag} [",
        *(f"  <!ELEMENT {name} {content}>" for name, (content, _) in elements.items()),
        *(f"  <!ATTLIST {name} {own}>" for name, (_, own) in elements.items() if own),
        "]>",
        body,
        f"<?{TARGET} {instruction}?>\n",
    ]
    return "\n".join(lines)


def _pyramid(pyramid: Pyramid) -> Element:
    words = (f"Reference{n or ''}" for n in count())
    word = next(x for x in words if not any(f"{x} " in text for text in pyramid.references))
    text, starts = "", []
    for number, reference in enumerate(pyramid.references):
        text += f"{_RULE}\n{word} {reference_letter(number)}\n{_RULE}\n"
        starts.append(_utf16_length(text))
        text += f"{reference}\n"
    root = Element("pyramid")
    SubElement(root, "startDocumentRegEx").text = rf"{_RULE}\n{word} [A-Z]+\n{_RULE}\n"
    _lines(root, text[:-1])
    for unit in pyramid.units:
        scu = SubElement(root, "scu", uid=unit.key, label=unit.label)
        for x in unit.contributors:
            _contributors(scu, pyramid.references[x.reference], [x.parts], starts[x.reference])
    return root


def _annotation(pyramid: Pyramid, peer: Peer) -> Element:
    _lines(root := Element("annotation"), peer.text)
    labels = {x.key: f"({x.weight}) {x.label}" for x in pyramid.units} | {NO_UNIT: "No unit"}
    for key, label in labels.items():
        own = [x.parts for x in peer.pieces if (x.unit or NO_UNIT) == key]
        _contributors(SubElement(root, "peerscu", uid=key, label=label), peer.text, own)
    return root


def _lines(parent: Element, text: str) -> None:
    element = SubElement(parent, "text")
    for line in text.split("\n"):
        SubElement(element, "line").text = line


def _contributors(unit: Element, text: str, own: Iterable[Parts], offset: int = 0) -> None:
    for parts in own:
        label = "...".join(text[start:end] for start, end in parts)
        contributor = SubElement(unit, "contributor", label=label)
        for part in parts:
            start, end = (str(offset + _utf16_length(text[:x])) for x in part)
            SubElement(contributor, "part", label=text[slice(*part)], start=start, end=end)


def _utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2
