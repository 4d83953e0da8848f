"""Renames the keys of questions and options, and all that refers to them, before work begins."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from annotation.models import Item, Lease, Stage
from annotation.stages.lifecycle import has_judgements
from annotation.stages.rewritten_outputs import save_rewritten_outputs
from annotation.tasktypes import TASK_TYPES
from manyvoices.records import JSON, Variable
from manyvoices.settings_schema import Settings
from manyvoices.tables.label_sets import join_labels, split_labels
from manyvoices.text.strings import fold


class KeyChange(Settings):
    """A question's key before and after, and the new key of each option by its old one."""

    old: str
    new: str
    options: dict[str, str] = {}

    def option(self, key: Any) -> Any:
        return self.options.get(key, key) if isinstance(key, str) else key


class KeyChanges(Settings):
    changes: list[KeyChange] = []

    def reversed(self) -> "KeyChanges":
        return KeyChanges(
            changes=[
                KeyChange(
                    old=change.new,
                    new=change.old,
                    options={new: old for old, new in change.options.items()},
                )
                for change in self.changes
            ]
        )

    def applied_to(self, settings: JSON) -> JSON:
        """Returns these valid settings with the new keys in their questions or criteria."""
        by_key = {change.old: change for change in self.changes}
        lists = [name for name in ("questions", "criteria") if name in settings]
        return settings | {name: [_question(x, by_key) for x in settings[name]] for name in lists}


def _question(question: JSON, changes: Mapping[str, KeyChange]) -> JSON:
    question = dict(question)
    if (when := question.get("when")) and (change := changes.get(when["question"])):
        question["when"] = {"question": change.new, "is": list(map(change.option, when["is"]))}
    if change := changes.get(question["key"]):
        question["key"] = change.new
        if "options" in question:
            question["options"] = [
                x | {"key": change.option(x["key"])} for x in question["options"]
            ]
    return question


def work_has_begun(stage: Stage) -> bool:
    """Whether an answer with the present keys has been stored, or may still arrive."""
    shown = Lease.objects.filter(round__stage=stage).exists()
    return shown or has_judgements(stage) or stage.runs.exists()


def keys_in_items(stage: Stage) -> list[str]:
    """The questions that the items have a gold column for. Their keys are fixed, as items are."""
    columns, keys = dict(stage.columns), list(stage.task_type.variables())
    if len(keys) == 1 and "gold" in columns:
        return keys
    return [key for key in keys if any(f"gold{gap}{fold(key)}" in columns for gap in " _")]


def change_keys(stage: Stage, changes: KeyChanges) -> None:
    """The caller holds the stage's lock, and has made sure that work has not begun."""
    by_key = {change.old: change for change in changes.changes}
    taken = {change.new for change in changes.changes}
    references = {
        key: _References(by_key.get(key) or KeyChange(old=key, new=key), variable)
        for key, variable in stage.task_type.variables().items()
    }

    def rekeyed(by_question: JSON, convert: Callable[["_References", Any], Any]) -> JSON:
        # If a question takes the key of a removed one, what referred to the removed one is dropped.
        kept = {key: x for key, x in by_question.items() if key not in taken and key not in by_key}
        return kept | {
            by_key[key].new: convert(references[key], value)
            for key, value in by_question.items()
            if key in by_key and key in references
        }

    stage.gold = rekeyed(stage.gold, _References.gold_labels)
    stage.simulation = {
        item: [
            references[x["question"]].hint(x) if x["question"] in references else x for x in rows
        ]
        for item, rows in stage.simulation.items()
    }
    stage.save(update_fields=["gold", "simulation"])
    known = list(stage.items.filter(state=Item.State.KNOWN))
    for item in known:
        assert item.expected is not None
        item.expected["gold"] = rekeyed(item.expected["gold"], _References.right_answers)
    Item.objects.bulk_update(known, ["expected"], batch_size=500)
    for system in stage.systems.iterator(1):
        system.outputs = {k: rekeyed(own, _References.ratings) for k, own in system.outputs.items()}
        save_rewritten_outputs(system)
    # Nobody has seen these versions. With the old keys they would add empty rows to the results.
    for protocol in stage.protocols.all():
        protocol.settings = changes.applied_to(protocol.settings)
        # An old version is invalid if a question that was since removed had one of the new keys.
        with suppress(ValidationError):
            TASK_TYPES[stage.type](protocol.settings)
            protocol.save(update_fields=["settings"])


@dataclass(frozen=True)
class _References:
    """Rewrites each kind of stored data that names one question's options."""

    change: KeyChange
    # The question's variable before the change.
    variable: Variable

    def gold_labels(self, by_item: Mapping[str, str]) -> dict[str, str]:
        """A lead's table may name an option by its key or its label, in any letter case."""
        labels, options = self.variable.labels, self.change.options
        new = {
            fold(name): key for old, key in options.items() for name in (labels.get(old, old), old)
        }

        def label(text: str) -> str:
            return self.change.option(text) if text in labels else new.get(fold(text), text)

        if self.variable.level != "set":
            return {item: label(text) for item, text in by_item.items()}
        names = [*labels, *labels.values()]
        return {k: join_labels(map(label, split_labels(x, names))) for k, x in by_item.items()}

    def right_answers(self, by_unit: Mapping[str, list[Any]]) -> JSON:
        option = self.change.option
        if self.variable.level == "span":  # These are the words to mark, without labels.
            return dict(by_unit)
        return {
            option(unit): [
                list(map(option, value)) if isinstance(value, list) else option(value)
                for value in right
            ]
            for unit, right in by_unit.items()
        }

    def ratings(self, output: JSON) -> JSON:
        counts = {self.change.option(label): n for label, n in output.get("counts", {}).items()}
        return output | ({"counts": counts} if counts else {})

    def hint(self, row: JSON) -> JSON:
        if self.variable.level == "span":
            label, bar, words = row["answer"].rpartition("|")
            answer = self.change.option(label) + bar + words
        else:
            answer = self.change.option(row["answer"])
        return row | {"question": self.change.new, "answer": answer}
