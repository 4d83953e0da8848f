"""Deep, many-paged and animated pictures are shown as their authors meant, or refused."""

import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageSequence, PngImagePlugin

from manyvoices.errors import InputError
from manyvoices.files.bundles import Archive
from projects.media.item_media import Media, clean
from tests.support.pages import zipped

RAMP = np.tile(np.linspace(0, 1, 16), (2, 1))
COLOURS = [(255, 0, 0), (0, 0, 255), (0, 255, 0)]


def tiff(values, deflated=False, tags=None):
    """Writes a TIFF in the byte order of its values, as Pillow cannot write most of these."""
    order = ">" if values.dtype.byteorder == ">" else "<"
    pixels = zlib.compress(values.tobytes()) if deflated else values.tobytes()
    fields = {256: values.shape[1], 257: len(values), 258: 8 * values.itemsize, 262: 1, 273: 8}
    fields |= {259: 8 if deflated else 1, 279: len(pixels), 339: " uif".index(values.dtype.kind)}
    rows = [
        struct.pack(f"{order}HHIH2x", k, 3, 1, v)
        for k, v in sorted((fields | (tags or {})).items())
    ]
    start = (b"MM\0*" if order == ">" else b"II*\0") + struct.pack(f"{order}I", 8 + len(pixels))
    return start + pixels + struct.pack(f"{order}H", len(rows)) + b"".join(rows) + bytes(4)


def saved(format, first, *others, **options):
    more = {"save_all": True, "append_images": others} if others else {}
    first.save(file := io.BytesIO(), format, **more, **options)
    return file.getvalue()


def stored(content):
    notes = []
    cleaned, _ = clean(content, notes.append)
    assert clean(cleaned)[0] == cleaned
    return Image.open(io.BytesIO(cleaned)), " ".join(notes)


def frames(size=(16, 8)):
    return [Image.new("RGB", size, colour) for colour in COLOURS]


def sideways():
    (exif := Image.Exif())[0x0112] = 6
    return exif


@pytest.mark.parametrize("deflated", [False, True])
@pytest.mark.parametrize(
    ("kind", "low", "high", "stretched"),
    [
        ("<u2", 0, 65535, False),
        (">u2", 0, 65535, False),
        ("<u2", 0, 4095, True),
        ("<u4", 0, 2**32 - 1, False),
        ("i1", -120, 120, True),
        ("<i2", 0, 32767, False),
        (">i2", -1000, 2000, True),
        ("<i4", 0, 255, True),
        (">i4", 0, 65535, True),
        ("<f4", 0, 1, False),
        (">f4", 0, 1, False),
        ("<f4", -1, 1, True),
        ("<f4", 0, 255, True),
    ],
)
def test_a_deep_ramp_runs_from_black_to_white(kind, low, high, stretched, deflated):
    picture, note = stored(tiff((low + RAMP * (high - low)).round(6).astype(kind), deflated))
    assert np.asarray(picture) / 65535 == pytest.approx(RAMP, abs=0.005)
    assert ("the lowest value is shown as black" in note) == stretched


def test_a_deep_picture_keeps_its_own_greys_its_polarity_and_its_way_up():
    dull = (20_000 + RAMP * 9000).astype(">u2")
    assert np.array_equal(stored(tiff(dull))[0], dull)
    assert np.array_equal(stored(tiff(dull.astype("<u2"), tags={262: 0}))[0], 65535 - dull)
    assert np.array_equal(stored(tiff(dull, True, {274: 6}))[0], np.rot90(dull, -1))


def test_pixels_without_a_value_do_not_blank_the_rest():
    picture, note = stored(tiff(np.array([[np.nan, 10, 20, np.inf]], "<f4")))
    assert (np.asarray(picture).tolist(), "NaN" in note) == ([[0, 0, 65535, 65535]], True)


def test_a_tiff_that_cannot_be_read_is_called_a_tiff():
    with pytest.raises(InputError, match=r"TIFF, or one of a kind .* Save it as PNG"):
        clean(tiff(RAMP))


@pytest.mark.parametrize(("white", "dark"), [(65535, False), (4000, True)])
def test_a_deep_png_is_untouched_and_a_dark_one_reported(white, dark):
    values = (RAMP * white).astype("<u2")
    picture, note = stored(saved("PNG", Image.fromarray(values)))
    assert (np.array_equal(picture, values), "Almost black" in note) == (True, dark)


