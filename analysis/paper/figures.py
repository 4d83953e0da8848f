"""Chooses a stage's figures, none of which shows a single item or person. Imports no Django."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from analysis import charts
from analysis.paper.captions import Caption, Captions
from analysis.paper.measures import SELECTED, may_rest_on_models, setting
from analysis.paper.sources import PaperSources
from analysis.report.pipeline import AGREEMENT
from manyvoices.records import JSON
from manyvoices.results import Result
from methods.codebooks.report import scores

# More would not fit on a page.
MOST_ROWS, MOST_MAPPED = 30, 12
# The bars of other questions are of what people wrote or marked, or are no shares.
CLOSED = ("choice", "choices", "scale", "number")
INTERVALS, BAND = "Bars are 95% intervals.", "The band is a 95% interval."
# Its kind, its question, the title and the rest of its caption, and its description.
Chosen = Iterator[tuple[str, str, list[str], JSON]]


@dataclass(frozen=True)
class Figure:
    name: str
    caption: Caption
    # By format.
    files: dict[str, bytes]


def figures(material: PaperSources, stage: str, captions: Captions) -> Iterator[Figure]:
    for section in (x for x in material.analysis.sections if x["key"] == stage):
        for kind, question, said, chart in _chosen(material, section):
            for part in chart.keys() & {"rows", "bars"}:
                if len(chart[part]) > MOST_ROWS:
                    said = [*said, f"It shows the first {MOST_ROWS} of {len(chart[part]):,}."]
                    chart = chart | {part: chart[part][:MOST_ROWS]}
            if chart["kind"] == "map" and len(names := chart["names"]) > MOST_MAPPED:
                said = [*said, f"It shows the first {MOST_MAPPED}."]
                values = [row[:MOST_MAPPED] for row in chart["values"][:MOST_MAPPED]]
                chart = chart | {"names": names[:MOST_MAPPED], "values": values}
            if not _has_intervals(chart):
                said = [x for x in said if x not in (INTERVALS, BAND)]
            results = (x for x in material.analysis.results if x["stage"] == stage)
            # The figure of versions is a model's F1, unlike the table of that name.
            modelled = kind == "versions" or may_rest_on_models(kind, results)
            origin = captions.origin(stage, modelled)
            yield Figure(
                captions.name(stage, kind, question),
                captions.caption(stage, question, origin, *said),
                charts.for_paper(chart, origin),
            )


def _chosen(material: PaperSources, section: JSON) -> Chosen:
    summary, coded = section["summary"], section["type"] == "codebook"
    if _has_values(chart := summary.get("chart")):
        title = "Each code's share of the corpus" if coded else "Scores of the systems"
        chart = (
            chart | {"rows": _published(material, section, chart["rows"], "name")}
            if coded
            else chart
        )
        yield "prevalence" if coded else "systems", "", [title, INTERVALS], chart
    if coded:
        yield from _versions(material, section)
    if section["type"] == "pairwise":
        yield from _preferences(summary)
    if section["type"] == "grouping":
        for by, chart in summary["charts"].items():
            yield f"by-{by}", "", [f"Group F1 by {by}", INTERVALS], chart
    if section["type"] == "form":
        yield from _form(material, section)
        if not summary["systems"]:  # Then the paper is about the annotations themselves.
            yield from _settling(material, section["key"])


def _has_values(chart: JSON | None) -> bool:
    return any(x["value"] is not None for x in (chart or {}).get("rows", ()))


def _has_intervals(chart: JSON) -> bool:
    lows = [x["low"] for x in chart.get("rows", ())] + [x[2] for x in chart.get("points", ())]
    return any(x is not None for x in lows)


def _published(material: PaperSources, section: JSON, rows: list[JSON], part: str) -> list[JSON]:
    """The analysis has each label as it was typed, and the export may have masked it."""
    if not material.study["masked"]:
        return rows
    variables = (
        x for own in material.release.kinds(section["key"]) for x in own.variables().values()
    )
    labels = {label for x in variables for label in x.labels.values()}
    return [x if x[part] in labels else x | {part: "(masked)"} for x in rows]


def _form(material: PaperSources, section: JSON) -> Chosen:
    summary = section["summary"]
    for own in summary["questions"]:
        if own["kind"] in CLOSED and own["items"] > 1:
            numbers, bars = own["kind"] == "number", own["bars"]
            bars = bars if numbers else _published(material, section, bars, "label")
            chart = {"kind": "bars", "bars": bars, "x": "Share of answers"}
            title = f"Distribution of all {own['n']:,} answers to {own['items']:,} items"
            yield "answers", own["name"], [title, "Each item weighs the same."], chart
    for own in summary["scores"]:
        # The first score only, since the table has them all.
        if chart := next(filter(_has_values, own["tasks"].values()), {}):
            yield "systems", own["name"], ["Scores of the systems", INTERVALS], chart


def _preferences(summary: JSON) -> Chosen:
    captions = {
        "ratings": ["Bradley–Terry ratings", INTERVALS],
        "wins": ["The share of votes that each row's system won", "A tie is half a win."],
        "consistency": ["Rating consistency against separability", BAND],
    }
    for board in summary["boards"]:
        for kind in board["charts"]:
            said = captions[kind] + [SELECTED] * summary["selected"]
            yield kind, board["key"], said, summary["charts"][f"{kind}-{board['key']}"]


def _settling(material: PaperSources, stage: str) -> Chosen:
    """Of the first question that has it."""
    pages = zip(material.analysis.agreements, material.analysis.details[AGREEMENT], strict=True)
    for about, page in pages:
        if about["stage"] == stage and (chart := page["charts"].get("settling")):
            title = "How the error of an item's estimate falls as answers are added"
            y = "Error of the mean" if chart["of_mean"] else "Error of shares (points)"
            yield "settling", about["name"], [title], chart | {"y": y}
            return


def _versions(material: PaperSources, section: JSON) -> Chosen:
    """For each model that labelled the sealed sample under several."""
    stage = material.release.stages[section["key"]]
    models = {run["name"]: run["model"] for run in stage["runs"]}
    points: defaultdict[str, dict[int, Result]] = defaultdict(dict)
    for x in material.analysis.results:
        if (x["stage"], x["measure"]) == (stage["key"], "f1") and x["subject"] in models:
            own = {name: x[name] for name in x.keys() - {"stage", "question"}}
            points[models[x["subject"]]][int(setting(x, "codebook"))] = Result(**own)
    target = material.release.kinds(stage["key"])[-1].settings.target_f1
    for curve in (scores.Curve(*each) for each in points.items()):
        chart = scores.chart(curve, target, section["summary"]["model"]["ceiling"]["value"])
        if chart and len(curve.defined) > 1:
            title = f"F1 of “{curve.model}” under each version of the codebook"
            said = [title, "It is measured on the sealed sample.", INTERVALS]
            yield "versions", "", said, chart | {"y": "F1"}
