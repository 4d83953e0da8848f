"""The analysis of a `pyramid` stage, and of the `marking` or `presence` stage that follows it.

The method is that of Nenkova and Passonneau (2004), and its lite form of Shapira et al. (2019).
"""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from analysis.report.sections import Finding, Section, Step
from analysis.report.summary_scores import systems_table
from manyvoices.agreement.coefficients import coefficients
from manyvoices.inference.common_items import common_items, comparable
from manyvoices.inference.judged_values import JudgedValue, also_needing
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.meta_evaluation.grids import Grid, cells_of, left_out_of
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord
from manyvoices.results import Resampling, Result
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.alignment import rouge_result
from manyvoices.scoring.pyramids.scores import LITE, MODIFIED, NAMES, ORIGINAL, Builders, Convention
from manyvoices.scoring.pyramids.units import Pyramid
from manyvoices.summaries.system_scores import SummaryScore, system_results
from manyvoices.text.segmentation import words
from methods.pyramids.report import agreement
from methods.pyramids.report.alignment import document_of
from methods.pyramids.report.details import document_detail
from methods.pyramids.report.summaries import JudgedSummary, judged_summaries
from methods.pyramids.tasks.base import Candidate, frozen_pyramids
from methods.pyramids.tasks.pyramid import built_pyramids

# The measures for each type of last stage. Systems are ranked and compared by the first.
MEASURES = {"marking": (MODIFIED, ORIGINAL), "presence": (LITE,), "pyramid": (MODIFIED, ORIGINAL)}
# The share of words that markers may leave unmarked before a note says so.
MOST_UNMARKED = 0.2
FILL_GAPS = "Add any missing summaries, advance the stage that judges them, and have them judged."
Pyramids = dict[str, list[Pyramid]]


def analyse_pyramids(
    chain: Sequence[Step], resampling: Resampling, feedback: ProgressReporter
) -> Section:
    root, last = chain[0].record, chain[-1]
    settings, measures = last.record.protocols[-1], MEASURES[last.record.type]
    way: Convention = settings.get("modified", "ducview")
    judged = judged_summaries(last.record, way) if len(chain) > 1 else []
    pyramids, built_by = _pyramids(root, last, judged), _builders(root, last)
    summaries = (
        _scored_summaries(root, judged, pyramids, measures, feedback) if len(chain) > 1 else []
    )

    systems = [*root.systems, *(x.candidate.system for x in summaries)] if len(chain) > 1 else []
    judged_on = defaultdict(list)
    for each in summaries:
        judged_on[each.candidate.system].append(each.candidate.document)
    common = common_items(judged_on, "document")
    common.note(feedback, FILL_GAPS)
    unrestricted, results, ceilings = {}, {}, {}
    for measure in measures:
        own = [_score(summary, measure, built_by) for summary in summaries]
        method = {LITE: {"votes": "majority", "ties": "absent"}, MODIFIED: {"way": str(way)}}.get(
            measure, {}
        )
        unrestricted[measure] = system_results(measure, own, method, resampling, systems)
        results[measure] = common.means(unrestricted[measure], resampling)
        ceiling = scores.ceiling(measure, pyramids, method, resampling, way, built_by)
        ceilings[measure] = common.reference(ceiling, resampling)
    ranked = sorted(comparable(results[measures[0]]), key=lambda x: (-x.n, -(x.value or 0)))
    pairs = paired_comparisons([x for x in ranked if x.value is not None], resampling)

    builders = agreement.builder_agreement(built_pyramids(root), resampling)
    agreements = {
        "builders": builders,
        **(_marker_agreement(last, summaries, resampling) if judged else {}),
    }
    reported = [x for own in (*results.values(), ceilings.values()) for x in own]
    reported += [result for pair in pairs for result in pair.results]
    reported += [agreements["spans"]] if "spans" in agreements else []

    details = _details(root, pyramids, built_by, summaries, ranked, measures[0])
    rouge_share, alignment = _alignment(details, resampling)
    reported += [rouge_share] if alignment["spans"] else []
    findings = [Finding(root.key, builders), *(Finding(last.record.key, x) for x in reported)]
    summary = systems_table(ranked, results, ceilings, pairs, NAMES) | {
        "common": common.for_page(FILL_GAPS, reported, measures[0]),
        "type": last.record.type,
        "way": way,
        "agreement": {name: x.as_json() for name, x in agreements.items()},
        "units": sum(len(x["units"]) for x in details),
        "weighted": any(x["weighted"] for x in details),
        "missed": sum(x["missed"] for x in details),
        "alignment": alignment,
    }
    references = {x.key: x.fields["references"] for x in root.items}
    grids = [
        Grid(x, NAMES[x], cells_of(own, root.systems), references, {}, "recall", left_out_of(own))
        for x, own in unrestricted.items()
    ]
    return Section(findings, summary, details, grids)


def _alignment(details: Sequence[JSON], resampling: Resampling) -> tuple[Result, JSON]:
    """Returns ROUGE's same-unit share, and for the page the first document that can be drawn."""
    documents = list(map(document_of, details))
    first = next((n for n, x in enumerate(documents, 1) if x.has_spans), None)
    share = rouge_result(documents, resampling)
    return share, share.as_json() | {"spans": bool(first), "first": first}


