from django import template

from annotation.stages.check_warnings import check_warnings

register = template.Library()
register.simple_tag(check_warnings)
