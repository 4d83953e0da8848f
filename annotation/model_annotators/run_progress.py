"""How far a run has come, for pages and the command."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Q, Sum

from annotation.models import Run


@dataclass(frozen=True)
class RunProgress:
    run: Run
    labels: int
    # How many replies gave no label, by cause, the commonest first.
    failures: dict[str, int]
    reused: int
    tokens_in: int
    tokens_out: int

    @property
    def failed(self) -> int:
        return sum(self.failures.values())

    @property
    def status(self) -> str:
        """The run's state as users see it. A run with failed requests is never called done."""
        if self.run.is_working:
            return Run.State.RUNNING.value
        return "incomplete" if self.run.state == Run.State.DONE and self.failed else self.run.state

    @property
    def done(self) -> int:
        return self.labels + self.failed

    @property
    def total(self) -> int:
        return self.run.item_count * self.run.round.per_item


def progress_of_run(run: Run) -> RunProgress:
    failures = run.failed_replies.values_list("failure", flat=True)
    causes = Counter(text.partition(":")[0] for text in failures.iterator())
    sums = run.replies.aggregate(
        copied=Count("pk", filter=Q(reused=True, replaced=False)),
        sent=Sum("tokens_in", default=0),
        got=Sum("tokens_out", default=0),
    )
    ordered = dict(sorted(causes.items(), key=lambda pair: (-pair[1], pair[0])))
    labels = run.round.judgements.count()
    return RunProgress(run, labels, ordered, sums["copied"], sums["sent"], sums["got"])
