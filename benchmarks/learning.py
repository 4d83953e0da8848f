"""How well the classifier learns, and whether its picks beat random ones, on public text.

The texts are people's answers in ProtoQA. An answer's codes are the questions that it was given
to, and each code is described by its question alone.
"""

import argparse
from pathlib import Path

import numpy as np

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.text.embeddings import load_embedder
from manyvoices.text.strings import fold
from methods.codebooks.classifier.model import THRESHOLD, Classifier, Matrix, informative_rows

SPLITS, TESTED, FIRST, FURTHER = 20, 400, 50, 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds protoqa/")
    parser.add_argument("--full", action="store_true", help="MiniLM in place of its 8-bit form")
    options = parser.parse_args()
    reference = options.data / "protoqa" / "reference.jsonl"
    questions = read_reference(Source.open(reference), ProgressReporter())
    given = [set(map(fold, question.answers)) for question in questions]
    texts = np.array(sorted(set().union(*given)))
    truth = np.array([[text in answers for answers in given] for text in texts])
    embed = load_embedder(quantised=not options.full)
    vectors, described = embed(texts.tolist()), embed([question.text for question in questions])

    def chances(known: list[int], asked: list[int]) -> Matrix:
        shares = np.vstack([truth[known], np.eye(len(questions))], dtype=np.float32)
        trained = Classifier.train(np.vstack([vectors[known], described]), shares, [*texts[known]])
        return trained.predict(vectors[asked], [*texts[asked]], multiple=True)

    def f1(known: list[int], tested: list[int]) -> float:
        said, right = chances(known, tested) >= THRESHOLD, truth[tested]
        return float(2 * (said & right).sum() / (said.sum() + right.sum()))

    scores = []
    for seed in range(SPLITS):
        order = np.random.default_rng(seed).permutation(len(texts)).tolist()
        tested, first, pool = order[:TESTED], order[TESTED:][:FIRST], order[TESTED + FIRST :]
        picked = [pool[x] for x in informative_rows(vectors[pool], chances(first, pool), FURTHER)]
        trials: list[list[int]] = [[], first, first + pool[:FURTHER], first + picked, first + pool]
        scores.append([f1(known, tested) for known in trials])

    print(embed.name)
    print(f"{len(texts):,} texts, {len(questions)} codes; micro F1 over {SPLITS} splits")
    names = (
        "none",
        FIRST,
        f"and {FURTHER} at random",
        f"and {FURTHER} picked",
        len(texts) - TESTED,
    )
    for name, mean in zip(names, np.mean(scores, axis=0), strict=True):
        print(f"Items coded: {name}: {mean:.3f}")
    gains = [picked - random for _, _, random, picked, _ in scores]
    print(f"Picking gains {np.mean(gains):+.3f}, and wins {sum(x > 0 for x in gains)} of {SPLITS}")


if __name__ == "__main__":
    main()
