"""How well automatic pipelines track people's scores on public data, and on unseen questions."""

import argparse
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from statistics import fmean

import numpy as np

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, mean_result
from manyvoices.scoring.commonsense.answer_pool import SAMPLERS
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.predictions import read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.scoring.commonsense.questions import WRONG, Prediction, Predictions, Question
from manyvoices.scoring.commonsense.validation import DEFAULT, EXACT, pipelines, validate
from manyvoices.scoring.commonsense.wordnet import load_wordnet
from manyvoices.text.embeddings import Embedder, Vectors, load_embedder
from manyvoices.text.strings import fold

Data = tuple[Sequence[Question], Mapping[str, Predictions]]

CUTS, THRESHOLDS = (0.7, 0.8, 0.9, 1.0), (0.15, 0.25, 0.35, 0.45, 0.55)
HALVINGS = 200


def protoqa(data: Path) -> Data:
    questions = read_reference(Source.open(data / "protoqa/reference.jsonl"), ProgressReporter())
    return questions, read_predictions(Source.open(data / "protoqa/matched_predictions.csv"))


def held_out(reference: Path) -> Data:
    """A third of people's answers stand in for a system's, matched where people clustered them."""
    questions, given = [], {}
    for question in read_reference(Source.open(reference), ProgressReporter()):
        answers, [clustering] = list(Counter(question.answers).elements()), question.clusterings
        Random(question.id).shuffle(answers)
        apart, kept = answers[: len(answers) // 3], Counter(answers[len(answers) // 3 :])
        left = [
            replace(x, answers=[y for y in x.answers if y in kept]) for x in clustering.clusters
        ]
        smaller = replace(clustering, clusters=[x for x in left if x.answers])
        questions.append(replace(question, raw=kept, clusterings=[smaller]))
        homes = {x: key for x, key in clustering.placement.items() if key in smaller.keys}
        given[question.id] = [Prediction(x, 1, homes.get(fold(x), WRONG)) for x in apart]
    return questions, {"held out": given}


def default_pipeline(data: Data, matcher: Matcher, seed: int = 0) -> list[Result]:
    """Its correlation under each sampler."""
    return validate(*data, [DEFAULT], matcher, Resampling(seed=seed), ProgressReporter())[
        : len(SAMPLERS)
    ]


def unseen(data: Data, matcher: Matcher) -> list[Result]:
    """Each question's mean, over halvings, under the cut and threshold best on the other half."""
    grid = [
        default_pipeline(data, replace(matcher, cut=cut, threshold=threshold))
        for cut, threshold in product(CUTS, THRESHOLDS)
    ]
    ids, random = list(grid[0][0].parts), np.random.default_rng(0)
    # Settings × samplers × questions.
    values = np.array([[[x.parts[key] for key in ids] for x in row] for row in grid])
    total = np.zeros(values.shape[1:])
    for _ in range(HALVINGS):
        halves = np.array_split(random.permutation(len(ids)), 2)
        for chosen_on, reported in (halves, halves[::-1]):
            best = values[:, :, chosen_on].mean(axis=(1, 2)).argmax()
            total[:, reported] += values[best][:, reported] / HALVINGS
    return [
        mean_result(x.measure, x.subject, dict(zip(ids, row, strict=True)), {}, Resampling(), "")
        for x, row in zip(grid[0], total, strict=True)
    ]


def remembering(embedder: Embedder) -> Embedder:
    known: dict[str, Vectors] = {}

    def encode(texts: list[str]) -> Vectors:
        if new := [text for text in texts if text not in known]:
            known.update(zip(new, embedder.encode(new), strict=True))
        return np.array([known[text] for text in texts])

    return Embedder(embedder.name, encode)


def show(heading: str, results: Sequence[Result]) -> None:
    print(f"\n{heading}")
    for x in (x for x in results if x.value is not None):
        print(f"  {x.measure} {x.subject}: {x.value:.3f} ({x.low:.3f} to {x.high:.3f}), n = {x.n}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds protoqa/ and cfc/")
    parser.add_argument("--wordnet", default="/usr/share/wordnet")
    options, embedder = parser.parse_args(), remembering(load_embedder())
    matcher = Matcher(lambda: embedder, wordnet=partial(load_wordnet, options.wordnet))
    sets = {"ProtoQA": protoqa(options.data)}
    sets |= {f"CFC {x}": held_out(options.data / f"cfc/clusters_{x}.jsonl") for x in "ab"}
    for name, data in sets.items():
        show(name, validate(*data, pipelines(), matcher, Resampling(), ProgressReporter()))
    show("ProtoQA, settings chosen on other questions", unseen(sets["ProtoQA"], matcher))
    given = *sets["ProtoQA"], [DEFAULT, EXACT], matcher, Resampling(), ProgressReporter()
    show("ProtoQA, centred on the whole pool", validate(*given, around_pool=True))
    print("\nProtoQA, the default pipeline under ten seeds")
    seeds = [default_pipeline(sets["ProtoQA"], matcher, seed) for seed in range(10)]
    for results in zip(*seeds, strict=True):
        values = [x.value for x in results if x.value is not None]
        print(
            f"  {results[0].measure}: {fmean(values):.3f}, {min(values):.3f} to {max(values):.3f}"
        )


if __name__ == "__main__":
    main()
