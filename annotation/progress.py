"""How far stages have come, in a fixed number of queries however many there are."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q, QuerySet, Sum
from django.utils import timezone

from annotation.models import Enrolment, Judgement, Lease, Round, Stage, Task
from projects.models import Annotator


@dataclass(frozen=True)
class Progress:
    stage: Stage
    judgements: int
    by_models: int
    surplus: int
    annotators: int
    # How many of the annotators are simulated.
    simulated: int
    working: int
    # Places that are free or held.
    unfilled: int

    @property
    def places(self) -> int:
        return self.stage.item_count * self.stage.round.per_item

    @property
    def filled(self) -> int:
        return max(self.places - self.unfilled, 0)

    @property
    def status(self) -> str:
        """draft, open, complete or closed."""
        if self.stage.state != Stage.State.DRAFT and not self.unfilled:
            return "complete"
        return self.stage.state


def progress_of(stages: QuerySet[Stage]) -> list[Progress]:
    def by_stage(rows: QuerySet[Any], path: str, **counts: Any) -> dict[int, dict[str, int]]:
        grouped = rows.filter(**{f"{path}__in": stages}).values(of=F(path)).annotate(**counts)
        return {row["of"]: row for row in grouped}

    counted, by_model = Q(status=Judgement.Status.COUNTED), Q(round__purpose=Round.Purpose.MODEL)
    judgements = by_stage(
        Judgement.objects.all(),
        "round__stage",
        counted=Count("pk", filter=counted & ~by_model),
        by_models=Count("pk", filter=counted & by_model),
        surplus=Count("pk", filter=Q(status=Judgement.Status.SURPLUS)),
    )
    people = by_stage(
        Enrolment.objects.filter(answered__gt=0),
        "stage",
        all=Count("pk"),
        simulated=Count("pk", filter=Q(annotator__kind=Annotator.Kind.SIMULATED)),
    )
    leases = by_stage(
        Lease.objects.filter(state=Lease.State.HELD),
        "round__stage",
        held=Count("pk", filter=Q(task__places__gte=0)),
        working=Count("pk", filter=Q(expires__gt=timezone.now())),
    )
    tasks = by_stage(Task.objects.filter(places__gt=0), "round__stage", free=Sum("places"))

    def number(table: dict[int, dict[str, int]], stage: Stage, name: str) -> int:
        return table.get(stage.pk, {}).get(name, 0)

    return [
        Progress(
            stage,
            judgements=number(judgements, stage, "counted"),
            by_models=number(judgements, stage, "by_models"),
            surplus=number(judgements, stage, "surplus"),
            annotators=number(people, stage, "all"),
            simulated=number(people, stage, "simulated"),
            working=number(leases, stage, "working"),
            unfilled=number(tasks, stage, "free") + number(leases, stage, "held"),
        )
        for stage in stages.select_related("study", "source", "current_round", "current_protocol")
    ]
