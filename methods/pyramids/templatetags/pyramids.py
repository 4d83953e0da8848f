from django import template

from annotation.models import Judgement
from projects.models import Study

register = template.Library()


@register.filter
def has_pyramids(study: Study) -> bool:
    """Returns whether a counted pyramid has contributors, which a plain list of units lacks."""
    return Judgement.objects.filter(
        round__stage__in=study.stages.filter(type="pyramid"),
        round__purpose="main",
        status=Judgement.Status.COUNTED,
        item__state="active",
        answer__units__0__contributors__0__isnull=False,
    ).exists()
