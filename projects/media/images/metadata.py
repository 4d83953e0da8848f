"""Copies a JPEG, PNG or WebP file without the parts that describe it. No pixel is decoded."""

import re
import struct
from collections.abc import Iterator

# The chunks that say which colours a PNG's numbers stand for, apart from a profile.
PNG_COLOUR_CHUNKS = (b"gAMA", b"cHRM", b"sRGB", b"cICP")
_PNG_CHUNKS = (*b"IHDR PLTE tRNS IDAT IEND iCCP acTL fcTL fdAT".split(), *PNG_COLOUR_CHUNKS)
_WEBP_CHUNKS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
# Inside a scan, FF is followed by 00 or a restart marker. Anything else begins the next segment.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
# The frame headers of lossless, hierarchical and arithmetic coding.
_RARE_JPEG_FRAMES = {0xC3, 0xC5, 0xC6, 0xC7, 0xC9, 0xCA, 0xCB, 0xCD, 0xCE, 0xCF}
_START_OF_SCAN, _END_OF_IMAGE, _COMMENT = 0xDA, 0xD9, 0xFE


def png_chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Yields each chunk's kind, and the whole chunk with its length and checksum."""
    at, kind = 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", content, at)
        yield kind, content[at : at + size + 12]
        at += size + 12


def bare_png(content: bytes) -> bytes:
    kept = (chunk for kind, chunk in png_chunks(content) if kind in _PNG_CHUNKS)
    return b"".join([content[:8], *kept])


def bare_webp(content: bytes) -> bytes:
    kept, at = bytearray(b"WEBP"), 12
    while at < struct.unpack_from("<I", content, 4)[0] + 8:
        kind, size = struct.unpack_from("<4sI", content, at)
        part = bytearray(content[at : at + 8 + size + size % 2])
        at += 8 + size + size % 2
        if kind == b"VP8X":
            part[8] &= ~0b1100  # The flags that announce EXIF and XMP.
        if kind in _WEBP_CHUNKS:
            kept += part
    return b"RIFF" + struct.pack("<I", len(kept)) + kept


def bare_jpeg(content: bytes) -> bytes:
    kept, at = [content[:2]], 2
    for kind, start, end in _jpeg_segments(content):
        if kind == _END_OF_IMAGE:
            return b"".join([*kept, content[at:end]])
        describes = kind == _COMMENT or 0xE0 <= kind <= 0xEF
        # These two segments define the colour space, so they must stay.
        colours = content.startswith((b"ICC_PROFILE\0", b"Adobe"), start + 4) and kind != _COMMENT
        kept.append(content[at : start if describes and not colours else end])
        at = end
    return b"".join([*kept, content[at:], b"\xff\xd9"])


def browsers_decode_jpeg(content: bytes) -> bool:
    for kind, _, _ in _jpeg_segments(content):
        if kind == _START_OF_SCAN or kind in _RARE_JPEG_FRAMES:
            return kind == _START_OF_SCAN
    return True


def _jpeg_segments(content: bytes) -> Iterator[tuple[int, int, int]]:
    """Yields the kind, start and end of each segment of the first picture."""
    at = 2
    while marker := _JPEG_MARKER.search(content, at):
        if (kind := marker[0][1]) == _END_OF_IMAGE:
            yield kind, *marker.span()
            return
        at = marker.end() + struct.unpack_from(">H", content, marker.end())[0]
        yield kind, marker.start(), at
