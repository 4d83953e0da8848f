"""What the user says about how a file of judgements is to be read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from manyvoices.errors import InputError
from manyvoices.text.strings import fold

# A row for each judgement, a column for each annotator, or a column for each item.
LONG, BY_ANNOTATOR, BY_ITEM = LAYOUTS = ("long", "annotators", "items")
# A table that holds no judgements, but what is known about each annotator.
ATTRIBUTES = "attributes"
KINDS = ("scale", "choice", "choices", "number", "text")
# In place of its kind, this keeps a question out of the import.
LEFT_OUT = "none"


@dataclass(frozen=True, kw_only=True)
class ImportOptions:
    """Whatever is left empty is worked out from the file. Queued jobs store these by name."""

    layout: str = ""
    # The columns that together name the item or, with a column for each item, those columns.
    items: Sequence[str] = ()
    # One column that names the annotator, or several that each hold one annotator's labels.
    annotators: Sequence[str] = ()
    # Whether the file's name says who judged. None until the user has said so, or has denied it.
    annotator_per_file: bool | None = None
    # The questions to read, by their columns or their names.
    labels: Sequence[str] = ()
    # What a list in a cell is: "sets" of one annotator's labels, or one label of many "annotators".
    lists: str = ""
    time: str = ""
    # "day-first" or "month-first", for `read_times`.
    dates: str = ""
    # Texts that stand for no answer, and texts that are labels although they look as if they did.
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    level: str = ""
    # Words for the points of a scale, the lowest first.
    order: Sequence[str] = ()
    # The ends of the scale, or of every text whose marks are compared.
    scale: Sequence[int] | None = None

    # A lead's corrections in the preview: roles by column, and the others by question.
    roles: Mapping[str, str] = field(default_factory=dict)
    kinds: Mapping[str, str] = field(default_factory=dict)
    orders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    scales: Mapping[str, Sequence[int]] = field(default_factory=dict)
    # Values for the options that an importer declares itself, from the reading that a lead chose.
    parameters: Mapping[str, str] = field(default_factory=dict)
    # True if a lead has seen the guesses in a preview, so that no note repeats them.
    previewed: bool = False

    def __post_init__(self) -> None:
        for scale in filter(None, [self.scale, *self.scales.values()]):
            if scale[0] >= scale[1]:
                raise InputError("a scale's low end must be below its high end.")
        if self.scale and self.level in ("nominal", "set"):
            raise InputError("--scale needs a --level that has an order.")
        if self.scale and self.level == "ratio" and self.scale[0] < 0:
            raise InputError("a ratio scale cannot start below 0.")
        for name, order in {"--order": self.order, **self.orders}.items():
            if order and len(set(map(fold, order))) < max(len(order), 2):
                raise InputError(f"{name} needs two or more different labels.")
        if self.order and self.level in ("nominal", "set", "span"):
            raise InputError("--order needs a --level that has an order.")
        if self.annotator_per_file and (self.annotators or self.layout not in ("", LONG)):
            raise InputError("with one annotator in each file, no columns can be annotators'.")

    @classmethod
    def of_job(cls, stored: Mapping[str, Any]) -> Self:
        """A job that version 0.1 queued has one `item`, and its questions' kinds as roles."""
        values = dict(stored)
        if item := values.pop("item", ""):
            values["items"] = [item]
        roles = values.get("roles", {})
        if kinds := {column: role for column, role in roles.items() if role in KINDS}:
            values |= {"kinds": kinds, "roles": roles | dict.fromkeys(kinds, "question")}
        return cls(**values)

    def __bool__(self) -> bool:
        """Whether the user said anything about the file's columns or labels."""
        return any(value for name, value in vars(self).items() if name != "previewed")

    @property
    def item(self) -> str:
        """The column of items, for a format that has no keys of several columns."""
        if len(self.items) > 1:
            raise InputError("in this format one column names the item. Give --item only once.")
        return "".join(self.items)

    @property
    def says_who_judged(self) -> bool:
        """Whether the user has settled that a file's name is, or is not, its annotator's."""
        return self.annotator_per_file is not None or bool(self.annotators or self.layout)

    @property
    def column_names(self) -> set[str]:
        return set(map(fold, [*self.items, *self.annotators, *self.labels, self.time])) - {""}
