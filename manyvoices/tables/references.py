"""A cell that holds one reference or accepted answer, a list of them, or none."""

import json
from contextlib import suppress

from manyvoices.errors import InputError
from manyvoices.tables.cells import is_missing_among_words, list_in, trimmed


def is_absent(cell: str) -> bool:
    """Whether a cell of free text has none. R writes `NA` there, which is no sentence."""
    return is_missing_among_words(cell) or trimmed(cell) == "NA"


def is_list_of_texts(cell: str) -> bool:
    """`[1]` and `[2, 3]` are not, as a citation or a range can be a whole answer."""
    members = list_in(cell)
    return members is not None and (not members or "'" in cell or '"' in cell)


def texts_in(cell: str) -> list[str]:
    if is_list_of_texts(cell):
        return [text for text in list_in(cell) or () if text.strip()]
    return [] if is_absent(cell) else [cell]


def listed_references(cell: str) -> list[str]:
    """Reads a column that is meant for lists, so that a list of other things is an error."""
    with suppress(ValueError, RecursionError):
        if isinstance(json.loads(cell), list) and not is_list_of_texts(cell):
            raise InputError("its references must be a list of texts.")
    return texts_in(cell)
