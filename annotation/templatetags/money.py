"""`{{ amount|money:currency }}`"""

from django import template

from annotation.paying.money import money

register = template.Library()
register.filter(money)
