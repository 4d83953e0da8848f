from argparse import ArgumentParser
from typing import Any

from analysis.management.base import add_result_options, finite_float, print_results
from manyvoices.inference.sample_size import sample_size_results
from projects.commands import FileCommand, whole_number

OPTIONS = ("categories", "epsilon", "delta", "items", "seconds", "hourly", "fee")


class Command(FileCommand):
    help = "Work out how many answers an item needs, and what they will cost."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--categories", type=int, required=True, metavar="K")
        parser.add_argument(
            "--epsilon", type=finite_float, default=0.2, help="the KL allowed (0.2)"
        )
        parser.add_argument(
            "--delta", type=finite_float, default=0.05, help="the risk of more (0.05)"
        )
        parser.add_argument("--items", type=whole_number(1, 10**9), default=1, metavar="N")
        parser.add_argument("--seconds", type=finite_float, help="for one task")
        parser.add_argument("--hourly", type=finite_float, help="the pay for an hour")
        parser.add_argument(
            "--fee", type=finite_float, default=0, help="the platform's, in percent"
        )
        add_result_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        results = sample_size_results(*(options[name] for name in OPTIONS))
        print_results(self, [result.as_json() for result in results], options["json"])
