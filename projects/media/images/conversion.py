"""Stores a picture as it is where browsers show that rightly, and otherwise as they would."""

import io
import re
from typing import Any

from PIL import ImageOps
from PIL.Image import Image
from PIL.PngImagePlugin import PngInfo

from projects.media.images import metadata, tones
from projects.media.images.frames import animation, choose_only_picture, is_animation
from projects.media.notes import Note

_ORIENTATION, _TURNED = 0x0112, range(2, 9)
_COPIERS = {
    "JPEG": (metadata.bare_jpeg, "jpg"),
    "MPO": (metadata.bare_jpeg, "jpg"),
    "PNG": (metadata.bare_png, "png"),
    "WEBP": (metadata.bare_webp, "webp"),
}
# An AVIF file's primaries and transfer curve, and the codes among them that mean sRGB or nothing.
_AVIF_COLOURS = re.compile(rb"colrnclx\0(.)\0(.)", re.DOTALL)
_PLAIN_PRIMARIES, _PLAIN_CURVES = b"\0\1\2", b"\0\1\2\6\x0d"


def is_copied(image: Image, content: bytes) -> bool:
    """Whether the file can be stored without being decoded and encoded again."""
    if image.format not in _COPIERS or image.getexif().get(_ORIENTATION, 1) in _TURNED:
        return False
    return image.format not in ("JPEG", "MPO") or metadata.browsers_decode_jpeg(content)


def stored_form(image: Image, content: bytes, note: Note) -> tuple[bytes, str]:
    """The file's bytes as they are stored, and their extension."""
    choose_only_picture(image, note)
    deep = tones.is_deep(image, content)
    if is_copied(image, content):
        image.draft(None, (1, 1))  # A JPEG is then decoded at an eighth of its size.
        image.load()
        if deep:
            tones.warn_if_dark(image, note)
        copy, extension = _COPIERS[str(image.format)]
        return copy(content), extension

    file, options = io.BytesIO(), dict[str, Any]()
    if image.format in ("JPEG", "MPO") and metadata.browsers_decode_jpeg(content):
        note("Turned upright, and so compressed again, at JPEG quality 95.")
        profile = image.info.get("icc_profile")
        ImageOps.exif_transpose(image).save(file, "JPEG", quality=95, icc_profile=profile)
        return metadata.bare_jpeg(file.getvalue()), "jpg"
    if is_animation(image):
        picture, options = animation(image)
    else:
        picture = ImageOps.exif_transpose(tones.screen_colours(image, deep, note))
    if deep:
        tones.warn_if_dark(picture, note)
    picture.save(file, "PNG", pnginfo=_colour_chunks(image, content), **options)
    return metadata.bare_png(file.getvalue()), "png"


def _colour_chunks(image: Image, content: bytes) -> PngInfo:
    """What the file says about its colours apart from a profile, which Pillow carries over."""
    chunks = PngInfo()
    if image.format == "PNG":
        for kind, chunk in metadata.png_chunks(content):
            if kind in metadata.PNG_COLOUR_CHUNKS:
                chunks.add(kind, chunk[8:-4])
    elif image.format == "AVIF" and not image.info.get("icc_profile"):
        found = _AVIF_COLOURS.search(content)
        if found and not (found[1] in _PLAIN_PRIMARIES and found[2] in _PLAIN_CURVES):
            chunks.add(b"cICP", found[1] + found[2] + b"\0\1")  # RGB, over the full range.
    return chunks
