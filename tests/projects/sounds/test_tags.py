import io
import random
import struct

import pytest
from mutagen.apev2 import APEv2
from mutagen.id3 import ID3, TIT2
from mutagen.ogg import OggPage
from mutagen.oggflac import OggFLAC
from mutagen.oggopus import OggOpus
from mutagen.oggvorbis import OggVorbis

from manyvoices.errors import InputError
from projects.media.item_media import clean
from tests.projects.sounds.samples import ENCODINGS, SECRET, packets, sample
from tests.support.pages import sound


def id3v2(version=4):
    (tags := ID3()).add(TIT2(encoding=0, text=SECRET.decode()))
    tags.save(file := io.BytesIO(), v2_version=version)
    return file.getvalue()


def ape():
    (tags := APEv2())["Title"] = SECRET.decode()
    tags.save(file := io.BytesIO())
    return file.getvalue()


ID3V1 = b"TAG" + SECRET.ljust(125, b"\0")
LYRICS = b"LYRICSBEGINLYR00008" + SECRET
AROUND = {
    "ID3v2.3": (id3v2(3), b""),
    "two ID3v2, padded": (id3v2() + id3v2(3) + bytes(9), b""),
    "ID3v2 at the end": (
        b"",
        id3v2()[:5] + b"\x10" + id3v2()[6:] + b"3DI\x04\0\x10" + id3v2()[6:10],
    ),
    "APE, then ID3v1": (b"", ape() + ID3V1),
    "ID3v1, then APE": (b"", ID3V1 + ape()),
    "APE at the start": (ape(), b""),
    "extended ID3v1": (b"", b"TAG+" + SECRET.ljust(223, b"\0") + ID3V1),
    "Lyrics3": (b"", LYRICS + b"LYRICSEND" + ID3V1),
    "Lyrics3v2": (b"", ape() + LYRICS + b"%06dLYRICS200" % len(LYRICS) + ID3V1),
}


def ogg_packets(content):
    file, pages = io.BytesIO(content), []
    while file.tell() < len(content):
        pages.append(page := OggPage(file))
        assert page.write() == content[page.offset : file.tell()], "The checksum is wrong."
    return OggPage.to_packets(pages, strict=True)


@pytest.mark.parametrize("name", ENCODINGS)
def test_tags_go_and_the_audio_stays_byte_for_byte(name):
    tagged = sample(name)
    content, extension = clean(tagged)
    assert (SECRET in tagged, SECRET in content, extension) == (True, False, name.split(".")[1])
    # An MP3's first frame holds its encoder's name, which players need to trim the silence.
    assert b"Lavf" in tagged
    assert b"Lavf" not in content or extension == "mp3"
    if extension == "ogg":
        before, after = ogg_packets(tagged), ogg_packets(content)
        assert after[2:] == before[2:]
        assert len(after) > 3
    else:
        at = 0
        for start, size in packets(name):
            at = content.index(tagged[start : start + size], at) + size
        assert at > 300
    assert clean(content) == (content, extension)


@pytest.mark.parametrize("name", ["lame.mp3", "native.flac", "pcm.wav", "opus.ogg", "aac.m4a"])
@pytest.mark.parametrize("tags", AROUND)
def test_tags_around_a_file_go(name, tags):
    (before, after), (bare, extension) = AROUND[tags], clean(sample(name))
    assert clean(before + bare + after) == (bare, extension)


def test_clips_that_were_joined_lose_the_tags_between_them():
    for name in ("lame.mp3", "vorbis.ogg"):
        assert clean(sample(name) * 3)[0] == clean(sample(name))[0] * 3


@pytest.mark.parametrize(
    ("name", "kind"), [("vorbis.ogg", OggVorbis), ("opus.ogg", OggOpus), ("flac.ogg", OggFLAC)]
)
def test_comments_that_fill_many_pages_go(name, kind):
    tagged = kind(file := io.BytesIO(sample(name)))
    tagged["metadata_block_picture"] = SECRET.decode() * 30_000
    file.seek(0)
    tagged.save(file)
    content = clean(file.getvalue())[0]
    assert ogg_packets(content) == ogg_packets(clean(sample(name))[0])
    assert (list(tags := kind(io.BytesIO(content)).tags), tags.vendor) == ([], "")


@pytest.mark.parametrize("kind", [b"LIST", b"bext", b"id3 ", b"iXML", b"_PMX", b"abcd"])
def test_a_wav_file_loses_every_other_chunk(kind):
    chunk = kind + struct.pack("<I", len(SECRET) + 1) + SECRET + b"!\0"
    body = sound()[8:36] + chunk + sound()[36:] + chunk
    assert clean(b"RIFF" + struct.pack("<I", len(body)) + body) == (sound(), "wav")


@pytest.mark.parametrize("size", [b"\0" * 4, b"\xff" * 4])
def test_a_wav_file_that_was_written_to_a_pipe_keeps_its_audio(size):
    piped = b"RIFF" + size + sound()[8:40] + size + sound()[44:]
    assert clean(piped)[0] == piped


@pytest.mark.parametrize(
    "start", [id3v2(), b"RIFF\0\0\0\0WAVE", b"OggS", b"fLaC", b"\x1aE\xdf\xa3"]
)
def test_a_file_whose_tags_cannot_be_told_from_its_audio_is_refused(start):
    with pytest.raises(InputError, match="is a damaged sound"):
        clean(start + SECRET)


@pytest.mark.parametrize("name", ENCODINGS)
def test_a_damaged_file_is_cleaned_or_refused(name):
    draw, outcomes = random.Random(name), set()
    for _ in range(200):
        damaged = bytearray(sample(name)[: draw.choice([None, draw.randrange(2000)])])
        for _ in range(3 if damaged else 0):
            damaged[draw.randrange(len(damaged))] = draw.choice([0, 1, 255, draw.randrange(256)])
        try:
            outcomes.add(len(clean(bytes(damaged))[0]) <= len(damaged))
        except InputError:
            outcomes.add("refused")
    assert outcomes == {True, "refused"}
