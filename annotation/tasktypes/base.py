"""The contract that every task type keeps. A task type has no access to the database."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from annotation.tasktypes.prompting import Prompter
from manyvoices.errors import InputError, listed
from manyvoices.files.json_records import cell_text
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, Coding, ItemRecord, StageRecord, Variable
from manyvoices.settings_schema import Settings
from manyvoices.tables.reader import Table, read_table
from manyvoices.text.embeddings import SPELLING, Embedder, LanguageUnsupported
from manyvoices.text.strings import storable
from projects.media.item_media import Media

# The rows of a study's `simulation` table, by their `item`.
Hints = Mapping[str, Sequence[Mapping[str, str]]]

# From an item and its stored answers to the same, pruned, or to None if nothing of it may stay.
Pruner = Callable[[ItemRecord, list[JSON]], tuple[ItemRecord, list[JSON]] | None]
# From a derived item to the same as it reads now, or to None if its origin has been taken out.
Tracer = Callable[[ItemRecord], ItemRecord | None]


class Heading(str):
    """A prompt of `teach` in our own words. It is translated, and all its answers hold at once."""

    phrase: str
    n: str

    def __new__(cls, phrase: str, n: str = "") -> Self:
        heading = super().__new__(cls, phrase.format(n=n))
        heading.phrase, heading.n = phrase, n
        return heading


class Answer(BaseModel):
    """An answer as a browser sends it. Nothing is converted, trimmed or ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, defer_build=True)


class InvalidAnswer(InputError):
    def __init__(self, *errors: str) -> None:
        super().__init__(" ".join(errors))
        self.errors = list(errors)


def some_of(texts: Collection[str], most: int = 8) -> str:
    """A list for an annotator's error. It has no words of its own, which would stay English."""
    return listed(sorted(texts)[:most], most) + ", …" * (len(texts) > most)


@dataclass(frozen=True)
class Upstream:
    """What a stage derives its items from."""

    source: StageRecord
    # This stage's items that somebody has begun. They stay, and must not be derived again.
    begun: Sequence[ItemRecord]
    embedder: Callable[[], Embedder]
    feedback: ProgressReporter
    # This stage's own data so far.
    own: Callable[[], StageRecord | None] = lambda: None

    def embedder_for_ordering(self, texts: Iterable[str]) -> Embedder:
        """For putting the likeliest choices first, which spelling can do where no model can."""
        try:
            return self.embedder().for_texts(texts)
        except LanguageUnsupported as error:
            self.feedback.note(f"Choices are ordered by spelling, not meaning. {error}")
            return SPELLING


@dataclass(frozen=True)
class SourceHistory:
    """The stage that items were derived from. The snapshots need `scored_on_snapshot`."""

    now: StageRecord
    # As it was when the items were derived, and that without what has been taken out since.
    # `kept` is None too while the stage is being updated, when only the present holds.
    then: StageRecord | None = None
    kept: StageRecord | None = None


@dataclass(frozen=True)
class StartingPoint:
    """What a coder could be given to start from."""

    # A model's stored answer, and the name of its run. A sealed item has none.
    suggestion: JSON | None = None
    model: str = ""
    # The coder's own answer, if they are to code the item again, and whether they had help then.
    earlier: JSON | None = None
    was_assisted: bool = False


S = TypeVar("S", bound=Settings)
A = TypeVar("A", bound=Answer)


