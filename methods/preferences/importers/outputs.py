"""Finds the input and the two outputs of an imported vote among those that a stage draws on."""

from collections import defaultdict
from itertools import count
from typing import NamedTuple

from annotation.lineage.snapshots import item_records, read_stage
from annotation.models import Item, Stage
from manyvoices.errors import InputError, quoted, suggestion
from manyvoices.progress import ProgressReporter
from manyvoices.records import ItemRecord, StageRecord
from manyvoices.scoring.preferences.imported_votes import Battle
from manyvoices.scoring.preferences.output_tables import output_item
from manyvoices.scoring.preferences.samples import (
    NO_INPUT,
    NO_TEXT,
    Content,
    Input,
    conversation_id,
)
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import fold
from methods.preferences.tasks.pair_items import Side
from methods.preferences.tasks.pairs import SystemPool
from methods.preferences.tasks.settings import PairwiseSettings

UNKNOWN = Content(NO_TEXT)


class Match(NamedTuple):
    input_id: str
    input: Content
    # The left one comes first.
    sides: tuple[Side, Side]

    @property
    def is_exact(self) -> bool:
        """Whether it is known which two of the stage's outputs the voter saw."""
        return self.input_id != NO_INPUT and all(x.output != UNKNOWN for x in self.sides)


class OutputIndex:
    """With `grow`, what the stage lacks is added to `new_items`. Otherwise it is an error."""

    def __init__(self, source: Stage | None, settings: PairwiseSettings, grow: bool) -> None:
        record = read_stage(source) if source else StageRecord("", "outputs", [], [])
        self.pool = SystemPool(record, settings, load_embedder, ProgressReporter())
        self.inputs, self.grow, self.new_items = self.pool.inputs, grow, list[ItemRecord]()
        self._by_text = {x.content.text.strip(): key for key, x in reversed(self.inputs.items())}
        self._systems = {name for x in self.inputs.values() for name in x.systems}
        self._keys = {item.key for item in record.items}
        # The texts that the lead has withdrawn or replaced, by input and system.
        self._removed = defaultdict[tuple[str, str], set[str]](set)
        if source and source.type == "outputs":
            removed = source.items.filter(state__in=[Item.State.WITHDRAWN, Item.State.REPLACED])
            for item in item_records(removed):
                self._keys.add(item.key)
                key, text, system, output = (
                    item.fields[x] for x in ("input_id", "input", "system", "output")
                )
                self._by_text.setdefault(text.strip(), key)
                self._removed[key, system].add(output.strip())
        self._removed_inputs = {key for key, _ in self._removed}

    def match(self, battle: Battle) -> Match | None:
        """Returns None if the lead has taken one of its outputs out of the study."""
        key, systems = self._input_id(battle), tuple(map(self._system, battle.systems))
        given = list(zip(systems, battle.outputs, strict=True))
        if any(self._was_removed(key, *side) for side in given):
            return None
        if key == NO_INPUT:
            left, right = (self._side_with_no_input(*side) for side in given)
            return Match(key, Content(battle.input_text), (left, right))
        entry = self.inputs.setdefault(key, Input(Content(battle.input_text)))
        left, right = (self._side(key, entry, *side) for side in given)
        if UNKNOWN in (left.output, right.output):
            left, right = (Side(system, 0, UNKNOWN) for system in systems)
        return Match(key, entry.content, (left, right))

    def _input_id(self, battle: Battle) -> str:
        key, text = battle.input_id, battle.input_text.strip()
        if key == NO_INPUT or key in self._removed_inputs:
            return key
        if key in self.inputs:
            texts = {fold(text), fold(self.inputs[key].content.text)} - {"", fold(key)}
            if self.grow and battle.has_own_id and len(texts) > 1:
                raise InputError(
                    f"the input {quoted(key)} has another text in the stage, or in an earlier row."
                )
            return key
        if text and text in self._by_text and not (self.grow and battle.has_own_id):
            return self._by_text[text]
        if self.grow:
            return key
        if (first_turn := conversation_id(key)) in self.inputs:
            return first_turn
        name = key if battle.has_own_id else text
        raise InputError(f"the stage has no input {quoted(name)}. {suggestion(name, self.inputs)}")

    def _system(self, name: str) -> str:
        if self.grow or name in self._systems:
            return name
        alike = [system for system in self._systems if fold(system) == fold(name)]
        return alike[0] if len(alike) == 1 else name

    def _was_removed(self, key: str, system: str, text: str) -> bool:
        if not (removed := self._removed.get((key, system))):
            return False
        entry = self.inputs.get(key)
        if entry is None or system not in entry.systems:
            return text.strip() in removed or NO_TEXT in (text, *removed) or not self.grow
        samples = {sample.text.strip() for sample in entry.samples.get(system, [])}
        return text != NO_TEXT and text.strip() in removed - samples

    def _side_with_no_input(self, system: str, text: str) -> Side:
        """Its text is not listed among the outputs, where it would be a sample for some input."""
        if self.grow:
            self._side(NO_INPUT, self.inputs.setdefault(NO_INPUT, Input(Content(""))), system)
        elif system not in self._systems:
            raise self._no_output(NO_INPUT, system)
        return Side(system, 0, Content(text))

    def _side(self, key: str, entry: Input, system: str, text: str = NO_TEXT) -> Side:
        samples = entry.samples.get(system, [])
        if text == NO_TEXT and system in entry.systems:
            return Side(system, 0, samples[0] if len(samples) == 1 else UNKNOWN)
        for place, sample in enumerate(samples):
            if sample.text.strip() == text.strip():
                return Side(system, place, sample)
        if not self.grow:
            raise self._no_output(key, system)
        keys = (f"{key[:100]}/{system[:80]}/{n}" for n in count(len(samples) + 1))
        self._keys.add(item_key := next(x for x in keys if x not in self._keys))
        cells = {"input_id": key, "input": entry.content.text, "system": system, "output": text}
        self.new_items.append(output_item(item_key, cells))
        side = Side(system, len(samples), Content(text))
        entry.add(system, side.output)
        return side

    def _no_output(self, key: str, system: str) -> InputError:
        if system not in self._systems:
            hint = suggestion(system, sorted(self._systems))
            return InputError(f"the stage has no system {quoted(system)}. {hint}")
        which = "another output" if system in self.inputs[key].systems else "no output"
        return InputError(f"in the stage, {quoted(system)} has {which} for input {quoted(key)}.")
