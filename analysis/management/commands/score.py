from argparse import ArgumentParser
from typing import Any

from analysis.management import (
    score_clusters,
    score_corrections,
    score_distribution,
    score_presence,
    score_pyramid,
    score_ratings,
)
from analysis.management.base import add_result_options, print_results, resampling
from projects.commands import FileCommand

# Each module has HELP, add_arguments(parser) and score(options, resampling, feedback).
SCORES = {
    "distribution": score_distribution,
    "clusters": score_clusters,
    "ratings": score_ratings,
    "pyramid": score_pyramid,
    "presence": score_presence,
    "corrections": score_corrections,
}


class Command(FileCommand):
    help = f"Score files: {', '.join(SCORES)}."

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        for name, module in SCORES.items():
            own = kinds.add_parser(name, help=module.HELP, description=module.HELP)
            module.add_arguments(own)
            own.add_argument("--per-item", action="store_true", help="add a row for each item")
            add_result_options(own)

    def handle(self, *args: Any, **options: Any) -> None:
        with self.feedback() as feedback:
            results = SCORES[options["kind"]].score(options, resampling(options), feedback)
        rows = [result.as_json() for result in results]
        if options["per_item"]:
            rows = [row | {"item": None} for row in rows] + [
                result.as_json() | {"item": item, "value": value, "low": None, "high": None, "n": 1}
                for result in results
                for item, value in result.parts.items()
            ]
        print_results(self, rows, options["json"])
