"""The options that choose how the commands cluster and match answers."""

from argparse import ArgumentParser
from collections.abc import Mapping
from functools import partial
from typing import Any

from analysis.management.base import add_model_option, finite_float
from manyvoices.scoring.commonsense.embedding_space import CUT, THRESHOLD
from manyvoices.scoring.commonsense.matching import CLUSTERINGS, MATCHINGS, K, Matcher
from manyvoices.scoring.commonsense.wordnet import VARIABLE, load_wordnet
from manyvoices.text.embeddings import load_embedder
from projects.commands import whole_number


def add_model_options(parser: ArgumentParser, *steps: str) -> None:
    add_model_option(parser)
    if "cluster" in steps:
        about = "the distance at which clusters stop merging (default %(default)s)"
        parser.add_argument("--cut", type=finite_float, default=CUT, help=about)
        about = "the number of clusters that k-means makes (default %(default)s)"
        parser.add_argument("--k", type=whole_number(1, 10_000), default=K, help=about)
    if "match" in steps:
        about = "the similarity that a prediction needs to a cluster (default %(default)s)"
        parser.add_argument("--threshold", type=finite_float, default=THRESHOLD, help=about)
        about = f"WordNet's folder, such as /usr/share/wordnet (default ${VARIABLE})"
        parser.add_argument("--wordnet", metavar="DIR", help=about)


def add_pipeline_options(parser: ArgumentParser, *steps: str) -> None:
    add_model_options(parser, *steps)
    if "cluster" in steps:
        about = "cluster in this way, whatever clusters there are (default agglomerative, if none)"
        parser.add_argument("--clustering", choices=list(CLUSTERINGS), help=about)
    if "match" in steps:
        about = "match in this way, whatever matches there are (default embeddings, if none)"
        parser.add_argument("--matching", choices=list(MATCHINGS), help=about)


def matcher(options: Mapping[str, Any]) -> Matcher:
    """Builds the matcher. Naming a WordNet folder chooses WordNet matching, if none is chosen."""
    names = ("cut", "threshold", "k", "clustering", "matching")
    given = {name: options[name] for name in names if name in options}
    wordnet = partial(load_wordnet, options.get("wordnet"))
    if options.get("wordnet") and "matching" in given:
        given["matching"] = given["matching"] or "wordnet"
    if options.get("wordnet") or given.get("matching") == "wordnet":
        wordnet()  # Loading it now refuses a wrong folder before any work.
    return Matcher(partial(load_embedder, options["model"]), wordnet=wordnet, **given)
