"""Works out which of a file's items a stage does not have yet. Writes nothing."""

from collections.abc import Mapping
from typing import Any, Protocol

from annotation.importers.form_fit import OTHER_STAGE
from annotation.importers.plan import PlannedStage
from annotation.models import Item
from annotation.stages.items import active_items
from annotation.tasktypes.base import TaskType
from manyvoices.errors import listed, quoted, refuse
from manyvoices.importers.batch import (
    MAX_ID,
    ImportBatch,
    ImportedJudgement,
    note_skipped,
    shortened,
)
from manyvoices.importers.same_items import adopt_known_keys
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, ItemRecord
from manyvoices.text.strings import counted


class Fitted(Protocol):
    """A file's judgements with their stored answers, and its items, for a type of task."""

    @property
    def form(self) -> TaskType: ...

    @property
    def judgements(self) -> list[tuple[ImportedJudgement, JSON]]: ...

    @property
    def items(self) -> dict[str, dict[str, str]]: ...


def find_known_items(planned: PlannedStage, batch: ImportBatch, feedback: ProgressReporter) -> None:
    """Gives the items that the stage has under other ids the keys that they have there."""
    if batch.item_content is None:
        return
    known = {}
    if stage := planned.existing:
        items = stage.items.filter(state__in=(Item.State.ACTIVE, Item.State.WITHDRAWN))
        known = dict(items.order_by("pk").values_list("key", "fields"))
    if count := adopt_known_keys(batch, known | {item.key: item.fields for item in planned.items}):
        feedback.note(f"{batch.name}: the stage has {counted(count, 'item')} under other ids.")


def new_items(
    planned: PlannedStage,
    batch: ImportBatch,
    fitted: Fitted,
    grow: bool,
    feedback: ProgressReporter,
) -> list[ItemRecord]:
    """The items to add. It also removes the judgements of withdrawn items from `fitted`."""
    stage, known = planned.existing, {item.key: item.fields for item in planned.items}
    if not (stage or known):
        return [ItemRecord(*item) for item in fitted.items.items()]
    withdrawn: set[str] = set()
    if stage:
        known |= active_items(stage).values_list("key", "fields")
        withdrawn.update(
            stage.items.filter(state=Item.State.WITHDRAWN).values_list("key", flat=True)
        )
    _keep_splits_apart(fitted, known)
    skipped = (withdrawn - known.keys()) & fitted.items.keys()
    note_skipped(feedback, batch.name, "items that were withdrawn", sorted(skipped))
    fitted.judgements[:] = [x for x in fitted.judgements if x[0].item not in skipped]

    places = {judgement.item: judgement for judgement, _ in reversed(fitted.judgements)}
    has_files = stage and any(kind != "text" for _, kind in stage.columns)
    new, problems, unstored = [], [], set()
    for key, fields in ((x, y) for x, y in fitted.items.items() if x in places):
        cause = ""
        if key in known:
            given = {x: y for x, y in fields.items() if y.strip()}
            unstored |= {x for x in given if not known[key].get(x)}
            if other := [x for x in given if known[key].get(x) not in (None, "", given[x])]:
                cause = f"has another {listed(other)} in the stage. {OTHER_STAGE}"
        elif grow or (not has_files and any(fields.get(x) for x in fitted.form.columns)):
            new.append(ItemRecord(key, fields))
        else:
            cause = "is not in the stage. Add it there first."
        if cause:
            problems.append(batch.problem(places[key], f"the item {quoted(key)} {cause}"))
    refuse(problems)
    note_skipped(feedback, batch.name, "new fields of items that the stage has", sorted(unstored))
    return new


def _keep_splits_apart(fitted: Fitted, known: Mapping[str, Any]) -> None:
    """Each split of a data set may number its items from 1, so a later one gets ids like dev-1."""
    renamed = {
        key: shortened(f"{split}-{key}", MAX_ID)
        for key, fields in fitted.items.items()
        if (split := fields.get("split")) and known.get(key, {}).get("split", split) != split
    }
    for old, new in renamed.items():
        fitted.items[new] = fitted.items.pop(old)
    for judgement, _ in fitted.judgements if renamed else ():
        judgement.item = renamed.get(judgement.item, judgement.item)
