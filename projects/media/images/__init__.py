"""Checks an image and removes its metadata.

JPEG, PNG and WebP files are copied without the parts that describe them, so the picture that
people judge is not compressed a second time, and cleaning a clean file changes nothing.
"""

import io
import warnings

from manyvoices.errors import InputError
from projects.media.notes import Note

MAX_PIXELS = 80_000_000
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def clean_image(content: bytes, note: Note) -> tuple[bytes, str] | None:
    """The image and its extension, or None if this is no image."""
    from PIL import Image, UnidentifiedImageError

    from projects.media.images.conversion import is_copied, stored_form
    from projects.media.images.frames import is_animation
    from projects.media.images.tones import UNREADABLE_TIFF

    too_large = InputError(f"has more than {MAX_PIXELS:,} pixels. Scale it down.")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            image = Image.open(io.BytesIO(content), formats=FORMATS)
            if (pixels := image.width * image.height) > MAX_PIXELS:
                raise too_large
            all_decoded = is_animation(image) and not is_copied(image, content)
            if all_decoded and pixels * getattr(image, "n_frames", 1) > MAX_PIXELS:
                raise too_large
            return stored_form(image, content, note)
    except UnidentifiedImageError:
        if content.startswith(_TIFF_SIGNATURES):
            raise InputError(UNREADABLE_TIFF) from None
        return None
    except Image.DecompressionBombError:
        raise too_large from None
    except InputError:
        raise
    except Exception:  # Each of Pillow's decoders has errors of its own.
        raise InputError("is a damaged image.") from None
