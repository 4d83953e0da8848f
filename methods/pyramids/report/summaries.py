"""The summaries that a `marking` or `presence` stage has judged, with their scores."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from manyvoices.inference.judged_values import JudgedValue, YesNoVote, average, given_by
from manyvoices.records import ItemRecord, JudgementRecord, StageRecord
from manyvoices.scoring.pyramids import scores
from manyvoices.scoring.pyramids.scores import LITE, MODIFIED, ORIGINAL, Convention
from manyvoices.scoring.pyramids.units import MarkedPiece, pieces_from
from methods.pyramids.tasks.base import Candidate


@dataclass
class JudgedSummary:
    """One system's summary of one document, against one pyramid."""

    candidate: Candidate
    labels: dict[str, str] = field(default_factory=dict)
    # For each unit, whether each annotator found it.
    votes: dict[str, list[YesNoVote]] = field(default_factory=dict)
    # Each marker, and their pieces.
    markings: list[tuple[str | None, list[MarkedPiece]]] = field(default_factory=list)
    # The scores by measure. It is empty until every unit has been judged.
    scores: dict[str, JudgedValue] = field(default_factory=dict)


def judged_summaries(record: StageRecord, way: Convention) -> list[JudgedSummary]:
    found: dict[Candidate, JudgedSummary] = {}
    markings: defaultdict[Candidate, list[tuple[ItemRecord, JudgementRecord]]] = defaultdict(list)
    # Votes imported without their text or pyramid join those that were collected later.
    complete = {
        (x.document, x.system): x for x in map(Candidate.of, record.items) if x.text and x.pyramid
    }
    for item, judgements in record.by_item():
        candidate = Candidate.of(item)
        fuller = complete.get((candidate.document, candidate.system), candidate)
        if candidate.text in ("", fuller.text) and candidate.pyramid in ("", fuller.pyramid):
            candidate = fuller
        summary = found.setdefault(candidate, JudgedSummary(candidate))
        for unit in item.fields["units"]:
            summary.labels[unit["key"]] = unit["label"]
            summary.votes.setdefault(unit["key"], [])
        for judgement in (x for x in judgements if x.kind != "model"):
            if record.type == "presence":
                for key, present in judgement.answer["present"].items():
                    summary.votes[key].append((judgement.annotator, present))
            else:
                markings[candidate].append((item, judgement))

    for summary in found.values():
        if marked := markings.get(summary.candidate):
            _score_markings(summary, marked, way)
        elif summary.votes and all(summary.votes.values()):
            summary.scores[LITE] = scores.lite(summary.votes.values())
    return list(found.values())


def _score_markings(
    summary: JudgedSummary, marked: Sequence[tuple[ItemRecord, JudgementRecord]], way: Convention
) -> None:
    by_marker = []
    for item, judgement in marked:
        summary.markings.append((judgement.annotator, pieces := pieces_from(judgement.answer)))
        weights = {unit["key"]: unit["weight"] for unit in item.fields["units"]}
        keys, units = [piece.unit for piece in pieces], item.private["average"]
        values = scores.original(weights, keys), scores.modified(weights, keys, units, way)
        by_marker.append([given_by(value, judgement.annotator) for value in values])
        for key, votes in summary.votes.items():
            votes.append((judgement.annotator, key in keys))
    summary.scores[ORIGINAL], summary.scores[MODIFIED] = map(average, zip(*by_marker, strict=True))
