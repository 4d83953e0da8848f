from django import template

from annotation.stages.imported_answers import made_by_import
from projects.models import Study

register = template.Library()


@register.simple_tag
def is_imported(study: Study, stage_key: str) -> bool:
    stage = study.stages.filter(key=stage_key).first()
    return stage is not None and made_by_import(stage)
