"""Finds the references in a pyramid's one text."""

import re
from collections.abc import Sequence
from itertools import pairwise

from manyvoices.errors import InputError, quoted
from manyvoices.scoring.pyramids.patterns import matches
from manyvoices.summaries.documents import MAX_REFERENCES
from manyvoices.text.segmentation import Stretch

_DASHES = re.compile(r"^[ \t]*-{3,}[ \t]*\n", re.M)
# One line of a few words, such as D0801.M.100.A.C or Summary 2.
_HEADING = re.compile(r"\S{1,60}([ \t]\S{1,30}){0,3}")


def split(text: str, pattern: str, marked: Sequence[int]) -> list[Stretch]:
    """Locates each reference, with its outer spaces. `marked` has where the units' parts begin."""

    def used(stretch: Stretch) -> bool:
        return any(stretch[0] <= x < stretch[1] for x in marked)

    try:
        found = [x.span() for x in matches(pattern, text)] if pattern.strip() else []
    except InputError as error:
        raise InputError(f"its startDocumentRegEx {error}") from None
    if found:
        before, *rest = _between(text, [(a, b) for a, b in found if a < b] or found)
        references = [before, *rest] if used(before) else rest
    else:
        before, *rest = _between(text, [x.span() for x in _DASHES.finditer(text)])
        if pattern.strip() and not rest:
            raise InputError(f"its startDocumentRegEx {quoted(pattern)} matches nowhere.")
        named = [x for x in rest if _HEADING.fullmatch(text[slice(*x)].strip()) and not used(x)]
        is_title = named or (rest and _HEADING.fullmatch(text[slice(*before)].strip()))
        references = [] if is_title and not used(before) else [before]
        references += [x for x in rest if x not in named]
    references = [(start, end) for start, end in references if text[start:end].strip()]
    if not 0 < len(references) <= MAX_REFERENCES:
        raise InputError(f"has {len(references)} references, and may have 1 to {MAX_REFERENCES}.")
    return references


def _between(text: str, cuts: Sequence[Stretch]) -> list[Stretch]:
    if len(cuts) > 4 * MAX_REFERENCES:
        raise InputError(f"its text splits into more than {MAX_REFERENCES} references.")
    return [(a[1], b[0]) for a, b in pairwise([(0, 0), *cuts, (len(text), len(text))])]
