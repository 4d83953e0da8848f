"""The items and judgements that markings and votes add to their stages. Writes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from annotation.importers.annotators import ImportedAnnotators
from annotation.importers.form_fit import OTHER_STAGE
from annotation.importers.plan import JudgementRow
from annotation.models import Item, Judgement, Stage
from manyvoices.errors import InputError, listed, quoted
from manyvoices.importers.batch import ImportBatch, ImportedJudgement
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, ItemRecord
from manyvoices.scoring.pyramids.units import Pyramid, Unit, pieces_answer
from manyvoices.scoring.pyramids.votes import UnitVote
from manyvoices.text.embeddings import SPELLING
from manyvoices.text.strings import canonical, counted
from methods.pyramids.importers.corpus import Corpus
from methods.pyramids.importers.reader import PyramidFile
from methods.pyramids.tasks.base import Candidate
from methods.pyramids.tasks.marking import marking_items
from methods.pyramids.tasks.presence import presence_item
from projects.models import Annotator


@dataclass
class PlannedJudgements:
    items: dict[str, ItemRecord] = field(default_factory=dict)
    judgements: list[JudgementRow] = field(default_factory=list)

    def add(self, item: ItemRecord, answer: Any, annotator: Annotator | None = None) -> None:
        self.items[item.key] = item
        self.judgements.append(JudgementRow(item.key, answer, annotator))


def new_markings(
    stage: Stage | None, corpus: Corpus, feedback: ProgressReporter
) -> PlannedJudgements:
    """Markings are anonymous, so one is new only if the files hold more copies than the stage."""
    stored = _stored_judgements(stage if corpus.markings else None)
    known, new = (
        Counter((item.key, canonical(answer)) for item, _, answer in stored),
        PlannedJudgements(),
    )
    for x in corpus.markings:
        [item] = marking_items(x.pyramid, [x.candidate], SPELLING)
        answer = pieces_answer(x.candidate.text, x.pieces)
        known[same := (item.key, canonical(answer))] -= 1
        if known[same] < 0:
            new.add(item, answer)
    if old := len(corpus.markings) - len(new.judgements):
        feedback.note(f"The study already has {counted(old, 'marking')} of these.")
    return new


def new_votes(
    annotators: ImportedAnnotators,
    stage: Stage | None,
    corpus: Corpus,
    files: Sequence[PyramidFile],
    feedback: ProgressReporter,
) -> PlannedJudgements:
    """A named person votes once on a unit. Anonymous votes are compared by their number."""
    new, known = PlannedJudgements(), defaultdict[tuple[str, str], Counter[UnitVote]](Counter)
    earlier: dict[tuple[str, str], Candidate] = {}
    for item, who, answer in _stored_judgements(stage if files else None):
        own = Candidate.of(item)
        earlier.setdefault(summary := (own.document, own.system), own)
        known[summary].update(UnitVote(unit, who or "", x) for unit, x in answer["present"].items())
    for file in files:
        people = _voters(annotators, stage, file, feedback)
        by_pseudonym = {x.pseudonym: x for x in people.values()}
        old, unknown_units_in = 0, []
        for summary, given in file.votes.items():
            if (document := summary[0]) in corpus.withdrawn:
                continue
            votes = [
                UnitVote(a, people[b].pseudonym, c) if b else UnitVote(a, b, c) for a, b, c in given
            ]
            added = list(_unknown_votes(votes, known[summary].copy()))
            old += len(votes) - len(added)
            if not added:
                continue
            returning = {x.annotator for x in known[summary]} - {""}
            known[summary].update(added)
            voted = {x.unit for x in added}
            pyramid = next(
                (x for x in corpus.pyramids[document] if voted <= x.weights.keys()), None
            )
            if corpus.pyramids[document] and not pyramid:
                unknown_units_in.append(document)
            candidate, units = _item_parts(corpus, summary, pyramid, voted, earlier.get(summary))
            whole = presence_item(candidate, units)
            for name, present in _answers(added):
                # Somebody who has voted on this summary before gets an item of only their new
                # units, because they may have judged the whole item already.
                voted_units = [x for x in units if x.key in present]
                item = presence_item(candidate, voted_units) if name in returning else whole
                new.add(item, {"present": present}, by_pseudonym.get(name))
        if old:
            feedback.note(f"{file.name}: the study already has {counted(old, 'vote')} of these.")
        if unknown_units_in:
            feedback.note(
                f"{file.name}: has votes on units that are not in the pyramids of "
                f"{listed(dict.fromkeys(unknown_units_in))}. They count all the same."
            )
    return new


def _stored_judgements(stage: Stage | None) -> Iterator[tuple[ItemRecord, str | None, JSON]]:
    """Includes what a lead has excluded or withdrawn, so that an import cannot bring it back."""
    if stage:
        kept = stage.items.filter(state__in=(Item.State.ACTIVE, Item.State.WITHDRAWN))
        items = {x.pk: x.record for x in kept}
        rows = Judgement.objects.filter(
            round=stage.round, status__in=("counted", "excluded", "surplus")
        ).order_by("pk")
        for item, who, answer in rows.values_list("item", "annotator__pseudonym", "answer"):
            if item in items:
                yield items[item], who, answer


def _voters(
    annotators: ImportedAnnotators,
    stage: Stage | None,
    file: PyramidFile,
    feedback: ProgressReporter,
) -> dict[str, Annotator]:
    """The file's voters by their names in it."""
    names = dict.fromkeys(x.annotator for own in file.votes.values() for x in own)
    batch = ImportBatch(
        file.name, judgements=[ImportedJudgement("", "", name, {}) for name in names]
    )
    people = {name: x for (name, _), x in annotators.of_batch(batch, feedback).items()}
    working = stage.enrolments.exclude(leases=None) if stage else None
    working_here = set(working.values_list("annotator", flat=True)) if working else set()
    for name in (name for name, x in people.items() if x.pk in working_here):
        cause = f"{quoted(name)} works in this stage through its link. {OTHER_STAGE}"
        raise InputError(f"{file.name}: {cause}")
    return people


def _unknown_votes(votes: Sequence[UnitVote], known: Counter[UnitVote]) -> Iterator[UnitVote]:
    for vote in votes:
        if vote.annotator and (vote in known or vote._replace(present=not vote.present) in known):
            continue
        if known.get(vote):
            known[vote] -= 1
        else:
            yield vote


def _answers(votes: Sequence[UnitVote]) -> list[tuple[str, Mapping[str, bool]]]:
    """One answer for each named voter. The k-th anonymous votes on the units form one too."""
    answers, times = defaultdict[tuple[str, int], dict[str, bool]](dict), dict[str, int]()
    for unit, who, present in votes:
        if not who:
            times[unit] = times.get(unit, 0) + 1
        answers[who, 0 if who else times[unit]][unit] = present
    return [(who, present) for (who, _), present in answers.items()]


def _item_parts(
    corpus: Corpus,
    summary: tuple[str, str],
    pyramid: Pyramid | None,
    keys: set[str],
    earlier: Candidate | None,
) -> tuple[Candidate, list[Unit]]:
    """The summary and units of the item that the votes answer.

    If earlier votes came without a text or a pyramid, so do these, so that all are pooled.
    """
    document, system = summary
    text = "" if earlier and not earlier.text else corpus.systems.get(system, {}).get(document, "")
    if pyramid is None or (earlier and not earlier.pyramid):
        bare = [Unit(key, "") for key in sorted(keys, key=lambda x: (len(x), x))]
        return Candidate(document, system, text, ""), bare
    units = [x for x in pyramid.units if x.key in keys]
    return Candidate(document, system, text, pyramid.fingerprint), units
