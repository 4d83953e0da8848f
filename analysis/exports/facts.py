"""How a stage was run, in totals: who came and how, what they were paid, and what was checked."""

from annotation.models import Stage
from annotation.records import JSON


def stage_facts(stage: Stage) -> JSON:
    return {}
