"""What the lead is told about a file that people will not get exactly as it was sent."""

from collections.abc import Callable

# Takes a sentence that is shown after the names of the files that it is about.
Note = Callable[[str], None]


def ignore(sentence: str) -> None:
    """A `Note` for callers that only want to know what a file is."""
