"""The error for a file that can be read in several ways. A page shows it as a choice."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from manyvoices.errors import InputError


class Reading(NamedTuple):
    """One way to read a file."""

    # It completes "If …", as in "each column is an annotator".
    condition: str
    # What chooses it in a command, such as "give --layout annotators".
    remedy: str
    # What chooses it on a page: the values of some fields of `ImportOptions`.
    options: Mapping[str, Any]


class AmbiguousFile(InputError):
    """`doubt` is a whole sentence that names no option."""

    def __init__(self, file: str, doubt: str, *readings: Reading) -> None:
        remedies = (f"If {reading.condition}, {reading.remedy}." for reading in readings)
        super().__init__(" ".join([f"{file}: {doubt}", *remedies]))
        self.file, self.doubt, self.readings = file, doubt, readings

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.file, self.doubt, *self.readings)
