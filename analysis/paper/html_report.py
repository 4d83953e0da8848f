"""The report for co-authors: one page that needs no other file."""

import re
from base64 import b64encode
from collections.abc import Sequence, Set
from dataclasses import dataclass

from django.template.loader import render_to_string

from analysis.paper.contract import method_papers
from analysis.paper.figures import Figure
from analysis.paper.sources import PaperSources
from analysis.paper.tables import PaperTable
from manyvoices.records import JSON, StudyStage
from manyvoices.text.embeddings import is_about_missing_model
from manyvoices.version import VERSION

# A note puts the items, people and answers that it names in quotes.
_NAMING = re.compile(r"""(?<!\w)['"“‘]""")


@dataclass(frozen=True)
class Chapter:
    part: StudyStage
    figures: Sequence[Figure]
    tables: Sequence[PaperTable]


def report(material: PaperSources, chapters: Sequence[Chapter]) -> str:
    people = {x["annotator"] for x in material.release.annotators}
    items = {item.key for x in material.parts for item in x.record.items}
    names = {x for x in people | items if not x.isdigit()}
    context = {
        "study": material.study,
        "origin": material.origin(),
        "stages": [_stage(material, x, names) for x in chapters],
        "partial": material.released is not None,
        "has_excluded": material.with_excluded is not None,
        "version": VERSION,
    }
    return render_to_string("paper/report.html", context)


def _stage(material: PaperSources, chapter: Chapter, names: Set[str]) -> JSON:
    record = chapter.part.record
    own = [x for x in record.judgements if x.kind != "model" and not x.repeat]
    who = "simulated annotator" if material.study["simulated"] else "annotator"
    counts = {
        "item": len(record.items),
        "judgement": len(own),
        who: len({x.annotator for x in own if x.annotator}),
        "model label": sum(x.kind == "model" for x in record.judgements),
        "system": 0 if chapter.part.source else len(record.systems),
    }
    sections = [x for x in material.analysis.sections if x["key"] == record.key]
    of_methods = [y for x in sections for paper in method_papers(x["type"]) for y in paper.notes(x)]
    notes = dict.fromkeys([*(note for x in sections for note in x["notes"]), *of_methods])
    shown = [x for x in notes if _is_general(x, names)]
    return {
        "key": record.key,
        "title": chapter.part.title,
        "counts": [(noun, n) for noun, n in counts.items() if n or noun == "judgement"],
        "figures": [(x, b64encode(x.files["svg"]).decode()) for x in chapter.figures],
        "tables": chapter.tables,
        "notes": shown,
        "kept_back": len(notes) - len(shown),
    }


def _is_general(note: str, names: Set[str]) -> bool:
    """Whether it names no item, no person and nothing on this machine."""
    words = {word.strip(".,:;()") for word in note.split()}
    return not (_NAMING.search(note) or words & names or is_about_missing_model(note))
