import re

from manyvoices.errors import InputError, quoted


def check_key(key: str) -> str:
    """The keys of studies and stages appear in URLs and file names, so they are kept plain."""
    if not re.fullmatch(r"[A-Za-z0-9][\w-]{0,63}", key, re.ASCII):
        raise InputError(
            f"{quoted(key)} cannot be a key: use up to 64 unaccented letters, digits, - and _, "
            "starting with a letter or digit."
        )
    return key
