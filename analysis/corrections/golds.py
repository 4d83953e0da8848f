"""A chain's sentences, each with its references, its outputs and their closest golds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from annotation.corrections.edits import Edit, extract
from annotation.corrections.files import given_edits, is_reference
from annotation.corrections.tokens import tokens
from annotation.records import StageRecord
from annotation.tasktypes.closest import output_key, sentences_of
from annotation.tasktypes.review import review_key

Golds = list[list[Edit]]
# By item, each person's correction, or None where they could not understand it.
Corrections = dict[str, list[str | None]]


@dataclass(frozen=True)
class Output:
    tokens: list[str]
    closest: Golds
    # Most people could not understand it, so it has no closest gold.
    unclear: bool


@dataclass(frozen=True)
class Sentence:
    id: str
    text: str
    tokens: list[str]
    references: Golds
    # By the system's name, with `@2` and so on after it for the later ranks.
    outputs: dict[str, Output]


def gather(chain: Sequence[StageRecord]) -> list[Sentence]:
    """From a `correction` stage, and any `closest` and `review` stages after it."""
    root, found = chain[0], {x.type: x for x in chain}
    made = _corrections(root, None if "closest" in found else found.get("review"))
    closest = _corrections(found["closest"], found.get("review")) if "closest" in found else {}
    sentences = []
    for item, fields in zip(root.items, sentences_of(root), strict=True):
        cut, given, outputs = fields["tokenised"], [*item.private.get("references", [])], {}
        source = tokens(fields["source"], cut)
        for system, own in root.systems.items():
            for rank, text in sorted(own.get(item.key, {}).items(), key=lambda x: int(x[0])):
                if is_reference(system):
                    given.append(text)
                    continue
                said = closest.get(output_key(item.key, fields | {"text": text}), [])
                unclear = 2 * said.count(None) > len(said)
                golds = [] if unclear else _golds(source, said, cut)
                name = system if rank == "1" else f"{system}@{rank}"
                outputs[name] = Output(tokens(text, cut), golds, unclear)
        references = given_edits(item) + _golds(source, [*given, *made[item.key]], cut)
        sentences.append(Sentence(item.key, fields["source"], source, references, outputs))
    return sentences


def scored_by_run(sentences: Sequence[Sentence]) -> Mapping[str, list[Sentence]]:
    """For each system and rank, the sentences that have every kind of gold that it has at all.

    So its scores against references and against closest golds are on the same sentences.
    """
    runs: dict[str, list[Sentence]] = {}
    for sentence in sentences:
        for name in sentence.outputs:
            runs.setdefault(name, []).append(sentence)
    for name, own in runs.items():
        corrected = [x for x in own if x.outputs[name].closest]
        runs[name] = [x for x in corrected or own if x.references] or corrected
    return runs


def _golds(source: list[str], texts: Sequence[str | None], tokenised: bool) -> Golds:
    return [extract(source, tokens(x, tokenised)) for x in texts if x is not None]


def _corrections(record: StageRecord, review: StageRecord | None) -> Corrections:
    """What a reviewer made of a correction takes its place."""
    amended = _corrections(review, None) if review else {}
    found: Corrections = {}
    for item, judgements in record.by_item():
        texts = [x.answer["text"] for x in judgements if x.kind != "model"]
        found[item.key] = [y for x in texts for y in amended.get(review_key(item.key, x)) or [x]]
    return found
