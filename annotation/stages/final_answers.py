"""Reads the final answers that experts have given."""

from django.db.models import Max

from annotation.models import Item, Ruling, Stage
from annotation.stages.outdated_answers import ProtocolChange
from annotation.tasktypes.capabilities import HasOptions, HasScheme


def final_answers(stage: Stage) -> dict[int, Ruling]:
    """The ruling that holds for each active item, by the item's primary key."""
    return partition_rulings(stage)[0]


def partition_rulings(stage: Stage) -> tuple[dict[int, Ruling], dict[str, str]]:
    """Splits the active items' latest rulings into those that hold and those that are outdated.

    It returns the first by the item's primary key, with each merged code replaced by what it
    became. For the second, it returns the reasons by the item's key.
    """
    rulings = Ruling.objects.filter(item__stage=stage, item__state=Item.State.ACTIVE)
    latest = {ruling.item_id: ruling for ruling in rulings.select_related("item", "protocol")}
    protocols = {ruling.protocol_id: ruling.protocol for ruling in latest.values()}
    changes = {pk: ProtocolChange(stage, protocol) for pk, protocol in protocols.items()}
    holding, outdated, task_type = {}, {}, stage.task_type
    coded_under = _latest_versions(stage) if latest and isinstance(task_type, HasScheme) else {}
    for item_id, ruling in latest.items():
        if ruling.answer is None:
            continue
        if why := changes[ruling.protocol_id].why_outdated(ruling.item, ruling.answer):
            outdated[ruling.item.key] = why
        elif coded_under.get(item_id, 0) > ruling.protocol.version:
            scheme = HasScheme.of(task_type).scheme_noun
            outdated[ruling.item.key] = f"It has been coded under a later version of the {scheme}."
        else:
            ruling.answer = task_type.migrate_answer(ruling.answer)
            holding[item_id] = ruling
    return holding, outdated


def _latest_versions(stage: Stage) -> dict[int, int]:
    """For each item with a final answer, the latest version that people have coded it under."""
    ruled = Ruling.objects.filter(item__stage=stage).values("item")
    counting = stage.round.judgements.filter(item__in=ruled, status="counted", repeat=0)
    return dict(counting.values_list("item").annotate(Max("protocol__version")))


def readable_ruling(stage: Stage, ruling: Ruling) -> list[tuple[str, str]]:
    """A final answer that holds, with the names that its codes and options have now."""
    now = stage.task_type
    then = stage.task_type_under(ruling.protocol)
    answer = now.migrate_answer(then.as_read(ruling.answer or {}))
    return (now if isinstance(now, HasOptions) else then).readable_answer(
        ruling.item.record, answer
    )
