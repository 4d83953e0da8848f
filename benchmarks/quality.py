"""How well the default automatic clusters and matches agree with people's, on public data."""

import argparse
from dataclasses import replace
from pathlib import Path

from manyvoices.files.source import Source
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, mean_result
from manyvoices.scoring.commonsense.agreement import clusterer_agreement
from manyvoices.scoring.commonsense.matching import Matcher
from manyvoices.scoring.commonsense.predictions import read_predictions
from manyvoices.scoring.commonsense.protoqa import read_reference
from manyvoices.text.strings import fold


def clustering_quality(reference: Path, matcher: Matcher) -> Result:
    """The adjusted Rand index per response of automatic clusters against the file's."""
    return clusterer_agreement(
        [
            replace(question, clusterings=[*question.clusterings, matcher.cluster(question)])
            for question in read_reference(Source.open(reference), ProgressReporter())
        ]
    )


def matching_quality(reference: Path, matched: Path, matcher: Matcher) -> Result:
    """Accuracy over the distinct predictions that no person gave. A tie earns its share."""
    [predictions] = read_predictions(Source.open(matched)).values()
    credit: dict[str, float] = {}
    for question in read_reference(Source.open(reference), ProgressReporter()):
        said = set(map(fold, question.answers))
        new = {fold(x.answer): x for x in predictions[question.id] if fold(x.answer) not in said}
        once = [replace(each, count=1) for each in new.values()]
        for each in matcher.match(question, question.clusterings[0], once, "automatic"):
            key, right = f"{question.id} {fold(each.answer)}", new[fold(each.answer)].cluster
            credit[key] = credit.get(key, 0) + each.count * (each.cluster == right)
    return mean_result("accuracy", None, credit, {}, Resampling(), "There are no predictions.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds protoqa/ and cfc/")
    data, matcher = parser.parse_args().data, Matcher()
    protoqa = data / "protoqa" / "reference.jsonl"
    results = {
        "Clusters, ProtoQA": clustering_quality(protoqa, matcher),
        "Clusters, CFC a": clustering_quality(data / "cfc" / "clusters_a.jsonl", matcher),
        "Clusters, CFC b": clustering_quality(data / "cfc" / "clusters_b.jsonl", matcher),
        "Matches, ProtoQA": matching_quality(
            protoqa, protoqa.with_name("matched_predictions.csv"), matcher
        ),
    }
    for name, x in results.items():
        print(f"{name}: {x.measure} {x.value:.3f} ({x.low:.3f} to {x.high:.3f}), n = {x.n}")


if __name__ == "__main__":
    main()
