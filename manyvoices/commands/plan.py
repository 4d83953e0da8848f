from typing import Annotated, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import IntervalOptions
from manyvoices.inference.sample_size import sample_size_results
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter


@file_command
def plan(
    feedback: ProgressReporter,
    categories: Annotated[int, Option("how many different answers", "K", required_flag=True)],
    *,
    epsilon: Annotated[float, Option("the KL allowed")] = 0.2,
    delta: Annotated[float, Option("the risk of more")] = 0.05,
    items: Annotated[int, Option("how many items", "N", within=(1, 10**9))] = 1,
    seconds: Annotated[float | None, Option("for one task")] = None,
    hourly: Annotated[float | None, Option("the pay for an hour")] = None,
    fee: Annotated[float, Option("the platform's, in percent")] = 0,
    **options: Unpack[IntervalOptions],
) -> Results:
    """Work out how many answers an item needs, and what they will cost.

    Returns `answers_needed` for each item, the `judgements` in all and, given the `seconds` and
    the `hourly` pay, their `cost`. Nothing in it is random.
    """
    return Results(sample_size_results(categories, epsilon, delta, items, seconds, hourly, fee))
