"""What the dataset card and the Croissant file both say of the data."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

from analysis.paper.contract import task_description
from analysis.paper.exported_stage import exported_stages
from analysis.paper.sources import PaperSources
from annotation.export_format.reader import ExportReader
from annotation.export_format.schema import FEWEST_HOLDERS, POOLED
from manyvoices.records import JSON

UNKNOWN = "[to be completed by the authors]"


@dataclass(frozen=True)
class JudgementTotals:
    """The totals of a stage's published judgements that count, apart from pilots."""

    items: int
    judged: int
    # The annotators' names, including simulated ones. `unnamed` counts the imported judgements that
    # name no annotator.
    people: set[str]
    judgements: int
    unnamed: int
    by_models: int


def judgement_totals(release: ExportReader, stage: str) -> JudgementTotals:
    rows = release.rows("judgements", stage)
    rows = [row for row in rows if row["status"] == "counted" and row["round"] != "pilot"]
    by_people = [row for row in rows if row["annotator_kind"] != "model"]
    names, judged = [x["annotator"] for x in by_people], len({x["item"] for x in by_people})
    items = sum(row["state"] == "active" for row in release.rows("items", stage))
    people = set(filter(None, names))
    return JudgementTotals(
        items, judged, people, len(by_people), names.count(None), len(rows) - len(by_people)
    )


def model_names(study: JSON) -> list[str]:
    return sorted({run["model"] for stage in study["stages"] for run in stage["runs"]} - {""})


def authors_placeholder(study: JSON) -> str:
    """The text that replaces missing or withheld authors, or their address."""
    return "[withheld for review]" if study["options"]["anonymous"] else UNKNOWN


def privacy_notes(sources: PaperSources) -> Iterator[str]:
    """Sentences on what is withheld, masked or pooled. They quote no user's text."""
    release, study, options = sources.release, sources.study, sources.study["options"]
    yield (
        "Annotators go by pseudonyms that hold in this study only. The key to their identities "
        "is not part of the data."
    )
    if study["rows"]["attributes"]:
        how = "for each annotator" if options["attributes"] else "as totals only"
        yield (
            f"Annotators' attributes are given {how}. A value that fewer than {FEWEST_HOLDERS} "
            f"hold is replaced by {POOLED}."
        )
    notes = (task_description(stage.type).data_notes(stage) for stage in exported_stages(sources))
    yield from dict.fromkeys(chain.from_iterable(notes))
    if study["masked"]:
        yield (
            "Text that could identify somebody is masked with █, at its own length. study.json "
            "says how many texts of each kind were masked in each table."
        )
    if not options["redact"]:
        yield "E-mail addresses, phone numbers and ids in free text, if any, are not masked."
    if options["withhold_test"]:
        yield (
            "The answers to the test split are withheld, with its items' private fields and the "
            "items that were derived from them."
        )
    if any(x["scope"] == "withdrawal" and not x["undone"] for x in release.exclusions):
        yield "The judgements of annotators who asked for their removal are left out."
    if options["anonymous"]:
        yield "The team's names and addresses are withheld for review."
