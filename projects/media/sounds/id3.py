"""ID3, APE and Lyrics3 tags, which are put before and after the audio of MP3 and other files."""

import re
import struct
from collections.abc import Iterator

from projects.media.sounds.edits import ByteEdit

_ID3V2 = re.compile(rb"ID3[\x02-\x04][^\xff].[\0-\x7f]{4}", re.DOTALL)
# Amid audio, a tag must also begin with a frame's name or padding, so that none is found by chance.
_INNER_ID3V2 = re.compile(rb"ID3[\x02-\x04]\0[\0\x10\x40\x80][\0-\x7f]{4}(?:[A-Z0-9]{3}|\0{3})")
_ID3V2_HEADER, _ID3V2_HAS_FOOTER = 10, 0x10
_ID3V1_SIZE, _EXTENDED_ID3V1_SIZE = 128, 227
_APE_HEADER, _APE_HAS_HEADER = 32, 1 << 31
_LONGEST_LYRICS3V1 = 5120
# An MP4 file begins with zeros of its own.
_PADDING = re.compile(rb"(?:(?!.{4}ftyp)\0)*+", re.DOTALL)


def audio_start(content: bytes, at: int = 0) -> int:
    """The byte offset after any tags that begin here, and their padding."""
    while True:
        if _ID3V2.match(content, at):
            footer = _ID3V2_HEADER if content[at + 5] & _ID3V2_HAS_FOOTER else 0
            at += _ID3V2_HEADER + _seven_bit_number(content[at + 6 : at + 10]) + footer
        elif content.startswith(b"APETAGEX", at):
            at += _APE_HEADER + struct.unpack_from("<I", content, at + 12)[0]
        else:
            return min(at, len(content))
        if padding := _PADDING.match(content, at):
            at = max(at, padding.end())


def audio_end(content: bytes, start: int, end: int) -> int:
    """The byte offset before any tags that end at `end`."""
    while 0 < (size := _closing_tag_size(content, start, end)) <= end - start:
        end -= size
    return end


def mp3_edits(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    """Yields the edits that remove tags, including those between clips that were joined."""
    while tag := _INNER_ID3V2.search(content, start, end):
        following = min(audio_start(content, tag.start()), end)
        yield ByteEdit(audio_end(content, start, tag.start()), following)
        start = following
    yield ByteEdit(audio_end(content, start, end), end)


def _closing_tag_size(content: bytes, start: int, end: int) -> int:
    def begins(mark: bytes, distance: int) -> bool:
        return end - distance >= start and content.startswith(mark, end - distance)

    if begins(b"APETAGEX", _APE_HEADER):
        size, _, flags = struct.unpack_from("<III", content, end - 20)
        return int(size) + (_APE_HEADER if flags & _APE_HAS_HEADER else 0)
    if begins(b"3DI\x04", _ID3V2_HEADER):
        return _seven_bit_number(content[end - 4 : end]) + 2 * _ID3V2_HEADER
    if begins(b"LYRICS200", 9):
        return int(content[end - 15 : end - 9]) + 15
    if begins(b"LYRICSEND", 9):
        return end - content.rindex(b"LYRICSBEGIN", max(start, end - _LONGEST_LYRICS3V1), end)
    if begins(b"TAG", _ID3V1_SIZE):
        extended = _ID3V1_SIZE + _EXTENDED_ID3V1_SIZE
        return extended if begins(b"TAG+", extended) else _ID3V1_SIZE
    return 0


def _seven_bit_number(digits: bytes) -> int:
    return sum(digit << 7 * place for place, digit in enumerate(reversed(digits)))