def _pyramids(root: StageRecord, last: Step, judged: Sequence[JudgedSummary]) -> Pyramids:
    """Returns the pyramids that were frozen for the stage, and others that judgements used."""
    named = {(x.candidate.document, x.candidate.pyramid) for x in judged if x.scores}
    settings, drawn = last.record.protocols[-1], last.drawn_from
    frozen, now = frozen_pyramids(drawn, settings) if drawn else {}, frozen_pyramids(root, settings)
    found = {}
    for document, built in built_pyramids(root).items():
        current = [*(x.pyramid for x in built), *now.get(document, [])]
        others = [x for x in current if (document, x.fingerprint) in named]
        own = frozen.get(document, []) + others or now.get(document, [])
        found[document] = list({x.fingerprint: x for x in own}.values())
    return found


def _builders(root: StageRecord, last: Step) -> Builders:
    """Names each pyramid's builder. One that several people built alike depends on none of them."""
    authors = defaultdict[tuple[str, str], set[str | None]](set)
    for record in filter(None, (root, last.drawn_from)):
        for document, own in built_pyramids(record).items() if record.type == root.type else ():
            for built in own:
                authors[document, built.pyramid.fingerprint].add(built.author)
    return {key: name for key, own in authors.items() if len(own) == 1 and (name := own.pop())}


def _score(summary: JudgedSummary, measure: str, builders: Builders) -> SummaryScore:
    candidate = summary.candidate
    builder = builders.get((candidate.document, candidate.pyramid))
    return candidate.system, candidate.document, also_needing(summary.scores[measure], builder)


def _scored_summaries(
    root: StageRecord,
    judged: Sequence[JudgedSummary],
    pyramids: Pyramids,
    measures: Sequence[str],
    feedback: ProgressReporter,
) -> list[JudgedSummary]:
    """Returns the judged summaries that are still in the study, and empty ones, which score 0."""

    def is_current(candidate: Candidate) -> bool:
        fingerprints = [x.fingerprint for x in pyramids.get(candidate.document, [])]
        text = root.systems.get(candidate.system, {}).get(candidate.document)
        return (
            candidate.document in pyramids
            and candidate.pyramid in ("", *fingerprints)
            and candidate.text in ("", text)
        )

    current = [x for x in judged if is_current(x.candidate)]
    if gone := sum(bool(x.scores) for x in judged) - sum(bool(x.scores) for x in current):
        feedback.note(
            f"Left out, as their text, system or pyramid is no longer in the study: {gone:,} of "
            "the judged summaries."
        )
    found = [x for x in current if x.scores]
    scored = {(x.candidate.system, x.candidate.document) for x in found}
    begun, waiting = {document for _, document in scored}, 0
    for system, texts in root.systems.items():
        for document in (x for x in texts if pyramids.get(x) and (system, x) not in scored):
            if texts[document].strip() or document not in begun:
                waiting += 1
                continue
            for pyramid in pyramids[document]:
                empty = JudgedSummary(Candidate(document, system, "", pyramid.fingerprint))
                empty.votes = {unit.key: [(None, False)] for unit in pyramid.units}
                empty.scores = dict.fromkeys(measures, JudgedValue(0.0))
                found.append(empty)
    if waiting and found:
        feedback.note(f"Not judged in full yet, and so left out: {waiting:,} of the summaries.")
    if (share := _unmarked_share(found)) > MOST_UNMARKED:
        feedback.note(
            f"Markers left {share:.0%} of the words unmarked. Whatever those say is not held "
            "against a summary, so the original score may be too high."
        )
    return found


def _unmarked_share(summaries: Sequence[JudgedSummary]) -> float:
    shares = []
    for summary in (x for x in summaries if x.markings and words(x.candidate.text)):
        starts = [start for start, _ in words(summary.candidate.text)]
        for _, pieces in summary.markings:
            covered = {n for piece in pieces for n in agreement.characters(piece.parts)}
            shares.append(fmean(start not in covered for start in starts))
    return fmean(shares) if shares else 0


def _marker_agreement(
    last: Step, summaries: Sequence[JudgedSummary], resampling: Resampling
) -> dict[str, Result]:
    found = {}
    for coded in (x for x in last.variables if x.name == "presence"):
        found["presence"] = coefficients(coded, resampling)[0]
    if last.record.type == "marking":
        found["spans"] = agreement.span_agreement(summaries, resampling)
    return found


def _details(
    root: StageRecord,
    pyramids: Pyramids,
    builders: Builders,
    summaries: Sequence[JudgedSummary],
    ranked: Sequence[Result],
    measure: str,
) -> list[JSON]:
    """Returns a page's details for each pyramid of each document."""
    rank, against = {x.subject: n for n, x in enumerate(ranked)}, defaultdict(list)
    for summary in sorted(summaries, key=lambda x: rank[x.candidate.system]):
        document = summary.candidate.document
        first = next((x.fingerprint for x in pyramids[document]), "")
        against[document, summary.candidate.pyramid or first].append(summary)
    details = []
    for item in root.items:
        texts = {name: own.get(item.key, "") for name, own in root.systems.items()}
        for pyramid in (own := pyramids[item.key]) or [Pyramid(item.fields["references"], [])]:
            judged = against[item.key, pyramid.fingerprint if own else ""]
            detail = document_detail(item.key, pyramid, judged, texts, measure)
            detail["builder"] = builders.get((item.key, pyramid.fingerprint))
            details.append(detail | {"which": own.index(pyramid) + 1 if len(own) > 1 else 0})
    return details
