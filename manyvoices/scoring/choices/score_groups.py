from collections import Counter
from collections.abc import Iterable
from functools import partial
from typing import Annotated, Unpack

from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import (
    ADD_ROWS,
    Pairs,
    ScoreOptions,
    resampling_of,
)
from manyvoices.errors import quoted, suggestion
from manyvoices.files.source import Data, Source
from manyvoices.inference.common_items import common_items
from manyvoices.inference.paired_tests import paired_comparisons
from manyvoices.presentation.results import Results
from manyvoices.progress import ProgressReporter
from manyvoices.results import Result
from manyvoices.scoring.choices.charts import GROUPS_CHART
from manyvoices.scoring.choices.grouped import GroupScorer, yes_among
from manyvoices.scoring.choices.tables import normalise_answer, read_predictions
from manyvoices.text.strings import counted

# With more distinct gold answers than this, each item probably has options of its own.
MOST_SHARED = 10


@file_command
def groups(
    feedback: ProgressReporter,
    table: Annotated[Data, Option("group, gold, prediction, and optionally system")],
    *,
    min_size: Annotated[
        int,
        Option("leave out groups with fewer items; 2 for the paired score", "N", within=(1, 10**9)),
    ] = 1,
    positive: Annotated[
        str | None,
        Option(
            "the answer to take F1 on (default yes or true, where the golds are of that kind)",
            "LABEL",
        ),
    ] = None,
    choices: Annotated[
        int | None,
        Option(
            "how many options an item has, for chance (default the number of different golds)",
            "K",
            within=(2, 10**9),
        ),
    ] = None,
    pairs: Pairs = False,
    **options: Unpack[ScoreOptions],
) -> Results:
    """Accuracy on groups of items, such as twins, which count only if all are right.

    Returns `group_accuracy`, `item_accuracy` and `positive_f1` for each system, and chance as
    the `…_baseline` of each.
    """
    resampling = resampling_of(options)
    systems = read_predictions(source := Source.of(table), feedback)
    golds = {
        name: {key: sorted(gold for gold, _ in rows) for key, rows in own.items()}
        for name, own in systems.items()
    }
    labels = {x for own in golds.values() for group in own.values() for x in group}
    yes = yes_among(labels) if positive is None else normalise_answer(positive)
    if positive is not None and yes not in labels:
        hint = suggestion(yes or "", labels)
        raise source.error(f"no gold is {quoted(positive)} (--positive). {hint}")
    if len(labels) > MOST_SHARED and not choices:
        feedback.note(
            f"Chance is a guess among all {len(labels):,} golds. If an item has fewer options, "
            "give their number with --choices."
        )
    if small := {x for own in golds.values() for x, group in own.items() if len(group) < min_size}:
        feedback.note(f"Left out {counted(len(small), 'group')} of fewer than {min_size:,} items.")

    scorer = GroupScorer(choices or max(len(labels), 2), yes, min_size, resampling)
    # A system lacks a group if another has more rows for it: the missing twin may be the hard one.
    sizes = Counter[str]()
    for own in golds.values():
        sizes |= Counter({key: len(group) for key, group in own.items()})
    complete_groups = {
        name or "": [key for key, group in own.items() if len(group) == sizes[key] >= min_size]
        for name, own in golds.items()
    }
    common = common_items(complete_groups, "group")
    common.note(feedback, ADD_ROWS)

    def scores(name: str | None, keys: Iterable[str]) -> list[Result]:
        own = systems[name]
        return scorer.scores(
            {x: [(gold, {predicted: 1}) for gold, predicted in own[x]] for x in keys}, name
        )

    scored = [
        common.results(
            name or "",
            scores(name, complete_groups[name or ""]),
            partial(scores, name, common.items),
        )
        for name in systems
    ]
    golds = {
        name: {key: own[key] for key in common.items}
        for name, own in golds.items()
        if common.items <= set(complete_groups[name or ""])
    }
    first, *others = golds.values()
    if any(own != first for own in others):
        feedback.note("The systems' golds differ, so each has a baseline of its own.")
    else:
        golds = {None: first}
    results = [x for own in scored for x in own]
    results += [
        x.stamped(common.stamp) for name, own in golds.items() for x in scorer.chance(own, name)
    ]
    # The paired test gives every group the same weight, so it does not suit accuracy on items.
    for measure in ("group_accuracy", "positive_f1") if pairs else ():
        tests = paired_comparisons([x for x in results if x.measure == measure], resampling)
        results += [x for pair in tests for x in pair.results]
    return Results(results, {"group_accuracy": GROUPS_CHART})
