"""BLEU and chrF from 0 to 100, by sacreBLEU (Post, 2018), for each candidate and a corpus."""

from collections.abc import Sequence
from itertools import chain
from unicodedata import is_normalized

import numpy as np
import regex
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from manyvoices.progress import ProgressReporter
from manyvoices.text.segmentation import UNSPACED
from manyvoices.text_metrics.scores import CandidateScores, CorpusScore, References, by_references


def bleu(
    candidates: Sequence[str],
    references: References,
    feedback: ProgressReporter,
    model: str | None = None,
) -> list[CandidateScores]:
    cut = tokenizer(references)
    each, corpus = (BLEU(tokenize=cut, force=True, effective_order=x) for x in (True, False))
    return [_scored("BLEU", each, corpus, candidates, references, feedback)]


def chrf(
    candidates: Sequence[str],
    references: References,
    feedback: ProgressReporter,
    model: str | None = None,
) -> list[CandidateScores]:
    return [_scored("chrF", CHRF(), CHRF(), candidates, references, feedback)]


def tokenizer(references: References) -> str:
    """Chooses a tokenizer by script, as the default takes a text with no spaces for one word."""
    text = "".join({x for own in references for x in own})

    def count(pattern: str) -> int:
        return regex.subn(pattern, "", text)[1]

    if (unspaced := count(UNSPACED)) * 10 <= count(r"\p{L}"):
        return "13a"
    return "zh" if count(r"\p{Han}") > 0.95 * unspaced else "char"


def _scored(
    title: str,
    each: Metric,
    corpus: Metric,
    candidates: Sequence[str],
    references: References,
    feedback: ProgressReporter,
) -> CandidateScores:
    """Uses the same counts per segment as sacreBLEU's own bootstrap."""
    if not all(is_normalized("NFC", x) for x in chain(candidates, *references)):
        feedback.note(
            "Some texts are not in Unicode's form NFC. BLEU and chrF compare them as they are, so "
            "letters that look the same may not match."
        )
    values, counted, sizes = np.full(len(candidates), np.nan), {}, set()
    for texts, rows in by_references(references, title, feedback):
        sizes.add(len(texts))
        (wanted,) = each._cache_references([[x] for x in texts])
        for row in rows:
            given = each._preprocess_segment(candidates[row])
            counted[row] = each._compute_segment_statistics(given, wanted)
            values[row] = each._compute_score_from_stats(counted[row]).score
    counts = np.zeros((len(candidates), max(map(len, counted.values()), default=0)))
    for row, own in counted.items():
        counts[row] = own
    each.num_refs = corpus.num_refs = sizes.pop() if len(sizes) == 1 else -1
    pooled = CorpusScore(
        counts, lambda x: corpus._compute_score_from_stats(x.tolist()).score, _signature(corpus)
    )
    return CandidateScores(
        title.lower(), title, values, _signature(each), pooled=pooled, bounds=(0, 100)
    )


def _signature(metric: Metric) -> dict[str, object]:
    """Returns sacreBLEU's signature, with its `version` renamed so as not to clash with ours."""
    parts = (x.split(":", 1) for x in metric.get_signature().format().split("|"))
    return {"sacrebleu" if name == "version" else name: value for name, value in parts}
