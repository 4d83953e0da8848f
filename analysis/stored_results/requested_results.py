"""The results that a lead asks for beside the report: metric checks and BERTScore's share."""

from collections.abc import Collection

from analysis.metric_checks import requests
from analysis.stored_results import metric_checks
from annotation.export_format.metrics import Check, Metrics, StoredAlignment
from manyvoices.records import JSON
from methods.pyramids import bertscore_job
from projects.models import Study


def requested_results(study: Study) -> list[JSON]:
    """As rows of the report, without those of which a source was taken out."""
    rows: list[JSON] = []
    for check, freshness in metric_checks.reported_checks(study):
        if not freshness.taken_out:
            own = requests.report_rows(
                check.results, requests.MetricCheckRequest(**check.order), check.page["title"]
            )
            rows += map(requests.marked_behind, own) if freshness.behind else own
    for section, (made, freshness) in bertscore_job.standing(study).items():
        row = made["result"] | {"stage": section, "question": None}
        rows.append(requests.marked_behind(row) if freshness.behind else row)
    return rows


def metrics_for_export(study: Study, withheld: Collection[str]) -> Metrics:
    """All that those results need beside an export's tables. `withheld` are items' keys."""
    checks = [
        Check(
            order=check.order,
            from_models={}
            if freshness.taken_out
            else check.scored.get(metric_checks.FROM_MODELS, {}),
        )
        for check, freshness in metric_checks.reported_checks(study)
    ]
    alignments = [
        StoredAlignment(
            section=section,
            shares=[(item, share) for item, share in made["shares"] if item not in withheld],
            without={
                item: x for item, x in made.get("without", {}).items() if item not in withheld
            },
            settings=made["settings"],
            behind=freshness.behind,
        )
        for section, (made, freshness) in bertscore_job.standing(study).items()
    ]
    uploaded = list(metric_checks.uploaded_scores(study).values())
    return Metrics(uploaded=uploaded, checks=checks, alignments=alignments)
