"""The option that chooses how the commands compare two texts."""

from argparse import ArgumentParser

from analysis.management.base import add_model_option
from manyvoices.text.similarity import LABELS


def add_similarity_options(parser: ArgumentParser) -> None:
    about = "how two texts are compared (default %(default)s)"
    parser.add_argument("--similarity", choices=list(LABELS), default="words", help=about)
    add_model_option(parser)
