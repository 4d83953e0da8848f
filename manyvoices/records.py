"""A stage's data as plain values: what a snapshot holds, and all that a task type sees."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import Any, Literal, Self, TypedDict

from manyvoices.files.media_types import file_kind

JSON = dict[str, Any]
# Free text is coded so that it can be exported, but has no measure of agreement.
Level = Literal["nominal", "ordinal", "interval", "ratio", "set", "span", "partition", "text"]


class StoredSpan(TypedDict):
    """A stretch of a text in a stored answer. Offsets count Unicode code points."""

    start: int
    end: int
    text: str


@dataclass(frozen=True, slots=True)
class ItemRecord:
    key: str
    fields: JSON
    # Like the key, these never reach a browser.
    private: JSON = field(default_factory=dict)
    # For each field that names a picture or sound, the name that the file is stored under.
    media: JSON = field(default_factory=dict)

    def is_like(self, other: "ItemRecord | None") -> bool:
        """Equal, but for empty cells: a column that one file has, another may lack."""
        return other is not None and (self == other or self._filled() == other._filled())

    def _filled(self) -> list[JSON]:
        parts = (self.fields, self.private, self.media)
        return [{name: value for name, value in part.items() if value != ""} for part in parts]

    def visible(self, media_url: str) -> JSON:
        """The fields, with each file's kind and address in place of its name."""
        files = self.media.items()
        return self.fields | {k: {"kind": file_kind(x), "url": media_url + x} for k, x in files}


@dataclass(frozen=True, slots=True)
class Coding:
    """One value that a judgement gives. The unit is a part of the item, or "" for all of it."""

    unit: str
    variable: str
    value: Any
    level: Level


@dataclass(frozen=True)
class Variable:
    """What a task type's codings are values of."""

    prompt: str
    level: Level
    # The words for each value that can be given, by the value as text, where those are known.
    labels: Mapping[str, str] = field(default_factory=dict)
    # Values under two protocols are pooled while this, or without it the level, stays the same.
    shape: tuple[object, ...] = ()
    # False when each item has labels of its own, such as free answers.
    shared: bool = True
    # The field that marks are made in.
    column: str = ""
    # Whether capitals and punctuation make a text another answer.
    exact: bool = False
    # Values that can no longer be given, each with the one that it is now read as, or "".
    former: Mapping[str, str] = field(default_factory=dict)
    # The name of each unit by its key, where all items have the same units: a ranking's options.
    units: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class JudgementRecord:
    item: str
    # A JSON object, in the shape that its task type stores.
    answer: Any
    annotator: str | None = None
    kind: str = "person"
    protocol: int = 1
    # Above 0 when the same person judged the item again.
    repeat: int = 0
    # In seconds since 1970. Those of an import with no times are all the same.
    time: float = 0
    # Whether a model's suggestion was shown, and how long a person's first answer took.
    assisted: bool = False
    seconds: float | None = None


@dataclass(frozen=True)
class Assistance:
    """What holds a stage's models to account."""

    # The keys of the items in the sealed sample, and of those that a model was taught with.
    sealed: Sequence[str] = field(default_factory=list)
    reviewed: Sequence[str] = field(default_factory=list)
    # Oldest first. Each has its annotator's `name`, `model`, `scope`, `protocol` and `done`, and
    # as `unasked` the sealed items that came after it.
    runs: Sequence[JSON] = field(default_factory=list)
    # Experts' final answers by item, each with its version as `protocol`.
    rulings: Mapping[str, JSON] = field(default_factory=dict)


@dataclass(frozen=True)
class StageRecord:
    key: str
    type: str
    items: Sequence[ItemRecord]
    # Those that count, and repeats of them.
    judgements: Sequence[JudgementRecord]
    # For each system, its output by the key of an item in the first stage of the chain.
    systems: Mapping[str, JSON] = field(default_factory=dict)
    # The settings of each protocol, from version 1.
    protocols: Sequence[JSON] = ()
    # The attributes of those annotators who have any, by pseudonym.
    attributes: Mapping[str, JSON] = field(default_factory=dict)
    # Known labels, by variable and item, beside any in the items' own columns.
    gold: Mapping[str, JSON] = field(default_factory=dict)
    # Experts' final answers by item, for a type whose later stages build on them.
    final: Mapping[str, Any] = field(default_factory=dict)
    assistance: Assistance = field(default_factory=Assistance)
    # Judgements that recoding has replaced. They show how people agreed under their own version.
    recoded: Sequence[JudgementRecord] = field(default_factory=list)

    def by_item(self) -> list[tuple[ItemRecord, list[JudgementRecord]]]:
        """Without repeats."""
        judgements: dict[str, list[JudgementRecord]] = {item.key: [] for item in self.items}
        for judgement in (x for x in self.judgements if not x.repeat):
            judgements[judgement.item].append(judgement)
        return [(item, judgements[item.key]) for item in self.items]

    def as_json(self) -> JSON:
        rows = {"items": [(x.key, x.fields, x.private, x.media) for x in self.items]}
        judgements = {x: list(map(_ROW, getattr(self, x))) for x in ("judgements", "recoded")}
        return vars(self) | rows | judgements | {"assistance": vars(self.assistance)}

    @classmethod
    def from_json(cls, data: JSON) -> Self:
        values: JSON = {x.name: data[x.name] for x in fields(cls)}
        values["items"] = [ItemRecord(*row) for row in data["items"]]
        for name in ("judgements", "recoded"):
            values[name] = [JudgementRecord(*row) for row in data[name]]
        values["assistance"] = Assistance(**data["assistance"])
        return cls(**values)


@dataclass(frozen=True)
class StudyStage:
    """A stage within its study."""

    title: str
    record: StageRecord
    # The key of the stage that it draws on, and that one's data when its items were derived.
    source: str | None = None
    drawn_from: StageRecord | None = None


_ROW = attrgetter(*(x.name for x in fields(JudgementRecord)))
