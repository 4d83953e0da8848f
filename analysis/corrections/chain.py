"""The analysis of a `correction` stage, and of the `closest` and `review` stages after it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

from analysis.corrections import scores
from analysis.corrections.details import sentence_detail
from analysis.corrections.golds import Golds, Sentence, gather, scored_by_run
from analysis.corrections.maxmatch import Outcome, choose, match
from analysis.pairing import Pair, corrected
from analysis.results import Resampling, Result, mean_result
from analysis.sections import Finding, Section, Step
from analysis.trust.grids import Cell, Grid
from annotation.corrections.edits import apply
from annotation.records import JSON, StageRecord
from annotation.tasktypes import TASK_TYPES
from annotation.tasktypes.correcting import CorrectingTask
from projects.feedback import Feedback
from projects.text import counted

SETTINGS = {"scorer": "maxmatch", "edits": "lcs"}
SIGNIFICANT = 0.05
Outcomes = dict[str, Outcome]
Counts = dict[str, tuple[int, int, int]]


@dataclass(frozen=True)
class Run:
    """One system at one rank. Both kinds of outcome are by sentence."""

    name: str
    reference: Outcomes
    closest: Outcomes


def analyse_corrections(
    chain: Sequence[Step], resampling: Resampling, feedback: Feedback
) -> Section:
    records, last = [step.record for step in chain], chain[-1].record.key
    sentences = gather(records)
    runs = _runs(sentences, feedback)
    findings, rows = list[Finding](), list[JSON]()
    for run in runs:
        reference = scores.results(run.name, _counts(run.reference), SETTINGS, resampling)
        closest = scores.results(run.name, _counts(run.closest), SETTINGS, resampling, "closest_")
        gap = _counts(run.closest), _counts(run.reference), SETTINGS, resampling
        gain = scores.difference("f0.5", (run.name, ""), *gap).difference
        stamp = gain.signature.replace(gain.measure, "f0.5_gain", 1)
        gain = replace(gain, measure="f0.5_gain", subject=run.name, signature=stamp)
        findings += [Finding(last, x) for x in (*reference, *closest, gain)]
        rows.append(
            {"name": run.name, "gain": gain.as_json(), "n": max(reference[2].n, closest[2].n)}
            | {"reference": _named(reference), "closest": _named(closest)}
        )
    rows.sort(key=lambda x: [-(x[kind]["f"]["value"] or 0) for kind in ("closest", "reference")])
    by_name = {run.name: run for run in runs}
    ranked = [by_name[row["name"]] for row in rows]
    pairs = {x: _pairs(ranked, x, resampling) for x in ("reference", "closest")}
    findings += [Finding(last, y) for own in pairs.values() for x in own for y in x.results]

    baseline, ceiling = _baseline(sentences, resampling), _ceiling(sentences, resampling)
    agreements = {x.type: _agreement(x, resampling) for x in records if x.type != "review"}
    findings += [Finding(records[0].key, baseline), Finding(records[0].key, ceiling)]
    findings += [Finding(x.key, agreements[x.type]) for x in records if x.type in agreements]

    details = [
        sentence_detail(
            x,
            {
                run.name: (run.reference.get(x.id), run.closest.get(x.id))
                for run in ranked
                if run.name in x.outputs
            },
        )
        for x in sentences
    ]
    edits = [edit for x in details for output in x["outputs"] for edit in output["edits"]]
    summary = {
        "rows": rows,
        "has_closest": any(run.closest for run in runs),
        "has_references": any(run.reference for run in runs),
        "chart": _chart(rows, baseline),
        "pairs": _pair_rows(pairs),
        "baseline": baseline.as_json(),
        "ceiling": ceiling.as_json(),
        "agreement": {name: x.as_json() for name, x in agreements.items()},
        "made": sum(x["verdict"] != "missed" for x in edits),
        "punished": sum(x["punished"] for x in details),
        "kinds": Counter(x["kind"] for x in edits if x["verdict"] == "punished").most_common(),
    }
    return Section(findings, summary, details, [_grid(sentences, runs)])


def _grid(sentences: Sequence[Sentence], runs: Sequence[Run]) -> Grid:
    """Each sentence's own F0.5. That against the references is one of the metrics."""

    def f(outcome: Outcome) -> float:
        return float(scores.measured(outcome.counts)[-1])

    judged = [(run, x) for run in runs for x in sentences if x.id in run.closest]
    cells = [
        Cell(run.name, x.id, x.id, f(run.closest[x.id]), " ".join(x.outputs[run.name].tokens))
        for run, x in judged
    ]
    usual = [f(run.reference[x.id]) if x.id in run.reference else None for run, x in judged]
    given = {"F0.5 against references": usual} if usual.count(None) < len(usual) else {}
    references = {
        x.id: [" ".join(apply(x.tokens, y)) for y in x.references]
        for x in sentences
        if x.references
    }
    return Grid("closest_f0.5", "F0.5 against closest golds", cells, references, given)


