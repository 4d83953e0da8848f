"""The options that choose how the commands cluster and match answers."""

from collections.abc import Mapping
from functools import partial
from typing import Annotated, Any, TypedDict

from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import EmbeddingModel, ScoreOptions
from manyvoices.scoring.commonsense.embedding_space import CUT, THRESHOLD
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS, K, Matcher
from manyvoices.scoring.commonsense.wordnet import VARIABLE, load_wordnet
from manyvoices.text.embeddings import load_embedder

ClusteringName = Annotated[
    str | None,
    Option(
        "cluster in this way, whatever clusters there are (default agglomerative, if none)",
        choices=CLUSTERINGS,
    ),
]
MatchingName = Annotated[
    str | None,
    Option(
        "match in this way, whatever matches there are (default embeddings, if none)",
        choices=MATCHINGS,
    ),
]


class ModelOption(TypedDict, total=False):
    model: EmbeddingModel


class ClusterOptions(ModelOption, total=False):
    cut: Annotated[float, Option("the distance at which clusters stop merging", default=CUT)]
    k: Annotated[
        int, Option("the number of clusters that k-means makes", within=(1, 10_000), default=K)
    ]


class MatchOptions(ModelOption, total=False):
    threshold: Annotated[
        float, Option("the similarity that a prediction needs to a cluster", default=THRESHOLD)
    ]
    wordnet: Annotated[
        str | None,
        Option(f"WordNet's folder, such as /usr/share/wordnet (default ${VARIABLE})", "DIR"),
    ]


class PipelineOptions(ClusterOptions, MatchOptions, ScoreOptions):
    pass


def matcher(
    options: Mapping[str, Any], clustering: str | None = None, matching: str | None = None
) -> Matcher:
    """Builds the matcher. Naming a WordNet folder chooses WordNet matching, if none is chosen."""
    given = {name: options[name] for name in ("cut", "threshold", "k") if name in options}
    wordnet = partial(load_wordnet, folder := options.get("wordnet"))
    matching = matching or ("wordnet" if folder else None)
    if folder or matching == "wordnet":
        wordnet()  # Loading it now refuses a wrong folder before any work.
    embedder = partial(load_embedder, options["model"])
    return Matcher(embedder, clustering=clustering, matching=matching, wordnet=wordnet, **given)
