"""A study's pyramids and markings as DUCView files."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from annotation.models import Stage
from annotation.pyramids.ducview.naming import file_name
from annotation.pyramids.ducview.parsing import TARGET, Extras
from annotation.pyramids.ducview.reading import Peer, is_ducview_name
from annotation.pyramids.ducview.writing import fits_ducview, write_ducview
from annotation.pyramids.units import Pyramid, pieces_from
from annotation.records import JudgementRecord
from annotation.snapshots import read_stage, thaw
from annotation.tasktypes.candidates import Candidate
from annotation.tasktypes.pyramid import pyramid_of
from projects.files.writing import replacing
from projects.models import Study

File = tuple[Pyramid, Peer | None, Extras]


def ducview_files(study: Study) -> Iterator[tuple[str, str]]:
    """Each file's path and text. With several `pyramid` stages, each has a folder."""
    stages = list(study.stages.filter(type="pyramid"))
    for stage in stages:
        folder, copies = f"{stage.key}/" if len(stages) > 1 else "", Counter[str]()
        for pyramid, peer, extras in _files(stage):
            names = extras.document, extras.system if peer else None
            # Some file systems take names that differ in case for the same.
            copies[same := file_name(*names).lower()] += 1
            yield folder + file_name(*names, copies[same]), write_ducview(pyramid, peer, extras)


def export_ducview(study: Study, folder: Path) -> list[Path]:
    """Files of an earlier export go, if what they held no longer counts."""
    if not study.stages.filter(type="pyramid").exists():
        return []
    paths = []
    for name, text in ducview_files(study):
        with replacing(folder / name) as file:
            file.write(text)
        paths.append(folder / name)
    for path in set(folder.rglob("*")) - set(paths):
        ours = is_ducview_name(path.name) and path.is_file()
        if ours and f"<?{TARGET} ".encode() in path.read_bytes():
            path.unlink()
    return paths


def _files(stage: Stage) -> Iterator[File]:
    """A document's final pyramid comes before its others, so that it is read back as the first."""
    record, built = read_stage(stage), dict[str, dict[str, Pyramid]]()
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
    for follower in stage.followers.filter(type="marking"):
        for own, x in _markings(follower):
            against = built.get(own.document, {}).get(own.pyramid)
            if against and record.systems.get(own.system, {}).get(own.document) == own.text:
                marked.add(own.document)
                simulated = x.kind == "simulated"
                extras = Extras(document=own.document, system=own.system, simulated=simulated)
                yield against, Peer(own.text, pieces_from(x.answer)), extras
    # Nobody marks an empty summary, but its 0 is part of its system's score.
    for system, outputs in record.systems.items():
        for document, text in outputs.items():
            if document in marked and not text.strip():
                first = next(iter(built[document].values()))
                yield first, Peer(text, []), Extras(document=document, system=system)


def _markings(stage: Stage) -> Iterator[tuple[Candidate, JudgementRecord]]:
    """Once the stage has drawn on a final pyramid, those against the document's others are out."""
    drawn = thaw(stage.drawn_from) if stage.drawn_from else None
    items = [x for x in drawn.items if x.key in drawn.final] if drawn else []
    final = {x.key: pyramid_of(x, drawn.final[x.key]).fingerprint for x in items if drawn}
    for item, judgements in read_stage(stage).by_item():
        own = Candidate.of(item)
        if final.get(own.document, own.pyramid) == own.pyramid:
            yield from ((own, x) for x in judgements if x.kind != "model")
