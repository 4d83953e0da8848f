"""The versions of study files, exports and backups. A release reads its own and all before it."""

import re

from manyvoices.errors import quoted
from manyvoices.version import VERSION


def format_problem(found: object, latest: int) -> str:
    """Why this version cannot be read, or "" if it can.

    Check it before anything else in the file, because a newer format may have different keys.
    """
    if not re.fullmatch(r"[1-9][0-9]{0,8}", str(found)):
        return f"{quoted(found)} is no version of the format. The latest is {latest}."
    if int(str(found)) > latest:
        return (
            f"the format {found} is newer than Manyvoices {VERSION} reads, which is up to "
            f"{latest}. Update Manyvoices."
        )
    return ""
