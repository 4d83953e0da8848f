"""The sample size planner's figures as results, for the command and the study builder."""

from manyvoices.errors import InputError
from manyvoices.results import Result
from manyvoices.stats.sample_size import cost, sample_sizes
from manyvoices.version import VERSION


def sample_size_results(
    categories: int,
    epsilon: float,
    delta: float,
    items: int = 1,
    seconds: float | None = None,
    hourly: float | None = None,
    fee: float = 0,
) -> list[Result]:
    sizes = sample_sizes(categories, epsilon, delta)
    values: dict[str, float] = {"answers_needed": sizes.answers_needed}
    values |= {f"answers_{name}": answers for name, answers in vars(sizes).items()}
    values["judgements"] = judgements = sizes.answers_needed * items
    if (seconds is None) != (hourly is None) or not all(
        0 <= (x or 0) < 1e12 for x in (seconds, hourly, fee)
    ):
        raise InputError("a cost needs both seconds and hourly, and no number below 0.")
    settings = {"categories": categories, "epsilon": epsilon, "delta": delta}
    if seconds is not None and hourly is not None:
        values["cost"] = cost(judgements, seconds, hourly, fee)
        settings |= {"seconds": seconds, "hourly": hourly, "fee": fee}
    signature = "|".join(
        ["plan", *(f"{k}:{v:g}" for k, v in settings.items()), f"version:{VERSION}"]
    )
    return [
        Result(name, None, value, None, None, items, None, signature)
        for name, value in values.items()
    ]
