"""FLAC and Ogg files, whose tags are Vorbis comments. The name of the encoder is one of them."""

import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from projects.media.sounds.edits import ByteEdit

# A vendor's name of no letters, and a list of no comments.
NO_COMMENTS = bytes(8)
NO_VORBIS_COMMENTS = b"\x03vorbis" + NO_COMMENTS + b"\x01"

_LAST_BLOCK, _STREAM_INFO, _SEEK_TABLE = 0x80, 0, 3
OGG_FLAC = b"\x7fFLAC"
# Maps the start of a stream's first packet to an empty comment packet for that codec.
_EMPTY_PACKETS = {
    b"\x01vorbis": NO_VORBIS_COMMENTS,
    b"OpusHead": b"OpusTags" + NO_COMMENTS,
    b"Speex   ": NO_COMMENTS,
    OGG_FLAC: b"\x84\0\0\x08" + NO_COMMENTS,
}
# A page's header up to the end of its checksum, which follows its number.
_PAGE_HEADER = 26


def flac_edits(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    kept, at, last = [], start + 4, False
    while not last:
        last, kind = content[at] >= _LAST_BLOCK, content[at] & ~_LAST_BLOCK
        following = at + 4 + int.from_bytes(content[at + 1 : at + 4])
        if kind in (_STREAM_INFO, _SEEK_TABLE):
            kept.append(bytearray([kind]) + content[at + 1 : following])
        at = following
    if at > end:
        raise ValueError("a block is cut short")
    kept[-1][0] |= _LAST_BLOCK
    yield ByteEdit(start + 4, at, b"".join(kept))


@dataclass
class _Stream:
    """One sound in an Ogg file, which may hold several in a row."""

    empty_packet: bytes
    is_flac: bool
    # The pages after the first, until they hold all the tags. None once they are replaced.
    tag_pages: list[Any] | None = field(default_factory=list)
    next_number: int = 1


def ogg_edits(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    """Streams that are no sound, such as a cover picture, are dropped."""
    streams: dict[int, _Stream] = {}
    at = start
    for page in ogg_pages(content, start, end):
        yield ByteEdit(at, page.offset)
        at = page.offset + page.size
        if page.first:
            for mark, packet in _EMPTY_PACKETS.items():
                if page.packets[0].startswith(mark):
                    streams[page.serial] = _Stream(packet, mark == OGG_FLAC)
        if (stream := streams.get(page.serial)) is None:
            yield ByteEdit(page.offset, at)
        elif page.first:
            stream.next_number = page.sequence + 1
            if stream.is_flac:  # It counts the header packets that follow, which are now one.
                page.packets[0] = page.packets[0][:7] + b"\0\x01" + page.packets[0][9:]
                yield ByteEdit(page.offset, at, page.write())
        elif stream.tag_pages is not None:
            stream.tag_pages.append(page)
            yield ByteEdit(page.offset, at, _without_comments(stream, stream.tag_pages))
        else:
            if page.sequence != stream.next_number:
                page.sequence = stream.next_number
                yield ByteEdit(page.offset, page.offset + _PAGE_HEADER, page.write()[:_PAGE_HEADER])
            stream.next_number += 1
    if not streams or any(stream.tag_pages is not None for stream in streams.values()):
        raise ValueError("there is no audio")
    yield ByteEdit(at, end)


def ogg_pages(content: bytes, at: int, end: int) -> Iterator[Any]:
    """Yields the Ogg pages, and skips any that are incomplete, as a player does."""
    from mutagen.ogg import OggPage, error

    file = io.BytesIO(content)
    while (at := content.find(b"OggS", at, end)) >= 0:
        file.seek(at)
        try:
            page = OggPage(file)
        except error:
            at += 1
            continue
        if (at := file.tell()) <= end:
            yield page


def _without_comments(stream: _Stream, pages: list[Any]) -> bytes:
    """The pages that take the place of these, or nothing while more of them are to come."""
    from mutagen.ogg import OggPage

    if not pages[-1].complete:
        return b""
    if stream.is_flac:
        # Every block of metadata is a packet. Only the final packet need be looked at.
        begun = next(x for x in reversed(pages) if len(x.packets) > 1 or not x.continued)
        if begun.packets[-1][0] < _LAST_BLOCK:
            return b""
    packets = OggPage.to_packets(pages)[1:]
    if stream.is_flac:
        packets = [packet for packet in packets if packet.startswith(b"\xff")]  # Audio frames.
    new = OggPage.from_packets([stream.empty_packet, *packets], stream.next_number)
    for page in new:
        page.serial = pages[0].serial
    new[-1].position, new[-1].last = pages[-1].position, pages[-1].last
    stream.tag_pages, stream.next_number = None, stream.next_number + len(new)
    return b"".join(page.write() for page in new)
