"""What a sentence's page shows: each output's edits, and each kind of gold's verdict on them."""

from collections.abc import Mapping, Sequence

from manyvoices.records import JSON
from manyvoices.scoring.corrections.edits import Edit, apply_edits, edit_kind, extract_edits
from manyvoices.scoring.corrections.maxmatch import SentenceMatch
from methods.corrections.report.sentences import UNCORRECTED, Sentence


def sentence_detail(
    sentence: Sentence, outcomes: Mapping[str, tuple[SentenceMatch | None, SentenceMatch | None]]
) -> JSON:
    """`outcomes` has each system's match with the references and with its closest golds."""
    source, outputs = sentence.tokens, list[JSON]()
    for name, (reference, closest) in outcomes.items():
        output = sentence.outputs[name]
        corrected = None if output.unclear else closest
        outputs.append(
            {"name": name, "runs": _diff(source, output.tokens), "unclear": output.unclear}
            | {"closest": corrected and _diff(output.tokens, apply_edits(source, corrected.gold))}
            | {"edits": _edits(source, reference, closest)}
        )
    punished = sum(edit["verdict"] == "punished" for x in outputs for edit in x["edits"])
    return {
        "id": sentence.id,
        "text": sentence.text,
        "references": [_diff(source, apply_edits(source, x)) for x in sentence.references],
        "outputs": outputs,
        "punished": punished,
        "order": [punished],
    }


def _edits(
    source: Sequence[str], reference: SentenceMatch | None, closest: SentenceMatch | None
) -> list[JSON]:
    """An edit is wrongly punished if it is right by the closest gold, and not by the reference."""
    if (deciding := closest or reference) is None:
        return []
    made = list(zip(deciding.proposed, deciding.right, strict=True))
    by_reference = zip(reference.proposed, reference.right, strict=True) if reference else ()
    refused = [edit for edit, right in by_reference if not right]
    verdicts = [
        (
            x,
            "wrong"
            if not right
            else "punished"
            if any(_overlap(x, y) for y in refused)
            else "right",
        )
        for x, right in made
    ]
    missed = [edit for edit in deciding.gold if edit.kind != UNCORRECTED]
    for edit in (edit for edit, right in made if right):
        if found := next((other for other in missed if _is_made_by(other, edit)), None):
            missed.remove(found)
    verdicts += [(edit, "missed") for edit in missed]
    rows = []
    for edit, verdict in sorted(verdicts, key=lambda x: (x[0].start, x[0].end)):
        old, new = source[edit.start : edit.end], edit.alternatives[0]
        kind = edit_kind(old, new.split())
        rows.append({"old": " ".join(old), "new": new, "kind": kind, "verdict": verdict})
    return rows


def _is_made_by(gold: Edit, edit: Edit) -> bool:
    is_there = (gold.start, gold.end) == (edit.start, edit.end)
    return is_there and edit.alternatives[0] in gold.alternatives


def _overlap(one: Edit, other: Edit) -> bool:
    """An insertion also overlaps an edit that it borders on."""
    shared = min(one.end, other.end) - max(one.start, other.start)
    return shared > 0 or (shared == 0 and any(x.start == x.end for x in (one, other)))


def _diff(before: Sequence[str], after: Sequence[str]) -> list[JSON]:
    runs, done = [], 0
    for edit in extract_edits(before, after):
        kept, old = before[done : edit.start], before[edit.start : edit.end]
        runs.append({"kept": " ".join(kept), "old": " ".join(old), "new": edit.alternatives[0]})
        done = edit.end
    return [*runs, {"kept": " ".join(before[done:])}]
