"""`pyramid`: find the content units in a document's reference summaries."""

from dataclasses import dataclass, replace
from itertools import groupby
from random import Random

from pydantic import Field

from annotation.tasktypes.base import Answer, Hints, InvalidAnswer
from annotation.tasktypes.capabilities import Fingerprinted
from annotation.tasktypes.quoted_spans import MAX_PARTS, QuotedSpan, checked_parts
from annotation.tasktypes.reference_documents import ReferencesTask
from manyvoices.errors import Message, quoted
from manyvoices.records import JSON, Coding, ItemRecord, StageRecord, Variable
from manyvoices.scoring.pyramids.units import Contributor, Pyramid, StoredPyramid, Unit, quote
from manyvoices.settings_schema import Settings
from manyvoices.summaries.documents import reference_letter
from manyvoices.text.segmentation import Parts, words
from methods.pyramids import simulation

MAX_UNITS, MAX_LABEL = 500, 500


class PyramidSettings(Settings):
    pass


class SentContributor(Answer):
    reference: int
    parts: list[QuotedSpan] = Field(min_length=1, max_length=MAX_PARTS)


class SentUnit(Answer):
    label: str = Field(max_length=MAX_LABEL)
    contributors: list[SentContributor] = Field(min_length=1)


class PyramidAnswer(Answer):
    units: list[SentUnit] = Field(max_length=MAX_UNITS)


class PyramidTask(Fingerprinted, ReferencesTask[PyramidSettings, PyramidAnswer, StoredPyramid]):
    settings_model = PyramidSettings
    answer_model = PyramidAnswer
    title = "Build the pyramids"
    purpose = "People find the content units in a document's reference summaries."
    instructions = (
        "These summaries are of the same document. Break them into **content units**: single "
        "facts, each no larger than a clause. Select the words that state a fact and make a unit, "
        "then add the words that state it in each other summary. Go on until no fact is unmarked."
    )
    lease_minutes = 30
    keeps_drafts = True
    passes_on_final_answers = True

    def check(self, fields: JSON, answer: PyramidAnswer) -> None:
        if not answer.units:
            raise InvalidAnswer("Make at least one unit.")
        if not all(unit.label.strip() for unit in answer.units):
            raise InvalidAnswer("Give every unit a name.")

    def to_stored(self, item: ItemRecord, layout: JSON, answer: PyramidAnswer) -> StoredPyramid:
        """The heaviest units come first, and are numbered in that order."""
        units = [_unit(item.fields["references"], sent) for sent in answer.units]
        units.sort(key=lambda x: (-x.weight, x.contributors[0].reference, x.contributors[0].parts))
        keyed = [replace(unit, key=str(number)) for number, unit in enumerate(units, 1)]
        return Pyramid(item.fields["references"], keyed).as_answer()

    def fingerprint(self, item: ItemRecord, stored: StoredPyramid) -> str:
        return pyramid_of(item, stored).fingerprint

    def variables(self) -> dict[str, Variable]:
        return {"weight": Variable("The weight of the heaviest unit that a word is in", "interval")}

    def codings(self, item: ItemRecord, stored: StoredPyramid) -> list[Coding]:
        pyramid = pyramid_of(item, stored)
        if not any(unit.contributors for unit in pyramid.units):
            return []
        return [
            Coding(word, "weight", max((x.weight for x in units), default=0), "interval")
            for word, units in units_by_word(pyramid).items()
        ]

    def readable_answer(self, item: ItemRecord, stored: StoredPyramid) -> list[tuple[str, str]]:
        pyramid = pyramid_of(item, stored)
        return [(f"Unit {x.key}, weight {x.weight}", x.label) for x in pyramid.units]

    def practice_feedback(self, item: ItemRecord, gold: JSON) -> list[tuple[str, list[str]]]:
        """Shows the stretches that more than one reference has, by weight."""
        weights = {word.partition(" ")[0]: own[0] for word, own in gold["weight"].items()}
        tiers: dict[float, list[str]] = {}
        for number, text in enumerate(item.fields["references"]):
            weighed = [
                (weights.get(f"{reference_letter(number)}{place}", 0), word)
                for place, word in enumerate(words(text), 1)
            ]
            for weight, run in groupby(weighed, key=lambda x: x[0]):
                own = [word for _, word in run]
                tiers.setdefault(weight, []).append(text[own[0][0] : own[-1][1]])
        heavy = [x for x in sorted(tiers, reverse=True) if x > 1] or sorted(tiers)[-1:]
        return [(Message("Words in units of weight {n}", n=f"{x:g}"), tiers[x]) for x in heavy]

    def simulate(self, item: ItemRecord, layout: JSON, hints: Hints, random: Random) -> JSON:
        """Overlooks one contributor in twenty."""
        texts, rows = item.fields["references"], hints.get(item.key, [])
        found: dict[str, dict[int, Parts]] = {}
        for number, text in enumerate(texts):
            own = [x for x in simulation.hinted(text, rows) if x[0] not in ("", "wrong")]
            for label, parts in own or simulation.by_spelling(text, list(found)):
                if not found or random.random() > 0.05:
                    unit = found.setdefault(label or quote(text, parts)[:MAX_LABEL], {})
                    unit.setdefault(number, simulation.with_boundary_noise(text, parts, random))
        units = [Unit("", x, [Contributor(*each) for each in found[x].items()]) for x in found]
        sent = Pyramid(texts, units[:MAX_UNITS]).as_answer()["units"]
        return {"units": [{x: each[x] for x in ("label", "contributors")} for each in sent]}


@dataclass(frozen=True)
class BuiltPyramid:
    pyramid: Pyramid
    author: str | None


def pyramid_of(item: ItemRecord, stored: StoredPyramid) -> Pyramid:
    return Pyramid.from_answer(item.fields["references"], stored)


def built_pyramids(record: StageRecord) -> dict[str, list[BuiltPyramid]]:
    """Returns people's pyramids by document, the earliest first."""
    return {
        item.key: [
            BuiltPyramid(pyramid_of(item, x.answer), x.annotator) for x in own if x.kind != "model"
        ]
        for item, own in record.by_item()
    }


def units_by_word(pyramid: Pyramid) -> dict[str, list[Unit]]:
    """Maps each word of the references, named as in `B12 bridge`, to the units that cover it."""
    found = {}
    for number, text in enumerate(pyramid.references):
        spread = [
            (unit, contributor.parts)
            for unit in pyramid.units
            for contributor in unit.contributors
            if contributor.reference == number
        ]
        for place, (start, end) in enumerate(words(text), 1):
            found[f"{reference_letter(number)}{place} {text[start:end]}"] = [
                unit for unit, parts in spread if any(a < end and start < b for a, b in parts)
            ]
    return found


def _unit(references: list[str], sent: SentUnit) -> Unit:
    whose, parts = f"The unit {quoted(sent.label)}", {}
    for contributor in sent.contributors:
        if not 0 <= contributor.reference < len(references):
            raise InvalidAnswer(f"{whose}: references count from 0 to {len(references) - 1}.")
        if contributor.reference in parts:
            raise InvalidAnswer(
                f"{whose}: reference {reference_letter(contributor.reference)} contributes twice."
            )
        parts[contributor.reference] = checked_parts(
            contributor.parts, references[contributor.reference], whose
        )
    return Unit("", sent.label.strip(), [Contributor(*each) for each in sorted(parts.items())])
