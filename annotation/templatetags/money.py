"""`{{ amount|money:currency }}`"""

from django import template

from annotation.payments.money import money

register = template.Library()
register.filter(money)
