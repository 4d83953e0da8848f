"""Leaves erased people out of an import, so that a file cannot bring them back."""

from collections.abc import Callable
from functools import cache

from annotation.design.platforms import PLATFORMS
from annotation.importers.people import MAX_PSEUDONYM
from annotation.importers.readers.batch import MAX_ID, ImportBatch, shortened
from annotation.importers.readers.formats import Contents
from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.text.strings import counted
from methods.pyramids.importers.reader import PyramidFile
from projects.accounts.erased_ids import FROM_FILE, id_hash
from projects.models import Study

Read = list[tuple[Source, Contents]]
# Takes a platform and a name in a file.
IsErased = Callable[[str, str], bool]


def without_erased(read: Read, key: str, feedback: ProgressReporter) -> Read:
    """A table that holds nobody else is left out whole. The note names nobody."""
    study = Study.objects.filter(key=key).first()
    if study is None or not study.annotators.exclude(erased=None).exists():
        return read
    is_erased, kept = _recogniser(study), Read()
    for source, contents in read:
        gone: set[str] = set()
        if isinstance(contents, ImportBatch):
            gone = _take_from_batch(contents, is_erased)
        elif isinstance(contents, PyramidFile):
            gone = _take_from_votes(contents, is_erased)
        if gone:
            feedback.note(
                f"{source.name}: passed over {counted(len(gone), 'annotator')} whom this study "
                "has erased. If the file means somebody else by that name, give them another."
            )
        emptied = isinstance(contents, ImportBatch) and not (
            contents.entries or contents.attributes
        )
        if not (gone and emptied):
            kept.append((source, contents))
    return kept


def _recogniser(study: Study) -> IsErased:
    hashes = set(study.annotators.exclude(id_hash="").values_list("id_hash", flat=True))
    pseudonyms = dict(study.annotators.values_list("pseudonym", "erased"))

    @cache
    def is_erased(platform: str, name: str) -> bool:
        stored = shortened(name, MAX_PSEUDONYM if platform == FROM_FILE else MAX_ID)
        if platform == FROM_FILE and stored in pseudonyms:
            return pseudonyms[stored] is not None
        return id_hash(study, platform, stored) in hashes

    return is_erased


def _take_from_batch(batch: ImportBatch, is_erased: IsErased) -> set[str]:
    platform = batch.platform or FROM_FILE
    named = {x.annotator for x in batch.entries if x.annotator and not x.by_model}
    gone = {name for name in named if is_erased(platform, name)}
    # A table of annotators may name them by their id on any platform.
    for name in batch.attributes.keys() - named:
        if any(is_erased(each, name) for each in (FROM_FILE, "mturk", *PLATFORMS)):
            gone.add(name)
    batch.entries = [x for x in batch.entries if x.by_model or x.annotator not in gone]
    batch.attributes = {name: x for name, x in batch.attributes.items() if name not in gone}
    return gone


def _take_from_votes(material: PyramidFile, is_erased: IsErased) -> set[str]:
    named = {vote.annotator for votes in material.votes.values() for vote in votes}
    gone = {name for name in named if name and is_erased(FROM_FILE, name)}
    for votes in material.votes.values():
        votes[:] = [vote for vote in votes if vote.annotator not in gone]
    return gone
