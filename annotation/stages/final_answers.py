"""Reads the final answers that experts have given."""

from annotation.models import Ruling, Stage
from annotation.stages.outdated_answers import sort_rulings


def final_answers(stage: Stage) -> dict[int, Ruling]:
    """The ruling that holds for each active item, by the item's number."""
    return sort_rulings(stage)[0]
