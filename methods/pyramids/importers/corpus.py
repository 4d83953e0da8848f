"""The documents, pyramids and summaries that a study will have with the files. Writes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePath

from annotation.importers.readers.batch import MAX_ID, pass_over
from annotation.models import Item, Judgement, Round, Stage
from annotation.stages.final_answers import final_answers
from annotation.stages.items import Imported, active_items
from manyvoices.errors import InputError, quoted
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON
from manyvoices.scoring.pyramids.ducview.file_names import copy_number, names_of
from manyvoices.scoring.pyramids.ducview.reader import DucFile
from manyvoices.scoring.pyramids.units import MarkedPiece, Pyramid
from manyvoices.text.strings import digest, storable
from methods.pyramids.importers.reader import PyramidFile
from methods.pyramids.tasks.candidates import Candidate

MAX_UNITS = 2000


@dataclass(frozen=True)
class Marking:
    pyramid: Pyramid
    candidate: Candidate
    pieces: Sequence[MarkedPiece]


class Corpus:
    def __init__(self, stage: Stage | None, feedback: ProgressReporter) -> None:
        self._feedback = feedback
        items = active_items(stage).values_list("key", "fields") if stage else ()
        self.before: dict[str, list[str]] = {key: x["references"] for key, x in items}
        self.references = dict(self.before)
        self.systems: dict[str, JSON] = (
            dict(stage.systems.values_list("name", "outputs")) if stage else {}
        )
        # By document, those that count. A final one comes first.
        self.pyramids = defaultdict[str, list[Pyramid]](list)
        # These include any that a lead excluded, which are not to come back.
        self._known: dict[tuple[str, str], Pyramid] = {}
        self.withdrawn: set[str] = set()
        # What is new.
        self.built: list[Imported] = []
        self.changed_systems: set[str] = set()
        self.markings: list[Marking] = []
        # Where people are to build the pyramids, summaries of other documents are left out.
        self._grows = not (stage and stage.state != "closed" and any(self.before.values()))
        if stage:
            self._read(stage)

    def _read(self, stage: Stage) -> None:
        gone = stage.items.filter(state=Item.State.WITHDRAWN).values_list("key", flat=True)
        self.withdrawn = set(gone) - self.before.keys()
        judgements = Judgement.objects.filter(
            item__in=active_items(stage),
            round__purpose=Round.Purpose.MAIN,
            status__in=(Judgement.Status.COUNTED, Judgement.Status.EXCLUDED),
        )
        final = [(x.item.key, x.answer or {}, "counted") for x in final_answers(stage).values()]
        built = judgements.order_by("pk").values_list("item__key", "answer", "status")
        for key, answer, status in (*final, *built):
            pyramid = Pyramid.from_answer(self.before[key], answer)
            self._known.setdefault((key, pyramid.content), pyramid)
            if status == Judgement.Status.COUNTED:
                self.pyramids[key].append(pyramid)

    def add(self, materials: Sequence[PyramidFile], pattern: str) -> None:
        """In an order of its own, so that the order of the files does not matter."""
        for x in materials:
            for key, references in x.references.items():
                self._document(x.name, key, references)
        # The same file twice is not two markers who agree.
        files = {
            (PurePath(file.name).name, repr((file.pyramid, file.peer))): file
            for x in materials
            for file in x.ducview
        }
        for file in sorted(files.values(), key=lambda x: (bool(x.peer), copy_number(x))):
            self._ducview(file, pattern)
        for x in materials:
            for key, units in x.units.items():
                if self._document(x.name, key):
                    self._pyramid(x.name, key, Pyramid(self.references[key], units))
            for key, system in x.votes:
                _check_name(x.name, "system", system)
                self._document(x.name, key)
        for x in materials:
            self._summaries(x)

    def _document(self, file: str, key: str, references: Sequence[str] = ()) -> bool:
        _check_name(file, "document", key)
        if key in self.withdrawn:
            self._feedback.note(f"{file}: passed over {quoted(key)}, which was withdrawn.")
            return False
        known = self.references.get(key)
        if known and references and known != list(references):
            raise InputError(
                f"{file}: the document {quoted(key)} already has other references. Give this one "
                "another name, or bring it into another study."
            )
        self.references[key] = known or list(references)
        return True

    def _pyramid(self, file: str, key: str, pyramid: Pyramid) -> Pyramid:
        """The one that the document has already, if that has the same units."""
        if len(pyramid.units) > MAX_UNITS:
            raise InputError(f"{file}: {quoted(key)} has more than {MAX_UNITS:,} units.")
        if (identity := (key, pyramid.content)) not in self._known:
            if self.pyramids[key]:
                self._feedback.note(
                    f"{file}: where a document has another pyramid, this is a further builder's."
                )
            self._known[identity] = pyramid
            self.pyramids[key].append(pyramid)
            self.built.append(Imported(key, pyramid.as_answer()))
        return self._known[identity]

    def _ducview(self, file: DucFile, pattern: str) -> None:
        (key, system), references = names_of(file, pattern), list(file.pyramid.references)
        alike = [x for x, own in self.references.items() if own == references]
        is_ours = bool(key) and key == file.extras.document
        if alike and not (key in alike or is_ours or self.references.get(key) == []):
            key = alike[0]
        key = key or f"document-{digest(references)[:8]}"
        if not self._document(file.name, key, references):
            return
        pyramid = self._pyramid(file.name, key, file.pyramid)
        if file.peer:
            self._summary(file.name, system, key, text := file.peer.text)
            if text.strip():
                candidate = Candidate(key, system, text, pyramid.fingerprint)
                self.markings.append(Marking(pyramid, candidate, file.peer.pieces))
                if not file.peer.pieces:
                    self._feedback.note(f"{file.name}: nothing is marked, so it scores 0.")

    def _summaries(self, material: PyramidFile) -> None:
        keys = {key for own in material.summaries.values() for key in own}
        unknown = set() if self._grows else keys - self.references.keys()
        if keys and unknown == keys:
            raise InputError(f"{material.name}: none of its documents is in the study.")
        pass_over(self._feedback, material.name, "documents not in the study", sorted(unknown))
        for system, own in material.summaries.items():
            for key, text in own.items():
                if key not in unknown and self._document(material.name, key):
                    self._summary(material.name, system, key, text)

    def _summary(self, file: str, system: str, key: str, text: str) -> None:
        _check_name(file, "system", system)
        if key not in (own := self.systems.setdefault(system, {})):
            own[key] = text
            self.changed_systems.add(system)
        elif own[key] != text:
            raise InputError(
                f"{file}: the system {quoted(system)} already has another summary of "
                f"{quoted(key)}. Give this one another system's name."
            )


def _check_name(file: str, what: str, name: str) -> None:
    if not (0 < len(name) <= MAX_ID and storable(name)):
        cause = f"{quoted(name)} cannot name a {what}: use 1 to {MAX_ID} characters of text."
        raise InputError(f"{file}: {cause}")
