"""The kinds of picture and sound that items can have, by the extension of a stored file."""

CONTENT_TYPES = {
    **{"jpg": "image/jpeg", "png": "image/png", "webp": "image/webp"},
    **{"mp3": "audio/mpeg", "wav": "audio/wav", "ogg": "audio/ogg", "flac": "audio/flac"},
    **{"m4a": "audio/mp4", "weba": "audio/webm"},
}


def content_type(name: str) -> str:
    return CONTENT_TYPES[name.rpartition(".")[2]]


def file_kind(name: str) -> str:
    """Returns "image" or "audio" for the name of a stored file."""
    return content_type(name).partition("/")[0]
