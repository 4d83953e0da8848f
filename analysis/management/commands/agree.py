from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from analysis.management.base import add_result_options, print_results, resampling
from analysis.management.table_options import add_table_options, table_layout
from manyvoices.agreement import interpretation, per_annotator
from manyvoices.agreement.causes import causes
from manyvoices.agreement.coefficients import alpha_by_label, coefficients, signature_settings
from manyvoices.agreement.consensus import item_rows
from manyvoices.agreement.groups import GroupComparison, compare_groups
from manyvoices.agreement.side_tables import read_keyed
from manyvoices.agreement.tables import read_judgements
from manyvoices.agreement.variables import CodedVariable
from manyvoices.errors import listed
from manyvoices.files.source import Source
from manyvoices.files.writers import write_csv
from manyvoices.progress import ProgressReporter
from manyvoices.results import Resampling, Result, signature
from manyvoices.text.strings import fold
from projects.commands import FileCommand


class Command(FileCommand):
    help = "Measure agreement in a table of judgements."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("table", help="the columns item, annotator and label")
        add_table_options(parser, "nominal", "ordinal", "interval", "ratio", "set", "span")
        parser.add_argument("--order", metavar="A,B,…", help="labels that are words, lowest first")
        parser.add_argument("--groups", metavar="FILE", help="annotator, and their attributes")
        parser.add_argument("--time", metavar="COL", help="for agreement over time")
        parser.add_argument("--details", action="store_true", help="by label, annotator and pair")
        parser.add_argument("--items", type=Path, metavar="CSV", help="write each item's shape")
        add_result_options(parser)

    def handle(self, *args: Any, **options: Any) -> None:
        draws = resampling(options)
        with self.feedback() as feedback:
            coded = read_judgements(Source.open(options["table"]), table_layout(options), feedback)
            if options["groups"]:
                coded = _with_groups(coded, Source.open(options["groups"]), options["annotator"])
            overall, groups = coefficients(coded, draws), compare_groups(coded, draws, feedback)
            everybody = per_annotator.annotator_agreements(coded) if options["details"] else []
            results = [
                *overall,
                *_by_group(groups, feedback),
                *(x for _, x in per_annotator.agreement_over_time(coded, draws)),
            ]
            if options["details"]:
                results += [*alpha_by_label(coded, draws), *_details(coded, everybody, draws)]
            if options["items"]:
                write_csv(options["items"], item_rows(coded))
        print_results(self, [result.as_json() for result in results], options["json"])
        if not options["json"]:
            self.stdout.write("\n" + " ".join(interpretation.interpret_agreement(coded, overall)))
            for comparison in groups:
                if items := [coded.codes.items[unit] for unit in comparison.dividing]:
                    self.stdout.write(
                        f"By {comparison.attribute}, people divide most on {listed(items)}."
                    )
            found = causes(coded, overall, everybody, groups) if options["details"] else []
            for title, signs, evidence in found:
                self.stdout.write(f"\n{title}? Signs of it: {signs}. {evidence}")


def _with_groups(coded: CodedVariable, source: Source, column: str) -> CodedVariable:
    attributes = read_keyed(source, fold(column), "annotator")
    if not attributes.keys() & set(coded.codes.annotators):
        theirs, ours = listed(attributes, 3), listed(coded.codes.annotators, 3)
        raise source.error(f"none of its annotators ({theirs}) is in the table ({ours}).")
    return replace(coded, attributes=attributes)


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
