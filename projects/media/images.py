"""Checks an image and removes its metadata.

JPEG, PNG and WebP files are copied without the parts that describe them, so the picture that
people judge is not compressed a second time, and cleaning a clean file changes nothing.
"""

import io
import re
import struct
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING

from manyvoices.errors import InputError

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
ORIENTATION = 0x0112

_PNG_PARTS = b"IHDR PLTE tRNS IDAT IEND gAMA cHRM sRGB iCCP acTL fcTL fdAT".split()
_WEBP_PARTS = (b"VP8 ", b"VP8L", b"VP8X", b"ALPH", b"ANIM", b"ANMF", b"ICCP")
# Inside a scan, FF is followed by 00 or a restart marker. Anything else begins the next segment.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")


def clean_image(content: bytes) -> tuple[bytes, str] | None:
    """The image and its extension, or None if this is no image."""
    from PIL import Image, UnidentifiedImageError

    too_large = InputError(f"has more than {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(content), formats=FORMATS)
            frames = getattr(image, "n_frames", 1) if image.format == "GIF" else 1
            if image.width * image.height * frames > MAX_PIXELS:
                raise too_large
            return _cleaned(image, content)
    except UnidentifiedImageError:
        return None
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except Exception:  # Each of Pillow's decoders has errors of its own.
        raise InputError("is a damaged image.") from None


def _cleaned(image: "Image", content: bytes) -> tuple[bytes, str]:
    from PIL import ImageOps

    # A phone's photograph with a second picture attached opens as MPO.
    photograph = image.format in ("JPEG", "MPO")
    copiers: dict[str | None, tuple[Callable[[bytes], bytes], str]] = {
        "PNG": (_png, "png"),
        "WEBP": (_webp, "webp"),
    }
    copier = (_jpeg, "jpg") if photograph else copiers.get(image.format)
    if copier and image.getexif().get(ORIENTATION, 1) not in range(2, 9):
        image.draft(None, (1, 1))  # A JPEG is then decoded at an eighth of its size.
        image.load()
        return copier[0](content), copier[1]

    file, profile = io.BytesIO(), image.info.get("icc_profile")
    if image.format == "GIF" and getattr(image, "is_animated", False):
        image.save(file, "PNG", save_all=True)
        return _png(file.getvalue()), "png"
    upright = ImageOps.exif_transpose(image)
    if photograph:
        upright.save(file, "JPEG", quality=95, icc_profile=profile)
        return _jpeg(file.getvalue()), "jpg"
    if upright.mode not in ("1", "L", "LA", "P", "I;16", "RGB", "RGBA"):
        upright, profile = upright.convert("RGBA"), None
    upright.save(file, "PNG", icc_profile=profile)
    return _png(file.getvalue()), "png"


def _png(content: bytes) -> bytes:
    kept, at, kind = [content[:8]], 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", content, at)
        if kind in _PNG_PARTS:
            kept.append(content[at : at + size + 12])
        at += size + 12
    return b"".join(kept)


def _webp(content: bytes) -> bytes:
    kept, at = bytearray(b"WEBP"), 12
    while at < struct.unpack_from("<I", content, 4)[0] + 8:
        kind, size = struct.unpack_from("<4sI", content, at)
        part = bytearray(content[at : at + 8 + size + size % 2])
        at += 8 + size + size % 2
        if kind == b"VP8X":
            part[8] &= ~0b1100  # The flags that announce EXIF and XMP.
        if kind in _WEBP_PARTS:
            kept += part
    return b"RIFF" + struct.pack("<I", len(kept)) + kept


def _jpeg(content: bytes) -> bytes:
    kept, at = [content[:2]], 2
    while (marker := _JPEG_MARKER.search(content, at)) and marker[0] != b"\xff\xd9":
        kind, start = marker[0][1], marker.start()
        end = marker.end() + struct.unpack_from(">H", content, marker.end())[0]
        describes = kind == 0xFE or 0xE0 <= kind <= 0xEF
        # These two segments define the colour space, so they must stay.
        colours = content.startswith((b"ICC_PROFILE\0", b"Adobe"), start + 4) and kind != 0xFE
        kept.append(content[at : start if describes and not colours else end])
        at = end
    return b"".join([*kept, content[at : marker.start() if marker else None], b"\xff\xd9"])