def _runs(sentences: Sequence[Sentence], feedback: Feedback) -> list[Run]:
    runs, by_run = [], scored_by_run(sentences)
    for done, (name, own) in enumerate(by_run.items()):
        feedback.progress("Scoring", done, len(by_run))
        reference = _outcomes(own, name, lambda x, _: x.references)
        runs.append(Run(name, reference, _outcomes(own, name, lambda x, y: x.outputs[y].closest)))
        given = [x.outputs[name] for x in sentences if name in x.outputs]
        if 0 < len(own) < len(given):
            unclear = sum(x.unclear for x in given)
            why = f" People could not understand {counted(unclear, 'output')}." if unclear else ""
            count = f"{len(own):,} of its {counted(len(given), 'sentence')}"
            feedback.note(f"{name} is scored on the {count} that have their golds.{why}")
    return runs


def _outcomes(
    sentences: Sequence[Sentence], name: str, golds: Callable[[Sentence, str], Golds]
) -> Outcomes:
    own = [x for x in sentences if golds(x, name)]
    chosen = choose(match(x.tokens, x.outputs[name].tokens, golds(x, name)) for x in own)
    return {x.id: outcome for x, outcome in zip(own, chosen, strict=True)}


def _counts(outcomes: Outcomes) -> Counts:
    return {key: outcome.counts for key, outcome in outcomes.items()}


def _named(results: Sequence[Result]) -> JSON:
    return {name: x.as_json() for name, x in zip("prf", results, strict=True)}


def _f(measure: str, counts: Counts, resampling: Resampling, reason: str) -> Result:
    found = scores.results(None, counts, SETTINGS, resampling)[2]
    stamp = found.signature.replace(found.measure, measure, 1)
    return replace(found, measure=measure, signature=stamp, reason=found.reason and reason)


def _baseline(sentences: Sequence[Sentence], resampling: Resampling) -> Result:
    """Of doing nothing. The source's own closest gold is a reference, so there is only one."""
    own = [x for x in sentences if x.references]
    chosen = choose(match(x.tokens, x.tokens, x.references) for x in own)
    counts = {x.id: outcome.counts for x, outcome in zip(own, chosen, strict=True)}
    return _f("f0.5_baseline", counts, resampling, "No sentence has a reference.")


def _ceiling(sentences: Sequence[Sentence], resampling: Resampling) -> Result:
    """Each reference against the others of its sentence, all pooled."""
    turns = [(x, n) for x in sentences if len(x.references) > 1 for n in range(len(x.references))]
    chosen = choose(
        match(x.tokens, apply(x.tokens, x.references[n]), x.references[:n] + x.references[n + 1 :])
        for x, n in turns
    )
    counts: Counts = {}
    for (sentence, _), outcome in zip(turns, chosen, strict=True):
        (a, b, c), (d, e, f) = counts.get(sentence.id, (0, 0, 0)), outcome.counts
        counts[sentence.id] = a + d, b + e, c + f
    return _f("f0.5_ceiling", counts, resampling, "No sentence has two references.")


def _agreement(record: StageRecord, resampling: Resampling) -> Result:
    """The F1 of two people's edits to the same text. It is 1 if neither made any."""
    kind, parts = TASK_TYPES[record.type](record.protocols[-1]), {}
    assert isinstance(kind, CorrectingTask)
    for item, judgements in record.by_item():
        texts = [x.answer["text"] for x in judgements if x.kind != "model" and x.answer["text"]]
        if len(texts) > 1:
            made = [set(kind.edits(item, text)[1]) for text in texts]
            parts[item.key] = fmean(
                2 * len(a & b) / (len(a) + len(b)) if a or b else 1
                for a, b in combinations(made, 2)
            )
    reason = "No text has been corrected by two people."
    return mean_result("corrector_f1", None, parts, {"edits": "lcs"}, resampling, reason)


def _pairs(runs: Sequence[Run], kind: str, resampling: Resampling) -> list[Pair]:
    counts = {x.name: _counts(own) for x in runs if (own := getattr(x, kind))}
    measure = "closest_f0.5" if kind == "closest" else "f0.5"
    return corrected(
        [
            scores.difference(measure, (a, b), counts[a], counts[b], SETTINGS, resampling)
            for a, b in combinations(counts, 2)
        ]
    )


def _pair_rows(pairs: Mapping[str, Sequence[Pair]]) -> list[JSON]:
    rows: dict[tuple[str, str], JSON] = {}
    for kind, own in pairs.items():
        for x in own:
            row = rows.setdefault((x.first, x.second), {"first": x.first, "second": x.second})
            row[kind] = x.difference.as_json() | {"p": x.p}
            row[kind]["clear"] = x.p is not None and x.p < SIGNIFICANT
    return list(rows.values())


def _chart(rows: Sequence[JSON], baseline: Result) -> JSON:
    """Each score against closest golds beside that against references, or else the latter alone."""
    both = any(x["closest"]["f"]["n"] for x in rows)
    points = [
        x["closest" if both else "reference"]["f"]
        | {"name": x["name"], "ceiling": x["reference"]["f"]["value"] if both else None}
        for x in rows
    ]
    legend = ["Closest golds" if both else "References", "References", "Doing nothing"]
    axis = {"x": "F0.5 (higher is better)", "lower_is_better": False}
    return {
        "kind": "intervals",
        "rows": points,
        "baseline": baseline.value,
        "legend": legend,
        **axis,
    }
