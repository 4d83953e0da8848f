"""Scores systems against people's answers to the questions of a form."""

import re
from dataclasses import replace

from analysis.report.sections import Finding, Section, Step
from manyvoices.agreement.variables import CodedVariable
from manyvoices.progress import ProgressReporter
from manyvoices.records import JSON, StageRecord
from manyvoices.results import Resampling, Result
from manyvoices.scoring.ratings.scoring import score_ratings
from methods.ratings.report.grid import rating_grid
from methods.ratings.report.tables import scores_page

_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?")


def add_system_scores(step: Step, section: Section, resampling: Resampling) -> Section:
    record, findings, pages, grids = step.record, list(section.findings), [], list(section.grids)
    for coded in step.variables:
        if scored := _scores(coded, record, resampling):
            results, page = scored
            if coded.codes.ordered:
                grids.append(rating_grid(coded, record.items, _systems(coded, record)))
            findings += [Finding(record.key, result, coded.name) for result in results]
            pages.append(page)
    summary = section.summary | {"scores": pages}
    return replace(section, findings=findings, summary=summary, grids=grids)


def _scores(
    coded: CodedVariable, record: StageRecord, resampling: Resampling
) -> tuple[list[Result], JSON] | None:
    """Scores a current question with one value for each item. With no system, gives no results."""
    if coded.codes.level == "set" or coded.codes.parts[0] or "@" in coded.name:
        return None
    systems, feedback = _systems(coded, record), ProgressReporter()
    results = score_ratings(coded, systems, resampling, feedback)
    about = {"name": coded.name, "prompt": coded.variable.prompt, "systems": len(systems)}
    return results if systems else [], about | {
        "tasks": scores_page(results),
        "notes": feedback.notes,
    }


def _systems(coded: CodedVariable, record: StageRecord) -> dict[str, JSON]:
    outputs = {
        name: {item: own[coded.name] for item, own in items.items() if coded.name in own}
        for name, items in record.systems.items()
    }
    if coded.codes.ordered:
        outputs = {
            name: {item: _without_words(rating) for item, rating in own.items()}
            for name, own in outputs.items()
        }
    return {name: own for name, own in outputs.items() if own}


def _without_words(rating: JSON) -> JSON:
    """Ratings of a question that was a choice when they were added may have words off its scale."""
    if "counts" not in rating:
        return rating
    return rating | {"counts": {x: n for x, n in rating["counts"].items() if _NUMBER.fullmatch(x)}}