class TaskType(ABC, Generic[S, A]):
    settings_model: type[S]
    answer_model: type[A]

    title: ClassVar[str]
    instructions: ClassVar[str]
    # What an item is called on the lead's pages.
    item_noun: ClassVar[str] = "item"
    items_help: ClassVar[str] = ""
    # Questions in our own words that its items may hold, which the annotator's page translates.
    stock_questions: ClassVar[Collection[str]] = ()
    # For a stage that only holds material for later ones.
    asks_nobody: ClassVar[bool] = False
    # Whether those who answered in its source are kept out, whatever its terms say.
    keeps_authors_out: ClassVar[bool] = False
    per_item: ClassVar[int] = 1
    lease_minutes: ClassVar[float] = 15
    # Whether later stages draw on an expert's final answer, where an item has one.
    hands_on_final: ClassVar[bool] = False
    # Whether they draw on a model's finished run too.
    hands_on_runs: ClassVar[bool] = False
    # For long tasks: the server keeps the draft, and the lease lasts while its holder is working.
    keeps_drafts: ClassVar[bool] = False
    # False if equal answers have equal codings whatever the item, which speeds up an export.
    codings_need_item: ClassVar[bool] = True
    # Whether the lead chooses which of a table's columns are shown, through `showing`.
    takes_any_columns: ClassVar[bool] = False
    # The types of stage that `derive` can draw on, and whether it needs judgements and outputs.
    source_types: ClassVar[tuple[str, ...]] = ()
    needs_judgements: ClassVar[bool] = True
    judges_outputs: ClassVar[bool] = False
    # Whether its results also need its source as that was when its items were derived.
    scored_on_snapshot: ClassVar[bool] = False
    # Whether systems' outputs for this stage's items can be added, through `read_outputs`.
    takes_outputs: ClassVar[bool] = False
    outputs_help: ClassVar[str] = ""
    # The settings that a study file may give as a file's name, each with the reader of that file.
    file_settings: ClassVar[Mapping[str, Callable[[Source, ProgressReporter], Any]]] = {}
    # Settings that grow on their own pages. A load applies them only if its file changed them.
    grown_settings: ClassVar[tuple[str, ...]] = ()
    # Whether showings are laid out by `assist`, and judgements can be queued for recoding.
    takes_suggestions: ClassVar[bool] = False
    # Whether a model on a server can take it, through `prompter`.
    takes_models: ClassVar[bool] = False

    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings = self.settings_model.model_validate(settings)

    @property
    def columns(self) -> tuple[str, ...]:
        """Columns that `read_item` knows, for a type whose items come from a table."""
        return ()

    @property
    def in_rounds(self) -> bool:
        """Whether advancing again adds items, chosen by the judgements so far."""
        return False

    def group_of(self, item: ItemRecord) -> str:
        """Items of one group share a split. The keys of items derived from it begin with it."""
        return item.key

    def read_table(self, source: Source, id_column: str = "id") -> Table:
        """With one row for each item."""
        return read_table(source, (id_column, *self.columns))

    def showing(self, styles: Mapping[str, str]) -> Self:
        """This type, set to show these columns as text, markdown, image or audio."""
        return self

    def check_columns(self, kinds: Mapping[str, str]) -> None:
        """Raises InputError unless these columns of text, image or audio suit the settings."""
        if self.columns and not kinds.keys() & self.columns:
            wanted = " or ".join(map(repr, self.columns))
            raise InputError(f"has no column {wanted}. Found {listed(kinds, 20)}.")

    def media_columns(self, sample: Mapping[str, Sequence[str]], media: Media) -> dict[str, str]:
        """`image` or `audio` for each column that names files, given some of every column."""
        return {}

    def needed_columns(self) -> set[str]:
        """Those that the task or its results read. An export publishes them even if private."""
        return set(self.columns)

    def private_columns(self, item: ItemRecord) -> set[str]:
        return set(item.private)

    @abstractmethod
    def example(self) -> ItemRecord:
        """A made-up item, for a preview of a stage that has none yet."""

    def keys_labelled(self, text: str) -> set[str]:
        """What answers hold in place of the labels that have this text, for a search."""
        return set()

    def changes_from(self, earlier: Self) -> list[str]:
        """Warnings about what these settings mean for answers given under the earlier ones."""
        return []

    def differences(self, earlier: Self | None) -> dict[str, list[tuple[str, str, str]]]:
        """For settings that need their own wording: what changed, from what, to what."""
        return {}

    def read_item(self, key: str, cells: dict[str, str]) -> ItemRecord:
        """An item from a table's row. Raises InputError with the cause alone."""
        raise InputError("this type of stage derives its items, and reads none from a file.")

    def derive(self, upstream: Upstream) -> list[ItemRecord]:
        """Items from an earlier stage, apart from those already begun."""
        raise InputError("this type of stage reads its items from a file.")

    def tracer(self, source: SourceHistory) -> Tracer:
        """Says which derived items still stand. One whose origin was only reworded does."""
        return lambda item: item

    def pruner(self, source: StageRecord) -> Pruner:
        """After an erasure, takes out of derived items what `source` no longer holds."""
        return lambda item, answers: (item, answers)

    def read_outputs(
        self, source: Source, system: str | None, question: str = ""
    ) -> dict[str, JSON]:
        """Each system's output, by item key."""
        raise InputError("this type of stage takes no outputs.")

    def place_outputs(self, name: str, outputs: JSON, keys: Sequence[str]) -> JSON:
        """Gives outputs that came in the items' order their ids. Raises InputError."""
        return outputs

    def scored_questions(self) -> list[str]:
        """Where a stage asks several things, those that outputs can be for."""
        return []

    def write_outputs(self, outputs: JSON) -> Iterator[JSON]:
        """One system's outputs as rows that `read_outputs` reads, apart from the system's name."""
        return iter(())

    def check_outputs(self, record: StageRecord, name: str, outputs: JSON) -> None:
        """Raises InputError if an earlier stage's outputs contradict this stage's data."""
        return

    def can_ask(self, item: ItemRecord) -> bool:
        """False for an imported item that lacks what an annotator would have to see."""
        return True

    def sampling(self, items: int) -> tuple[int, int | None]:
        """How many of so many items are sealed, and how many others people get. None is all."""
        return 0, None

    def assist(self, help_: StartingPoint, random: Random) -> JSON:
        """A layout. With a true `assisted`, the judgement is marked as made with a suggestion."""
        return {}

    def carry(self, stored: JSON) -> JSON:
        """An answer under an earlier version, in the terms of this one."""
        return stored

    def essence(self, stored: JSON) -> JSON:
        """An answer without what only tells how it came about, to compare it or make it final."""
        return stored

    def prompter(self) -> Prompter[Any]:
        """Gives a model the messages and the schema, and turns its reply into an answer."""
        raise InputError("a model cannot take this type of stage.")

    def arrange(self, item: ItemRecord, random: Random) -> JSON:
        """What chance decides about one showing, such as order or sides. The lease keeps it."""
        return {}

    @abstractmethod
    def show(self, fields: JSON, layout: JSON) -> JSON:
        """All that the browser gets. It is given `ItemRecord.visible`, and so nothing private."""

    def accept(self, item: ItemRecord, layout: JSON, sent: object) -> JSON:
        """The answer to store for what was sent. Raises InvalidAnswer."""
        if not storable(sent):
            raise InvalidAnswer("The answer holds a NUL or half of a Unicode surrogate pair.")
        try:
            answer = self.answer_model.model_validate(sent)
        except ValidationError as error:
            raise InvalidAnswer(
                *(
                    f"{'.'.join(map(str, each['loc'])) or 'answer'}: {each['msg']}."
                    for each in error.errors()[:10]
                )
            ) from None
        self.check(item.fields, answer)
        return self.unblind(item, layout, answer)

    @abstractmethod
    def check(self, fields: JSON, answer: A) -> None:
        """Raises InvalidAnswer if a well-formed answer does not fit the item or the settings."""

    def unblind(self, item: ItemRecord, layout: JSON, answer: A) -> JSON:
        """The answer in the study's own terms, free of how it happened to be shown."""
        return answer.model_dump()

    @abstractmethod
    def variables(self) -> dict[str, Variable]:
        """By the names that the codings have. They give every type its pages on agreement."""

    @abstractmethod
    def codings(self, item: ItemRecord, stored: JSON) -> list[Coding]:
        """The values in a stored answer."""

    def summary(self, item: ItemRecord) -> str:
        """The item's text in one line, for the lead's lists."""
        hidden = self.private_columns(item) | item.media.keys()
        texts = [item.fields[name] for name in sorted(item.fields.keys() - hidden)]
        return " ".join(text[:2000] for text in texts if isinstance(text, str) and text)

    def read_fields(self, item: ItemRecord) -> JSON:
        """The fields for the lead to read, with lines of text in place of lists and objects."""
        return item.fields

    def read_out(self, item: ItemRecord, stored: JSON) -> list[tuple[str, str]]:
        """A stored answer for the lead to read: pairs of what was asked and what was said."""
        return [(x.unit or x.variable, cell_text(x.value)) for x in self.codings(item, stored)]

    def worded_as(self, latest: Self) -> Self:
        """This version of the type with the names that `latest` uses, to read out its answers."""
        return self

    def teach(self, item: ItemRecord, gold: JSON) -> list[tuple[str, list[str]]] | None:
        """A practice item's right answers, where the variables' words are not for annotators."""
        return None

    @abstractmethod
    def simulate(self, item: ItemRecord, layout: JSON, hints: Hints, random: Random) -> JSON:
        """An answer that a browser might send."""