@pytest.mark.parametrize("mode", ["CMYK", "LAB"])
def test_print_colours_are_converted_with_a_note(mode):
    picture, note = stored(saved("TIFF", Image.new("RGB", (2, 2), (200, 40, 40)).convert(mode)))
    assert picture.convert("RGB").getpixel((0, 0)) == pytest.approx((200, 40, 40), abs=3)
    assert "Converted" in note


@pytest.mark.parametrize("mode", ["RGBA", "LA", "PA"])
def test_transparency_is_kept(mode):
    (clear := Image.new(mode, (2, 2))).putalpha(77)
    assert stored(saved("TIFF", clear))[0].convert("RGBA").getpixel((0, 0))[3] == 77


def test_a_jpeg_in_a_coding_that_browsers_lack_becomes_a_png():
    # What `jpegtran -arithmetic` makes of a red square follows the tables that Pillow writes.
    plain = saved("JPEG", Image.new("RGB", (16, 16), "red"))
    arithmetic = plain[: plain.index(b"\xff\xc0")] + bytes.fromhex(
        "ffc90011080010001003012200021101031101ffcc000a0010100501101105"
        "ffda000c03010002110311003f00ff00a01d7ac02d6cffd9"
    )
    picture, _ = stored(arithmetic)
    assert (picture.format, picture.getpixel((0, 0))) == ("PNG", (254, 0, 0))


def test_a_png_keeps_the_meaning_of_its_colours_even_when_turned():
    (chunks := PngImagePlugin.PngInfo()).add(b"cICP", wide := b"\x0c\x0d\0\1")
    for options in ({}, {"exif": sideways()}):
        assert b"cICP" + wide in clean(saved("PNG", frames()[0], pnginfo=chunks, **options))[0]


@pytest.mark.parametrize(("format", "cause"), [("TIFF", "3 pages"), ("MPO", "3 pictures")])
def test_further_pages_are_refused(format, cause):
    with pytest.raises(InputError, match=f"{cause}, and only one could be shown"):
        clean(saved(format, *frames()))


def test_a_preview_is_no_page_and_a_depth_map_is_reported():
    (preview := Image.new("RGB", (4, 2))).encoderinfo = {"tiffinfo": {254: 1}}
    picture, note = stored(saved("TIFF", frames()[0], preview))
    assert (picture.size, picture.getpixel((0, 0)), note) == ((16, 8), COLOURS[0], "")
    picture, note = stored(saved("MPO", frames()[0], Image.new("L", (4, 2))))
    assert (picture.size, "Only the main picture" in note) == ((16, 8), True)


@pytest.mark.parametrize(
    ("format", "turned"),
    [*((x, False) for x in ("GIF", "PNG", "WEBP", "AVIF")), ("PNG", True), ("WEBP", True)],
)
def test_an_animation_keeps_its_frames_and_their_times(format, turned):
    options = {"exif": sideways()} if turned else {}
    picture, _ = stored(saved(format, *frames(), duration=[100, 200, 300], **options))
    assert (picture.size, picture.n_frames) == ((8, 16) if turned else (16, 8), 3)
    for number, frame in enumerate(ImageSequence.Iterator(picture)):
        assert frame.convert("RGB").getpixel((4, 4)) == pytest.approx(COLOURS[number], abs=8)
        assert frame.info["duration"] == 100 * (number + 1)


@pytest.mark.parametrize(("options", "plays"), [({}, 1), ({"loop": 0}, 0), ({"loop": 2}, 3)])
def test_a_gif_plays_as_often_as_it_did(options, plays):
    assert stored(saved("GIF", *frames(), **options))[0].info["loop"] == plays


def test_a_column_whose_first_picture_is_refused_still_holds_pictures():
    files = Archive("a.zip", [io.BytesIO(zipped({"scan.tif": saved("TIFF", *frames())}))])
    assert Media(files).kind_found(["scan"]) == "image"


def test_the_lead_is_told_which_pictures_were_changed(db, run, write):
    write("a.jpg", saved("JPEG", frames()[0], exif=sideways()))
    write("items.csv", "id,image\n1,a.jpg\n")
    questions = "[{key: q, kind: text, prompt: Q}]"
    stage = f"{{key: s, type: form, items: items.csv, show: [image], questions: {questions}}}"
    done = run("load", write("study.yaml", f"study: study\ntitle: T\nstages: [{stage}]\n"))
    assert "'a.jpg': Turned upright" in done.out + done.err
