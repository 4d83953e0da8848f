"""Turns deep, signed and print colours into those that a PNG holds and a screen shows."""

import io
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image as Images
from PIL import ImageCms
from PIL.Image import Image

from manyvoices.errors import InputError
from projects.media.notes import Note

UNREADABLE_TIFF = (
    "is a damaged TIFF, or one of a kind that cannot be read, such as 64-bit, or colour in "
    "floating point. Save it as PNG."
)
_BITS, _COMPRESSION, _PHOTOMETRIC, _PLANES, _SAMPLE_FORMAT = 258, 259, 262, 284, 339
_UNCOMPRESSED, _WHITE_IS_ZERO, _SEPARATE_PLANES, _SIGNED = 1, 0, 2, 2
_PNG_MODES = ("1", "L", "LA", "P", "I;16", "RGB", "RGBA")
_WHITE = 2**16 - 1
# A deep picture that stays under this share of its range looks black. It usually comes from an
# instrument that writes 12 bits or fewer into 16.
_DARK = 1 / 16
# libtiff puts samples in the machine's byte order, which Pillow then swaps again for these layouts.
_SWAPPED_TWICE = {"I;16BS": np.int16, "I;32BS": np.int32, "F;32BF": np.float32}


def is_deep(image: Image, content: bytes) -> bool:
    """Whether the file has more than 8 bits for each colour."""
    if image.format == "PNG":
        return content[24] > 8
    return image.format == "TIFF" and _first(image, _BITS, 1) > 8


def warn_if_dark(image: Image, note: Note) -> None:
    white = _WHITE if image.mode == "I;16" else 255
    if np.asarray(image if image.mode == "I;16" else image.convert("RGB")).max() < white * _DARK:
        note("Almost black, as only the lowest sixteenth of the 16-bit range is used.")


def screen_colours(image: Image, deep: bool, note: Note) -> Image:
    """The picture in a mode that PNG has. It must not have been loaded yet."""
    if image.format == "TIFF":
        if len(image.getbands()) == 1 and (deep or _first(image, _SAMPLE_FORMAT, 1) == _SIGNED):
            return _grey(image, note)
        is_raw = _first(image, _COMPRESSION, _UNCOMPRESSED) == _UNCOMPRESSED
        if deep and is_raw and _first(image, _PLANES, 1) == _SEPARATE_PLANES:
            raise InputError(UNREADABLE_TIFF)  # Pillow would take each byte for a sample.
    if deep and image.mode != "I;16":
        note("Stored with 8 bits for each colour, in place of 16.")
    if image.mode in _PNG_MODES:
        return image
    if image.mode in ("CMYK", "LAB"):
        note("Converted from CMYK or Lab to a screen's colours.")
    converted = _by_profile(image) or image.convert("RGBA")
    converted.info.pop("icc_profile", None)
    return converted


def _by_profile(image: Image) -> Image | None:
    if image.mode == "LAB":
        return image.convert("RGB")
    if image.mode != "CMYK" or not (profile := image.info.get("icc_profile")):
        return None
    screen = ImageCms.createProfile("sRGB")
    try:
        return ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB")
    except ImageCms.PyCMSError:
        return None  # Viewers also ignore a profile that is damaged, or is not for CMYK.


def _grey(image: Image, note: Note) -> Image:
    """Keeps the file's own black and white if they suit its values, and else stretches those."""
    bits, signed = _first(image, _BITS, 1), _first(image, _SAMPLE_FORMAT, 1) == _SIGNED
    values = _samples(image, signed)
    known = values[np.isfinite(values)]
    low, high = (float(known.min()), float(known.max())) if known.size else (0.0, 0.0)
    black, white = 0.0, 1.0 if image.mode == "F" else 2.0 ** (bits - signed) - 1
    if low < high and not (low >= 0 and white * _DARK <= high <= white):
        black, white = low, high
        note(
            "The range is unusual, so the lowest value is shown as black and the highest as white."
        )
    elif low == high and not 0 <= high <= white:
        note("Every pixel has the same value, which is beyond black or white.")
    if np.isnan(values).any():
        note("Pixels with no value (NaN) are shown as black.")
    if _first(image, _PHOTOMETRIC, 1) == _WHITE_IS_ZERO:
        black, white = white, black
    levels = np.empty(values.shape, "<u2")
    for number, row in enumerate(values):  # A large scan would take gigabytes as doubles.
        shares = (row.astype(float) - black) / (white - black)
        levels[number] = np.rint(np.nan_to_num(shares.clip(0, 1)) * _WHITE)
    grey = Images.fromarray(levels)
    grey.info["icc_profile"] = image.info.get("icc_profile")
    return grey


def _samples(image: Any, signed: bool) -> NDArray[Any]:
    """The numbers that the file holds. Pillow has no mode for unsigned 32 or signed 8 bits."""
    decoder, _, _, (layout, *_) = image.tile[0]
    values = np.asarray(image)
    if decoder == "libtiff" and layout in _SWAPPED_TWICE:
        return values.astype(_SWAPPED_TWICE[layout]).byteswap()
    if image.mode == "L":
        return values.view(np.int8)
    return values.view(np.uint32) if image.mode == "I" and not signed else values


def _first(image: Any, tag: int, default: int) -> int:
    """A TIFF tag's value, or its first if it has one for each colour."""
    return int(np.ravel(image.tag_v2.get(tag, default))[0])
