import io
import struct
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, PngImagePlugin

from manyvoices.errors import InputError
from manyvoices.files.bundles import Archive, Folder
from projects.media.item_media import Media, clean
from tests.support.pages import picture, sound, zipped

SECRET = "Made by system B"


def described(format, turned=1):
    exif, text = Image.Exif(), PngImagePlugin.PngInfo()
    exif.update({0x010E: SECRET, 0x0112: turned})
    text.add_text("Comment", SECRET)
    image = Image.effect_noise((40, 30), 60).convert("RGB")
    options = {"exif": exif, "comment": SECRET.encode(), "pnginfo": text, "xmp": SECRET.encode()}
    image.save(file := io.BytesIO(), format, progressive=True, **options)
    assert SECRET.encode() in file.getvalue()
    return file.getvalue()


def opened(content):
    return Image.open(io.BytesIO(content))


def archive(*names):
    return Archive("a.zip", [io.BytesIO(zipped(dict.fromkeys(names, picture())))])


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF"])
def test_an_image_loses_its_metadata_and_keeps_every_pixel(format):
    original = described(format)
    cleaned, _ = clean(original + SECRET.encode())
    assert SECRET.encode() not in cleaned
    assert opened(cleaned).convert("RGB").tobytes() == opened(original).convert("RGB").tobytes()
    assert clean(cleaned)[0] == cleaned


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_a_photograph_taken_sideways_is_turned_upright(format):
    cleaned, _ = clean(described(format, turned=6))
    assert (opened(cleaned).size, dict(opened(cleaned).getexif())) == ((30, 40), {})


def test_an_animation_keeps_its_frames():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(file := io.BytesIO(), "GIF", save_all=True, append_images=[second])
    assert opened(clean(file.getvalue())[0]).n_frames == 2


def vast():
    Image.new("1", (10_000, 9_000)).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b'<svg xmlns="http://www.w3.org/2000/svg"><script/></svg>', "SVG"),
        (lambda: b"<html><script>alert(1)</script>", "neither an image"),
        (lambda: described("PNG")[:-900], "damaged"),
        (lambda: described("JPEG")[:-300], "damaged"),
        (vast, "more than 80,000,000 pixels"),
    ],
)
def test_what_cannot_be_shown_safely_is_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        clean(content())


@given(st.sampled_from(["JPEG", "PNG", "WEBP", "GIF"]), st.integers(0, 400), st.binary(max_size=4))
def test_a_corrupted_image_is_stored_or_refused(format, at, junk):
    content = picture(format=format)
    try:
        outcome = clean(content[:at] + junk + content[at + 2 :])[1]
    except InputError as error:
        outcome = str(error)
    assert outcome


def test_type_and_name_come_from_the_content():
    files = {"x.html": picture(), "copy.jpg": picture(), "voice.png": sound()}
    media = Media(Archive("a.zip", [io.BytesIO(zipped(files))]))
    assert media.take("x.html") == media.take("copy.jpg")
    assert sorted(path.suffix for path in (media.take("voice") and media.files())) == [
        ".png",
        ".wav",
    ]
    with pytest.raises(InputError, match="is not an image"):
        media.take("voice.png", "image")


@pytest.mark.parametrize(
    "cell",
    ["Café.png", "ads/cafe\u0301.PNG", " ./ads\\café.png ", "C:\\Me\\all\\ads\\café.png", "café"],
)
def test_a_file_is_found_as_people_name_it(cell):
    files = archive("all/ads/café.png", "__MACOSX/all/ads/._café.png", "all/other.png")
    assert files.find(cell) == "all/ads/café.png"


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("1.png", "could be"),
        ("c/1.png", "is not in"),
        ("http://127.0.0.1:9/a/1.png", "web address"),
    ],
)
def test_a_name_never_finds_another_file(cell, cause):
    with pytest.raises(InputError, match=cause):
        archive("a/1.png", "b/1.png").find(cell)


def test_two_names_cannot_share_one_file_that_came_without_its_folder():
    media = Media(archive("1.png"))
    media.take("a/1.png")
    with pytest.raises(InputError, match="both lead to"):
        media.take("b/1.png")


def test_no_name_or_link_leads_out_of_a_folder(write, tmp_path):
    outside = write("proj_evil/a.png", picture())
    write("proj/b.png", picture()).with_name("link.png").symlink_to(outside)
    for cell in ("../proj_evil/a.png", str(outside), "link.png"):
        with pytest.raises(InputError, match=r"leads out of|is not in"):
            Folder(tmp_path / "proj").find(cell)


def test_a_zip_is_refused_by_the_sizes_that_it_declares():
    def declaring(size, files):
        content = bytearray(zipped({f"{n}.png": b"x" for n in range(files)}))
        at = 0
        while (at := content.find(b"PK\x01\x02", at + 1)) > 0:
            struct.pack_into("<I", content, at + 24, size)
        return Archive("a.zip", [io.BytesIO(content)])

    with pytest.raises(InputError, match="unpacks to more than 8 GB"):
        declaring(2**31, 5)
    with pytest.raises(InputError, match="larger than the limit of 100 MB"):
        Media(declaring(2**27, 1)).take("0.png")


def test_a_zip_that_holds_more_than_it_declares_is_damaged():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as lying:
        lying.writestr("a.png", bytes(10**6))
        lying.getinfo("a.png").file_size = 10
    with pytest.raises(InputError, match="damaged"):
        Archive("a.zip", [file]).read("a.png")
