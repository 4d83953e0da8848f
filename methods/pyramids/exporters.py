"""A study's pyramids and markings as DUCView files."""

from collections import Counter
from collections.abc import Iterator, Sequence

from analysis.paper.sources import PaperSources
from manyvoices.records import JudgementRecord, StageRecord, StudyStage
from manyvoices.scoring.pyramids.ducview.file_names import file_name
from manyvoices.scoring.pyramids.ducview.parser import Extras
from manyvoices.scoring.pyramids.ducview.reader import Peer
from manyvoices.scoring.pyramids.ducview.writer import fits_ducview, write_ducview
from manyvoices.scoring.pyramids.units import Pyramid, pieces_from
from methods.pyramids.tasks.base import Candidate
from methods.pyramids.tasks.pyramid import pyramid_of

File = tuple[Pyramid, Peer | None, Extras]


def export_files(sources: PaperSources) -> Iterator[tuple[str, str]]:
    return ((f"ducview/{name}", text) for name, text in ducview_files(sources.stages))


def ducview_files(parts: Sequence[StudyStage]) -> Iterator[tuple[str, str]]:
    """Yields each file's path and text. With several `pyramid` stages, each has a folder."""
    stages = [x.record for x in parts if x.record.type == "pyramid"]
    for stage in stages:
        folder, copies = f"{stage.key}/" if len(stages) > 1 else "", Counter[str]()
        marking_stages = [x for x in parts if x.source == stage.key and x.record.type == "marking"]
        for pyramid, peer, extras in _files(stage, marking_stages):
            names = extras.document, extras.system if peer else None
            # Some file systems take names that differ in case for the same.
            copies[same := file_name(*names).lower()] += 1
            yield folder + file_name(*names, copies[same]), write_ducview(pyramid, peer, extras)


def _files(record: StageRecord, followers: Sequence[StudyStage]) -> Iterator[File]:
    """A document's final pyramid comes before its others, so that it is read back as the first."""
    built: dict[str, dict[str, Pyramid]] = {}
    for item, judgements in record.by_item():
        final = record.final.get(item.key)
        answers = [(x.answer, x.kind) for x in judgements if x.kind != "model"]
        answers.sort(key=lambda x: x[0] != final)
        if final and final not in [answer for answer, _ in answers]:
            answers.insert(0, (final, "person"))
        for answer, kind in answers:
            if fits_ducview(pyramid := pyramid_of(item, answer)):
                built.setdefault(item.key, {})[pyramid.fingerprint] = pyramid
                yield pyramid, None, Extras(document=item.key, simulated=kind == "simulated")
    marked = set()
    for follower in followers:
        for candidate, judgement in _markings(follower):
            against = built.get(candidate.document, {}).get(candidate.pyramid)
            text = record.systems.get(candidate.system, {}).get(candidate.document)
            if against and text == candidate.text:
                marked.add(candidate.document)
                simulated = judgement.kind == "simulated"
                extras = Extras(
                    document=candidate.document, system=candidate.system, simulated=simulated
                )
                yield against, Peer(candidate.text, pieces_from(judgement.answer)), extras
    # Nobody marks an empty summary, but its 0 is part of its system's score.
    for system, outputs in record.systems.items():
        for document, text in outputs.items():
            if document in marked and not text.strip():
                first = next(iter(built[document].values()))
                yield first, Peer(text, []), Extras(document=document, system=system)


def _markings(stage: StudyStage) -> Iterator[tuple[Candidate, JudgementRecord]]:
    for item, judgements in stage.record.by_item():
        yield from ((Candidate.of(item), x) for x in judgements if x.kind != "model")
