"""Whether an answer that was given under an earlier protocol still holds.

It holds after a code or an option is renamed, and after a merge. It is outdated once nobody could
give it: its code was split or retired, its option has gone, or its question takes other answers.
A final code is outdated too once somebody has coded its item under a later version.
"""

from collections.abc import Iterator

from django.db.models import Max

from annotation.models import Item, Protocol, Ruling, Stage
from annotation.tasktypes.capabilities import HasOptions, HasScheme
from manyvoices.records import JSON, Coding


class ProtocolChange:
    """What became of one protocol's codes and options in the stage's current one."""

    def __init__(self, stage: Stage, protocol: Protocol) -> None:
        self._then, self._now = stage.task_type_under(protocol), stage.task_type
        self._unchanged = protocol.settings == stage.protocol.settings
        self._before, self._after = self._then.variables(), self._now.variables()

    def why_outdated(self, item: Item, answer: JSON) -> str:
        """One or more sentences for an expert. Empty if the answer holds."""
        # An erasure can leave an item with no fields.
        if self._unchanged or not item.fields:
            return ""
        if isinstance(self._now, HasScheme):
            reasons = self._now.why_outdated(self._now.of(self._then), answer)
        else:
            codings = self._then.codings(item.record, answer)
            reasons = (why for coding in codings for why in self._of_coding(coding))
        return " ".join(dict.fromkeys(reasons))

    def _of_coding(self, coding: Coding) -> Iterator[str]:
        before, after = self._before.get(coding.variable), self._after.get(coding.variable)
        # The answers to the other questions still hold when one question is no longer asked.
        if before is None or after is None:
            return
        if (before.level, before.shape) != (after.level, after.shape):
            yield f"The question “{after.prompt}” now takes other answers."
            return
        for key in _options_in(coding):
            if key in before.labels and key not in after.labels:
                yield f"“{before.labels[key]}” is no longer an option of “{after.prompt}”."


def _options_in(coding: Coding) -> list[str]:
    if coding.level == "span":
        return [mark.get("label", "") for mark in coding.value]
    return list(map(str, coding.value if coding.level == "set" else [coding.value]))


def sort_rulings(stage: Stage) -> tuple[dict[int, Ruling], dict[str, str]]:
    """Sorts the latest final answer of each active item into those that hold and the outdated.

    The first are by the item's number, and a merged code in them is read as what it became. The
    second are the reasons, by the item's key.
    """
    rulings = Ruling.objects.filter(item__stage=stage, item__state=Item.State.ACTIVE)
    latest = {ruling.item_id: ruling for ruling in rulings.select_related("item", "protocol")}
    protocols = {ruling.protocol_id: ruling.protocol for ruling in latest.values()}
    changes = {pk: ProtocolChange(stage, protocol) for pk, protocol in protocols.items()}
    holding, outdated, task_type = {}, {}, stage.task_type
    coded_under = _latest_versions(stage) if latest and isinstance(task_type, HasScheme) else {}
    for item, ruling in latest.items():
        if ruling.answer is None:
            continue
        if why := changes[ruling.protocol_id].why_outdated(ruling.item, ruling.answer):
            outdated[ruling.item.key] = why
        elif coded_under.get(item, 0) > ruling.protocol.version:
            scheme = HasScheme.of(task_type).scheme_noun
            outdated[ruling.item.key] = f"It has been coded under a later version of the {scheme}."
        else:
            ruling.answer = task_type.migrate_answer(ruling.answer)
            holding[item] = ruling
    return holding, outdated


def _latest_versions(stage: Stage) -> dict[int, int]:
    """For each item with a final answer, the latest version that people have coded it under."""
    ruled = Ruling.objects.filter(item__stage=stage).values("item")
    counting = stage.round.judgements.filter(item__in=ruled, status="counted", repeat=0)
    return dict(counting.values_list("item").annotate(Max("protocol__version")))


def read_out_ruling(stage: Stage, ruling: Ruling) -> list[tuple[str, str]]:
    """A final answer that holds, with the names that its codes and options have now."""
    now = stage.task_type
    task_type = now if isinstance(now, HasOptions) else stage.task_type_under(ruling.protocol)
    return task_type.readable_answer(ruling.item.record, now.migrate_answer(ruling.answer or {}))
