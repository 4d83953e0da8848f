"""Overwrites a WebM file's tags with Void elements, so that its index of offsets stays valid."""

from collections.abc import Iterator
from typing import NamedTuple

from projects.media.sounds.edits import ByteEdit, overwrite
from projects.media.sounds.xiph import NO_VORBIS_COMMENTS, flac_edits

_SEGMENT, _CLUSTER, _INFO, _TRACKS, TRACK = 0x18538067, 0x1F43B675, 0x1549A966, 0x1654AE6B, 0xAE
_VOID, _CHECKSUM, CODEC_HEADERS = 0xEC, 0xBF, 0x63A2
_TAGS = {
    0x1254C367: "Tags",
    0x1941A469: "Attachments",
    0x1043A770: "Chapters",
    0x7BA9: "Title",
    0x4461: "DateUTC",
    0x7384: "SegmentFilename",
    0x3C83AB: "PrevFilename",
    0x3E83BB: "NextFilename",
    0x536E: "Name",
    0x258688: "CodecName",
}
# The format requires these, so they stay as empty text.
_PROGRAM_NAMES = {0x4D80: "MuxingApp", 0x5741: "WritingApp"}


class Element(NamedTuple):
    kind: int
    start: int
    body: int
    end: int


def elements(content: bytes, at: int, end: int) -> Iterator[Element]:
    """Goes through the elements in the file's order, and into those that describe tracks.

    No two levels share an id.
    """
    while at < end:
        size_at = at + _width(content[at])
        if size_at >= end or (body := size_at + _width(content[size_at])) > end:
            break
        kind, unknown = int.from_bytes(content[at:size_at]), (1 << 7 * (body - size_at)) - 1
        size = int.from_bytes(content[size_at:body]) & unknown
        yield (element := Element(kind, at, body, min(body + size, end)))
        # A browser that records does not know the size of a cluster when it begins one.
        enters = kind in (_SEGMENT, _INFO, _TRACKS, TRACK) or (kind == _CLUSTER and size == unknown)
        at = body if enters else element.end


def webm_edits(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    has_tracks = False
    for kind, at, body, following in elements(content, start, end):
        has_tracks |= kind == _TRACKS
        if kind in _TAGS or kind == _CHECKSUM:
            width = min(8, following - at - 1)
            header = bytes([_VOID]) + (1 << 7 * width | following - at - 1 - width).to_bytes(width)
            yield overwrite(at, following, header)
        elif kind in _PROGRAM_NAMES or kind == _VOID:
            yield overwrite(body, following)
        elif kind == CODEC_HEADERS:
            yield from _codec_comments(content, body, following)
    if not has_tracks:
        raise ValueError("there is no audio")


def _width(first_byte: int) -> int:
    """The length of an id or a size is given by the zeros that it begins with."""
    if not first_byte:
        raise ValueError("no element begins here")
    return 9 - first_byte.bit_length()


def _codec_comments(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    if content.startswith(b"fLaC", start):
        for edit in flac_edits(content, start, end):
            yield overwrite(edit.start, edit.end, edit.new)
    # Vorbis has three headers, after the lengths of two. Each length is a sum of bytes.
    elif content.startswith(b"\x02\x1e", start):
        first = content.index(b"\x01vorbis", start + 3, end)
        comments = first + content[start + 1]
        yield overwrite(comments, comments + sum(content[start + 2 : first]), NO_VORBIS_COMMENTS)
