"""A chain's sentences, each with its references, its outputs and their closest golds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from manyvoices.records import JSON, ItemRecord, StageRecord
from manyvoices.scoring.corrections.closest_gold import closest_edits
from manyvoices.scoring.corrections.edits import Edit, extract_edits
from manyvoices.scoring.corrections.files import given_edits, is_reference
from manyvoices.scoring.corrections.retokenise import (
    Retokeniser,
    lacks_word_breaks,
    mixed_marks,
    spelt_like,
)
from manyvoices.scoring.corrections.tokens import tokens
from methods.corrections.tasks.closest import output_key, sentences_of
from methods.corrections.tasks.review import review_key

# ERRANT's type for an error that was found and not corrected.
UNCORRECTED = "UNK"
Golds = list[list[Edit]]
# A corrector, and their correction, which is None where they could not understand the text.
AuthoredCorrection = tuple[str | None, str | None]
Corrections = dict[str, list[AuthoredCorrection]]


@dataclass(frozen=True)
class SystemOutput:
    tokens: list[str]
    closest: Golds
    # Most people could not understand it, so its closest gold is one that nothing matches.
    unclear: bool
    # Who made each closest gold, where that is known.
    correctors: list[str | None]


@dataclass(frozen=True)
class Sentence:
    id: str
    text: str
    tokens: list[str]
    references: Golds
    # By the system's name, with `@2` and so on after it for the later ranks.
    outputs: dict[str, SystemOutput]
    # The systems whose text cannot be cut into words as the source is, and so is not used.
    unsegmented: list[str]
    # Who made each reference, where that is known.
    correctors: list[str | None]


def gather_sentences(chain: Sequence[StageRecord]) -> list[Sentence]:
    """Takes a `correction` stage, and any `closest` and `review` stages after it."""
    root, stages = chain[0], {x.type: x for x in chain}
    corrections = _corrections(root, None if "closest" in stages else stages.get("review"))
    closest = _corrections(stages["closest"], stages.get("review")) if "closest" in stages else {}
    mixed = mixed_marks(x.fields["source"].split() for x in root.items if "edits" in x.private)
    return [
        _sentence(item, fields, root, corrections[item.key], closest, mixed)
        for item, fields in zip(root.items, sentences_of(root), strict=True)
    ]


def _sentence(
    item: ItemRecord,
    fields: JSON,
    root: StageRecord,
    of_source: Sequence[AuthoredCorrection],
    closest: Corrections,
    mixed: set[str],
) -> Sentence:
    tokenised = fields["tokenised"]
    source = tokens(fields["source"], tokenised)
    given, texts, unsegmented = [*item.private.get("references", [])], {}, []
    for system, by_item in root.systems.items():
        for rank, text in sorted(by_item.get(item.key, {}).items(), key=lambda x: int(x[0])):
            name = system if rank == "1" else f"{system}@{rank}"
            if tokenised and lacks_word_breaks(text, source):
                unsegmented.append(name)
            elif is_reference(system):
                given.append(text)
            else:
                texts[name] = text
    references = given_edits(item)
    retokeniser = Retokeniser(source, references, tokenised)
    written = [(None, x) for x in given] + [(by, x) for by, x in of_source if x is not None]
    correctors = [None for _ in references] + [by for by, _ in written]
    references += [extract_edits(source, retokeniser.tokens(x)) for _, x in written]

    retokeniser, outputs = Retokeniser(source, references, tokenised, mixed), {}
    for name, text in texts.items():
        output = retokeniser.tokens(text)
        answers = closest.get(output_key(item.key, fields | {"text": text}), [])
        unclear = 2 * sum(x is None for _, x in answers) > len(answers)
        usable = [(by, x) for by, x in answers if x and not unclear]
        corrections = [spelt_like(retokeniser.tokens(x), output) for _, x in usable]
        golds = [closest_edits(source, output, correction) for correction in corrections]
        outputs[name] = SystemOutput(output, golds, unclear, [by for by, _ in usable])
    others = references or [gold for output in outputs.values() for gold in output.closest]
    for name in outputs:
        if outputs[name].unclear:
            outputs[name] = replace(
                outputs[name], closest=[_unmatchable(source, others)], correctors=[None]
            )
    return Sentence(
        item.key, fields["source"], source, references, outputs, unsegmented, correctors
    )


def _unmatchable(source: Sequence[str], golds: Golds) -> list[Edit]:
    """The gold of an output that cannot be understood: all its edits are wrong.

    It misses as many edits as the shortest of the golds has, and at least one. Each of these keeps
    the source's own words, so no scorer can match it.
    """
    spans = [(edit.start, edit.end) for edit in min(golds, key=len, default=[])]
    return [
        Edit(start, end, (" ".join(source[start:end]),), UNCORRECTED)
        for start, end in spans or [(0, len(source))]
    ]


def _corrections(record: StageRecord, review: StageRecord | None) -> Corrections:
    """A reviewer's amendment replaces a correction, but is still credited to its corrector."""
    amended = _corrections(review, None) if review else {}
    found: Corrections = {}
    for item, judgements in record.by_item():
        texts = [(x.annotator, x.answer["text"]) for x in judgements if x.kind != "model"]
        found[item.key] = [
            (corrector, final)
            for corrector, text in texts
            for _, final in amended.get(review_key(item.key, text)) or [(None, text)]
        ]
    return found
