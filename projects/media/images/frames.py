"""Files with several pictures: animations keep them all, and pages or views are refused."""

from itertools import islice
from typing import Any

from PIL import ImageOps, ImageSequence
from PIL.Image import Image

from manyvoices.errors import InputError
from projects.media.notes import Note

ANIMATED_FORMATS = ("GIF", "PNG", "WEBP", "AVIF")
_SUBFILE_TYPE, _PREVIEW_OR_MASK = 254, 0b101
_MP_ENTRIES = 0xB002
# Pillow finds a TIFF's pages one by one, so no more than this are counted.
_MOST_PAGES = 1000


def is_animation(image: Image) -> bool:
    return image.format in ANIMATED_FORMATS and getattr(image, "is_animated", False)


def animation(image: Image) -> tuple[Image, dict[str, Any]]:
    """The first frame, upright, and the options with which Pillow saves the rest after it."""
    loop = image.info.get("loop", 0)
    if image.format == "GIF":
        # A GIF counts its repeats and by default has none. A PNG counts its plays.
        loop = 1 if "loop" not in image.info else loop and loop + 1
    # A PNG may begin with a still, which is only for programs that cannot animate.
    shown = islice(ImageSequence.Iterator(image), int(bool(image.info.get("default_image"))), None)
    frames = [ImageOps.exif_transpose(frame) for frame in shown]
    durations = [frame.info.get("duration", 0) for frame in frames]
    for frame in frames:
        # Each frame is now whole, so it must simply replace the one before.
        for setting in ("blend", "disposal", "default_image"):
            frame.info.pop(setting, None)
    return frames[0], {
        "save_all": True,
        "append_images": frames[1:],
        "duration": durations,
        "loop": loop,
    }


def choose_only_picture(image: Image, note: Note) -> None:
    """Moves to a still file's one picture, past any previews. Refuses a file that has more."""
    if image.format == "TIFF":
        pages = [
            number
            for number, page in enumerate(islice(ImageSequence.Iterator(image), _MOST_PAGES))
            if not page.getexif().get(_SUBFILE_TYPE, 0) & _PREVIEW_OR_MASK
        ]
        if len(pages) > 1:
            count = f"{len(pages):,}{' or more' if len(pages) == _MOST_PAGES else ''}"
            raise InputError(
                f"has {count} pages, and only one could be shown. Save each as a file of its own."
            )
        image.seek(pages[0] if pages else 0)
    elif image.format == "MPO":
        _check_attached_pictures(image, note)


def _check_attached_pictures(image: Any, note: Note) -> None:
    """Cameras attach previews, depth maps and gain maps, which are smaller or have no colour."""
    main, views, extras = (image.size, image.mode), 1, 0
    for number, entry in enumerate(image.mpinfo[_MP_ENTRIES][1:], 1):
        if "Thumbnail" in (kind := entry["Attribute"]["MPType"]):
            continue
        try:
            image.seek(number)
        except (ValueError, SyntaxError):
            continue  # An editor has dropped the picture, and kept the list that names it.
        if "Multi-Frame" in kind or (image.size, image.mode) == main:
            views += 1
        else:
            extras += 1
    image.seek(0)
    if views > 1:
        raise InputError(
            f"holds {views} pictures, and only one could be shown. Save each as a file of its own."
        )
    if extras:
        note("Only the main picture is kept, and not what is attached to it, such as a depth map.")
