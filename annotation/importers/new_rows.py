"""Works out which of a file's items and judgements a stage does not have yet. Writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from annotation.importers.annotators import AnnotatorName, name_of
from annotation.importers.form_fit import OTHER_STAGE, FittedBatch
from annotation.models import Item, Judgement, Round, Stage
from annotation.stages.items import NewJudgement, active_items
from manyvoices.errors import InputError, listed, quoted, refuse
from manyvoices.importers.batch import MAX_ID, ImportBatch, note_skipped, shortened
from manyvoices.progress import ProgressReporter
from manyvoices.records import ItemRecord
from manyvoices.text.strings import canonical, counted
from projects.models import Annotator

MAX_REPEATS = 10_000


def new_items(
    stage: Stage | None,
    batch: ImportBatch,
    fitted: FittedBatch,
    grow: bool,
    feedback: ProgressReporter,
) -> list[ItemRecord]:
    """The items to add. It also removes the judgements of withdrawn items from `fitted`."""
    if stage is None:
        return [ItemRecord(*item) for item in fitted.items.items()]
    known = dict(active_items(stage).values_list("key", "fields"))
    _keep_splits_apart(fitted, known)
    withdrawn = stage.items.filter(state=Item.State.WITHDRAWN).values_list("key", flat=True)
    skipped = (set(withdrawn) - known.keys()) & fitted.items.keys()
    note_skipped(feedback, batch.name, "items that were withdrawn", sorted(skipped))
    fitted.judgements[:] = [x for x in fitted.judgements if x[0].item not in skipped]

    places = {judgement.item: judgement for judgement, _ in reversed(fitted.judgements)}
    has_files = any(kind != "text" for _, kind in stage.columns)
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


def _keep_splits_apart(fitted: FittedBatch, known: Mapping[str, Any]) -> None:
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


def new_judgements(
    stage: Stage | None,
    batch: ImportBatch,
    fitted: FittedBatch,
    people: Mapping[AnnotatorName, Annotator],
    feedback: ProgressReporter,
) -> list[NewJudgement]:
    """A judgement is known if the stage has one by that person, with that answer and time."""
    stored = (
        Judgement.objects.filter(item__in=active_items(stage))
        if stage
        else Judgement.objects.none()
    )
    stored = stored.exclude(status__in=("pending", "check")).exclude(
        round__purpose=Round.Purpose.PILOT
    )
    known: dict[tuple[Any, ...], list[datetime]] = defaultdict(list)
    judged: Counter[tuple[str, str | None]] = Counter()
    columns = ("item__key", "annotator__pseudonym", "answer", "created", "repeat")
    for item, who, answer, created, repeat in stored.values_list(*columns).iterator():
        known[item, who, canonical(answer)].append(created)
        judged[item, who] = max(judged[item, who], repeat + 1)
    enrolled = stage.enrolments.exclude(leases=None) if stage else None
    working_here = set(enrolled.values_list("annotator", flat=True)) if enrolled else set()

    new, repeats = [], []
    for judgement, answer in fitted.judgements:
        person = people.get(name_of(judgement))
        who = person.pseudonym if person else None
        times = known.get((judgement.item, who, canonical(answer))) if known else None
        if times and (judgement.time is None or judgement.time in times):
            times.remove(judgement.time or times[-1])
            continue
        # Only a lease marks an item as seen, so this person would be offered the item again.
        if person and person.pk in working_here:
            cause = (
                f"{quoted(judgement.annotator)} works in this stage through its link. {OTHER_STAGE}"
            )
            raise InputError(batch.problem(judgement, cause))
        if repeat := judged[judgement.item, who] if person else 0:
            repeats.append(judgement.place)
        if repeat > MAX_REPEATS:
            cause = f"one person judged {quoted(judgement.item)} over {MAX_REPEATS:,} times."
            raise InputError(batch.problem(judgement, cause))
        judged[judgement.item, who] += 1
        new.append(NewJudgement(judgement.item, answer, person, repeat, judgement.time))

    if old := len(fitted.judgements) - len(new):
        feedback.note(f"{batch.name}: the stage already has {counted(old, 'judgement')} of these.")
    if repeats:
        feedback.note(
            f"{batch.name}: somebody judged an item again ({len(repeats):,}): {listed(repeats)}. "
            "These are kept as repeats, and the first judgement counts."
        )
    if models := sum(judgement.by_model for judgement, _ in fitted.judgements):
        feedback.note(f"{batch.name}: kept {counted(models, 'prediction')} apart, as a model's.")
    return new
