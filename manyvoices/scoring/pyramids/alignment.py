"""ROUGE-1 and BERTScore as alignments of tokens, and how much of one joins the same content unit.

After Deutsch and Roth (2021).
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from manyvoices.inference.judged_values import (
    JudgedValue,
    also_needing,
    average,
    given_by,
    judged_mean,
)
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result
from manyvoices.text import segmentation
from manyvoices.text.segmentation import Stretch
from manyvoices.text.similarity import words
from manyvoices.text_metrics.bertscore import Encoder

TITLES = {"rouge1": "ROUGE-1", "bertscore": "BERTScore"}
NO_SPANS = "It needs units that are marked word by word, in the references and in a summary."
NO_LINKS = "No summary has a word in common with a reference."
# Where a unit is expressed: start, end and the unit's number.
Spans = Sequence[Sequence[int]]


@dataclass(frozen=True)
class MarkedSummary:
    text: str
    spans: Spans
    # Who marked a summary, if that is known.
    marker: str | None = None

    def units(self, place: Sequence[int]) -> set[int]:
        """Returns the units that cover any part of the token at this place."""
        return {unit for start, end, unit in self.spans if start < place[1] and place[0] < end}

    @cached_property
    def by_word(self) -> dict[str, list[Stretch]]:
        found = defaultdict(list)
        for start, end in word_places(self.text):
            for word in words(self.text[start:end]):
                found[word].append((start, end))
        return found


class TokenLink(NamedTuple):
    reference: Stretch
    # At (0, 0) if BERTScore's best match is a mark that the model puts around the text.
    summary: Stretch
    weight: float


# Links the tokens of a reference to those of a summary.
Align = Callable[[MarkedSummary, MarkedSummary], list[TokenLink]]


@dataclass(frozen=True)
class AlignedDocument:
    key: str
    references: Sequence[MarkedSummary]
    # For each system, its summary as each marker marked it.
    summaries: Sequence[Sequence[MarkedSummary]]
    # Who marked the references, if that is known.
    builder: str | None = None

    @property
    def has_spans(self) -> bool:
        return any(x.spans for x in self.references) and any(self.summaries)


def word_places(text: str) -> list[Stretch]:
    return segmentation.words(text.replace("_", " "))


def rouge_links(reference: MarkedSummary, summary: MarkedSummary) -> list[TokenLink]:
    """Links equal words one to one. Repeated words are paired so as to join the most units."""
    links = []
    for word, wanted in reference.by_word.items():
        given = summary.by_word.get(word, [])
        pairs: Iterable[tuple[int, int]] = [(0, 0)] if given else []
        if given and len(wanted) + len(given) > 2:
            from scipy.optimize import linear_sum_assignment

            theirs = list(map(summary.units, given))
            same = [[bool(x & y) for y in theirs] for x in map(reference.units, wanted)]
            pairs = zip(*linear_sum_assignment(same, maximize=True), strict=True)
        links += [TokenLink(wanted[a], given[b], 1) for a, b in pairs]
    return sorted(links)


def bertscore_links(
    encode: Encoder, references: Sequence[str], summaries: Sequence[str]
) -> dict[tuple[str, str], list[TokenLink]]:
    """Links each token of a reference to its nearest, as in recall, for every pair of texts."""
    links, encoded = {}, encode(references)
    for summary, own in zip(summaries, encode(summaries), strict=True):
        for reference, other in zip(references, encoded, strict=True):
            near = other.vectors @ own.vectors.T
            links[reference, summary] = [
                TokenLink(
                    other.places[n], own.places[near[n].argmax()], max(float(near[n].max()), 0)
                )
                for n in (other.own if own.own else ())
            ]
    return links


def is_same(link: TokenLink, reference: MarkedSummary, summary: MarkedSummary) -> bool:
    return bool(reference.units(link.reference) & summary.units(link.summary))


def share(
    references: Sequence[MarkedSummary], summary: MarkedSummary, align: Align
) -> float | None:
    """Returns the share of the links' weight that joins the same unit, or None with no links."""
    links = [
        (x.weight, is_same(x, own, summary)) for own in references for x in align(own, summary)
    ]
    total = sum(weight for weight, _ in links)
    return sum(weight for weight, same in links if same) / total if total else None


def document_share(document: AlignedDocument, align: Align) -> JudgedValue | None:
    """Averages the share over markers, and then over systems."""

    def marked_share(summary: MarkedSummary) -> JudgedValue | None:
        value = share(document.references, summary, align)
        return None if value is None else given_by(value, summary.marker)

    found = _mean(_mean(map(marked_share, own)) for own in document.summaries)
    return found and also_needing(found, document.builder)


def same_unit(
    metric: str,
    shares: Sequence[tuple[str, JudgedValue | None]],
    settings: Mapping[str, object],
    resampling: Resampling,
) -> Result:
    """Averages (document, share) pairs. A document with several pyramids comes once for each."""
    by_document = defaultdict(list)
    for key, value in shares:
        if value is not None:
            by_document[key].append(value)
    parts, reason = (
        {key: average(x) for key, x in by_document.items()},
        NO_LINKS if shares else NO_SPANS,
    )
    return judged_mean(f"{metric}_same_unit", None, parts, settings, resampling, reason)


def rouge_result(documents: Iterable[AlignedDocument], resampling: Resampling) -> Result:
    shares = [(x.key, document_share(x, rouge_links)) for x in documents if x.has_spans]
    return same_unit("rouge1", shares, {"pairing": "best"}, resampling)


def bertscore_result(
    documents: Sequence[AlignedDocument],
    encode: Encoder,
    resampling: Resampling,
    feedback: ProgressReporter,
) -> Result:
    shares = []
    for done, document in enumerate(documents, 1):
        if document.has_spans:
            align = looking_up(bertscore_links(encode, *texts_of(document)))
            shares.append((document.key, document_share(document, align)))
        feedback.progress("Aligning with BERTScore", done, len(documents))
    return same_unit("bertscore", shares, encode.settings, resampling)


def texts_of(document: AlignedDocument) -> tuple[list[str], list[str]]:
    """Returns the document's references and its marked summaries."""
    summaries = sorted({x.text for own in document.summaries for x in own})
    return [x.text for x in document.references], summaries


def looking_up(links: Mapping[tuple[str, str], list[TokenLink]]) -> Align:
    return lambda reference, summary: links[reference.text, summary.text]


def _mean(values: Iterable[JudgedValue | None]) -> JudgedValue | None:
    known = [x for x in values if x is not None]
    return average(known) if known else None
