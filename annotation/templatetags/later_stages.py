from dataclasses import dataclass

from django import template

from annotation.lead_actions.advance_stage import is_behind
from annotation.lineage.orphans import judgements_set_aside
from annotation.models import Stage
from projects.models import Study

register = template.Library()


@dataclass(frozen=True)
class LaterStage:
    stage: Stage
    behind: bool
    set_aside: int


@register.simple_tag
def stages_out_of_step(study: Study) -> list[LaterStage]:
    """The later stages that are behind their source, or have judgements set aside because of it."""
    derived = study.stages.exclude(source=None).select_related("source", "current_protocol")
    found = (LaterStage(x, is_behind(x), judgements_set_aside(x)) for x in derived)
    return [each for each in found if each.behind or each.set_aside]
