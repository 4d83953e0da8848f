from django import template

from annotation.crowd.minimum_time import pays_anybody

register = template.Library()
register.simple_tag(pays_anybody)
