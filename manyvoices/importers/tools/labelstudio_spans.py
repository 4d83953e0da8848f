"""Finds where a mark of Label Studio's lies, in code points of the text as it is stored."""

from collections.abc import Iterator
from contextlib import suppress

from manyvoices.errors import InputError, quoted
from manyvoices.files.json_records import cell_text
from manyvoices.records import JSON


def locate(mark: JSON, data: JSON, likely: str, certain: bool) -> tuple[str, int, int]:
    """The mark's field, start and end. An export does not name the field, so all are searched."""
    texts = {name: text for name, text in data.items() if isinstance(text, str)}
    quote = mark.get("text")
    if certain or (quote is None and likely in texts):
        texts = {likely: texts.get(likely, "")}
    for name in sorted(texts, key=lambda x: (x != likely, -len(texts[x]))):
        # A browser may have counted the line endings as they were sent, or as one character.
        forms = dict.fromkeys([texts[name], cell_text(texts[name])])
        places = [(x, *each) for x in forms for each in _readings(x, mark["start"], mark["end"])]
        # Some versions trim the quote but not the offsets. An exact fit comes first.
        for tidy in (str, str.strip):
            for text, start, end in places:
                if quote is None or tidy(_plain(text[start:end])) == tidy(_plain(quote)):
                    return name, len(cell_text(text[:start])), len(cell_text(text[:end]))
    raise InputError(
        f"no text of the task has {quoted(quote or 'anything')} from {mark['start']} to "
        f"{mark['end']}, in characters or in UTF-16 units."
    )


def _readings(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    if 0 <= start < end <= len(text):
        yield start, end
    units = text.encode("utf-16-le")
    if 0 <= start < end <= len(units) // 2:
        with suppress(UnicodeDecodeError):
            before, through = (units[: 2 * x].decode("utf-16-le") for x in (start, end))
            yield len(before), len(through)


def _plain(text: str) -> str:
    """Label Studio quotes a line ending as a backslash and an n."""
    return cell_text(text).replace("\\n", "\n")
