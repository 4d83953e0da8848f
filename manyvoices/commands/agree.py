from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Unpack

from manyvoices.agreement import interpretation, per_annotator
from manyvoices.agreement.causes import causes
from manyvoices.agreement.charts import agreement_charts, coefficient_chart
from manyvoices.agreement.coefficients import alpha_by_label, coefficients, signature_settings
from manyvoices.agreement.consensus import item_rows
from manyvoices.agreement.groups import GroupComparison, compare_groups
from manyvoices.agreement.side_tables import read_attributes
from manyvoices.agreement.tables import read_judgements
from manyvoices.agreement.variables import CodedVariable
from manyvoices.commands.files import Destination, sources_of
from manyvoices.commands.function import file_command
from manyvoices.commands.options import Option
from manyvoices.commands.shared_options import IntervalOptions, resampling_of
from manyvoices.commands.table_options import (
    LEVEL,
    Dates,
    JudgementTables,
    Order,
    PerFile,
    TableOptions,
    table_options,
)
from manyvoices.errors import listed
from manyvoices.files.source import Data, Source
from manyvoices.presentation.results import Charts, Results
from manyvoices.presentation.tables import ResultTable
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, signature

AgreementLevel = Literal["nominal", "ordinal", "interval", "ratio", "set", "span"]


class AgreeOptions(TableOptions, IntervalOptions):
    pass


@file_command
def agree(
    feedback: ProgressReporter,
    table: JudgementTables,
    *,
    level: Annotated[AgreementLevel | None, LEVEL] = None,
    order: Order = (),
    annotator_per_file: PerFile = False,
    groups: Annotated[Data | None, Option("annotator, and their attributes", "FILE")] = None,
    time: Annotated[str, Option("a column of times, for agreement over time", "COL")] = "",
    dates: Dates = None,
    details: Annotated[bool, Option("add results by label, annotator and pair")] = False,
    items: Annotated[Destination, Option("write each item's shape", "CSV")] = None,
    **options: Unpack[AgreeOptions],
) -> Results:
    """Measure agreement in a table of judgements.

    Returns Krippendorff's `alpha`, `raw_agreement`, and whichever kappas and intraclass
    correlations suit the level. `.items` is a table of each item's distribution and shape.
    `.plot()` draws the coefficients, or the chart "settling", "time" or "pairs".
    """
    draws = resampling_of(options)
    reading = table_options(
        options, level, order=order, time=time, dates=dates, annotator_per_file=annotator_per_file
    )
    sources = sources_of(table, "the table")
    coded = read_judgements(sources, reading, feedback, options["repeats"] == "all")
    if groups is not None:
        people, names = coded.codes.annotators, options["annotator"]
        attributes = read_attributes(Source.of(groups, "groups"), people, names, feedback)
        coded = replace(coded, attributes=attributes)
    overall, comparisons = coefficients(coded, draws), compare_groups(coded, draws, feedback)
    everybody = per_annotator.annotator_agreements(coded) if details else []
    results = [
        *overall,
        *_by_group(comparisons, feedback),
        *(x for _, x in per_annotator.agreement_over_time(coded, draws)),
    ]
    if details:
        results += [*alpha_by_label(coded, draws), *_details(coded, everybody, draws)]
    shapes = ResultTable(partial(item_rows, coded))
    if items:
        shapes.write(items)

    def commentary() -> Iterator[str]:
        sentences = " ".join(interpretation.interpret_agreement(coded, overall))
        yield "\n".join([sentences, *_dividing_items(coded, comparisons)])
        found = causes(coded, overall, everybody, comparisons) if details else []
        for title, signs, evidence in found:
            yield f"{title}? Signs of it: {signs}. {evidence}"

    main_chart = partial(coefficient_chart, coded, overall)
    charts: Charts = {"coefficients": main_chart, **agreement_charts(coded, draws)}
    return Results(results, charts, shapes, commentary)


def _dividing_items(coded: CodedVariable, comparisons: list[GroupComparison]) -> Iterator[str]:
    for comparison in comparisons:
        if items := [coded.codes.items[unit] for unit in comparison.dividing]:
            yield f"By {comparison.attribute}, people divide most on {listed(items)}."


def _by_group(comparisons: list[GroupComparison], feedback: ProgressReporter) -> Iterator[Result]:
    """With several attributes, each subject says which one it is about."""
    for comparison in comparisons:
        if comparison.least_p > 0.05:
            limit = f"so few annotators can give no p below {comparison.least_p:.2g}"
            feedback.note(f"By {comparison.attribute!r}, {limit}.")
        for result in comparison.results:
            subject = "=".join(filter(None, [comparison.attribute, result.subject]))
            yield replace(result, subject=subject) if len(comparisons) > 1 else result


def _details(
    coded: CodedVariable, everybody: list[per_annotator.AnnotatorAgreement], draws: Resampling
) -> Iterator[Result]:
    rows: list[tuple[str, str, float | None, int]] = []
    n = coded.codes.pairable.n
    rows += [
        ("confusion", f"{a} / {b}", share, n) for a, b, share in per_annotator.confusions(coded)
    ]
    for person in everybody:
        rows.append(("agreement_with_others", person.name, person.with_others, person.judgements))
        rows.append(("alpha_without", person.name, person.alpha_without, n))
    if pairs := per_annotator.pairwise_kappas(coded.codes):
        for a, one in enumerate(pairs.names):
            for b, other in enumerate(pairs.names[:a]):
                names = " / ".join(sorted([one, other]))
                rows.append(("pair_kappa", names, pairs.kappa[a][b], pairs.shared[a][b]))
    for measure, subject, value, size in sorted(rows, key=lambda row: row[0]):
        if value is not None:
            signed = signature(measure, signature_settings(coded), draws)
            yield Result(measure, subject, float(value), None, None, size, None, signed)
