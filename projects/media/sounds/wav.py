"""A WAV file keeps only the chunks that playing needs."""

import struct
from collections.abc import Iterator

from projects.media.sounds.edits import ByteEdit

_NEEDED = (b"fmt ", b"fact", b"data")
_TAG_CHUNKS = (b"LIST", b"id3 ", b"ID3 ", b"bext", b"iXML", b"_PMX")


def wav_chunks(content: bytes, start: int, end: int) -> Iterator[tuple[bytes, int, int]]:
    """Yields each chunk's kind, start and end, until the format and the audio have both come."""
    at, seen = start + 12, set[bytes]()
    while at + 8 <= end and not {b"fmt ", b"data"} <= seen:
        kind, size = struct.unpack_from("<4sI", content, at)
        following = at + 8 + size
        if kind == b"data" and size == 0 and not content.startswith(_TAG_CHUNKS, following):
            following = end  # A recorder that writes to a pipe cannot go back to give the size.
        # Some programs leave out the byte that pads a chunk to an even length.
        if size % 2 and not content.startswith(_NEEDED + _TAG_CHUNKS, following):
            following += 1
        following = min(following, end)
        yield kind, at, following
        seen.add(kind)
        at = following
    if not {b"fmt ", b"data"} <= seen:
        raise ValueError("there is no audio")


def wav_edits(content: bytes, start: int, end: int) -> Iterator[ByteEdit]:
    chunks = list(wav_chunks(content, start, end))
    cuts = [ByteEdit(first, last) for kind, first, last in chunks if kind not in _NEEDED]
    at = chunks[-1][2]
    size = at - start - 8 - sum(cut.end - cut.start for cut in cuts)
    if cuts or at < end:
        yield ByteEdit(start + 4, start + 8, struct.pack("<I", size))
    yield from cuts
    yield ByteEdit(at, end)
