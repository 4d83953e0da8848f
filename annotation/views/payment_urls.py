"""The routes of the pages about pay and Prolific."""

from django.urls import path

from annotation.views import pay, prolific
from projects.views.prolific_account import account

_STAGE = "studies/<slug:key>/stages/<slug:stage_key>"

urlpatterns = [
    path("account/prolific/", account, name="prolific_account"),
    path(f"{_STAGE}/pay/", pay.pay, name="pay"),
    path(f"{_STAGE}/links/<int:link_id>/prolific/", prolific.prolific, name="prolific"),
]
