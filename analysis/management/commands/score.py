from argparse import ArgumentParser
from types import ModuleType
from typing import Any

from analysis.management.base import add_result_options, print_results, resampling
from manyvoices.registry import Registry
from projects.commands import FileCommand

# Each is a module with HELP, add_arguments(parser) and score(options, resampling, feedback).
SCORES: Registry[ModuleType] = Registry(
    lambda method: {k: v for k, v in method.score_commands.items() if ":" not in v},
    core={
        name: f"analysis.management.score_{name}"
        for name in ("prevalence", "substitution", "metrics", "text")
    },
)


class Command(FileCommand):
    help = f"Score files: {', '.join(SCORES)}."

    kinds: tuple[str, ...] = tuple(SCORES)

    def run_from_argv(self, argv: list[str]) -> None:
        """Only the kind that is asked for is imported, as some take a second to load."""
        self.kinds = tuple(x for x in SCORES if x in argv[2:3]) or self.kinds
        super().run_from_argv(argv)

    def add_arguments(self, parser: ArgumentParser) -> None:
        kinds = parser.add_subparsers(dest="kind", required=True)
        for name in self.kinds:
            module = SCORES[name]
            subparser = kinds.add_parser(name, help=module.HELP, description=module.HELP)
            module.add_arguments(subparser)
            subparser.add_argument(
                "--per-item", action="store_true", help="add a row for each item"
            )
            add_result_options(subparser)

    def handle(self, *args: Any, **options: Any) -> None:
        module = SCORES[options["kind"]]
        with self.feedback() as feedback:
            results = module.score(options, resampling(options), feedback)
        rows = [result.as_json() for result in results]
        if options["per_item"]:
            rows = [row | {"item": None} for row in rows] + [
                result.as_json() | {"item": item, "value": value, "low": None, "high": None, "n": 1}
                for result in results
                for item, value in result.parts.items()
            ]
        print_results(self, rows, options["json"])
